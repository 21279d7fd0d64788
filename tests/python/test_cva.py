"""Each trade's share of CVA, and CVA's sensitivities, for sets that are not rate products alone."""

import numpy as np
import pytest
import ulam
from black import black

HOME = {"rate": 0.03, "underlyings": [{"name": "A", "spot": 100, "vol": 0.25}]}
CREDIT = {"netting_set": "N", "hazard_rate": 0.02, "recovery": 0.4}
DATES = np.linspace(0, 2, 5)
LOSSES = 0.6 * -np.diff(np.exp(-0.02 * DATES))


def trade(kind, quantity=1, **terms):
    common = {"type": kind, "underlying": "A", "expiry": 2, "netting_set": "N"}
    return common | {"quantity": quantity} | terms


def measure(book, market, terms=None, **options):
    options = {"dates": 4, "paths": 8192, "credit": [CREDIT | (terms or {})]} | options
    return ulam.exposure(book, market, **options)


def greeks_of(book, market, terms=None, **options):
    result = measure(book, market, terms, greeks=True, **options)
    assert result.to_dict()["run"]["greeks_complete"]
    return result.to_frame("net_greeks")


def check(greeks, name, of, right, share=0.01):
    [(value, error)] = greeks.query("greek == @name and underlying == @of")[
        ["value", "std_error"]
    ].to_numpy()
    assert value == pytest.approx(right, abs=4 * error + 2e-3 * abs(right))
    assert error < share * abs(right)


def slope(function, step=1e-5):
    return (function(step) - function(-step)) / (2 * step)


def check_all(greeks, cva, share=0.01):
    """`cva` is a function of the spot, the volatility and the rate."""
    check(greeks, "delta_cash", "A", slope(lambda h: cva(100 * (1 + h), 0.25, 0.03)), share)
    check(greeks, "vega_1pct", "A", slope(lambda h: cva(100, 0.25 + h, 0.03)) / 100, share)
    check(greeks, "rho_by_curve_1bp", "", slope(lambda h: cva(100, 0.25, 0.03 + h)) / 1e4, share)


def forward_cva(spot, vol, rate, cap=None):
    def exposure(time):
        strike = 100 * np.exp(-2 * rate)
        found = black("call", spot, strike, max(time, 1e-12), vol, 0)
        if cap is None:
            return found
        return found - black(
            "call", spot, strike + cap * np.exp(-rate * time), max(time, 1e-12), vol, 0
        )

    exposures = np.array([exposure(time) for time in DATES])
    return LOSSES @ (exposures[1:] + exposures[:-1]) / 2


@pytest.mark.parametrize(
    "forward",
    [trade("forward", strike=100), trade("script", script="on expiry: pay spot - 100 end")],
)
def test_a_forwards_greeks_are_those_of_its_black_calls(forward):
    check_all(greeks_of([forward], HOME), forward_cva)


def test_a_threshold_is_discounted_on_the_moved_curve():
    terms = {"threshold": 15, "own_threshold": "none", "margin_period": 0}
    greeks = greeks_of([trade("forward", strike=100)], HOME, terms, paths=32768)
    check_all(greeks, lambda *market: forward_cva(*market, cap=15), 0.05)


@pytest.mark.parametrize("start", [{}, {"start": 0}])
def test_first_levels_stay_where_they_are(start):
    call = trade("script", script="on expiry: pay 100 * max(spot / start_spot - 1, 0) end", **start)
    check_all(
        greeks_of([call], HOME),
        lambda spot, vol, rate: LOSSES.sum() * black("call", spot, 100, 2, vol, rate),
    )


def test_a_rows_own_quotes_move():
    greeks = greeks_of([trade("forward", strike=100, spot=100, vol=0.25, rate=0.03)], None)
    check_all(greeks, forward_cva)


def test_moving_some_trades_is_moving_the_market():
    def market(spot=100, vol=0.25):
        names = [{"name": "A", "spot": spot, "vol": vol}, {"name": "B", "spot": 100, "vol": 0.3}]
        return {"rate": 0.03, "underlyings": names, "correlation": [[1, 0.5], [0.5, 1]]}

    terms = {"option": "call", "strike": 95, "barrier": 85, "barrier_type": "down_out"}
    book = [
        trade("barrier", 2, monitoring=24, **terms),
        trade("american", -1, option="put", strike=100),
        trade("forward", -1, underlying="B", strike=100),
    ]

    def cva(**moved):
        return measure(book, market(**moved)).to_frame("netting_sets")["cva"][0]

    greeks = greeks_of(book, market())
    check(greeks, "delta_cash", "A", (cva(spot=101) - cva(spot=99)) / 0.02, 0.05)
    check(greeks, "vega_1pct", "A", (cva(vol=0.26) - cva(vol=0.24)) / 2, 0.3)


def test_a_foreign_trade_moves_with_its_currency_and_its_curve():
    share = {"name": "A", "currency": "GBP", "spot": 100, "vol": 0.25}
    pounds = {"name": "GBP", "rate": 0.05, "fx": 1.3, "fx_vol": 0.1}
    market = {"currency": "USD", "rate": 0.02, "currencies": [pounds], "underlyings": [share]}
    market["correlations"] = [{"between": ["A", "GBPUSD"], "value": 0.4}]
    book = [
        trade("forward", strike=0),
        trade("script", -1, script="on expiry: pay 130 end", currency="USD", underlying="GBPUSD"),
    ]

    def cva(fx=1.3, fx_vol=0.1, correlation=0.4):
        vol = np.sqrt(0.25**2 + fx_vol**2 + 2 * correlation * 0.25 * fx_vol)
        exposures = black("call", 100 * fx, 130 * np.exp(-0.04), np.maximum(DATES, 1e-12), vol, 0)
        return LOSSES @ (exposures[1:] + exposures[:-1]) / 2

    greeks = greeks_of(book, market, paths=16384)
    check(greeks, "fx_delta_cash", "GBP", slope(lambda h: cva(fx=1.3 * (1 + h))))
    check(greeks, "vega_1pct", "GBPUSD", slope(lambda h: cva(fx_vol=0.1 + h)) / 100, 0.03)
    check(greeks, "correlation_1pct", "A", slope(lambda h: cva(correlation=0.4 + h)) / 100, 0.05)


def test_a_set_that_is_always_exposed_shares_its_cva_by_value():
    book = [
        trade("european", 3, option="call", strike=90),
        trade("european", -1, option="call", strike=110),
        trade("script", -1, script="on expiry: pay max(spot - 120, 0) end"),
    ]
    prices = np.array([3, -1, -1]) * black("call", 100, np.array([90, 110, 120]), 2, 0.25, 0.03)
    shares = measure(book, HOME, paths=32768).to_frame("trades")["cva"]
    assert shares.to_numpy() == pytest.approx(LOSSES.sum() * prices, rel=5e-3)


@pytest.mark.parametrize("payments", ["netted", "paid"])
def test_shares_add_up_under_collateral(payments):
    book = [
        trade("european", 2, option="call", strike=90, expiry=1, payment_lag=2),
        trade("forward", -1, strike=100, expiry=1.5),
        trade("script", script="on quarterly: pay spot / 10 - 9 end"),
    ]
    terms = {"threshold": 3, "margin_period": 10, "payments_in_margin_period": payments}
    result = measure(book, HOME, terms | {"independent_amount": 0.5}, dates=None, paths=4096)
    cva = result.to_frame("netting_sets")["cva"][0]
    assert result.to_frame("trades")["cva"].sum() == pytest.approx(cva, rel=1e-9)
