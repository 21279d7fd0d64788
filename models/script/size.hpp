#pragma once

#include "models/script/contract.hpp"

namespace ulam::script {

/// Sizes of payments, right to within a factor of a few.
struct PaymentSizes {
    /// That of a typical large one.
    double largest = 0;
    /// The most that one event's come to over all its dates.
    double total = 0;
};

PaymentSizes payment_sizes(const Contract& contract);

}  // namespace ulam::script
