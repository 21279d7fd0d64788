#include "engine/exposure/joint_greeks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "engine/exposure/common_paths.hpp"
#include "engine/exposure/market_bumps.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/market/currencies.hpp"

namespace ulam::exposure {
namespace {

bool is_sound(const Portfolio& portfolio) {
    return std::ranges::none_of(portfolio.findings,
                                [](const auto& one) { return one.fault.has_value(); });
}

/// Some of a set's members on its own draws.
struct Subset {
    Subset(std::vector<Member> some, const JointSet& set, const Job& job)
        : members(std::move(some)),
          portfolio(members, spot_groups(members, set.dates, job.settings, job.context.planner),
                    set.layout, set.joint, job.settings, job.context) {}

    std::vector<Member> members;
    Portfolio portfolio;
};

/// A set in a moved market. Its constructor needs no device, and throws `FieldError`.
class Side {
public:
    Side(const MarketBump& bump, double size, std::span<const std::size_t> places,
         const JointSet& set, const Job& base, unsigned threads)
        : set_(set),
          moved_(bump.apply(size)),
          rates_(set.dated && bump.moves_rates ? std::optional<RateInputs>(moved_.index)
                                               : std::nullopt),
          context_{base.context.planner, base.context.device, threads},
          job_{base.trades,  moved_.index,  rates_ ? &*rates_ : base.rates,
               base.request, base.settings, context_,
               base.paths} {
        std::vector<Member> members;
        for (const std::size_t place : places) {
            const std::size_t index = set.members[place].index;
            TradeValue unused;
            Member& member = members.emplace_back(member_of(
                index, job_.trades[index], job_.index, job_.settings, context_.planner, unused));
            if (unit_of(member.position.market.currency).major == moved_.currency)
                member.weight.units *= moved_.fx_ratio;
        }
        if (!bump.members) {
            whole_.emplace(set.of_rates, std::move(members), job_,
                           JointSet::Like{&set, &moved_.rate});
            return;
        }
        std::vector<std::string> unused;
        discount_by(moved_.rate, members);
        share_paths(members, job_.index, unused);
        part_.emplace(std::move(members), set, job_);
    }

    [[nodiscard]] Portfolio& portfolio() { return whole_ ? whole_->portfolio : part_->portfolio; }
    [[nodiscard]] std::size_t bytes() {
        return portfolio().kept_bytes() + set_.layout.size() * sizeof(double) +
               (whole_ || rates_ ? set_.rate_bytes() : 0);
    }

    /// Throws `FieldError`.
    void load_rates(RowStore& store) {
        std::vector<std::string> unused;
        if (whole_) whole_->load_rates(job_, store);
        if (part_ && rates_) parts_ = set_.rate_parts(job_, store, unused);
    }

    /// `rest` are the nets of the members that the bump does not reach.
    [[nodiscard]] SetRows rows(std::array<const double*, 2> rest) {
        if (whole_) return whole_->rows();
        return {set_.terms,
                set_.layout,
                moved_.rate,
                {part_->portfolio.net, rest[0], rest[1]},
                parts_ ? parts_.get() : set_.rows().of_rates};
    }

private:
    const JointSet& set_;
    MovedMarket moved_;
    std::optional<RateInputs> rates_;
    ExecutionContext context_;
    Job job_;
    std::optional<JointSet> whole_;
    std::optional<Subset> part_;
    std::shared_ptr<const float> parts_;
};

/// One bump's two sides, up and then down. Neither is there if the market cannot be moved so.
struct Difference {
    const MarketBump* bump;
    std::array<std::unique_ptr<Side>, 2> sides = {};
    /// The members that it reaches, unmoved and sold. Null if it reaches all.
    std::shared_ptr<Subset> undone = {};

    [[nodiscard]] bool is_possible() const { return sides[0] && sides[1]; }
};

class Differ {
public:
    Differ(const JointSet& set, const Job& job, RowValuer& valuer, Pool& nets,
           SetExposure& exposure)
        : set_(set), job_(job), valuer_(valuer), nets_(nets), exposure_(exposure) {
        for (std::size_t i = 0; i < set.members.size(); ++i) {
            if (!set.portfolio.findings[i].fault) sound_.push_back(i);
        }
    }

    void run(std::span<const MarketBump> bumps, const std::function<void(double)>& on_done) {
        const auto all = static_cast<double>(bumps.size());
        const auto land = [&] {
            const double share = static_cast<double>(flight_.size()) / all;
            take_flight();
            on_done(share);
        };
        const std::size_t room = valuer_.store().room().kept;
        std::size_t bytes = 0;
        while (!bumps.empty()) {
            const std::size_t count = std::min<std::size_t>(bumps.size(), job_.context.threads);
            for (Difference& difference : get_ready(bumps.first(count))) {
                const std::size_t own =
                    difference.is_possible() ? 3 * difference.sides[0]->bytes() : 0;
                if (!flight_.empty() && bytes + own > room) {
                    land();
                    bytes = 0;
                }
                bytes += own;
                add_undone(difference);
                flight_.push_back(std::move(difference));
            }
            bumps = bumps.subspan(count);
        }
        if (!flight_.empty()) land();
    }

private:
    [[nodiscard]] std::vector<Difference> get_ready(std::span<const MarketBump> bumps) const {
        std::vector<Difference> ready;
        for (const MarketBump& bump : bumps) ready.push_back({&bump});
        parallel_for(2 * ready.size(), job_.context.threads, [&](std::size_t i, unsigned) {
            const MarketBump& bump = bumps[i / 2];
            try {
                ready[i / 2].sides[i % 2] =
                    std::make_unique<Side>(bump, i % 2 == 0 ? bump.step : -bump.step,
                                           bump.members.value_or(sound_), set_, job_, 1);
            } catch (const FieldError&) {
                ready[i / 2].sides[i % 2].reset();
            }
        });
        return ready;
    }

    /// Neighbours that reach the same members share them.
    void add_undone(Difference& difference) const {
        const auto& places = difference.bump->members;
        if (!difference.is_possible() || !places || places->size() == sound_.size()) return;
        if (!flight_.empty() && flight_.back().undone && flight_.back().bump->members == places) {
            difference.undone = flight_.back().undone;
            return;
        }
        std::vector<Member> members;
        for (const std::size_t place : *places)
            members.emplace_back(set_.members[place]).weight.units *= -1;
        discount_by(set_.rate, members);
        difference.undone = std::make_shared<Subset>(std::move(members), set_, job_);
    }

    void take_flight() {
        std::vector<Portfolio*> portfolios;
        const Subset* last_undone = nullptr;
        for (Difference& difference : flight_) {
            try {
                for (const auto& side : difference.sides) {
                    if (difference.is_possible()) side->load_rates(valuer_.store());
                }
            } catch (const FieldError&) {
                difference.sides = {};
            }
            if (!difference.is_possible()) continue;
            for (const auto& side : difference.sides) portfolios.push_back(&side->portfolio());
            if (!difference.undone || difference.undone.get() == last_undone) continue;
            last_undone = difference.undone.get();
            portfolios.push_back(&difference.undone->portfolio);
        }
        valuer_.value(portfolios, nets_, nullptr);

        std::vector<SetRows> rows;
        std::vector<const MarketBump*> bumps;
        for (const Difference& difference : flight_) {
            const auto has_all = [](const auto& side) {
                return side && is_sound(side->portfolio());
            };
            if (!std::ranges::all_of(difference.sides, has_all)) {
                exposure_.has_all_sensitivities = false;
                exposure_.warnings.push_back(fmt::format(
                    "its {} to {} is left out, since the market cannot be moved that way",
                    difference.bump->key.name, difference.bump->key.of));
                continue;
            }
            std::array<const double*, 2> rest = {};
            if (difference.undone) rest = {set_.portfolio.net, difference.undone->portfolio.net};
            for (const auto& side : difference.sides) rows.push_back(side->rows(rest));
            bumps.push_back(difference.bump);
        }
        const auto means = means_of(rows, std::nullopt, valuer_.store(), nullptr);
        for (std::size_t i = 0; i < bumps.size(); ++i) {
            PathMean slope;
            for (const int side : {0, 1})
                slope.add((0.5 - side) / bumps[i]->step,
                          cva_of(means[2 * i + side], set_.terms.credit.value()));
            // A pillar that nothing reads is left with the bootstrap's rounding.
            const double rounding = 1e-5 * exposure_.cva.value().value;
            const auto is_rounding = [&](double mean) { return std::abs(mean) <= rounding; };
            if (bumps[i]->key.time > 0 && std::ranges::all_of(slope.means, is_rounding)) continue;
            // The replicates count the regressions' residuals, and CVA itself does not.
            CvaSensitivity& result = exposure_.sensitivities.emplace_back(bumps[i]->key);
            for (unsigned r = 0; r < replicates; ++r)
                result.means[r] = slope.means[r] + slope.value - mean_of(slope.means);
        }
        flight_.clear();
    }

    const JointSet& set_;
    const Job& job_;
    RowValuer& valuer_;
    Pool& nets_;
    SetExposure& exposure_;
    /// The positions of the members that are in the set's net.
    std::vector<std::size_t> sound_;
    std::vector<Difference> flight_;
};

}  // namespace

void add_market_greeks(const JointSet& set, const Job& job, RowValuer& valuer, Pool& nets,
                       SetExposure& exposure, const std::function<void(double)>& on_done) {
    exposure.has_all_sensitivities = true;
    try {
        Differ(set, job, valuer, nets, exposure).run(market_bumps(set, job), on_done);
    } catch (const FieldError& error) {
        exposure.has_all_sensitivities = false;
        exposure.warnings.push_back(
            fmt::format("its CVA lacks sensitivities to the market: {}", error.what()));
    }
}

}  // namespace ulam::exposure
