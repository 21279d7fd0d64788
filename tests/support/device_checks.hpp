#pragma once

#include "api/engine.hpp"
#include "tests/support/books.hpp"

/// What every `Device` must do.
namespace ulam::test {

/// In double, each function of the IR is the standard library's to 14 digits, at zero and infinity
/// too.
void check_functions(Device& device);

/// On the varied book and the same random words, it differs from the CPU by rounding alone.
void check_agrees_with_cpu(Engine& engine, const Settings& settings);

/// Likewise under a mixture, under a focus, and where Heston's variance is tiny, in rounds of paths
/// that start within a block.
void check_schemes_agree_with_cpu(Engine& engine);

/// Its grids, of one factor and of two, differ from the CPU's by rounding alone.
void check_grids_agree_with_cpu(Engine& engine, Greeks greeks);

void check_dual_bound_agrees_with_cpu(Engine& engine);

/// Likewise for every first-order Greek, on trades that between them use all of an adjoint kernel.
void check_greeks_agree_with_cpu(Engine& engine, Settings settings);

/// The kernel that gives deltas alone has the gammas of the one that gives everything.
void check_gammas_of_the_delta_kernel(Device& device, const Book& book, Precision precision);

/// The kernels of the usual Greeks and of deltas give what the CPU does, under local volatility.
void check_tangents_of_tables(Device& device, Precision precision);

/// A price is the same to the bit alone, in a book, and among trades that share its paths.
void check_ignores_the_rest_of_the_book(Engine& engine, const Settings& settings);

}  // namespace ulam::test
