"""Shares, exchange rates and rate products in one netting set, under Hull-White."""

import numpy as np
import pytest
import ulam
from black import black

pytestmark = pytest.mark.filterwarnings("ignore:.*stocks are held")

END, YEARS = "2032-01-05", 1827 / 365
CREDIT = [{"netting_set": "N", "hazard_rate": 0.02, "recovery": 0.4}]


def market(correlation=0.5, rate_vol=0.02):
    euros = {"name": "EUR", "rate": 0.02, "fx": 1.1, "fx_vol": 0.1}
    euros["hull_white"] = {"mean_reversion": 0.05, "vol": 0.015}
    pairs = {("A", "USD"): correlation, ("USD", "EUR"): 0.3, ("EUR", "EURUSD"): -0.3}
    pairs |= {("E", "EUR"): 0.4, ("E", "EURUSD"): -0.2}
    return {
        "date": "2027-01-04",
        "currency": "USD",
        "rate": 0.03,
        "hull_white": {"mean_reversion": 0.03, "vol": rate_vol},
        "currencies": [euros],
        "volatilities": "instantaneous",
        "underlyings": [
            {"name": "A", "spot": 100, "vol": 0.15},
            {"name": "E", "spot": 100, "vol": 0.15, "currency": "EUR"},
        ],
        "correlations": [{"between": list(two), "value": value} for two, value in pairs.items()],
    }


def forward(name, quantity=1):
    return {
        "type": "forward",
        "underlying": name,
        "strike": 110,
        "expiry": END,
        "quantity": quantity,
    }


def scripted(name, quantity=1):
    terms = {"type": "script", "script": "on expiry: pay spot - 110 end", "expiry": END}
    return terms | {"underlying": name, "quantity": quantity}


def largest(book, moved=None, **options):
    rows = measure(book, moved, **options).to_frame()
    return (rows["ee"] + rows["ene"]).max()


def share_and_loan(name, currency):
    loan = {"type": "bond", "notional": 110, "fixed_rate": 0, "currency": currency, "quantity": -1}
    loan |= {"fixed_frequency": "annually", "fixed_day_count": "act/365"}
    return [{"type": "stock", "underlying": name}, loan | {"start": "2027-01-04", "expiry": END}]


def measure(book, moved=None, **options):
    book = [trade | {"netting_set": "N"} for trade in book]
    return ulam.exposure(book, moved or market(), **({"dates": 4, "paths": 8192} | options))


def exchange_option(time, correlation=0.5, rate_vol=0.02, spot=100, rate=0.03):
    """The discounted EE of a forward on A: the share's lead over the bond is lognormal."""
    times = (np.arange(1000) + 0.5) * time / 1000
    bond_vols = rate_vol * -np.expm1(-0.03 * (YEARS - times)) / 0.03
    variance = np.mean(0.15**2 + 2 * correlation * 0.15 * bond_vols + bond_vols**2)
    return float(
        black("call", spot, 110 * np.exp(-rate * YEARS), max(time, 1e-12), variance**0.5, 0)
    )


@pytest.mark.parametrize("correlation", [-0.5, 0.5])
@pytest.mark.parametrize("book", [[forward("A")], [scripted("A")], share_and_loan("A", "USD")])
def test_a_forward_is_an_exchange_of_a_share_for_a_bond(book, correlation):
    rows = measure(book, market(correlation), paths=32768).to_frame()
    right = np.array([exchange_option(time, correlation) for time in rows["time"]])
    assert (abs(rows["discounted_ee"] - right) <= 4 * rows["discounted_ee_std_error"] + 1e-3).all()
    assert (rows["discounted_ee_std_error"] < 0.015 * right).all()


@pytest.mark.parametrize(("name", "currency"), [("A", "USD"), ("E", "EUR")])
@pytest.mark.parametrize("kind", [forward, scripted])
def test_a_forward_offsets_a_share_and_a_loan(kind, name, currency):
    hedged = largest([kind(name, -1), *share_and_loan(name, currency)])
    assert hedged < 0.01 * largest([forward(name)])


@pytest.mark.parametrize("volatilities", ["implied", "instantaneous"])
@pytest.mark.parametrize(("name", "strike"), [("A", 110), ("EURUSD", 1.2)])
def test_a_european_keeps_its_mean_and_its_parity(name, strike, volatilities):
    moved = market() | {"volatilities": volatilities}
    moved["currencies"][0]["fx_vol"] = 0.15
    call = forward(name) | {"type": "european", "option": "call", "strike": strike}
    [(price, error)] = ulam.price([call], moved).to_frame()[["price", "std_error"]].to_numpy()
    rows = measure([call], moved, paths=131072).to_frame()
    allowed = 4 * (rows["discounted_ee_std_error"] + error) + 1e-3 * price
    assert (abs(rows["discounted_ee"] - price) <= allowed).all()
    assert (allowed < 0.03 * price).all()

    own = {"vol": 0.14}
    sold = [call | own | {"option": "put", "quantity": -1}, forward(name, -1) | {"strike": strike}]
    assert largest([call | own, *sold], moved) < 1e-5 * strike


def test_a_cross_moves_with_its_legs():
    moved = market()
    moved["currencies"].append({"name": "GBP", "rate": 0.04, "fx": 1.3, "fx_vol": 0.12})
    moved["correlations"].append({"between": ["EURUSD", "GBPUSD"], "value": 0.5})
    [_, euros], [_, pounds] = share_and_loan("E", "EUR"), share_and_loan("E", "GBP")
    loans = [euros | {"quantity": 1}, pounds | {"notional": 99}]
    sold = scripted("EURGBP", -110) | {"script": "on expiry: pay spot - 0.9 end"}
    assert largest([*loans, sold], moved) < 0.02 * largest(loans, moved)

    moved["underlyings"].append({"name": "EURGBP", "vol": 0.06})
    with pytest.warns(ulam.UlamWarning, match="a vol of 11.1% and not its own 6.0%"):
        largest(loans, moved)


def test_a_scripted_floater_offsets_a_swap():
    swap = {"type": "swap", "index": "SOFR", "notional": 100, "fixed": "pay", "fixed_rate": 0.03}
    swap |= {"start": "2027-01-04", "expiry": "2030-01-04", "payment_lag": 0}
    script = "on annually: pay 100 * accrual(SOFR) * (0.03 - compounded(SOFR)) end"
    scripted = {"type": "script", "script": script, "start": "2027-01-04", "expiry": "2030-01-04"}
    alone, hedged = (
        measure([swap], dates=5).to_frame(),
        measure([swap, scripted], dates=5).to_frame(),
    )
    assert (hedged["ee"] + hedged["ene"]).max() < 0.02 * (alone["ee"] + alone["ene"]).max()


def test_a_mixed_sets_shares_add_up_and_its_greeks_are_the_formulas():
    result = measure(share_and_loan("A", "USD"), credit=CREDIT, greeks=True, paths=32768)
    times = result.to_frame()["time"].to_numpy()
    losses = 0.6 * -np.diff(np.exp(-0.02 * times))

    def cva(**moved):
        exposures = np.array([exchange_option(time, **moved) for time in times])
        return losses @ (exposures[1:] + exposures[:-1]) / 2

    shares = result.to_frame("trades")["cva"]
    assert shares.sum() == pytest.approx(result.to_frame("netting_sets")["cva"][0], rel=1e-4)
    assert result.to_dict()["run"]["greeks_complete"]
    greeks = result.to_frame("net_greeks").set_index(["greek", "underlying"])
    for key, moved, level, unit in [
        (("delta_cash", "A"), "spot", 100, 100),
        (("rho_by_curve_1bp", "USD"), "rate", 0.03, 1e-4),
        (("normal_vega_1bp", "USD"), "rate_vol", 0.02, 1e-4),
        (("correlation_1pct", "A"), "correlation", 0.5, 0.01),
    ]:
        right = unit * (cva(**{moved: level + 1e-5}) - cva(**{moved: level - 1e-5})) / 2e-5
        value, error = greeks.loc[key, ["value", "std_error"]]
        assert value == pytest.approx(right, abs=4 * error + 2e-3 * abs(right)), key
        assert error < 0.08 * abs(right), key


def test_correlations_that_no_market_can_have_are_named_or_repaired():
    wrong = market()
    wrong["correlations"][0]["value"] = 0.97
    book = [forward("A"), forward("E")]
    with pytest.warns(ulam.UlamWarning, match="not positive semi-definite: see those of A,"):
        measure(book, wrong, correlation=0, paths=4096)
    wrong["correlations"].append({"between": ["A", "E"], "value": 0})
    with pytest.warns(ulam.UlamWarning, match="that of A with USD moves most"):
        result = measure(book, wrong, repair_correlation=True, paths=4096)
    assert result.to_frame("netting_sets")["complete"].all()


def test_a_long_payment_lag_has_its_convexity():
    late = forward("A") | {"strike": 0, "payment_lag": 250}
    [(price, error)] = ulam.price([late], market()).to_frame()[["price", "std_error"]].to_numpy()
    lag = (np.busday_offset(END, 250) - np.datetime64(END)).astype(int) / 365
    times = (np.arange(1000) + 0.5) * YEARS / 1000
    decay = np.exp(-0.03 * (YEARS - times))
    with_rate = np.mean(0.02 * decay * (0.5 * 0.15 + 0.02 * (1 - decay) / 0.03)) * YEARS
    right = 100 * np.exp(-0.03 * lag + with_rate * np.expm1(-0.03 * lag) / 0.03)
    assert price == pytest.approx(right, abs=4 * error)
    assert error < 0.05


def test_a_script_has_sensitivities_to_the_rates_that_it_reads_beyond_its_expiry():
    moved = market() | {"rate": [{"time": time, "rate": 0.03} for time in (1, 2, 5, 10, 30)]}
    book = [{"type": "script", "script": "on expiry: pay 100 * discount(8Y) end", "expiry": 1}]
    result = measure(book, moved, credit=CREDIT, greeks=True, paths=4096)
    greeks = result.to_frame("net_greeks").query("greek == 'rho_by_curve_pillar_1bp'")
    cva = result.to_frame("netting_sets")["cva"][0]
    by_time = greeks.set_index("time")["value"]
    # The bond's nine years are four fifths of the way from the pillar at 5 to that at 10.
    assert by_time[[5, 10]].to_numpy() == pytest.approx([-1e-4 * cva, -8e-4 * cva], rel=0.01)
    assert 30 not in by_time


def test_a_cross_that_is_made_from_its_legs_has_their_vegas():
    currencies = [
        {"name": "EUR", "rate": 0, "fx": 1, "fx_vol": 0.1},
        {"name": "GBP", "rate": 0, "fx": 1, "fx_vol": 0.12},
    ]
    moved = {"currency": "USD", "rate": 0, "currencies": currencies}
    moved["correlations"] = [{"between": ["EURUSD", "GBPUSD"], "value": 0.5}]
    call = {"type": "european", "underlying": "EURGBP", "option": "call", "strike": 1, "expiry": 2}
    result = measure([call], moved, credit=CREDIT, greeks=True)
    vegas = result.to_frame("net_greeks").query("greek == 'vega_1pct'").set_index("underlying")

    def cva(euro, pound):
        vol = np.sqrt(euro**2 + pound**2 - euro * pound)
        return 0.6 * -np.expm1(-0.04) * black("call", 1, 1, 2, vol, 0)

    right = {
        "EURUSD": (cva(0.11, 0.12) - cva(0.09, 0.12)) / 2,
        "GBPUSD": (cva(0.1, 0.13) - cva(0.1, 0.11)) / 2,
    }
    assert vegas["value"].to_dict() == pytest.approx(right, rel=0.01)
