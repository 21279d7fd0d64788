#include "engine/random/sobol.hpp"

#include <bit>
#include <boost/random/sobol.hpp>
#include <vector>

#include "engine/random/streams.hpp"

namespace ulam {
namespace {

std::uint32_t reversed(std::uint32_t word) {
    std::uint32_t result = 0;
    for (int bit = 0; bit < 32; ++bit) result |= (word >> bit & 1U) << (31 - bit);
    return result;
}

std::vector<std::uint32_t> make_tables() {
    std::vector<std::uint32_t> tables(std::size_t{sobol_dimensions} * sobol_table_words);
    // 64 bits wide, because a 32-bit engine cannot be placed at its last direction number.
    boost::random::sobol engine(sobol_dimensions);
    for (int bit = 0; bit < 32; ++bit) {
        // Boost goes in Gray-code order and skips point 0, so this is direction number `bit`.
        engine.seed((std::uint64_t{2} << bit) - 2);
        for (int dimension = 0; dimension < sobol_dimensions; ++dimension) {
            const std::uint32_t direction = reversed(static_cast<std::uint32_t>(engine() >> 32));
            std::uint32_t* table = &tables[dimension * sobol_table_words + bit / 8 * 256];
            const int half = 1 << bit % 8;
            for (int low = 0; low < half; ++low) table[half + low] = table[low] ^ direction;
        }
    }
    return tables;
}

}  // namespace

std::span<const std::uint32_t> sobol_tables() {
    static const std::vector<std::uint32_t> tables = make_tables();
    return tables;
}

}  // namespace ulam
