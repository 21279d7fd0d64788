#pragma once

#include "engine/risk/assessment.hpp"

namespace ulam::risk {

/// The sums of trades whose profits a run keeps in every scenario: each group of each partition,
/// and then, if they are asked for, each trade of the book. Each sum is a row of a matrix that has
/// a column for each scenario.
class Groups {
public:
    /// `places` are those in the book of the trades that are measured. It warns of a partition that
    /// has too many groups for so many `scenarios`, and throws `InputError` if the trades are.
    Groups(const Request& request, std::span<const std::size_t> places, std::size_t book_size,
           std::size_t scenarios, std::vector<std::string>& warnings);

    [[nodiscard]] std::size_t rows() const { return rows_; }
    /// The rows that a measured trade adds to.
    [[nodiscard]] const std::vector<std::size_t>& rows_of(std::size_t trade) const {
        return rows_of_[trade];
    }

    /// In these, `pnl` has the book's profits and `profits` the rows', by scenario.
    /// The rising scenarios at or next to the VaR of some group, or of the book without it.
    [[nodiscard]] std::vector<std::size_t> deciding(std::span<const double> pnl,
                                                    std::span<const double> profits) const;
    [[nodiscard]] std::vector<std::vector<GroupVar>> measure(std::span<const double> pnl,
                                                             std::span<const double> profits,
                                                             const Measure& of_book) const;
    /// The trades' rows.
    [[nodiscard]] Dense by_trade(std::span<const double> profits) const;

private:
    /// One group's profits, and those of the rest of the book.
    [[nodiscard]] std::array<std::vector<double>, 2> split(std::span<const double> pnl,
                                                           std::span<const double> profits,
                                                           std::size_t row) const;

    const Request& request_;
    std::vector<std::vector<std::size_t>> rows_of_;
    /// The groups of each partition, and of them all.
    std::vector<std::size_t> sizes_;
    std::size_t groups_ = 0;
    std::size_t rows_ = 0;
};

}  // namespace ulam::risk
