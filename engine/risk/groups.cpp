#include "engine/risk/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ulam::risk {

Groups::Groups(const Request& request, std::span<const std::size_t> places, std::size_t book_size,
               std::size_t scenarios, std::vector<std::string>& warnings)
    : request_(request), rows_of_(places.size()) {
    const std::size_t most_rows = Request::most_kept_profits / scenarios;
    const std::size_t trade_rows = request.by_trade ? book_size : 0;
    if (trade_rows > most_rows) {
        throw InputError(
            fmt::format("{} trades in {} scenarios are more than the {} profits that can be kept",
                        book_size, scenarios, Request::most_kept_profits));
    }
    for (const Partition& partition : request.partitions) {
        if (partition.size() != book_size)
            throw InputError("partitions: each must have a group for every trade");
        std::size_t& size = sizes_.emplace_back(std::ranges::max(partition) + 1);
        if (size > most_rows - trade_rows - groups_) {
            warnings.push_back(fmt::format(
                "{} groups in {} scenarios are too many for stand-alone and incremental VaRs.",
                size, scenarios));
            size = 0;
        }
        for (std::size_t i = 0; i < places.size() && size > 0; ++i)
            rows_of_[i].push_back(groups_ + partition[places[i]]);
        groups_ += size;
    }
    for (std::size_t i = 0; i < places.size() && request.by_trade; ++i)
        rows_of_[i].push_back(groups_ + places[i]);
    rows_ = groups_ + trade_rows;
}

std::array<std::vector<double>, 2> Groups::split(std::span<const double> pnl,
                                                 std::span<const double> profits,
                                                 std::size_t row) const {
    std::array<std::vector<double>, 2> parts;
    for (std::size_t j = 0; j < pnl.size(); ++j) {
        parts[0].push_back(profits[j * rows_ + row]);
        parts[1].push_back(pnl[j] - parts[0].back());
    }
    return parts;
}

std::vector<std::size_t> Groups::deciding(std::span<const double> pnl,
                                          std::span<const double> profits) const {
    std::set<std::size_t> scenarios;
    for (std::size_t row = 0; row < groups_; ++row) {
        for (const std::vector<double>& part : split(pnl, profits, row)) {
            for (const double confidence : request_.confidences) {
                const auto rank = static_cast<std::size_t>(
                    std::ceil(var_rank(pnl.size(), confidence, request_.quantile)));
                const std::vector<std::size_t> worst = worst_of(part, rank + 1);
                scenarios.insert(worst.end() - std::min<std::ptrdiff_t>(std::ssize(worst), 3),
                                 worst.end());
            }
        }
    }
    return {scenarios.begin(), scenarios.end()};
}

std::vector<std::vector<GroupVar>> Groups::measure(std::span<const double> pnl,
                                                   std::span<const double> profits,
                                                   const Measure& of_book) const {
    const auto var_of = [&](const std::vector<double>& part) {
        return measure_tail(part, of_book.confidence, request_.quantile).var;
    };
    std::vector<std::vector<GroupVar>> result;
    std::size_t row = 0;
    for (const std::size_t size : sizes_) {
        for (GroupVar& group : result.emplace_back(size)) {
            const auto [own, rest] = split(pnl, profits, row++);
            group = {var_of(own) + 0.0, of_book.var - var_of(rest)};
        }
    }
    return result;
}

Dense Groups::by_trade(std::span<const double> profits) const {
    if (rows_ == groups_) return {};
    Dense result(rows_ - groups_, profits.size() / rows_);
    for (std::size_t j = 0; j < result.columns; ++j)
        std::copy_n(&profits[j * rows_ + groups_], result.rows, &result(0, j));
    return result;
}

}  // namespace ulam::risk
