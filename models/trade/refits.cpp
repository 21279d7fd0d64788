#include "models/trade/refits.hpp"

namespace ulam {

ShortRateState Refits::moved(const rates::RateMarket& market, std::size_t place,
                             std::span<const FactorMove> moves) {
    using Kind = rates::RateMove::Kind;
    constexpr std::size_t most_kept = 1 << 16;
    const auto& currency = market.currencies()[place];
    std::vector<rates::RateMove> own;
    std::vector<double> key = {static_cast<double>(place)};
    for (const FactorMove& move : moves) {
        if (move.kind == FactorKind::rate && !currency.swaptions) continue;
        const Kind kind = move.kind == FactorKind::rate             ? Kind::zero_rates
                          : move.kind == FactorKind::normal_vol     ? Kind::vol
                          : move.kind == FactorKind::mean_reversion ? Kind::mean_reversion
                                                                    : Kind::relative_vol;
        own.push_back({kind, place, move.size, move.tenor});
        key.insert(key.end(), {static_cast<double>(kind), move.size, move.tenor.before,
                               move.tenor.peak, move.tenor.after});
    }
    if (own.empty()) return {currency.model.mean_reversion, currency.model.vols};
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = known_.find(key); found != known_.end()) return found->second;
    }
    rates::ShortRate model = market.moved(own).currencies()[place].model;
    const std::lock_guard lock(mutex_);
    if (known_.size() == most_kept) known_.clear();
    return known_[std::move(key)] = {model.mean_reversion, std::move(model.vols)};
}

}  // namespace ulam
