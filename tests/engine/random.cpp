#include <hwy/targets.h>

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <set>

#include "engine/cpu/cpu_device.hpp"
#include "engine/cpu/simd.hpp"
#include "engine/random/bridge.hpp"
#include "engine/random/quantile.hpp"
#include "engine/random/sobol.hpp"
#include "tests/support/books.hpp"
#include "tests/support/device_checks.hpp"

namespace ulam::test {
namespace {

using cpu::block_paths;
using cpu::slot_size;

unsigned reversed(unsigned word) {
    unsigned result = 0;
    for (int bit = 0; bit < 32; ++bit) result = result << 1 | (word >> bit & 1U);
    return result;
}

unsigned reversed_point(int dimension, unsigned index) {
    unsigned word = 0;
    for (int byte = 0; byte < 4; ++byte) {
        word ^=
            sobol_tables()[dimension * sobol_table_words + 256 * byte + (index >> 8 * byte & 255)];
    }
    return word;
}

template <class Body>
void for_each_instruction_set(const Body& body) {
    for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
        // With everything older, since not each one is compiled.
        hwy::SetSupportedTargetsForTest(targets);
        hwy::GetChosenTarget().Update(targets);
        BOOST_TEST_CONTEXT(cpu::simd_name()) { body(); }
    }
    hwy::SetSupportedTargetsForTest(0);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

template <class Real>
void check_normals(double tolerance) {
    const cpu::Simd<Real> simd = cpu::best_simd<Real>();
    const PhiloxKeys keys = philox_keys(0x123456789);
    alignas(64) std::array<Real, 4 * slot_size> out{};
    double worst_pair = 0;
    double worst_quantile = 0;
    for (unsigned block = 0; block < 200; ++block) {
        const unsigned first = block * 0x01010100;
        simd.philox_normals({block, 7, first, 3}, keys, block_paths, out.data());
        for (unsigned path = 0; path < block_paths; ++path) {
            const PhiloxWords words = philox({block, 7, first + path, 3}, keys);
            for (const int step : {0, 2}) {
                const double radius =
                    std::sqrt(-2 * std::log(((step == 0 ? words.x : words.z) + 0.5) * 0x1p-32));
                const double angle =
                    static_cast<int>(step == 0 ? words.y : words.w) * std::numbers::pi * 0x1p-31;
                const double error =
                    std::hypot(out[step * slot_size + path] - radius * std::cos(angle),
                               out[(step + 1) * slot_size + path] - radius * std::sin(angle));
                // Rounding a uniform next to 1 moves a small radius by the rounding over the
                // radius.
                worst_pair = std::max(error / (radius + 1 / radius), worst_pair);
            }
        }
        const Scramble scramble = scramble_of(block, 7, 3, keys);
        const auto dimension = static_cast<int>(block);
        simd.sobol_normals(&sobol_tables()[dimension * sobol_table_words], first, scramble,
                           block_paths, out.data());
        for (unsigned path = 0; path < block_paths; ++path) {
            const unsigned word =
                reversed(scrambled(reversed_point(dimension, first + path), scramble));
            const double right = normal_quantile((word + 0.5) * 0x1p-32);
            worst_quantile =
                std::max(std::abs(out[path] - right) / (1 + std::abs(right)), worst_quantile);
        }
    }
    BOOST_TEST(worst_pair < tolerance);
    BOOST_TEST(worst_quantile < tolerance);
}

}  // namespace

BOOST_AUTO_TEST_CASE(philox_gives_the_published_words) {
    // A known answer from Random123's kat_vectors.
    const PhiloxWords words =
        philox({0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}, philox_keys(0x299F31D0A4093822));
    BOOST_TEST((std::vector{words.x, words.y, words.z, words.w}) ==
               (std::vector<unsigned>{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

BOOST_AUTO_TEST_CASE(sobol_tables_give_boosts_points) {
    boost::random::sobol engine(sobol_dimensions);
    for (const unsigned position : {1U, 2U, 3U, 255U, 70'000U, 0x7654321U, 0xFEDCBA98U}) {
        engine.seed(position - 1);
        for (int dimension = 0; dimension < sobol_dimensions; ++dimension) {
            BOOST_TEST_REQUIRE(reversed(reversed_point(dimension, position ^ position >> 1)) ==
                               engine() >> 32);
        }
    }
}

BOOST_AUTO_TEST_CASE(scrambling_keeps_one_point_in_each_cell) {
    const PhiloxKeys keys = philox_keys(5);
    for (int bits = 0; bits <= 10; ++bits) {
        std::set<std::pair<std::uint64_t, std::uint64_t>> cells;
        for (unsigned index = 0; index < 1024; ++index) {
            const auto point = [&](int dimension) -> std::uint64_t {
                return reversed(scrambled(reversed_point(dimension, index),
                                          scramble_of(dimension, 9, 0, keys)));
            };
            cells.emplace(point(0) >> (32 - bits), point(1) >> (22 + bits));
        }
        BOOST_TEST(cells.size() == 1024);
    }
}

BOOST_AUTO_TEST_CASE(the_bridge_leaves_steps_independent_and_standard) {
    std::vector<double> times = {0, 0.6};
    for (int i = 1; i <= 40; ++i) times.push_back(0.6 + 0.0003 * i * i);
    const int steps = static_cast<int>(times.size()) - 1;
    const Bridge bridge = make_bridge(times, 6);
    BOOST_TEST_REQUIRE(bridge.knots.size() == 6);
    BOOST_TEST(bridge.knots[1] == 1, "a long step has a Sobol point of its own");

    // The map from 6 + 41 independent inputs is linear, so each input's image adds to the
    // covariance.
    Matrix covariance(steps, std::vector<double>(steps));
    for (int input = 0; input < 6 + steps; ++input) {
        std::array<double, 6> skeleton = {input == 0 ? 1.0 : 0.0};
        for (int point = 1; const Split& split : bridge.splits) {
            const double fresh = input == point++ ? 1 : 0;
            skeleton[split.right] = split.s * skeleton[split.left] - split.c * fresh;
            skeleton[split.left] = split.c * skeleton[split.left] + split.s * fresh;
        }
        std::vector<double> normals;
        for (int segment = 0; segment < 6; ++segment) {
            const int length =
                (segment < 5 ? bridge.knots[segment + 1] : steps) - bridge.knots[segment];
            double mean = skeleton[segment] / std::sqrt(length);
            for (int left = length; left > 0; --left) {
                const double fresh = input == 6 + std::ssize(normals) ? 1 : 0;
                normals.push_back(mean + fill_weights(left).spread * fresh);
                mean -= fill_weights(left).pull * fresh;
            }
        }
        for (int i = 0; i < steps * steps; ++i)
            covariance[i / steps][i % steps] += normals[i / steps] * normals[i % steps];
    }
    for (int i = 0; i < steps * steps; ++i) {
        BOOST_TEST_REQUIRE(
            std::abs(covariance[i / steps][i % steps] - (i / steps == i % steps ? 1 : 0)) < 1e-13);
    }
}

BOOST_AUTO_TEST_CASE(vector_normals_match_their_definitions) {
    for_each_instruction_set([] {
        check_normals<float>(1e-6);
        check_normals<double>(1e-14);
    });
}

BOOST_AUTO_TEST_CASE(every_instruction_set_gives_the_same_prices) {
    std::vector<std::unique_ptr<Engine>> engines;
    for_each_instruction_set(
        [&] { engines.push_back(std::make_unique<Engine>(make_cpu_device(0))); });
    BOOST_TEST(engines.front()->price({}, {}, {}).run.hardware !=
               engines.back()->price({}, {}, {}).run.hardware);
    for (const auto& engine : engines) {
        check_agrees_with_cpu(*engine, {.paths = 9600});
        check_agrees_with_cpu(*engine,
                              {.paths = 1000, .rng = Rng::philox, .precision = Precision::full});
    }
}

}  // namespace ulam::test
