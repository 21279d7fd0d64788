#pragma once

#include <memory>

#include "api/engine.hpp"

namespace QuantLib {
class PricingEngine;
class StochasticProcess;
}  // namespace QuantLib

/// Pricing engines for QuantLib's instruments, included as <ulam/quantlib.hpp>. See
/// docs/library.md.
///
///     option.setPricingEngine(ulam::quantlib::vanilla_engine(process));
namespace ulam::quantlib {

/// A process by Boost's shared pointer or the standard's, whichever QuantLib was built with.
struct Process {
    template <class Pointer>
    Process(const Pointer& owner) : pointer(owner.get(), [owner](auto* /*same*/) {}) {}

    std::shared_ptr<QuantLib::StochasticProcess> pointer;
};

struct Options {
    Settings settings = {};
    /// Share one among instruments, so that they share its device and kernels.
    std::shared_ptr<Engine> engine = std::make_shared<Engine>();
};

/// For a `VanillaOption`, a `DiscreteAveragingAsianOption` and a `BarrierOption`, on a
/// `GeneralizedBlackScholesProcess`, a `HestonProcess` or a `BatesProcess`.
std::unique_ptr<QuantLib::PricingEngine> vanilla_engine(const Process& process,
                                                        Options options = {});
std::unique_ptr<QuantLib::PricingEngine> asian_engine(const Process& process, Options options = {});
std::unique_ptr<QuantLib::PricingEngine> barrier_engine(const Process& process,
                                                        Options options = {});
/// For a `BasketOption`, on a `StochasticProcessArray` of Black–Scholes processes.
std::unique_ptr<QuantLib::PricingEngine> basket_engine(const Process& process,
                                                       Options options = {});

}  // namespace ulam::quantlib
