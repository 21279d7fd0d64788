#pragma once

#include <string>

#include "models/dates/calendar.hpp"

namespace ulam::live {

/// A made-up desk, as the files that a user would bring: autocallables, daily barriers and Asians
/// in mid-life, under local volatility. The same size always gives the same desk.
struct Desk {
    explicit Desk(std::size_t exotics);

    std::string book;
    std::string market;
    /// Daily closes and implied volatilities with a crash in them. They are the fixings too.
    std::string history;
    std::string credit;
    /// The day by which the crash has calmed.
    Date end_of_crisis;
};

}  // namespace ulam::live
