#include "engine/exposure/common_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/market/currencies.hpp"

namespace ulam::exposure {
namespace {

/// An underlying may be listed for its spot alone.
bool has_model(const Underlying* listed) {
    if (!listed) return false;
    const auto* black = std::get_if<BlackScholes>(&listed->model);
    const auto* pillars = black ? std::get_if<std::vector<Pillar>>(&black->vol) : nullptr;
    return !pillars || !pillars->empty() || black->surface;
}

/// The model of an underlying that the market lists, with its times in years.
Model listed_model(const std::string& name, const MarketIndex& index) {
    Model model = index.market_of({name, Stock{name}}).underlyings.front().model;
    if (const Surface* surface = surface_of(model)) return LocalVol{*surface};
    return model;
}

/// A trade's use of one underlying.
struct Use {
    Member* member;
    Model* model;
    /// Its row's volatility, or the one that it read from a surface.
    std::optional<double> own_vol;

    [[nodiscard]] bool is_linear() const {
        return std::holds_alternative<Forward>(member->position.terms) ||
               std::holds_alternative<Stock>(member->position.terms);
    }
};

std::map<std::string, std::vector<Use>> uses_by_name(std::span<Member> members) {
    std::map<std::string, std::vector<Use>> uses;
    for (Member& member : members) {
        for (Underlying& underlying : member.position.market.underlyings) {
            const auto* black = std::get_if<BlackScholes>(&underlying.model);
            const bool is_own = black && (member.has_own_vol || black->reading);
            uses[underlying.name].push_back(
                {&member, &underlying.model,
                 is_own ? std::optional(std::get<double>(black->vol)) : std::nullopt});
        }
    }
    return uses;
}

/// Of volatilities that are all the rows' own, by the sizes of the positions.
double mean_vol(std::span<const Use> uses) {
    double sum = 0;
    double sizes = 0;
    for (const Use& use : uses) {
        const double size = std::max(std::abs(use.member->weight.units), 1e-100);
        sum += size * use.own_vol.value_or(0);
        sizes += size;
    }
    return sum / sizes;
}

/// A lognormal model with about the variance of any other, at each time.
BlackScholes lognormal_like(const Underlying& underlying) {
    if (const auto* black = std::get_if<BlackScholes>(&underlying.model)) return {black->vol};
    std::vector<Pillar> vols;
    double total = 0;
    for (const double years : {1.0 / 12, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 30.0}) {
        total = std::max(total, expected_variance(underlying, Market().timeline(), years));
        vols.push_back({years, std::sqrt(total / years)});
    }
    return {vols};
}

/// The pair as the set trades it, or else as the market lists it, or else as a quanto implies it.
std::optional<Underlying> pair_of(const std::string& currency, std::span<const Member> members,
                                  const MarketIndex& index) {
    const Market& market = index.market();
    const auto is_it = [&](const Underlying& underlying) {
        const std::optional<CurrencyPair> pair = pair_in(market, underlying.name);
        return pair &&
               std::minmax(pair->base, pair->quote) == std::minmax(currency, market.currency);
    };
    for (const bool by_formula : {true, false}) {
        for (const Member& member : members) {
            const std::vector<Underlying>& own = member.position.market.underlyings;
            const auto found = std::ranges::find_if(own, is_it);
            if (found != own.end() && member.formula.has_value() == by_formula) return *found;
        }
    }
    for (const Underlying& listed : market.underlyings) {
        if (is_it(listed) && has_model(&listed))
            return Underlying{.name = listed.name,
                              .spot = spot_of(pair_in(market, listed.name).value(), market),
                              .model = listed_model(listed.name, index)};
    }
    for (const Underlying& underlying : market.underlyings) {
        if (underlying.quanto && unit_of(underlying.currency).major == currency)
            return Underlying{.name = currency + market.currency,
                              .model = BlackScholes{underlying.quanto->fx_vol}};
    }
    return std::nullopt;
}

}  // namespace

void share_paths(std::span<Member> members, const MarketIndex& index,
                 std::vector<std::string>& warnings) {
    for (const auto& [name, uses] : uses_by_name(members)) {
        if (std::ranges::none_of(uses, [](const Use& use) { return use.own_vol.has_value(); }))
            continue;
        // A forward is worth the same at any volatility, so it follows the options.
        std::vector<Use> deciding;
        std::ranges::copy_if(uses, std::back_inserter(deciding), std::not_fn(&Use::is_linear));
        if (deciding.empty()) deciding = uses;
        const bool agree = std::ranges::count(deciding, deciding[0].own_vol, &Use::own_vol) ==
                           std::ssize(deciding);
        const Underlying* listed = index.find(name);
        const Underlying common = {.name = name,
                                   .spot = listed ? listed->spot : 1,
                                   .model = agree               ? *deciding[0].model
                                            : has_model(listed) ? listed_model(name, index)
                                                                : BlackScholes{mean_vol(deciding)}};
        bool has_own_path = false;
        bool is_far = false;
        for (const Use& use : uses) {
            if (!use.member->formula) {
                has_own_path = has_own_path || (agree ? use.own_vol != deciding[0].own_vol
                                                      : use.own_vol.has_value());
                continue;
            }
            // A smile gives each strike its own volatility on one path.
            if (!agree && use.own_vol && !use.is_linear() && !surface_of(common.model)) {
                const double years = use.member->formula->expiry;
                const double vol =
                    std::sqrt(expected_variance(common, Market().timeline(), years) / years);
                is_far = is_far || std::abs(*use.own_vol - vol) > vol / 4;
            }
            *use.model = common.model;
        }
        if (has_own_path) {
            warnings.push_back(fmt::format(
                "trades on {} that are regressed at a volatility of their own have their own "
                "paths, so they net only in part: give the market a surface, and the rows no vol",
                name));
        }
        if (is_far) {
            warnings.push_back(fmt::format(
                "{} has one path, and a row's vol is far from that path's, so the row's mean value "
                "drifts: give the market a surface, and the rows no vol",
                name));
        }
    }
}

std::vector<Conversion> conversions_of(std::span<const Member> members, const MarketIndex& index,
                                       std::vector<std::string>& warnings) {
    const Market& market = index.market();
    std::set<std::string> currencies;
    for (const Member& member : members) {
        const std::string_view currency = unit_of(member.position.market.currency).major;
        if (!market.currency.empty() && currency != unit_of(market.currency).major)
            currencies.emplace(currency);
    }
    std::vector<Conversion> conversions;
    for (const std::string& currency : currencies) {
        const std::optional<Underlying> pair = pair_of(currency, members, index);
        if (!pair) {
            warnings.push_back(fmt::format(
                "{0} is converted at its forward, and adds no exposure: give the market an "
                "underlying {0}{1} with a vol",
                currency, market.currency));
            continue;
        }
        const BlackScholes model = lognormal_like(*pair);
        const std::optional<CurrencyPair> sides = split_pair(pair->name);
        conversions.push_back({currency,
                               {.rate = 0.0,
                                .underlyings = {{.name = pair->name, .spot = 1, .model = model}},
                                .correlation = {{1.0}}},
                               sides && sides->quote == currency ? -1.0 : 1.0,
                               variance_curve(model.vol, Market().timeline(), "vol")});
    }
    return conversions;
}

}  // namespace ulam::exposure
