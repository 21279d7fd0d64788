"""A small desk's week through a database, as an overnight batch runs it."""

import json
import math
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import ulam
from black import black
from program import ENVIRONMENT, PROGRAM, run_ulam

DAYS = [f"2027-01-{day:02}" for day in range(4, 9)]
# Thursday has the crash.
SPOTS = [100, 101, 99.5, 90, 91]
RATE, VOL = 0.03, 0.25
HEADER = "id,type,underlying,option,strike,expiry,quantity,average,fixings,trade_price\n"
FIXINGS = ["2027-01-05", "2027-01-07", "2027-03-04"]
HELD = HEADER + "shares,stock,A,,,,100,,,\nput,european,A,put,95,2027-06-18,-50,,,\n"
HELD += f"average,asian,A,call,1,2027-03-04,30,arithmetic,{'|'.join(FIXINGS)},\n"
BOUGHT = "call,european,A,call,100,2027-06-18,40,,,6.5\n"


def years(day, until):
    return (pd.Timestamp(until) - pd.Timestamp(DAYS[day])).days / 365


def value_of(day, has_call, spot=None):
    """The Asian is so far in the money that it is a forward on its average."""
    spot = SPOTS[day] if spot is None else spot
    levels = [
        SPOTS[DAYS.index(date)] if date <= DAYS[day] else spot * math.exp(RATE * years(day, date))
        for date in FIXINGS
    ]
    average = (sum(levels) / 3 - 1) * math.exp(-RATE * years(day, FIXINGS[-1]))
    left = years(day, "2027-06-18")
    options = -50 * black("put", spot, 95, left, VOL, RATE) + 40 * has_call * black(
        "call", spot, 100, left, VOL, RATE
    )
    return 100 * spot + 30 * average + options


def rows_of(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return pd.read_sql(query, connection)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    dates = pd.bdate_range(end=DAYS[0], periods=300)
    past = np.exp(np.random.default_rng(1).normal(0, 0.01, len(dates)).cumsum())
    closes = pd.Series(
        [*(100 * past / past[-1]), *SPOTS[1:]], pd.bdate_range(end=DAYS[-1], periods=304), name="A"
    )
    for day, date in enumerate(DAYS):
        (folder / f"{day}.csv").write_text(HELD + BOUGHT * (day >= 2))
        closes[:date].to_csv(folder / "closes.csv", index_label="date")
        underlyings = [{"name": "A", "spot": SPOTS[day], "vol": VOL}]
        ulam.Market(date=date, currency="USD", rate=RATE, underlyings=underlyings).save(
            folder / f"{day}.json"
        )
        lines = [
            f"price {day}.csv --market {day}.json --greeks",
            f"risk {day}.csv --market {day}.json --history closes.csv --window 250",
        ]
        lines += [
            f"pnl {day - 1}.csv --from {day - 1}.json --to {day}.json --to-book {day}.csv"
        ] * (day > 0)
        for line in lines:
            result = run_ulam(f"{line} --fixings closes.csv -o desk.sqlite", cwd=folder)
            assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return folder / "desk.sqlite", closes


def test_the_days_stack(week):
    database, closes = week
    totals = rows_of(database, "SELECT * FROM price_total")
    assert totals["valuation_date"].tolist() == DAYS and set(totals["reporting_currency"]) == {
        "USD"
    }
    values = [value_of(day, day >= 2) for day in range(5)]
    assert totals["value"].tolist() == pytest.approx(values, abs=0.5)

    pnl = rows_of(database, "SELECT * FROM pnl_total")
    assert (pnl["from_date"].tolist(), pnl["valuation_date"].tolist()) == (DAYS[:-1], DAYS[1:])
    assert pnl["pnl"].tolist() == pytest.approx(np.diff(values) - [0, 40 * 6.5, 0, 0], abs=0.5)
    assert pnl["new"].tolist() == pytest.approx(
        [0, values[2] - value_of(2, False) - 40 * 6.5, 0, 0]
    )

    for day, var in enumerate(rows_of(database, "SELECT var FROM risk_measures")["var"]):
        history = closes[: DAYS[day]].to_numpy()
        moved = value_of(day, day >= 2, SPOTS[day] * (history[1:] / history[:-1])[-250:])
        assert var == pytest.approx(values[day] - np.sort(moved)[2], abs=0.5)


def test_recorded_vars_are_tested_against_recorded_pnl(week):
    database, _ = week
    result = run_ulam(f"backtest {database} --format json")
    assert (result.returncode, result.stderr) == (0, "")
    hypothetical, actual = json.loads(result.stdout)["backtest"]
    assert (hypothetical["basis"], hypothetical["periods"], actual["exceptions"]) == (
        "hypothetical",
        4,
        1,
    )
    (crash,) = hypothetical["exception_days"]
    var = rows_of(database, "SELECT var FROM risk_measures")["var"][2]
    assert (crash["date"], crash["var"]) == (DAYS[3], var)
    likelihoods = [math.log(chance * (1 - chance) ** 3) for chance in (0.25, 0.01)]
    statistic = 2 * (likelihoods[0] - likelihoods[1])
    assert hypothetical["kupiec"] == pytest.approx(
        {"statistic": statistic, "p_value": math.erfc(math.sqrt(statistic / 2))}
    )

    days = (
        ulam.backtest(database)
        .to_frame("backtest_days")
        .pivot(index="date", columns="basis", values="pnl")
    )
    assert days["hypothetical"].tolist() == pytest.approx(
        [value_of(day + 1, day >= 2) - value_of(day, day >= 2) for day in range(4)], abs=0.5
    )
    assert (days["actual"] != days["hypothetical"]).tolist() == [False, True, False, False]


def test_a_rerun_takes_its_days_place_and_a_stressed_var_does_not(week, tmp_path):
    folder = week[0].parent
    database = shutil.copy(week[0], tmp_path)
    line = f"risk 2.csv --market 2.json --history closes.csv --to {DAYS[2]}"
    line += f" --fixings closes.csv -o {database}"
    for options in "--window 120", "--method stressed", "--window 30 --label other":
        assert run_ulam(f"{line} {options}", cwd=folder).returncode == 0
    rerun = rows_of(database, "SELECT var FROM risk_measures WHERE scenarios = 120")["var"][0]
    assert ulam.backtest(database).to_frame("backtest_days")["var"][2] == rerun


def test_a_var_that_saw_the_future_is_not_tested(week, tmp_path):
    database = shutil.copy(week[0], tmp_path)
    line = f"risk 2.csv --market 2.json --history closes.csv --fixings closes.csv -o {database}"
    assert run_ulam(line, cwd=week[0].parent).returncode == 0
    with pytest.warns(ulam.UlamWarning, match=f"{DAYS[2]}, used history after that day"):
        tested = ulam.backtest(database).to_frame("backtest_days")
    assert tested.equals(ulam.backtest(week[0]).to_frame("backtest_days"))


def test_two_days_in_a_database_are_compared(week):
    changes = ulam.diff(f"{week[0]}@{DAYS[1]}", f"{week[0]}@{DAYS[2]}").to_frame()
    prices = changes[changes["table"] == "price_trades"].set_index(["row", "column"])
    assert prices["change"]["shares", "value"] == -150 and prices["b_text"]["call", ""] == "present"


def test_a_kill_in_mid_write_leaves_earlier_runs_whole(week, tmp_path):
    database = tmp_path / "desk.sqlite"
    shutil.copy(week[0], database)

    def contents():
        with closing(sqlite3.connect(database)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return list(connection.iterdump())

    whole, size = contents(), database.stat().st_size
    book = tmp_path / "large.csv"
    book.write_text("type,underlying,spot,rate\n" + "stock,A,1,0\n" * 300_000)
    with subprocess.Popen([PROGRAM, "price", book, "-o", database], env=ENVIRONMENT) as process:
        # The file grows once the run has outgrown SQLite's cache, long before it ends.
        while database.stat().st_size == size and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGKILL)
    assert database.with_name("desk.sqlite-journal").exists()
    assert len(ulam.backtest(database).to_frame()) == 2
    assert contents() == whole
    assert run_ulam(f"price data/vanillas.csv -o {database}").returncode == 0


def test_a_books_text_stays_text_and_its_new_columns_are_added(tmp_path):
    database = tmp_path / "runs.db"
    nasty = 'x"); DROP TABLE runs; --'
    share = {"type": "stock", "underlying": "A", "spot": 1, "rate": 0}
    for extras in {"Desk": "a"}, {"desk": "b", nasty: "'", "RUN": 3, "Value": 4}:
        with pytest.warns(ulam.UlamWarning, match="unknown columns"):
            ulam.price(share | extras | {"id": nasty}, output=database)
    rows = rows_of(database, "SELECT * FROM price_trades")
    assert rows["Desk"].tolist() == ["a", "b"] and set(rows["id"]) == {nasty}
    assert rows.iloc[1][[nasty, "book_RUN", "book_Value", "run", "value"]].tolist() == [
        "'",
        3,
        4,
        2,
        1,
    ]


def test_a_file_that_is_no_database_of_runs_is_left_alone(tmp_path):
    (tmp_path / "text.sqlite").write_text("signed off, and long enough to have a header " * 9)
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as connection:
        connection.execute("CREATE TABLE runs (mine)")
    for file in tmp_path.iterdir():
        content = file.read_bytes()
        result = run_ulam(f"price data/vanillas.csv -o {file}")
        assert (result.returncode, file.name in result.stderr, file.read_bytes()) == (
            2,
            True,
            content,
        )
    assert run_ulam(f"backtest {tmp_path}/absent.sqlite").returncode == 2
    assert len(list(tmp_path.iterdir())) == 2
