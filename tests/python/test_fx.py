"""Currency pairs as they are quoted: forward points, spot lags, smiles and their Greeks."""

import copy
import datetime
import json
import math
import re
from pathlib import Path
from statistics import NormalDist

import pytest
import ulam
from program import numbers_of, run_ulam

N = NormalDist()
TODAY = datetime.date(2027, 1, 7)  # A Thursday, so spot is four days on.
USD, TRY = 0.04, 0.38
SMILE = [
    {"time": "1W", "atm": 0.09, "rr25": 0.02, "bf25": 0.006, "rr10": 0.04, "bf10": 0.02},
    {"time": "3M", "atm": 0.15, "rr25": 0.05, "bf25": 0.01, "rr10": 0.1, "bf10": 0.035},
    {"time": "1Y", "atm": 0.2, "rr25": 0.07, "bf25": 0.014, "rr10": 0.14, "bf10": 0.05},
]


def lira(vols=None, **currency):
    """So high a carry that a day more or less of it shows."""
    curve = {} if "forward_points" in currency else {"rate": TRY}
    return {
        "date": str(TODAY),
        "currency": "USD",
        "rate": USD,
        "currencies": [{"name": "TRY", "fx": 1 / 40} | curve | currency],
        "underlyings": [{"name": "USDTRY"} | (vols or {"vol": 0.2})],
    }


def years(day):
    return (datetime.date.fromisoformat(day) - TODAY).days / 365


def trade(kind, **terms):
    return {"type": kind, "underlying": "USDTRY"} | terms


@pytest.fixture
def run(tmp_path):
    def run(market, trades, options="", command="price"):
        book = tmp_path / "book.json"
        book.write_text(json.dumps({"market": market, "trades": trades}, indent=1))
        return run_ulam(f"{command} {book} --device cpu --format json {options}")

    return run


@pytest.fixture
def priced(run):
    return lambda market, one, options="": numbers_of(run(market, [one], options))["trades"][0]


def call_for_delivery(strike, expiry, spot_date, delivery):
    forward = 40 * math.exp((TRY - USD) * (years(delivery) - years(spot_date)))
    deviation = 0.2 * math.sqrt(years(expiry))
    d1 = math.log(forward / strike) / deviation + deviation / 2
    undiscounted = forward * N.cdf(d1) - strike * N.cdf(d1 - deviation)
    return math.exp(-TRY * years(delivery)) * undiscounted


@pytest.mark.parametrize(
    ("lag", "spot_date", "expiry", "written", "delivery"),
    [
        (2, "2027-01-11", "2027-01-08", None, "2027-01-12"),
        (2, "2027-01-11", "2027-02-09", None, "2027-02-11"),
        (2, "2027-01-11", "2027-02-11", None, "2027-02-16"),  # The 15th is a US holiday.
        (1, "2027-01-08", "2027-02-05", None, "2027-02-08"),
        (2, "2027-01-11", "2027-02-09", "2027-03-01", "2027-03-01"),
        (0, "2027-01-07", "2027-02-09", "2027-02-11", "2027-02-11"),
    ],
)
def test_an_option_is_on_the_forward_for_its_delivery(
    priced, lag, spot_date, expiry, written, delivery
):
    option = trade("european", option="call", strike=41, expiry=expiry, delivery_date=written)
    right = call_for_delivery(41, expiry, spot_date, delivery)
    assert priced(lira(spot_lag=lag), option)["price"] == pytest.approx(right, rel=1e-9)
    simulated = priced(lira(spot_lag=lag), option, "--simulate")
    assert simulated["price"] == pytest.approx(right, abs=4 * simulated["std_error"])


def test_a_spot_deal_and_a_forward_at_its_points_are_worth_nothing(priced):
    points = [{"time": "1M", "points": 12_000}, {"time": "2027-07-12", "points": 75_000}]
    market = lira(spot_lag=2, pair="USDTRY", forward_points=points)
    for delivery, strike in (("2027-01-11", 40), ("2027-02-11", 41.2), ("2027-07-12", 47.5)):
        deal = trade("fx_forward", expiry=delivery, strike=strike, notional=1)
        assert priced(market, deal)["price"] == pytest.approx(0, abs=1e-10)
    forward = trade("forward", expiry="2027-02-09", strike=41.2)
    assert priced(market, forward)["price"] == pytest.approx(0, abs=1e-10)


def test_points_are_of_the_currency_in_the_reporting_one_by_default(priced):
    market = lira(forward_points=[{"time": 0.5, "points": -4}], pip=0.001)
    assert priced(market, trade("forward", expiry=0.5, strike=1 / 0.021))["price"] == pytest.approx(
        0, abs=1e-10
    )


def test_a_forward_and_an_fx_forward_have_one_value_and_one_hedge(priced):
    market = lira(spot_lag=2)
    forward = priced(market, trade("forward", expiry="2027-06-08", strike=44), "--greeks")
    deal = priced(
        market, trade("fx_forward", expiry="2027-06-10", strike=44, notional=1), "--greeks"
    )
    assert forward["price"] == pytest.approx(deal["price"])
    assert forward["greeks"]["delta_forward"]["USDTRY"] == pytest.approx(1)
    for name in ("delta_spot", "delta_spot_pa", "delta_forward", "delta_forward_pa"):
        assert forward["greeks"][name] == pytest.approx(deal["greeks"][name])


@pytest.mark.parametrize("lag", [0, 2])
@pytest.mark.parametrize("delta", ["spot", "spot_pa", "forward", "forward_pa"])
def test_a_25_delta_put_shows_a_quarter(priced, delta, lag):
    quote = SMILE[-1]
    deviation = quote["atm"] + quote["bf25"] - quote["rr25"] / 2
    carried = years("2028-01-11") - years("2027-01-11") if lag else 1
    forward = 40 * math.exp((TRY - USD) * carried)

    def size(strike):
        d1 = math.log(forward / strike) / deviation + deviation / 2
        plain = strike / forward * N.cdf(deviation - d1) if "pa" in delta else N.cdf(-d1)
        return plain * (math.exp(-USD * carried) if "spot" in delta else 1)

    low, high = 20.0, 80.0
    while high - low > 1e-10:
        middle = (low + high) / 2
        low, high = (middle, high) if size(middle) < 0.25 else (low, middle)
    market = lira({"smile": SMILE, "delta": delta, "butterfly": "smile"}, spot_lag=lag)
    put = priced(
        market, trade("european", option="put", strike=low, expiry="2028-01-07"), "--greeks"
    )
    assert put["implied_vol"] == pytest.approx(deviation, abs=1e-7)
    assert put["greeks"]["delta_as_quoted"]["USDTRY"] == pytest.approx(-0.25, abs=1e-5)
    assert put["greeks"][f"delta_{delta}"] == put["greeks"]["delta_as_quoted"]


def test_a_payment_in_the_first_currency_is_hedged_like_its_twin_in_the_second(run):
    """Both pay a dollar above the strike."""
    digital = trade("digital", option="call", strike=45, expiry=0.5, quantity=1000)
    twins = digital | {"pays": "asset"}, digital | {"cash": 1, "currency": "USD"}
    first, second = (numbers_of(run(lira(), [one], "--greeks"))["total"]["greeks"] for one in twins)
    for name in ("delta_spot", "delta_spot_pa", "delta_forward", "delta_forward_pa"):
        assert first[name] == pytest.approx(second[name], rel=1e-4)


QUOTES = ("atm", "rr25", "bf25", "rr10", "bf10")


def vegas_of(result, part="greeks"):
    """To each quote of the two expiries around half a year."""
    return [
        node["value"] for name in QUOTES for node in result[part][f"vega_{name}"]["USDTRY"][-2:]
    ]


def test_vega_to_a_quote_is_what_requoting_gives(priced):
    call = trade("european", option="call", strike=52, expiry=0.5)

    def slope(name, row):
        prices = []
        for bump in (-1e-5, 1e-5):
            smile = copy.deepcopy(SMILE)
            smile[row][name] += bump
            prices.append(priced(lira({"smile": smile}), call)["price"])
        return (prices[1] - prices[0]) / 2e-5

    right = [slope(name, row) for name in QUOTES for row in (1, 2)]
    result = priced(lira({"smile": SMILE}), call, "--greeks=first")
    # Requoting also moves the nodes, which changes the smile a little between its pillars.
    assert vegas_of(result) == pytest.approx(right, abs=0.002 * result["greeks"]["vega"]["USDTRY"])


@pytest.mark.parametrize("method", ["", "--simulate --paths 16384"])
def test_a_digital_has_the_vegas_of_its_put_spread(priced, method):
    market = lira({"smile": SMILE})
    low, high = (
        vegas_of(
            priced(
                market, trade("european", option="put", strike=strike, expiry=0.5), "--greeks=first"
            )
        )
        for strike in (44.99, 45.01)
    )
    digital = trade("digital", option="put", strike=45, expiry=0.5, cash=1)
    result = priced(market, digital, f"--greeks=first {method}")
    for vega, error, one, other in zip(
        vegas_of(result), vegas_of(result, "greek_errors"), low, high, strict=True
    ):
        assert vega == pytest.approx((other - one) / 0.02, abs=4 * error)


SLV = {"model": "slv", "v0": 0.02, "kappa": 2, "theta": 0.03, "xi": 0.3, "rho": 0.5}


@pytest.mark.parametrize("model", [{}, SLV, {"model": "black_scholes"}])
def test_paths_reprice_the_smile(priced, model):
    for strike, option in ((41, "put"), (43.5, "call"), (50, "call")):
        one = trade("european", option=option, strike=strike, expiry=0.25)
        exact = priced(lira({"smile": SMILE}), one)
        simulated = priced(lira({"smile": SMILE} | model), one, "--simulate --paths 65536")
        allowed = 4 * simulated["std_error"] + simulated.get("step_bias", 0)
        assert simulated["price"] == pytest.approx(exact["price"], abs=allowed)


def requoted(**changes):
    return {"smile": [*SMILE[:2], SMILE[2] | changes]}


@pytest.mark.parametrize(
    ("market", "cause"),
    [
        (lira(requoted(atm=20)), "smile: at 1Y, atm: is 20, but must be"),
        (lira(requoted(atm=0.06)), "smile: at 1Y, .*calendar arbitrage"),
        (lira(requoted(bf25=0.1, bf10=0.02)), "smile: at 1Y, .*butterfly arbitrage"),
        (lira(requoted(bf10=None)), "smile: at 1Y, bf10: is missing"),
        (lira(requoted(time="2M")), "smile: at 2M, time: must be after"),
        (lira(requoted(time="1X")), "time: '1X' is not years, a date"),
        (lira(requoted(rr25=0.5) | {"butterfly": "smile"}), "rr25: leaves the put a volatility"),
        (lira(requoted(atm=1.5)), "no call has a forward_pa delta of 25%"),
        (lira({"smile": SMILE} | SLV | {"model": "heston"}), "smile: .* heston takes no surface"),
        (lira({"smile": []}), "smile: has no quotes"),
        (lira({"smile": SMILE, "vol": 0.2}), "vol: cannot be given beside `smile`"),
        (lira({"smile": SMILE, "delta": "pips"}), "delta: 'pips' is unknown"),
        (lira({"vol": 0.2, "atm": "forward"}), "atm: belongs to a `smile`"),
        (
            lira(forward_points=[{"time": 1, "points": -900}]),
            "at 1, points: .* see `pair` and `pip`",
        ),
        (lira(forward_points=[{"time": 1, "points": 9}], rate=0.1), "rate: cannot be given beside"),
        (lira(forward_points=[{"time": 1, "points": 9}], pair="EURUSD"), "pair: must be this"),
        (
            lira(forward_points=[{"time": "2027-01-08", "points": 0}], spot_lag=2),
            "after the spot date",
        ),
        (lira(rate=None), "rate: is missing"),
        (lira(spot_lag=1.5), "spot_lag: must be a whole number"),
        (lira(spot_lag=2) | {"date": None}, "spot_lag: .* needs a valuation `date`"),
    ],
)
def test_bad_quotes_are_refused_with_their_line(run, market, cause):
    result = run(market, [trade("european", option="call", strike=41, expiry=1)])
    assert result.returncode != 0
    assert re.search(rf"book.json:\d+: .*{cause}", result.stderr + result.stdout), result.stderr


def test_a_bad_delivery_date_is_refused(run):
    share = {"underlying": "ACME", "spot": 40, "vol": 0.2}
    for terms, cause in (
        ({}, "is before the expiry"),
        (share, "is for options and forwards on pairs"),
    ):
        one = trade("forward", strike=41, expiry="2027-03-01", delivery_date="2027-02-26") | terms
        assert f"delivery_date: {cause}" in run(lira(), [one]).stderr


def test_a_spot_or_a_yield_that_strays_from_its_currencies_gets_a_warning(run):
    forward = [trade("forward", strike=41, expiry=1)]
    assert "keeps" not in run(lira({"vol": 0.2, "spot": 40, "dividend_yield": USD}), forward).stderr
    said = run(lira({"vol": 0.2, "spot": 41, "dividend_yield": 0.05}), forward).stderr
    assert "spot: USDTRY keeps its own 41, though its currencies give 40" in said
    assert "dividend_yield: USDTRY keeps its own 0.05" in said


POINTS = {
    "rates": {},
    "tenors": {"forward_points": [{"time": "1M", "points": 12e3}, {"time": "1Y", "points": 15e4}]},
    "dates": {"forward_points": [{"time": "2027-07-12", "points": 75e3}]},
}
HELD = [
    trade("forward", expiry="2027-07-13", strike=44),
    trade("forward", expiry="2027-01-19", strike=40, delivery_date="2027-01-29"),
    trade("european", option="call", expiry="2027-01-21", strike=40),
    trade("digital", option="put", expiry="2027-03-01", strike=42, cash=1, currency="USD"),
    trade("fx_forward", expiry="2027-06-10", strike=44, notional=1),
]


def lira_on(day, curve="rates"):
    pair = {"pair": "USDTRY"} if POINTS[curve] else {}
    return lira(spot_lag=2, **pair, **POINTS[curve]) | {"date": day}


@pytest.fixture
def explained(tmp_path):
    def explained(first, second, trades):
        for name, content in (("from", first), ("to", second), ("held", {"trades": trades})):
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        files = f"{tmp_path}/held.json --from {tmp_path}/from.json --to {tmp_path}/to.json"
        return numbers_of(run_ulam(f"pnl {files} --device cpu --format json"))["trades"]

    return explained


# The spot date moves by three days, by one and by four.
@pytest.mark.parametrize(("first", "days"), [(6, 1), (8, 3), (13, 1)])
@pytest.mark.parametrize("curve", POINTS)
def test_time_moves_the_spot_date_by_business_days(run, explained, curve, first, days):
    today, later = (lira_on(f"2027-01-{day:02}", curve) for day in (first, first + days))
    before, after = (numbers_of(run(market, HELD))["trades"] for market in (today, later))
    for row, right in zip(explained(today, later, HELD), after, strict=True):
        assert row["to_value"] == pytest.approx(right["value"], abs=1e-9)
        assert row["theta"] + row["fx"] == pytest.approx(row["pnl"], abs=1e-9)
    stressed = numbers_of(run(today, HELD, f"--spot 0 --vol 0 --days {days}", "stress"))
    gain = sum(new["value"] - old["value"] for old, new in zip(before, after, strict=True))
    assert stressed["scenarios"][0]["pnl"] == pytest.approx(gain, abs=1e-9)


def test_paths_follow_the_spot_date_too(run, explained):
    """An Asian with one fixing and no strike to speak of is a forward."""
    forward = trade("forward", expiry="2027-07-13", strike=1)
    asian = forward | {
        "type": "asian",
        "option": "call",
        "fixings": ["2027-07-13"],
        "average": "arithmetic",
    }
    today = lira_on("2027-01-13", "tenors")
    later = lira_on("2027-01-14", "tenors")
    later["currencies"][0]["fx"] = 1 / 40.1
    right, simulated = explained(today, later, [forward, asian])
    assert right["to_value"] == pytest.approx(numbers_of(run(later, [forward]))["total"]["value"])
    assert simulated["pnl"] == pytest.approx(right["pnl"], abs=2e-5)
    options = "--spot 0 --vol 0 --days 1"
    right, simulated = (
        numbers_of(run(today, [one], options, "stress"))["scenarios"][0]["pnl"]
        for one in (forward, asian)
    )
    assert simulated == pytest.approx(right, abs=2e-5)


def test_pnl_rolls_a_second_market_past_its_pillars(run, explained):
    pillars = [{"time": "2027-01-08", "rate": 0.5}, {"time": "2027-07-08", "rate": 0.02}]
    stock = {"name": "A", "spot": 100, "vol": 0.2, "dividend_yield": pillars}
    market = {"date": str(TODAY), "rate": pillars, "underlyings": [stock]}
    call = [trade("european", underlying="A", option="call", strike=100, expiry="2027-07-08")]
    (row,) = explained(market, market | {"date": "2027-01-08"}, call)
    right = numbers_of(run(market, call, "--date 2027-01-08"))["total"]["value"]
    assert row["to_value"] == pytest.approx(right)
    assert row["theta"] == pytest.approx(row["pnl"])


def test_delta_is_in_the_first_currency_whichever_is_paid(run):
    """Both pay a dollar above the strike, so their deltas differ by the premium alone."""
    digital = trade("digital", option="call", strike=45, expiry=0.5, quantity=1000)
    twins = digital | {"pays": "asset"}, digital | {"cash": 1, "currency": "USD"}
    first, second = (numbers_of(run(lira(), [one], "--greeks"))["total"] for one in twins)
    assert second["greeks"]["delta"]["USDTRY"] + second["value"] == pytest.approx(
        first["greeks"]["delta"]["USDTRY"], rel=1e-4
    )


def test_terms_that_look_like_percentages_get_a_warning(run, priced):
    touch = trade("touch", barrier=60, barrier_type="up_in", monitoring="continuous", cash=1)
    touch |= {"paid": "at_expiry", "expiry": 0.5}
    for field in ("funding_spread", "barrier_shift"):
        assert f"{field} of 0.5 was read as 50%" in run(lira(), [touch | {field: 0.5}]).stderr
        assert field not in run(lira(), [touch | {field: 0.005}]).stderr
    assert priced(lira(), touch | {"funding_spread": "80bp"})["price"] == pytest.approx(
        priced(lira(), touch)["price"] * math.exp(-0.008 * 0.5), rel=1e-6
    )


def test_quotes_that_look_like_slips_are_named(run):
    def said(market):
        return run(market, [trade("forward", strike=41, expiry=1)]).stderr

    def smile(**changes):
        quote = {"time": "1Y", "atm": 0.1, "rr25": 0.004, "bf25": 0.003, "rr10": 0.008}
        return lira({"smile": [quote | {"bf10": 0.01} | changes]})

    outrights = [{"time": "1M", "points": 41.2}, {"time": "1Y", "points": 55}]
    assert "like outrights" in said(lira(pair="USDTRY", forward_points=outrights))
    assert "differ in sign" in said(smile(rr10=-0.002))
    assert "rr25 of 0.4 means 40%" in said(smile(rr25=0.4))
    assert "bf25 of 0.3 means 30%" in said(smile(bf25=0.3))
    for market in (smile(), lira({"smile": SMILE}), lira_on(str(TODAY), "tenors")):
        assert "warning" not in said(market).lower()


def test_a_touch_on_a_grid_is_paid_after_its_lag(priced):
    touch = trade("touch", barrier=46, barrier_type="up_in", monitoring="continuous", cash=1)
    touch |= {"paid": "at_hit", "expiry": 0.5}
    late = touch | {"payment_lag": 21}
    on_grid = priced(lira(), late, "--exact")
    assert on_grid["method"] == "finite_differences"
    prompt = priced(lira(), touch, "--exact")
    assert on_grid["price"] == pytest.approx(prompt["price"] * math.exp(-TRY / 12))
    simulated = priced(lira(), late, "--simulate --paths 16384")
    assert simulated["price"] == pytest.approx(on_grid["price"], abs=4 * simulated["std_error"])


def total_on(market):
    return ulam.price("data/fx/book.csv", market, device="cpu").total


def test_a_market_keeps_its_quotes_in_python(tmp_path):
    market = ulam.Market("data/fx/market.json")
    written = market.to_dict()
    assert written["currencies"][1]["fx"] == 0.00625
    assert written["currencies"][1]["forward_points"][0] == {"time": "1W", "points": -9.2}
    assert written["underlyings"][0]["smile"][2]["rr25"] == -0.008
    assert "surface" not in written["underlyings"][0]
    market.save(tmp_path / "market.json")
    assert ulam.Market(tmp_path / "market.json") == market
    assert total_on(market) == total_on("data/fx/market.json")


@pytest.mark.parametrize("sticky", ["strike", "moneyness"])
def test_a_shifted_market_is_that_of_a_stress_test(sticky, tmp_path):
    market = ulam.Market("data/fx/market.json")
    moved = market.shifted(spot={"USDJPY": 0.02}, vol=0.01, sticky=sticky)
    scenarios = tmp_path / "scenarios.csv"
    scenarios.write_text("scenario,underlying,spot,vol\nup,,,1%\nup,USDJPY,2%,\n")
    line = "stress data/fx/book.csv --market data/fx/market.json --no-ladder --format json"
    result = run_ulam(f"{line} --sticky {sticky} --scenarios {scenarios}")
    gain = numbers_of(result)["scenarios"][0]["pnl"]
    assert total_on(moved) - total_on(market) == pytest.approx(gain, rel=2e-3)


def test_other_rates_leave_the_points_and_the_smile_as_quoted(priced):
    market = lira({"smile": SMILE}, pair="USDTRY", forward_points=[{"time": 1, "points": 150_000}])
    one = trade("european", option="call", strike=60, expiry=1)
    assert (
        priced(market, one, "--rates 1%")["price"] == priced(market | {"rate": 0.01}, one)["price"]
    )


def is_shown(excerpt, line):
    """Whether the line has the excerpt's words in order, and figures to 0.1%, or 1% after ~."""

    def figure(word):
        return float(word.replace(",", "")) if re.fullmatch(r"-?[\d,]+(\.\d+)?", word) else None

    def matches(word, other):
        share = 1e-2 if word.startswith("~") else 1e-3
        word = word.removeprefix("~")
        if figure(word) is None or figure(other) is None:
            return word == other
        rounding = 10.0 ** -len(word.partition(".")[2]) / 2
        return figure(word) == pytest.approx(figure(other), rel=share, abs=rounding)

    rest = iter(line.split())
    return all(any(matches(word, other) for other in rest) for word in excerpt.split())


STEPS = re.findall(r"```sh\nulam ([^`]*)```\n\n```text\n([^`]*)```", Path("docs/fx.md").read_text())


@pytest.mark.parametrize(("command", "excerpts"), STEPS, ids=[step[0].split()[0] for step in STEPS])
def test_the_page_prints_its_figures(command, excerpts):
    assert len(STEPS) == Path("docs/fx.md").read_text().count("```sh")
    result = run_ulam(command.replace("\\\n", ""))
    assert (result.returncode, result.stderr) == (0, "")
    for excerpt in filter(None, excerpts.splitlines()):
        assert any(is_shown(excerpt, line) for line in result.stdout.splitlines()), excerpt


def test_a_misspelt_pair_does_not_stop_the_ladder_moving_the_others(tmp_path):
    rows = "type,underlying,strike,expiry\nforward,EURUSD,1.1,0.5\n"
    gains = []
    for more in ("", "forward,EURUDS,1.1,0.5\n"):
        (tmp_path / "book.csv").write_text(rows + more)
        result = run_ulam(
            f"stress {tmp_path}/book.csv --market data/fx/market.json --spot=-10% --vol 0 --days 0 "
            "--format json"
        )
        gains.append(json.loads(result.stdout)["scenarios"][0]["pnl"])
    assert gains[1] == gains[0] < -0.1
