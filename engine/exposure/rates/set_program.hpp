#pragma once

#include "engine/exposure/rates/buckets.hpp"
#include "engine/exposure/rates/collapse.hpp"
#include "engine/exposure/rates/dated_set.hpp"
#include "engine/exposure/rates/variance_adjoint.hpp"
#include "engine/gaussian/program.hpp"
#include "models/rates/exercise.hpp"

namespace ulam::exposure {

/// A netting set's values on its dates, as the terms that a device adds up.
class SetProgram {
public:
    /// What its adjoints are wanted in. For `noises`, each option has a term of no weight, whose
    /// adjoint is its vega.
    enum class Inputs : std::uint8_t { weights, noises };

    /// The arguments must outlive it. The dates of the profile are whole days. Throws `FieldError`.
    SetProgram(const DatedSet& dated, const Buckets& buckets, const rates::RateMarket& curves,
               const Dynamics& dynamics, Inputs inputs);

    /// The adjoints of what the weights of the terms are made from. Each has its copies in a row.
    struct Adjoints {
        /// Of each bucket's weight.
        std::vector<double> buckets;
        /// Of the logarithm of the number of each right.
        std::vector<double> rights;
        /// Of the logarithm of the reporting currency's discount factor on each date of the
        /// profile.
        std::vector<double> discounts;
    };
    /// `sums` are `gaussian::Results::adjoints` from its first term on, and a copy's are `stride`
    /// after those of the one before. Each is a sum over so many `paths`.
    [[nodiscard]] Adjoints pull_back(const float* sums, std::size_t copies, std::size_t stride,
                                     double paths) const;

    /// Likewise, the adjoints of the variances that its terms are made from, on each replicate.
    /// `placed` is its code, with the rows of `tree`.
    void pull_back_variances(const gaussian::Set& placed, const gaussian::Tree& tree,
                             const float* sums, std::size_t stride, double paths,
                             VarianceAdjoint& variances) const;

    /// Its rows are provisional: see `StateTree`.
    gaussian::Set code;

private:
    /// The buckets of one gate and one currency that start as bonds.
    struct Group {
        int gate;
        std::size_t currency;
        /// Its entries are the buckets from this one down.
        std::uint32_t last_bucket;
        Collapse collapse;
    };
    struct Source {
        enum class Kind : std::uint8_t { bucket, bond, right, discount, vega };
        Kind kind;
        /// For a bond, it is the one of `count`.
        std::uint8_t count;
        std::uint8_t which;
        std::uint32_t index;
        /// For a vega, it is a provisional day.
        std::uint32_t time;
        /// The term's weight, per unit of what its adjoint is wanted in.
        float scale;
    };
    /// A right, for the paths that still hold it.
    struct Held {
        const rates::Right* right;
        double weight;
        rates::Day horizon;
        /// Its value at each time until the last exercise.
        std::vector<gaussian::Lookup> values = {};
        /// If it is settled in cash, what it is on.
        std::vector<std::uint32_t> buckets = {};
    };

    /// An option as it is seen on a day. It exchanges two buckets, and is on their ratio.
    struct Exchange {
        /// The half that its holder gets.
        int received;
        /// The exponents of the ratio then and at expiry.
        Exponent ratio;
        Exponent at_expiry;
        /// The logarithm of the ratio, less its exponent.
        double moneyness;
        /// What is left of that logarithm's until expiry.
        double variance;
    };

    void add_right(const RateMember& member);
    gaussian::Lookup add_table(const rates::StateGrid& grid, const Held& held, double day);
    void sort_buckets();
    void add_item(const NettingSet& terms, const Dates& dates, std::size_t date);

    void add_kept(std::size_t time);
    /// Adds what is paid from the day `from` to the day `until`, as it was when it was paid.
    void add_paid(double from, double until, float scale);
    void add_bucket(std::uint32_t place, double day, float scale, rates::Day after = -1);
    [[nodiscard]] Exchange exchange_of(const Bucket& bucket, double day) const;
    void add_half(std::uint32_t place, double day, float scale);
    void add_term(double weight, const Exponent& exponent, const gaussian::Factor& factor,
                  Source source);
    gaussian::Form form_of(double constant, const Exponent& exponent, double scale);

    const Buckets& buckets_;
    const rates::RateMarket& curves_;
    const Dynamics& dynamics_;
    Inputs inputs_;
    double call_fraction_;
    /// The days of the profile and of its margin calls.
    std::vector<double> days_;
    std::vector<Held> rights_;
    std::vector<Group> groups_;
    /// For each of `days_`, the buckets that are no bonds then, and are paid later.
    std::vector<std::vector<std::uint32_t>> running_;
    /// All that are not settled in cash, by the day of payment.
    std::vector<std::uint32_t> by_payment_;
    std::vector<Source> sources_;
    std::size_t dates_;
};

}  // namespace ulam::exposure
