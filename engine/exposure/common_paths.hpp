#pragma once

#include "engine/exposure/conversion.hpp"
#include "engine/exposure/members.hpp"
#include "models/market/currencies.hpp"

/// What a netting set's trades must agree on to be in one market.
namespace ulam::exposure {

/// Puts all the formula trades of an underlying on one path, whatever volatilities value them.
/// `warnings` get the underlyings on which regressed trades keep paths of their own, or whose path
/// is far from a trade's volatility. Throws `FieldError`.
void share_paths(std::span<Member> members, const MarketIndex& index,
                 std::vector<std::string>& warnings);

/// For the members' foreign currencies whose pairs have volatilities, after `share_paths`.
/// They join those that there are already. `warnings` get the others. Throws `FieldError`.
std::vector<Conversion> conversions_of(std::span<const Member> members, const MarketIndex& index,
                                       std::vector<Conversion> conversions,
                                       std::vector<std::string>& warnings);

/// The conversion of a pair's first currency into its second, as a martingale under this model.
Conversion lognormal_conversion(const CurrencyPair& pair, const BlackScholes& model);

/// The conversion of a currency into the reporting one, if the market itself gives that pair a
/// volatility. Throws `FieldError`.
std::optional<Conversion> listed_conversion(const std::string& currency, const MarketIndex& index);

}  // namespace ulam::exposure
