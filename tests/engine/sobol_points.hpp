#pragma once

#include "engine/random/sobol.hpp"

namespace ulam::test {

inline unsigned reversed(unsigned word) {
    unsigned result = 0;
    for (int bit = 0; bit < 32; ++bit) result = result << 1 | (word >> bit & 1U);
    return result;
}

inline unsigned reversed_point(int dimension, unsigned index) {
    unsigned word = 0;
    for (int byte = 0; byte < 4; ++byte) {
        word ^=
            sobol_tables()[dimension * sobol_table_words + 256 * byte + (index >> 8 * byte & 255)];
    }
    return word;
}

}  // namespace ulam::test
