#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "models/dates/splits.hpp"
#include "models/dates/time.hpp"

namespace ulam {

struct DayRange {
    double low;
    double high;
};

/// Past levels of underlyings: closes, any that were fixed at another time of day, and the days'
/// lows and highs.
class Fixings {
public:
    /// `source` names the fixings in messages.
    explicit Fixings(std::string source = "the fixings") : source_(std::move(source)) {}

    /// Adds a level, which without a time of day is the close. Returns the level now held for that
    /// time: one that was added earlier stays.
    double add(std::string_view underlying, Date date, std::optional<TimeOfDay> time, double level);
    /// Widens the range in which an underlying traded on a day. It must have a level already.
    void add_range(std::string_view underlying, Date date, DayRange range);
    /// What a file says of one underlying's splits. `Closes` describes `heavy_falls`.
    struct SplitEvidence {
        std::vector<ShareSplit> marked;
        std::vector<Date> heavy_falls;
    };
    /// Once all the levels are added: keeps the marked splits that the levels are not adjusted
    /// for, and looks for others.
    void find_splits(const std::map<std::string, SplitEvidence>& evidence);

    [[nodiscard]] bool has(std::string_view underlying) const;
    /// The level fixed at `when`, in the shares of `today`, like the spot. The close is the level
    /// with no time of day, or else the first at `close` or later.
    [[nodiscard]] std::optional<double> find(std::string_view underlying, DateTime when,
                                             TimeOfDay close, Date today = Date::max()) const;
    /// The low and the high of a day, in the shares of `today`.
    [[nodiscard]] std::optional<DayRange> find_range(std::string_view underlying, Date date,
                                                     Date today) const;
    /// Warnings for a trade whose past runs from `first` to `today`: the splits in that time,
    /// marked or suspected, and one between the last close and the `spot`.
    [[nodiscard]] std::vector<std::string> split_warnings(const std::string& underlying, Date first,
                                                          Date today, double spot) const;
    [[nodiscard]] const std::string& source() const { return source_; }

private:
    struct Series {
        /// The levels as they were added, not adjusted for splits.
        std::map<std::pair<Date, std::optional<TimeOfDay>>, double> levels;
        std::map<Date, DayRange> ranges;
        std::vector<ShareSplit> splits;
        /// Each day's last level, adjusted for all of `splits`, and the jumps that remain.
        std::vector<Date> dates;
        std::vector<double> closes;
        std::vector<PriceJump> jumps;

        /// New shares for each old one, over the splits after `first` and up to `last`.
        [[nodiscard]] double split_ratio(Date first, Date last) const;
    };

    std::string source_;
    std::map<std::string, Series, std::less<>> series_;
};

/// The low and the high of the day of `time`, for a trade that is watched continuously from
/// `since`. Nothing for today, or for the day on which the watch began, since it did not see all of
/// that.
std::optional<DayRange> watched_range(const Timeline& timeline, std::string_view underlying,
                                      double time, double since);

}  // namespace ulam
