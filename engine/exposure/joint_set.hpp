#pragma once

#include "engine/exposure/path_means.hpp"
#include "engine/exposure/portfolio.hpp"
#include "engine/exposure/rates/dated_set.hpp"

namespace ulam::exposure {

/// What every netting set of a job is measured with.
struct Job {
    std::span<const Trade> trades;
    /// It is one `for_paths`.
    const MarketIndex& index;
    /// Null unless the book has rate products, the market has short rates or Greeks are wanted.
    const RateInputs* rates;
    const Request& request;
    const Settings& settings;
    const ExecutionContext& context;
    std::size_t paths;
};

/// A netting set that has trades other than rate products, with all of them in one market.
///
/// If it has rate products too, or random rates, its curves are simulated first, as a set of rate
/// products alone would be. The Brownian motions of those short rates and exchange rates then lead
/// the draws of its other trades.
class JointSet {
public:
    /// A set whose dates and steps, and so whose draws, are to be taken over. `rate` discounts.
    struct Like {
        const JointSet* set;
        const ir::Curve* rate;
    };

    /// `others` are the members that `set.others` have become. It needs no device. Throws
    /// `FieldError`.
    JointSet(const RateSet& set, std::vector<Member> others, const Job& job, Like like = {});
    JointSet(const JointSet&) = delete;
    JointSet& operator=(const JointSet&) = delete;
    ~JointSet() = default;

    /// Simulates the curves, if it has any, before its portfolio is valued. Throws `FieldError`.
    void load_rates(const Job& job, RowStore& store);
    /// The memory that they take.
    [[nodiscard]] std::size_t rate_bytes() const;
    /// `SetRows::of_rates`, on the curves of `job`. Throws `FieldError`.
    std::shared_ptr<const float> rate_parts(const Job& job, RowStore& store,
                                            std::vector<std::string>& notes) const;

    /// Its values, once its portfolio is valued.
    [[nodiscard]] SetRows rows() const {
        return {terms, layout, rate, {portfolio.net}, parts_.get()};
    }
    [[nodiscard]] std::span<const Conversion> conversions() const { return conversions_; }
    [[nodiscard]] bool has_random_rates(const Job& job) const;
    /// The time of its last date or payment.
    [[nodiscard]] double horizon() const;

    const RateSet& of_rates;
    const NettingSet& terms;
    std::vector<Member> members;
    std::vector<std::string> warnings;
    /// Only if its curves are simulated.
    std::optional<DatedSet> dated;
    Dates dates;
    NetRows layout;
    /// The reporting currency's.
    ir::Curve rate;

private:
    Drivers::Given given_;
    std::vector<Conversion> conversions_;
    std::vector<SpotGroup> groups_;

public:
    JointMarket joint;
    Portfolio portfolio;

private:
    [[nodiscard]] Dates find_dates(const Job& job, const JointSet* like);
    [[nodiscard]] std::vector<Conversion> put_in_one_market(const Job& job);
    void warn_of_smiles(std::span<const Conversion> lognormal, const Job& job);
    [[nodiscard]] JointMarket joint_market(const Job& job, const JointSet* like) const;

    std::shared_ptr<const float> parts_;
    std::shared_ptr<const float> increments_;
};

}  // namespace ulam::exposure
