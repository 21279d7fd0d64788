"""Rate products in every command, beside prices on markets that were moved by hand."""

import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import ulam

FIXINGS = "data/rates/fixings.csv"
MARKET = json.loads(Path("data/rates/market.json").read_text())
TRADES = json.loads(Path("data/rates/book.json").read_text())["trades"]
ON_CURVES = [trade for trade in TRADES if trade["type"] != "european"]
FLAT = {"date": "2027-01-04", "currency": "GBP", "rate": 0.04}
MODEL = {"hull_white": {"mean_reversion": 0.03, "vol": 0.01}}
SWAP = {"type": "swap", "index": "SONIA", "notional": 1e6, "fixed": "pay", "fixed_rate": 0.04}
SWAP |= {"start": "2027-02-01", "expiry": "2032-02-01"}
SWAPTION = {key: value for key, value in SWAP.items() if key != "start"}
SWAPTION |= {"type": "swaption", "expiry": "2029-02-01", "swap_end": "5Y", "quantity": -2}


def values(market, trades=ON_CURVES, fixings=FIXINGS):
    return ulam.price(trades, market, fixings=fixings).to_frame()["value"].to_numpy()


def edited(edit):
    market = copy.deepcopy(MARKET)
    edit(market)
    return market


def slope(owner, field, step):
    """The book's change for one basis point of a field of the market."""

    def total(move):
        return values(edited(lambda m: owner(m).update({field: owner(m)[field] + move}))).sum()

    return (total(step) - total(-step)) / (2 * step) * 1e-4


@pytest.fixture(scope="module")
def net_greeks():
    return ulam.price(ON_CURVES, MARKET, fixings=FIXINGS, greeks="first").to_frame("net_greeks")


def net(rows, greek, underlying):
    return rows[(rows["greek"] == greek) & (rows["underlying"] == underlying)]["value"].to_numpy()


@pytest.mark.parametrize(("curve", "quote"), [(0, 3), (0, 4), (1, 2), (2, 3)])
def test_a_quotes_sensitivity_is_that_of_a_market_with_another_quote(net_greeks, curve, quote):
    found = net(net_greeks, "rho_by_quote_1bp", MARKET["curves"][curve]["name"])[quote]
    expected = slope(lambda m: m["curves"][curve]["quotes"][quote], "rate", 1e-5)
    assert found == pytest.approx(expected, rel=1e-4)


def test_vega_is_to_the_swaptions_that_the_model_is_fitted_to(net_greeks):
    found = net(net_greeks, "normal_vega_by_pillar_1bp", "USD")
    expected = [
        slope(lambda m, i=i: m["hull_white"]["swaptions"][i], "normal_vol", 1e-5) for i in (1, 2)
    ]
    assert found[-2:] == pytest.approx(expected, rel=1e-3)
    assert found.sum() == pytest.approx(net(net_greeks, "normal_vega_1bp", "USD")[0], rel=1e-3)


def test_a_quoted_swap_is_at_par_and_moves_with_its_own_quote_alone():
    swap = [trade for trade in TRADES if trade["id"] == "SOFR-5Y"]
    prices = ulam.price(swap, MARKET, greeks=True)
    assert abs(prices.total) < 1e-5
    assert len(net(prices.to_frame("net_greeks"), "rho_by_quote_1bp", "SOFR")) == 1
    solved = ulam.solve([swap[0] | {"fixed_rate": 0.05}], MARKET, "fixed_rate", target=0)
    assert solved.to_frame()["solution"][0] == pytest.approx(0.0364, abs=1e-9)


def test_the_default_stress_moves_curves_and_volatilities():
    book = [SWAP, SWAPTION]
    rows = ulam.stress(book, FLAT | MODEL).to_frame().set_index("scenario")["pnl"]
    today = values(FLAT | MODEL, book, None).sum()
    assert rows["rates +100bp"] == pytest.approx(
        values(FLAT | MODEL | {"rate": 0.05}, book, None).sum() - today
    )
    calmer = {"hull_white": {"mean_reversion": 0.03, "vol": 0.0075}}
    assert rows["normal vols -25%"] == pytest.approx(
        values(FLAT | calmer, book, None).sum() - today
    )


def test_a_market_keeps_its_curves_when_it_is_saved_or_shifted(tmp_path):
    market = ulam.Market(MARKET)
    market.save(tmp_path / "market.json")
    assert values(tmp_path / "market.json") == pytest.approx(values(MARKET), abs=1e-6)
    stressed = ulam.stress(ON_CURVES, MARKET, fixings=FIXINGS).to_frame().set_index("scenario")
    change = values(market.shifted(rate=0.01)).sum() - values(market).sum()
    assert change == pytest.approx(stressed["pnl"]["rates +100bp"], rel=1e-6)


def test_var_is_a_quantile_of_full_revaluations():
    days = pd.bdate_range(end="2027-01-04", periods=101)
    rates = 0.04 + np.cumsum(np.random.default_rng(1).normal(0, 6e-4, len(days)))
    history = pd.DataFrame({"GBP rate": rates}, index=days)
    gains = [values(FLAT | {"rate": 0.04 + move}, [SWAP], None)[0] for move in np.diff(rates)]
    gains = np.sort(gains - values(FLAT, [SWAP], None))
    found = ulam.risk([SWAP], FLAT, history=history, method="historical", confidence=0.95)
    assert -gains[5] - 1e-6 <= found.var <= -gains[4] + 1e-6


def test_pnl_counts_a_coupon_that_is_fixed_and_paid_in_between():
    swap = [SWAP | {"start": "2026-12-07", "fixed_frequency": "monthly"}]
    swap[0] |= {"float_frequency": "monthly", "fixed_rate": 0.01, "expiry": "2031-12-07"}
    fixings = pd.DataFrame({"SONIA": 0.0}, index=pd.bdate_range("2026-12-01", "2027-01-10"))
    later = FLAT | {"date": "2027-01-11", "rate": 0.041}
    paid = -1e6 * 0.01 * 31 / 365
    known = fixings[: pd.Timestamp("2027-01-03")]
    expected = values(later, swap, fixings)[0] + paid - values(FLAT, swap, known)[0]
    found = ulam.pnl(swap, FLAT, later, fixings=fixings).total
    # The first day's own fixing is in the file, so it is known by then too.
    assert found == pytest.approx(expected + 1e6 * 0.04 / 365, abs=0.5)


@pytest.mark.filterwarnings("ignore:.*no close of any underlying:ulam.UlamWarning")
def test_explained_payments_add_up_to_the_price():
    for trade, value in zip(ON_CURVES, values(MARKET), strict=True):
        flows = ulam.explain([trade], MARKET, fixings=FIXINGS).to_frame()
        fx = 1.12 if trade.get("index") == "EURIBOR6M" else 1
        assert fx * flows["present_value"].sum() == pytest.approx(value, abs=1e-5)


def test_a_frame_of_trades_has_the_prices_of_its_records():
    swaps = [trade for trade in TRADES if trade["type"] in ("swap", "cap")]
    assert values(MARKET, pd.DataFrame(swaps)) == pytest.approx(values(MARKET, swaps))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fixed_rate": 4}, "fixed_rate"),
        ({"index": "SONAI"}, "'SONAI' is not one of"),
        ({"start": "2026-12-01"}, "SONIA has no fixing for 2026-12-01"),
        ({"index": "SOFR"}, "USD"),
        ({"rate": 0.04}, "fixed_rate"),
    ],
)
def test_a_bad_swap_is_refused_and_the_rest_are_priced(change, message):
    with pytest.warns(ulam.UlamWarning, match=message):
        prices = ulam.price([SWAP | change, SWAP], FLAT)
    assert len(prices.refused) == 1
    assert prices.total == values(FLAT, [SWAP], None)[0]


def test_exposure_has_funding_shares_and_sensitivities():
    options = {"credit": "data/rates/credit.csv", "dates": 6, "paths": 4096, "greeks": True}
    result = ulam.exposure(TRADES[:7], MARKET, fixings=FIXINGS, **options)
    sets = result.to_frame("netting_sets").set_index("netting_set")
    shares = result.to_frame("trades").groupby("netting_set")["cva"].sum()
    assert shares.to_numpy() == pytest.approx(sets["cva"].to_numpy(), rel=1e-4)
    assert (sets["fca"] > 0).all()
    by_set, in_all = result.to_frame("greeks"), result.to_frame("net_greeks")
    assert len(net(by_set, "vega_1pct", "EURUSD")) == 2
    assert net(by_set, "vega_1pct", "EURUSD").sum() == pytest.approx(
        net(in_all, "vega_1pct", "EURUSD")[0]
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"funding_spread": 0.01}, "funding_spread: is ours"),
        ({"payments_in_margin_period": "paid"}, "threshold: is missing"),
        ({"payments_in_margin_period": "late"}, "payments_in_margin_period"),
    ],
)
def test_bad_funding_and_margin_terms_name_their_field(row, message):
    with pytest.raises(ulam.InputError, match=message):
        ulam.exposure([SWAP], FLAT, credit=pd.DataFrame([{"netting_set": "A"} | row]))


def test_options_on_underlyings_are_in_the_books_quote_sensitivities():
    market = MARKET | {"underlyings": [{"name": "A", "spot": 100, "vol": 0.2}]}
    # Under sure rates the American has a grid, whose differences have no noise.
    del market["hull_white"]
    terms = {"underlying": "A", "option": "put", "strike": 110, "expiry": "2028-06-30"}
    american = terms | {"type": "american", "quantity": 3e4}
    book = [TRADES[6], terms | {"type": "european", "quantity": 1e4}, american]

    def by_hand(curve, trades):
        def total(move):
            moved = copy.deepcopy(market)
            moved["curves"][curve]["quotes"][2]["rate"] += move
            return ulam.price(trades, moved).total

        return (total(1e-4) - total(-1e-4)) / 2

    def found(result, name):
        rows = result.to_frame("net_greeks")
        return net(rows[rows["time"].round() == 2], "rho_by_quote_1bp", name)[0]

    usual = ulam.price(book, market, greeks=True)
    assert found(usual, "SOFR") == pytest.approx(by_hand(0, book[:2]), rel=1e-3)
    assert found(usual, "ESTR") == pytest.approx(by_hand(1, book), rel=1e-3)
    assert "leaves out 1 of the trades" in str(usual)
    first = ulam.price(book, market, greeks="first")
    assert found(first, "SOFR") == pytest.approx(by_hand(0, book), rel=5e-3)
    assert "leaves out" not in str(first)


def test_time_passes_in_one_way_for_par_quotes_and_swaptions():
    book = [
        trade | {"start": "2027-03-01"} if trade["type"] in ("swap", "cap") else trade
        for trade in ON_CURVES
        if trade["id"] in ("SOFR-10Y", "EUR-CAP", "BERMUDAN", "CALLABLE")
    ]
    today = values(MARKET, book, None).sum()
    rolled = ulam.Market(MARKET).rolled(1)
    change = values(rolled, book, None).sum() - today
    theta = ulam.price(book, MARKET, greeks=True).to_frame()["theta_1d"].sum()
    assert theta == pytest.approx(change, abs=0.05)
    stressed = ulam.stress(book, MARKET, spot=0, vol=0, days=1).to_frame()["pnl"][0]
    assert stressed == pytest.approx(change, abs=0.05)
    assert ulam.pnl(book, MARKET, rolled).to_frame()["residual"].abs().max() < 0.05


def test_a_desks_export_is_read_as_it_is(tmp_path):
    fixings = tmp_path / "fixings.csv"
    fixings.write_text("date,index,rate\n2026-12-30,SONIA,4%\n")
    book = tmp_path / "book.csv"
    book.write_text(
        "type,quantity,index,notional,fixed,fixed_rate,spread,start,expiry\n"
        'swap,,SONIA,"1,000,000",pay,4%,-10bp,2027-02-01,2032-02-01\n'
    )
    assert values(FLAT, book, fixings) == values(FLAT, [SWAP | {"spread": -0.001}], None)
    with pytest.warns(ulam.UlamWarning, match="no close"):
        assert ulam.price([TRADES[-1]], MARKET, fixings=fixings).total > 0


def test_risk_takes_bonds_alone_and_their_vega_in_every_method():
    days = pd.bdate_range(end="2027-01-04", periods=101)
    vols = 90 * np.exp(np.cumsum(np.random.default_rng(2).normal(0, 0.01, len(days))))
    rates = 0.04 + 1e-7 * np.sin(np.arange(len(days)))
    history = pd.DataFrame({"USD rate": rates, "USD vol": vols}, index=days)
    options = {"history": history, "confidence": 0.95, "scenarios": 500}
    full = ulam.risk([TRADES[-1]], MARKET, method="monte-carlo", **options).var
    assert full > 100
    assert ulam.risk([TRADES[-1]], MARKET, method="delta-gamma", **options).var == pytest.approx(
        full, rel=0.02
    )


@pytest.mark.parametrize(
    ("trade", "message"),
    [
        (SWAP | {"index": "EURIBOR3M"}, "EURIBOR3M has no curve of its own"),
        (SWAPTION | {"index": "SOFR", "swap_start": "2029-01-31"}, "misses the first period"),
    ],
)
def test_a_likely_slip_gets_a_warning(trade, message):
    with pytest.warns(ulam.UlamWarning, match=message):
        assert not ulam.price([trade], MARKET).refused


def test_exposures_of_two_seeds_do_not_differ():
    credit = pd.DataFrame([{"netting_set": "A", "spread": 0.01, "recovery": 0.4}])
    results = [
        ulam.exposure([SWAP, SWAPTION], FLAT | MODEL, credit=credit, dates=4, seed=seed)
        for seed in (1, 2)
    ]
    assert not ulam.diff(*results)


def test_a_share_a_currency_option_and_a_swap_net():
    share = {"name": "A", "spot": 100, "vol": 0.2}
    forward = {"id": "F", "type": "forward", "underlying": "A", "strike": 100, "expiry": 1}
    book = [trade | {"netting_set": "N"} for trade in (TRADES[1], TRADES[6], forward)]
    correlations = [*MARKET["correlations"], {"between": ["A", "EURUSD"], "value": 0.3}]
    market = MARKET | {"underlyings": [share], "correlations": correlations}
    options = {"dates": 3, "paths": 4096}
    value = ulam.exposure(book, market, **options).to_frame("netting_sets")["value"][0]
    assert value == pytest.approx(values(market, book, None).sum(), rel=1e-4)


def test_a_spread_that_looks_like_a_percentage_gets_a_warning():
    credit = pd.DataFrame([{"netting_set": "A", "spread": 0.9, "recovery": 0.4}])
    with pytest.warns(ulam.UlamWarning, match="spread: 'A' has 90% a year"):
        ulam.exposure([SWAP], FLAT, credit=credit, dates=2)
