#include "models/products/script.hpp"

namespace ulam {

void check(const Script& /*terms*/) { throw FieldError("type", "scripts are not supported"); }

void record(const Script& terms, Payoff& /*payoff*/) { check(terms); }

}  // namespace ulam
