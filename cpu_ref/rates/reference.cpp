#include "cpu_ref/rates.hpp"

namespace ulam::cpu_ref {

Reference rate_reference(const Trade& /*trade*/, const Market& /*market*/) {
    return {.value = std::nullopt, .method = "rate products have no reference"};
}

}  // namespace ulam::cpu_ref
