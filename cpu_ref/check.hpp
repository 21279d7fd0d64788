#pragma once

#include <vector>

#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref {

enum class Verdict : std::uint8_t { pass, fail, no_reference };

constexpr Words<Verdict, 3> words(Verdict /*tag*/) {
    return {{{"pass", Verdict::pass},
             {"fail", Verdict::fail},
             {"no_reference", Verdict::no_reference}}};
}

/// One Greek beside a difference of references.
struct GreekCheck {
    /// Its place in the trade's list.
    std::size_t place;
    std::optional<double> reference = {};
    double allowed = 0;
    Verdict verdict = Verdict::no_reference;
};

/// One price beside its reference.
struct Check {
    Reference reference;
    /// The largest difference that the errors of both explain.
    double allowed = 0;
    /// It fails if any of its Greeks does.
    Verdict verdict = Verdict::no_reference;
    std::vector<GreekCheck> greeks = {};
    /// The references of its Greeks are Ulam's own bumps, for want of an independent one.
    bool greeks_by_own_bumps = false;
};

struct Checks {
    /// One for each trade. That of a refused trade is empty.
    std::vector<Check> trades;
    /// The standard errors in each `allowed`, which grow with the number of trades.
    double multiple = 0;
};

}  // namespace ulam::cpu_ref
