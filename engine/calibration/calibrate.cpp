#include "engine/calibration/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/calibration/model_fit.hpp"
#include "engine/calibration/parity.hpp"
#include "engine/calibration/slices.hpp"
#include "engine/calibration/surface_fit.hpp"
#include "engine/parallel.hpp"
#include "models/forward_curve.hpp"

namespace ulam::calibration {
namespace {

/// One chain on its way to an underlying. Its steps go in order, and throw `FieldError`.
class ChainWork {
public:
    ChainWork(Chain chain, const Request& request)
        : chain_(std::move(chain)), request_(request), timeline_(request.market.timeline()) {
        fit_.slices = slices_of(chain_, timeline_, fit_.uses);
        require_slices();
    }

    [[nodiscard]] double horizon() const { return fit_.slices.back().years; }

    /// A spot from another moment than the quotes' would pass for a wild yield.
    void settle_spot() {
        Chain european = chain_;
        european.is_american = false;
        for (const Slice& slice : fit_.slices) {
            const std::optional<double> forward = imply_forward(european, slice, timeline_);
            if (!forward) continue;
            const double implied = *forward + paid_out(slice.years);
            if (!chain_.spot) {
                warn(fmt::format(
                    "it has no spot, so {:.7g} is taken from its first forward: --spot gives one",
                    implied));
                chain_.spot = implied;
            } else if (!chain_.is_spot_firm &&
                       std::abs(std::log(implied / *chain_.spot)) > 0.8 * slice.years) {
                warn(
                    fmt::format("its spot, {:.7g}, is too far from its first forward, so {:.7g} is "
                                "taken from that: --spot overrules this",
                                *chain_.spot, implied));
                chain_.spot = implied;
            }
            break;
        }
        require(chain_.spot.has_value(), "spot",
                "is not in the file, and no strike has both a call and a put: give --spot");
        // Local volatility reprices a surface exactly only if dividends are proportional.
        std::vector<Dividend> fractions;
        for (const Dividend& dividend : chain_.dividends) {
            const double years = timeline_.signed_years(dividend.time, "dividends");
            const double left = *chain_.spot - paid_out(years - 2 * same_time);
            require(dividend.amount.value() < left, "dividends", "are more than the spot");
            fractions.push_back({dividend.time, {}, *dividend.amount / left});
        }
        chain_.dividends = std::move(fractions);
    }

    [[nodiscard]] std::vector<ImpliedRate> rates() const {
        return imply_rates(chain_, fit_.slices, timeline_, request_.threads);
    }

    void finish(Calibration& result) && {
        Underlying underlying{.name = chain_.name,
                              .spot = *chain_.spot,
                              .dividends = chain_.dividends,
                              .calendar = chain_.calendar};
        const ForwardCurve bare(underlying, result.market);
        find_forwards(bare);
        parallel_for(fit_.slices.size(), request_.threads, [&](std::size_t i, unsigned) {
            imply_smile(chain_, timeline_, fit_.slices[i], fit_.uses);
        });
        std::erase_if(fit_.slices, [](const Slice& slice) { return slice.smile.empty(); });
        require_slices();
        auto& yields = underlying.dividend_yield.emplace<std::vector<Pillar>>();
        for (const Slice& slice : fit_.slices)
            yields.push_back(
                {slice.expiry, std::log(bare.at(slice.years) / slice.forward) / slice.years});
        for (const Pillar& pillar : yields)
            require(std::abs(pillar.value) <= 3, "spot",
                    "is too far from the forwards that the quotes imply");

        std::vector<std::string> doubts;
        underlying.model = fitted_model(doubts);
        for (const std::string& doubt : doubts) warn(doubt);
        check(underlying, timeline_);
        result.market.underlyings.push_back(std::move(underlying));
        result.fits.push_back(std::move(fit_));
        result.warnings.insert(result.warnings.end(), warnings_.begin(), warnings_.end());
    }

private:
    void warn(const std::string& text) { warnings_.push_back(chain_.name + ": " + text); }

    void require_slices() const {
        if (!fit_.slices.empty()) return;
        std::map<std::string_view, std::size_t> counts;
        for (const Use use : fit_.uses) ++counts[word_of(use)];
        std::string causes;
        for (const auto& [use, count] : counts) causes += fmt::format("; {} {}", count, use);
        throw FieldError("quotes", "no expiry has three to fit" + causes);
    }

    /// By the dividends that are still amounts.
    [[nodiscard]] double paid_out(double until) const {
        double sum = 0;
        for (const Dividend& dividend : chain_.dividends) {
            const double years = timeline_.signed_years(dividend.time, "dividends");
            if (years > same_time && years <= until + same_time) sum += dividend.amount.value();
        }
        return sum;
    }

    /// An expiry that parity says nothing of takes its yield from the others.
    void find_forwards(const ForwardCurve& bare) {
        parallel_for(fit_.slices.size(), request_.threads, [&](std::size_t i, unsigned) {
            Slice& slice = fit_.slices[i];
            slice.discount = std::exp(-bare.rate.at(slice.years));
            slice.forward = imply_forward(chain_, slice, timeline_).value_or(0);
        });
        ir::Curve yield = {ir::Curve::Kind::rate, {}};
        for (const Slice& slice : fit_.slices) {
            if (slice.forward > 0)
                yield.nodes.push_back(
                    {slice.years, std::log(bare.at(slice.years) / slice.forward) / slice.years});
        }
        if (const std::size_t lacking = fit_.slices.size() - yield.nodes.size(); lacking > 0) {
            warn(
                fmt::format("at {} expiries no strike has both a call and a put, so their forwards "
                            "come from {}",
                            lacking,
                            yield.nodes.empty() ? "the spot, the rate and any --dividends alone"
                                                : "the others'"));
        }
        if (yield.nodes.empty()) yield.nodes = {{1, 0}};
        for (Slice& slice : fit_.slices) {
            // Beyond the last, it is the zero yield that goes on: a forward one is too noisy.
            const double paid = slice.years > yield.nodes.back().time
                                    ? yield.nodes.back().quote * slice.years
                                    : yield.at(slice.years);
            if (slice.forward == 0) slice.forward = bare.at(slice.years) * std::exp(-paid);
        }
    }

    Model fitted_model(std::vector<std::string>& doubts) {
        switch (request_.family) {
            case Family::local_vol: return LocalVol{fit_surface(fit_.slices, timeline_, doubts)};
            case Family::black_scholes:
                return BlackScholes{.surface = fit_surface(fit_.slices, timeline_, doubts)};
            case Family::heston:
                return fit_model(fit_.slices, false, request_.start, doubts).diffusion();
            default: return fit_model(fit_.slices, true, request_.start, doubts);
        }
    }

    Chain chain_;
    const Request& request_;
    Timeline timeline_;
    ChainFit fit_;
    std::vector<std::string> warnings_;
};

std::vector<Pillar> parity_rates(std::span<const ChainWork> works,
                                 std::vector<std::string>& warnings) {
    std::vector<ImpliedRate> rates;
    double horizon = 0;
    for (const ChainWork& work : works) {
        std::ranges::copy(work.rates(), std::back_inserter(rates));
        horizon = std::max(horizon, work.horizon());
    }
    if (rates.empty())
        throw InputError(
            "too few strikes have both a call and a put to imply a rate: give --rates");
    const ImpliedRate best = std::ranges::min(rates, {}, &ImpliedRate::error);
    if (best.error > 0.005) {
        warnings.push_back(
            fmt::format("the quotes imply a rate of {:.2f}%, but only to about {:.1f}%: --rates "
                        "gives a better one",
                        100 * best.rate, 100 * best.error));
    }
    return smooth_rates(rates, horizon);
}

}  // namespace

void Score::add(const Slice& slice) {
    for (const VolQuote& quote : slice.smile) {
        if (quote.delta <= judged_delta) continue;
        ++quotes;
        inside += quote.is_inside() ? 1 : 0;
        if (std::isnan(quote.model)) continue;
        ++misses;
        squares += std::pow(quote.model - quote.mid, 2);
        largest = std::max(largest, std::abs(quote.model - quote.mid));
    }
}

double Score::root_mean_square() const {
    return misses == 0 ? 0 : std::sqrt(squares / static_cast<double>(misses));
}

Score ChainFit::score() const {
    Score total;
    for (const Slice& slice : slices) {
        if (slice.years > one_week) total.add(slice);
    }
    return total;
}

Calibration calibrate(std::span<const Chain> chains, const Request& request) {
    Calibration result = {request.market, {}, {}};
    const auto naming = [&](std::size_t chain, const auto& step) {
        try {
            step();
        } catch (const FieldError& error) {
            throw InputError(fmt::format("{}: {}", chains[chain].name, error.what()));
        }
    };
    std::vector<ChainWork> works;
    works.reserve(chains.size());
    for (std::size_t i = 0; i < chains.size(); ++i)
        naming(i, [&] { works.emplace_back(chains[i], request).settle_spot(); });
    if (!result.market.rate) result.market.rate = parity_rates(works, result.warnings);
    for (std::size_t i = 0; i < chains.size(); ++i)
        naming(i, [&] { std::move(works[i]).finish(result); });
    return result;
}

}  // namespace ulam::calibration
