#!/usr/bin/env python3
"""Writes models/dates/holidays.inc from the Python packages QuantLib and holidays.

    pip install QuantLib holidays && tools/holiday_table.py

With --check it changes nothing, and fails if the file differs from what it would write.
"""

import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path

import holidays
import QuantLib

YEARS = range(2000, 2100)
TABLE = Path(__file__).resolve().parent.parent / "models/dates/holidays.inc"

# QuantLib has the lunar holidays only for some years, and with gaps. From this year on these
# exchanges take those of the package holidays, which works out the years not yet announced too.
FIRST_LUNAR_YEAR = 2020
LUNAR = {
    "hong_kong": "XHKG",
    "shanghai": "XSHG",
    "taiwan": "XTAI",
    "singapore": "XSES",
    "india": "XNSE",
}

# Each centre's calendar, and the last year for which its movable holidays are known. For a lunar
# one, that is the last in which the package exchange_calendars has the same days.
CENTRES = {
    "tokyo": (QuantLib.Japan(), YEARS[-1]),
    "hong_kong": (QuantLib.HongKong(QuantLib.HongKong.HKEx), 2028),
    "shanghai": (QuantLib.China(QuantLib.China.SSE), 2027),
    "seoul": (QuantLib.SouthKorea(QuantLib.SouthKorea.KRX), 2050),
    "taiwan": (QuantLib.Taiwan(QuantLib.Taiwan.TSEC), 2027),
    "singapore": (QuantLib.Singapore(QuantLib.Singapore.SGX), 2027),
    "india": (QuantLib.India(QuantLib.India.NSE), 2026),
    "sydney": (QuantLib.Australia(QuantLib.Australia.ASX), YEARS[-1]),
    # QuantLib's Xetra is open on New Year's Eve, and the exchange is not.
    "frankfurt": (QuantLib.Germany(QuantLib.Germany.Eurex), YEARS[-1]),
    # QuantLib's Paris is shut on 24 and 31 December, when Euronext has half a day and a close.
    "euronext": (QuantLib.TARGET(), YEARS[-1]),
    "zurich": (QuantLib.Switzerland(), YEARS[-1]),
    # The exchange is shut on 24 and 31 December too, as Eurex is.
    "six": (
        QuantLib.JointCalendar(QuantLib.Switzerland(), QuantLib.Germany(QuantLib.Germany.Eurex)),
        YEARS[-1],
    ),
    "milan": (QuantLib.Italy(QuantLib.Italy.Exchange), YEARS[-1]),
    "stockholm": (QuantLib.Sweden(), YEARS[-1]),
    "toronto": (QuantLib.Canada(QuantLib.Canada.TSX), YEARS[-1]),
}


def days_of(centre: str, year: int) -> list[date]:
    if centre in LUNAR and year >= FIRST_LUNAR_YEAR:
        days = holidays.financial_holidays(LUNAR[centre], years=year)
        return sorted(day for day in days if day.weekday() < 5)
    calendar, _ = CENTRES[centre]
    listed = calendar.holidayList(QuantLib.Date(1, 1, year), QuantLib.Date(31, 12, year))
    return [day.to_date() for day in listed]


def line_of(centre: str, year: int) -> str:
    return " ".join([f"{year}:", *(f"{day:%m%d}" for day in days_of(centre, year))])


def table() -> str:
    lines = [
        f"// Written by tools/holiday_table.py from the days of QuantLib {QuantLib.__version__},",
        "// which are the work of its contributors, under its BSD licence: see quantlib.org.",
        f"// From {FIRST_LUNAR_YEAR} on, the days of {', '.join(LUNAR)} are those",
        f"// of the package holidays {version('holidays')}, under its MIT licence.",
        "// Each line has a year's holidays that fall on weekdays, as months and days.",
    ]
    for centre, (_, known) in CENTRES.items():
        years = (line_of(centre, year) for year in YEARS)
        lines += [f'{{Centre::{centre}, {known}, R"(', *years, ')"},']
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        sys.exit(None if TABLE.read_text() == table() else f"{TABLE} differs from its sources")
    if sys.argv[1:]:
        sys.exit(__doc__)
    TABLE.write_text(table())
