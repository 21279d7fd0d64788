#include "cpu_ref/reference.hpp"

#include "cpu_ref/methods.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {

Reference reference(const Terms& terms, const Market& market, const Effort& effort) {
    return attempt([&] {
        const QuantLibMarket quantlib_market(market);
        return std::visit(
            [&](const auto& product) { return reference_for(product, quantlib_market, effort); },
            terms);
    });
}

}  // namespace ulam::cpu_ref
