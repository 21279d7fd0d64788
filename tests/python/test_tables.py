"""Tables in and out: pandas, Polars, DuckDB, Arrow, Parquet and workbooks."""

import datetime
import decimal
import hashlib
import io
import subprocess
import sys

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import ulam
from program import run_ulam

CALL = {"type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
EXOTICS = "data/exotics.csv", "data/market.json"
MID_LIFE = "data/mid_life/book.csv", "data/mid_life/market.json"


def read_csv(path, **options):
    return pd.read_csv(path, comment="#", **options)


@pytest.mark.parametrize(
    "table_of",
    [
        lambda path: pl.read_csv(path, try_parse_dates=True),
        lambda path: duckdb.sql(f"FROM '{path}'"),
        lambda path: pa.Table.from_pandas(read_csv(path)).to_reader(max_chunksize=3),
        lambda path: read_csv(path).astype({"type": "category"}).set_index("id"),
    ],
)
def test_any_librarys_table_is_a_book(table_of):
    right = ulam.price(*EXOTICS, paths=256).to_dict()["trades"]
    assert ulam.price(table_of(EXOTICS[0]), EXOTICS[1], paths=256).to_dict()["trades"] == right


@pytest.mark.parametrize(
    "columns",
    [
        {"strike": pa.array([0, 100], pa.uint8()), "quantity": pa.array([0, -3], pa.int16())},
        {
            "strike": pa.array([1, 100], pa.float32()),
            "quantity": pa.array([decimal.Decimal("-3.00")] * 2),
        },
        {"expiry": pa.array([None, datetime.datetime(2028, 1, 4, 16)], pa.timestamp("ns"))},
        {"expiry": pa.array([None, datetime.date(2028, 1, 4)], pa.date64())},
        {"id": pa.array(["", "a name of over twelve letters"], pa.string_view())},
        {"type": ["", "asian"], "average": ["", "arithmetic"], "fixings": [[0.5], [1.0]]},
        {
            "type": ["", "asian"],
            "average": ["", "geometric"],
            "fixings": pa.array([[9], [1.0]], pa.list_(pa.float64(), 1)),
        },
    ],
)
def test_arrows_types_are_read_from_a_slice(market, columns):
    table = pa.table(
        {key: [value] * 2 for key, value in (CALL | {"quantity": -3}).items()} | columns
    )
    assert ulam.price(table.slice(1), market).total == pytest.approx(-3 * 10.45058, abs=0.1)


def test_dates_among_years_and_lists_among_counts(market):
    asian = CALL | {"type": "asian", "average": "geometric"}
    trades = [
        asian | {"fixings": 2, "expiry": datetime.date(2028, 1, 4)},
        asian | {"fixings": [0.5, 1.0]},
    ]
    assert (
        ulam.price(pd.DataFrame(trades), market).to_dict()["trades"]
        == ulam.price(trades, market).to_dict()["trades"]
    )


def test_a_time_zone_refuses_only_the_field_that_has_it(market):
    moment = pa.array([datetime.datetime(2028, 1, 3, 15)], pa.timestamp("us", "Asia/Tokyo"))
    table = pa.Table.from_pylist([CALL])
    with pytest.warns(ulam.UlamWarning, match="unknown columns"):
        assert not ulam.price(table.append_column("booked", moment), market).refused
    with pytest.warns(ulam.UlamWarning, match="book:1: expiry: .*no time zone"):
        ulam.price(table.drop_columns("expiry").append_column("expiry", moment), market)


@pytest.mark.filterwarnings("ignore::ulam.UlamWarning")
@pytest.mark.parametrize("more", [{}, {"side": "sell"}, {"expiry": "05/13/2027"}, {"id": None}])
def test_rows_that_are_alike_read_as_those_of_a_file_do(market, more, tmp_path):
    draw = np.random.default_rng(3).choice
    choices = {
        "id": [*"abcdefg", " h ", None],
        "type": ["european"] * 4 + ["forward", "stock", "call"],
        "underlying": ["A", "A", "B", "A     270618C00100000"],
        "option": ["call", "call", "put", None],
        "strike": [90.5, 100, 100, 0, -1, None, np.inf],
        "expiry": [0.5, 1, -1, 46556, 20270618, 5000, None],
        "quantity": [1, -2.5, 0, 7, None],
        "vol": [0.3, 20, None, None],
        "rate": [0.01, None],
        "desk": ["x", "y", "--", None],
    }
    book = pd.DataFrame({name: draw(values, 5000).tolist() for name, values in choices.items()})
    book = pd.concat(
        [book.assign(**more), pd.DataFrame([{"type": "Total", "quantity": 1}])], ignore_index=True
    )
    book.to_csv(tmp_path / "book.csv", index=False, float_format="%.15g")
    found, right = (ulam.price(one, market).to_frame() for one in (book, tmp_path / "book.csv"))
    assert 200 < found["refusal"].isna().sum() < 4000
    for frame in found, right:
        frame["id"] = frame["id"].str.replace(r"line \d+", "line", regex=True)
        frame["refusal"] = frame["refusal"].str.replace(r"^\S+ ", "", regex=True)
    pd.testing.assert_frame_equal(found, right)


def test_every_library_takes_a_result():
    prices = ulam.price(*EXOTICS, paths=256, greeks=True)
    assert pl.DataFrame(prices)["value"].sum() == pytest.approx(prices.total)
    assert duckdb.sql("SELECT sum(value), min(valuation_date) FROM prices").fetchall()[0] == (
        pytest.approx(prices.total),
        prices.date,
    )
    for name in prices.tables:
        table = prices.to_arrow(name)
        table.validate(full=True)
        assert table.column_names[-2:] == ["valuation_date", "reporting_currency"]
    csv = pd.read_csv(
        io.StringIO(
            run_ulam(
                f"price {EXOTICS[0]} --market {EXOTICS[1]} --paths 256 --greeks --format csv"
            ).stdout
        )
    )
    frame = prices.to_frame()
    assert list(frame) == list(csv)
    # pandas's reader of CSV can miss a number's last bits.
    assert list(frame["vega_1pct"]) == pytest.approx(list(csv["vega_1pct"]), rel=1e-13)
    with pytest.raises(ulam.InputError, match="table: this result has no 'trade', but run, trades"):
        prices.to_frame("trade")


@pytest.mark.filterwarnings("ignore::ulam.UlamWarning")
def test_every_input_takes_a_table_and_its_index():
    def assert_same(call, *inputs, **tables):
        options = {"paths": 256} if call is not ulam.exposure else {"paths": 256, "dates": 2}
        right = call(*inputs, **options, **{key: path for key, (path, _) in tables.items()})
        for read in (
            lambda path, index: read_csv(path, index_col=0, parse_dates=index).rename_axis(None),
            lambda path, index: pl.read_csv(path, comment_prefix="#", try_parse_dates=index),
        ):
            found = call(
                *inputs, **options, **{key: read(*source) for key, source in tables.items()}
            )
            assert (
                found.to_frame()
                .drop(columns="warnings", errors="ignore")
                .equals(right.to_frame().drop(columns="warnings", errors="ignore"))
            )

    assert_same(ulam.price, *MID_LIFE, fixings=("data/mid_life/fixings.csv", True))
    assert_same(ulam.stress, *EXOTICS, scenarios=("data/scenarios.csv", False))
    assert_same(ulam.risk, "data/vanillas.csv", history=("data/risk/history.csv", True))
    assert_same(
        ulam.exposure,
        "data/exposure/book.csv",
        EXOTICS[1],
        credit=("data/exposure/credit.csv", False),
    )
    curve = pd.Series({"1Y": "5%", "2Y": "5%"}, name="rate")
    assert ulam.price(
        CALL | {"spot": 100, "vol": 0.2}, rates=curve, rates_kind="zero"
    ).total == pytest.approx(10.45058, abs=1e-5)


def test_each_table_of_trades_keeps_the_books_index(market):
    book = pd.DataFrame([CALL, CALL | {"strike": 90}], index=pd.Index(["x", "y"], name="deal"))
    for result, table in (
        (ulam.price(book, market), "trades"),
        (ulam.solve(book, market, "vol", target=15), "trades"),
        (ulam.explain(book, market, paths=64), "trades"),
        (ulam.stress(book, market), "by_trade"),
        (ulam.pnl(book, market, market), "trades"),
        (ulam.exposure(book, market, paths=2048, dates=2), "trades"),
    ):
        frame = result.to_frame(table)
        assert frame.index.equals(book.index) and frame["id"].tolist() == ["x", "y"]
    assert ulam.solve(book, market, "vol", target=15, trade="y").to_frame().index.tolist() == ["y"]


def test_a_notebook_draws_a_result_and_its_text_stays_text(market):
    shown = ulam.stress(CALL | {"id": '"><script>'}, market)._repr_html_()
    assert shown.count("<") == 2 and "Every spot and volatility" in shown


@pytest.mark.filterwarnings("ignore:(?s).*it expired")
def test_the_packages_command_reads_and_writes_parquet(tmp_path):
    def command(*words):
        return subprocess.run(
            [sys.executable, "-m", "ulam", *map(str, words)], capture_output=True, text=True
        )

    book, fixings, out = (tmp_path / f"{name}.parquet" for name in ("book", "fixings", "out"))
    read_csv(MID_LIFE[0], index_col="id").to_parquet(book)
    read_csv("data/mid_life/fixings.csv", index_col=0, parse_dates=True).to_parquet(fixings)
    line = "price", book, "--market", MID_LIFE[1], "--fixings", fixings, "--paths", 256
    assert command(*line, "-o", out).returncode == 0
    right = ulam.price(*MID_LIFE, fixings="data/mid_life/fixings.csv", paths=256)
    assert pd.read_parquet(out)["value"].equals(right.to_frame()["value"])
    found = ulam.price(book, MID_LIFE[1], fixings=fixings, paths=256)
    assert found.total == right.total
    assert found.to_dict()["run"]["inputs"][0] == {
        "file": str(book),
        "sha256": hashlib.sha256(book.read_bytes()).hexdigest(),
    }

    assert "overwritten" in command(*line, "-o", book).stderr
    assert "Python package" in run_ulam(f"price {book}").stderr
    fixings.write_text("date,A")
    result = command(*line)
    assert (result.returncode, "fixings.parquet: cannot be read as Parquet" in result.stderr) == (
        2,
        True,
    )


def test_a_workbook_has_a_typed_sheet_for_each_table(market, tmp_path):
    ids = ["=1+1", "é\x01<b>"]
    prices = ulam.price(
        [CALL | {"id": name} for name in ids],
        market | {"currency": "USD"},
        greeks=True,
        output=tmp_path / "out.xlsx",
    )
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert sheets.sheetnames == [
        "trades",
        "total",
        "greeks",
        "net_greeks",
        "inputs",
        "messages",
        "run",
    ]
    titles, first, second = ([cell.value for cell in row] for row in sheets["trades"].rows)
    row = dict(zip(titles, first, strict=True))
    assert (sheets["trades"]["A2"].data_type, row["id"], second[0].startswith("é")) == (
        "s",
        "=1+1",
        True,
    )
    assert row["price"] == pytest.approx(prices.total / 2, rel=1e-15)
    assert (row["valuation_date"], row["reporting_currency"]) == (
        datetime.datetime(2027, 1, 4),
        "USD",
    )


@pytest.mark.filterwarnings("ignore:.*unknown columns")
def test_a_carried_column_of_numbers_stays_one_and_a_code_stays_text():
    own = {"limit": [9000.5, 14000], "account": [12, 7], "code": ["007", "8"], "mixed": ["1", "x"]}
    book = pd.DataFrame(CALL | {"spot": 100, "vol": 0.2, "rate": 0} | own)
    assert ulam.price(book).to_arrow().select(list(own)).to_pydict() == own


@pytest.mark.filterwarnings("ignore:.*unknown columns")
def test_a_column_that_is_checked_is_carried_in_every_like_row():
    own = {"cap": ["Large"] * 3, "style": ["European"] * 3}
    book = pd.DataFrame(CALL | {"spot": 100, "vol": 0.2, "rate": 0, "quantity": 1} | own)
    assert ulam.price(book).to_arrow().select(list(own)).to_pydict() == own


def test_each_level_of_an_index_is_a_column_and_none_is_there_twice():
    book = pd.DataFrame(CALL | {"spot": 100, "vol": 0.2, "rate": 0, "id": ["a", "b"]})
    for index in "id", ["netting_set", "id"]:
        indexed = book.assign(netting_set="x").set_index(index)
        prices = ulam.price(indexed)
        assert prices.to_frame().index.equals(indexed.index)
        assert list(prices.to_frame().reset_index()["id"]) == ["a", "b"]
        assert [trade["id"] for trade in prices.to_dict()["trades"]] == ["a", "b"]


def test_results_in_parquet_are_compared(tmp_path):
    for seed in 1, 2:
        ulam.price(*EXOTICS, paths=4096, seed=seed, output=tmp_path / f"{seed}.parquet")
    ulam.price(EXOTICS[0], "data/market_next_day.json", paths=4096, output=tmp_path / "3.parquet")
    assert not ulam.diff(tmp_path / "1.parquet", tmp_path / "2.parquet")
    assert ulam.diff(tmp_path / "1.parquet", tmp_path / "3.parquet")


def test_a_slip_in_a_call_is_named():
    with pytest.raises(TypeError, match="did you mean 'end'"):
        ulam.risk(*EXOTICS, to="2027-01-04")
    with pytest.raises(TypeError, match="not a Market"):
        ulam.price(ulam.Market(EXOTICS[1]), EXOTICS[0])
    with pytest.raises(TypeError, match=r"collect\(\) it first"):
        ulam.price(pl.scan_csv(EXOTICS[0]), EXOTICS[1])
