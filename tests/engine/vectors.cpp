// The vector code, in each instruction set that is compiled and that this processor has.

#include <hwy/targets.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <set>

#include "engine/cpu/cpu_device.hpp"
#include "engine/cpu/simd.hpp"
#include "engine/random/quantile.hpp"
#include "tests/engine/sobol_points.hpp"
#include "tests/support/books.hpp"
#include "tests/support/device_checks.hpp"
#include "tests/support/random_programs.hpp"

namespace ulam::test {
namespace {

using cpu::block_paths;
using cpu::slot_size;

template <class Body>
void for_each_instruction_set(const Body& body) {
    std::set<decltype(cpu::Simd<float>::accumulate)> seen;
    for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
        // With everything older, since not each one is compiled.
        hwy::SetSupportedTargetsForTest(targets);
        hwy::GetChosenTarget().Update(targets);
        if (!seen.insert(cpu::best_simd<float>().accumulate).second) continue;
        const std::string name = cpu::simd_name() + " for " + hwy::TargetName(targets & -targets);
        BOOST_TEST_MESSAGE(name);
        BOOST_TEST_CONTEXT(name) { body(); }
    }
    hwy::SetSupportedTargetsForTest(0);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    BOOST_TEST(seen.size() > 1U);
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

BOOST_AUTO_TEST_CASE(vector_normals_match_their_definitions) {
    for_each_instruction_set([] {
        check_normals<float>(1e-6);
        check_normals<double>(1e-14);
    });
}

BOOST_AUTO_TEST_CASE(every_instruction_set_computes_what_was_recorded) {
    for_each_instruction_set([] {
        const std::unique_ptr<Device> cpu = make_cpu_device(1);
        check_functions(*cpu);
        check_random_programs(*cpu, 20);
        check_random_adjoints(*cpu, 5);
    });
}

BOOST_AUTO_TEST_CASE(every_instruction_set_gives_the_same_prices) {
    std::vector<std::unique_ptr<Engine>> engines;
    for_each_instruction_set(
        [&] { engines.push_back(std::make_unique<Engine>(make_cpu_device(0))); });
    for (const auto& engine : engines) {
        check_agrees_with_cpu(*engine, {.paths = 9600});
        check_agrees_with_cpu(*engine,
                              {.paths = 1000, .rng = Rng::philox, .precision = Precision::full});
    }
}

BOOST_AUTO_TEST_CASE(every_instruction_set_fits_the_same_exercise_rule) {
    const Bermudan put = {"A", OptionType::put, 105, 1.0, EvenlySpaced{4}};
    const auto price = [&] {
        return price_on_cpu(put, single(0.06, 0, BlackScholes{0.2}), {.paths = 8192});
    };
    const Price widest = price();
    for_each_instruction_set(
        [&] { BOOST_TEST(std::abs(price().value - widest.value) < widest.std_error); });
}

}  // namespace ulam::test
