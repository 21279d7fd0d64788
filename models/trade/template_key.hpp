#pragma once

#include <string>
#include <vector>

#include "models/trade/market_index.hpp"

namespace ulam {

/// Sets `key` to bytes that are equal for trades of one market whose recordings differ only in
/// their `free_terms`, unless they have a control variate or an exercise rule. Returns false for a
/// trade that must be recorded by itself.
bool set_template_key(const Trade& trade, const Position& position, std::string& key);

/// Whether two trades are alike in all but their ids and quantities.
bool have_same_terms(const Trade& one, const Trade& other);

/// The numbers that the product marks as `free_term`, and that are given.
std::vector<double> free_terms(const Terms& terms);
/// Replaces them, in the same order.
void set_free_terms(std::span<const double> numbers, Terms& terms);

}  // namespace ulam
