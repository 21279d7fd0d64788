"""`ulam.Market`, and a `Book` that meets several."""

import datetime
import json
from pathlib import Path

import pandas as pd
import pytest
import ulam

SURFACE = {
    "times": ["2027-02-01", "2028-06-01"],
    "strikes": [80, 100, 120],
    "vols": [[0.3, 0.25, 0.22]] * 2,
}
RICH = {
    "date": "2027-01-04T11:30",
    "close": "17:30",
    "calendar": "London+TARGET",
    "holidays": ["2027-03-03"],
    "currency": "USD",
    "rate": [{"time": "2027-02-01", "rate": 0.04}, {"time": 2, "rate": 0.03}],
    "currencies": [{"name": "EUR", "rate": 0.02, "fx": 1.1}],
    "underlyings": [
        {
            "name": "L",
            "spot": 100,
            "surface": SURFACE,
            "dividends": [{"time": "2027-05-03", "fraction": 0.02}],
        },
        {"name": "S", "spot": 100, "model": "black_scholes", "surface": SURFACE, "currency": "EUR"},
        {
            "name": "H",
            "spot": 100,
            "model": "heston",
            "v0": 0.04,
            "kappa": 1,
            "theta": 0.06,
            "xi": 0.5,
            "rho": -0.7,
        },
        {
            "name": "F",
            "spot": 100,
            "future": True,
            "vol": [{"time": 0.5, "vol": 0.3}, {"time": 2, "vol": 0.25}],
        },
        {
            "name": "Q",
            "spot": 100,
            "vol": 0.2,
            "currency": "EUR",
            "calendar": "weekends",
            "quanto": {"fx_vol": 0.1, "correlation": 0.4},
        },
        {"name": "EURUSD", "vol": 0.1},
    ],
}
PUT = {"type": "european", "option": "put", "expiry": "2028-01-04"}
TRADES = [PUT | {"underlying": name, "strike": 95} for name in "LSHFQ"]
TRADES += [PUT | {"underlying": "EURUSD", "strike": 1.1, "quantity": 100}]


def values_of(market, **options):
    return ulam.price(TRADES, market, **options).to_frame()["value"].to_numpy()


def test_a_saved_market_gives_the_same_prices(tmp_path):
    book = [*TRADES, TRADES[2] | {"type": "asian", "average": "arithmetic", "fixings": "daily"}]
    for fields in RICH, RICH | {"day_count": "act/360"}:
        market = ulam.Market(fields)
        market.save(tmp_path / "market.json")
        assert ulam.Market(tmp_path / "market.json") == market
        right = ulam.price(book, fields, paths=64, exact=True).to_dict()["trades"]
        assert (
            ulam.price(book, tmp_path / "market.json", paths=64, exact=True).to_dict()["trades"]
            == right
        )


@pytest.mark.parametrize("sticky", ["strike", "moneyness"])
@pytest.mark.parametrize(
    ("shifts", "rows"),
    [
        ({"spot": -0.1, "vol": 0.05}, [{"spot": -0.1, "vol": 0.05}]),
        ({"vol": "-22%"}, [{"vol": -0.22}]),
        ({"rate": "50bp", "dividend_yield": 0.01}, [{"rate": 0.005, "dividend_yield": 0.01}]),
        ({"rate": {"EUR": 0.01}}, [{"currency": "EUR", "rate": 0.01}]),
        (
            {"spot": {"*": 0.02, "H": -0.2, "USDEUR": 0.1}},
            [
                {"spot": 0.02},
                {"underlying": "H", "spot": -0.2},
                {"underlying": "USDEUR", "spot": 0.1},
            ],
        ),
    ],
)
def test_a_shifted_market_is_that_of_a_stress_test(shifts, rows, sticky):
    market = ulam.Market(RICH)
    stress = ulam.stress(
        TRADES,
        market,
        scenarios=pd.DataFrame(rows, index=["s"] * len(rows)),
        no_ladder=True,
        sticky=sticky,
    )
    gains = values_of(market.shifted(**shifts, sticky=sticky)) - values_of(market)
    assert gains == pytest.approx(stress.to_frame("by_trade")["s"].to_numpy(), abs=1e-6)


def test_a_rolled_market_is_that_of_a_later_date():
    rolled = ulam.Market(RICH).rolled(60)
    assert rolled.date == datetime.date(2027, 3, 5)
    assert values_of(rolled).tolist() == values_of(RICH, date="2027-03-05T11:30").tolist()
    assert rolled.to_frame().loc["L", "surface"]["times"] == ["2028-06-01"]


def test_a_market_is_built_from_tables():
    underlyings = pd.DataFrame(
        {"spot": [100, 50], "vol": [0.2, 0.3], "dividend_yield": [None, 0.02]}, index=["A", "B"]
    )
    correlation = pd.DataFrame(
        [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]], index=list("BAC"), columns=list("BAC")
    )
    curve = pd.Series({pd.Timestamp("2028-01-04"): 0.05})
    market = ulam.Market(underlyings, date="2027-01-04", rate=curve, correlation=correlation)
    fields = market.to_dict()
    assert fields["correlation"] == [[1, 0.5], [0.5, 1]] and fields["rate"] == [
        {"time": "2028-01-04", "rate": 0.05}
    ]
    assert market.to_frame()["dividend_yield"].to_dict() == {"A": 0, "B": 0.02}
    assert market.shifted(correlation=0.2).to_dict()["correlation"][0][1] == 0.7
    call = {"type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
    assert ulam.price(call, underlyings, rates=0.05).total == pytest.approx(
        ulam.price(call, market).total
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ulam.Market(RICH, rat=0.05), "did you mean 'rate'"),
        (lambda: ulam.Market(underlyings=[{"name": "A", "spot": -1, "vol": 0.2}]), "spot"),
        (lambda: ulam.Market(RICH).shifted(spot={"X": 0.1}), "'X' is not in the market"),
        (lambda: ulam.Market(RICH).shifted(spot=-10), "spot"),
        (lambda: ulam.Market(rate=0.05).rolled(1), "no date"),
    ],
)
def test_a_wrong_market_is_refused_when_it_is_made(make, cause):
    with pytest.raises(ulam.InputError, match=cause):
        make()


@pytest.mark.filterwarnings("ignore:data/mid_life/book.csv")
def test_a_book_meets_other_markets_and_keeps_its_fixings():
    files = "data/mid_life/book.csv", "data/mid_life/market.json"
    fixings = {"fixings": "data/mid_life/fixings.csv"}
    fields = json.loads(Path(files[1]).read_text())
    book = ulam.Book(files[0], fields, **fixings)
    fields["rate"] = 0.5
    moved = ulam.Market(files[1]).shifted(spot=0.02)
    for market in moved, None:
        right = ulam.price(files[0], market or files[1], paths=256, **fixings)
        assert ulam.price(book, market, paths=256).total == right.total
    assert (
        ulam.pnl(book, end=moved, paths=256).total
        == ulam.pnl(*files, moved, paths=256, **fixings).total
    )
    assert ulam.pnl(book, end=moved, to_book=book, paths=256).to_frame()[
        "change"
    ].unique().tolist() == ["held"]
    with pytest.raises(TypeError, match="percent"):
        ulam.price(book, percent="vol")


def test_a_trade_that_one_market_refuses_is_priced_on_the_next():
    share = {"type": "stock", "underlying": "A"}
    book = ulam.Book(share, {"rate": 0, "underlyings": [{"name": "A", "spot": -1, "vol": 0.2}]})
    assert (
        ulam.price(book, {"rate": 0, "underlyings": [{"name": "A", "spot": 7, "vol": 0.2}]}).total
        == 7
    )


def test_a_variance_swap_reads_a_surface_under_black_scholes():
    surface = {"times": [1], "strikes": [80, 120], "vols": [[0.2, 0.2]]}
    asset = {"name": "A", "spot": 100, "model": "black_scholes", "surface": surface}
    market = {"rate": 0.0, "underlyings": [asset]}
    swap = {"type": "variance_swap", "underlying": "A", "expiry": 1, "fixings": 52}
    with pytest.warns(ulam.UlamWarning, match="the smile is left out"):
        assert ulam.price(swap | {"strike": 0.03}, market).total == pytest.approx(0.01, abs=1e-4)
    with pytest.warns(ulam.UlamWarning, match="1 refused.*\n.*is a variance"):
        ulam.price(swap | {"strike": 0.2}, market)
