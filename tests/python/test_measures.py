"""Each measure beside the same one worked out in NumPy."""

import math

import numpy as np
import pandas as pd
import pytest
import ulam
from black import black
from program import run_ulam

RATE = 0.03
NAMES = ["A", "B", "C"]
SPOTS = np.array([100.0, 50.0, 20.0])
VOLS = np.array([0.2, 0.3, 0.4])
MARKET = ulam.Market(
    date="2027-01-04",
    currency="USD",
    rate=RATE,
    correlation=0.3,
    underlyings=pd.DataFrame({"spot": SPOTS, "vol": VOLS}, index=NAMES),
)
BOOK = pd.DataFrame(
    {
        "id": list("pqrst"),
        "type": "european",
        "underlying": list("AABCC"),
        "option": ["call", "put", "put", "call", "put"],
        "strike": [100, 90, 55, 18, 20.0],
        "expiry": [1, 0.5, 2, 0.25, 1],
        "quantity": [100, -300, 200, 500, -400],
        "desk": list("xyxzy"),
    }
)

pytestmark = pytest.mark.filterwarnings("ignore:.*unknown columns:ulam.UlamWarning")


@pytest.fixture(scope="module")
def history():
    """Three years, with a stormy spell in the first and a lively last month."""
    dates = pd.bdate_range(end="2027-01-04", periods=780)
    size = np.full(len(dates), 0.01)
    size[150:200], size[-20:] = 0.035, 0.02
    moves = np.random.default_rng(5).standard_normal((len(dates), 3)) * size[:, None]
    return pd.DataFrame(SPOTS * np.exp(moves.cumsum(axis=0)), index=dates, columns=NAMES)


def values(ratios, vol=0.0, rate=0.0):
    """Each trade's, by scenario."""
    columns = []
    for trade in BOOK.itertuples():
        i = NAMES.index(trade.underlying)
        terms = trade.option, SPOTS[i] * ratios[:, i], trade.strike, trade.expiry
        columns.append(trade.quantity * black(*terms, VOLS[i] + vol, RATE + rate))
    return np.array(columns).T


def profits(ratios, **moves):
    return values(ratios, **moves) - values(np.ones((1, 3)))


def ratios_of(history, days=1):
    return history.to_numpy()[days:] / history.to_numpy()[:-days]


def var_of(pnl, confidence=0.99):
    return -np.sort(pnl)[math.ceil(round(len(pnl) * (1 - confidence), 9)) - 1]


def test_each_trades_profit_in_each_scenario(history, tmp_path):
    file = tmp_path / "each.csv"
    risk = ulam.risk(BOOK, MARKET, history=history, window=250, trade_pnl_file=file)
    for table in pd.read_csv(file), risk.to_frame("trade_pnl"):
        found = table.pivot(index="date", columns="id", values="pnl")
        assert found.to_numpy() == pytest.approx(profits(ratios_of(history))[-250:], abs=1e-8)


@pytest.mark.parametrize("method", ["historical", "monte-carlo", "delta-gamma"])
def test_standalone_and_incremental_var(history, method):
    options = {"scenarios": 500} if method != "historical" else {}
    risk = ulam.risk(
        BOOK,
        MARKET,
        history=history,
        method=method,
        by="desk",
        by_trade=True,
        horizon=[1, 4],
        scaling="sqrt",
        **options,
    )
    each = risk.to_frame("trade_pnl").pivot(index="scenario", columns="id", values="pnl").to_numpy()
    assert each.sum(axis=1) == pytest.approx(risk.pnl()["pnl"].to_numpy(), abs=0.01)
    if method == "historical":
        each = profits(ratios_of(history))
    groups = risk.contributions("desk")
    assert len(groups) == 6
    for group in groups.itertuples():
        own = each[:, BOOK["desk"] == group.name].sum(axis=1)
        book, scale = each.sum(axis=1), math.sqrt(group.horizon)
        assert group.standalone_var == pytest.approx(scale * var_of(own), abs=0.02)
        assert group.incremental_var == pytest.approx(
            scale * (var_of(book) - var_of(book - own)), abs=0.02
        )


@pytest.mark.parametrize(("days", "decay"), [(1, 0.94), (5, 0.97)])
def test_filtered_historical_simulation(history, days, decay):
    moves = ratios_of(history)[-500:] - 1
    variances = [(moves**2).mean(axis=0)]
    for move in moves:
        variances.append(decay * variances[-1] + (1 - decay) * move**2)
    scaled = 1 + moves * np.sqrt(variances[-1] / np.array(variances[:-1]))
    runs = np.lib.stride_tricks.sliding_window_view(scaled, days, axis=0).prod(axis=2)
    options = {"history": history, "window": 500, "horizon": days}
    risk = ulam.risk(BOOK, MARKET, method="filtered", decay=decay, **options)
    assert risk.var == pytest.approx(var_of(profits(runs).sum(axis=1)))
    assert risk.var > 1.2 * ulam.risk(BOOK, MARKET, **options).var


def test_a_filtered_var_is_backtested_as_it_stood(history):
    options = {"history": history, "method": "filtered", "window": 100}
    day = ulam.risk(BOOK, MARKET, backtest_days=3, **options).to_frame("backtest_days").iloc[0]
    assert day["var"] == pytest.approx(
        ulam.risk(BOOK, MARKET, end=history.index[-4], **options).var
    )


def test_stressed_var_finds_the_worst_twelve_months(history):
    pnl = pd.Series(profits(ratios_of(history)).sum(axis=1), index=history.index[1:])
    year = pd.Timedelta(days=365)
    windows = [
        pnl[(pnl.index > day) & (pnl.index <= day + year)]
        for day in history.index
        if day + year <= pnl.index[-1]
    ]
    risk = ulam.risk(BOOK, MARKET, history=history, method=["historical", "stressed"], window=250)
    usual, stressed = risk.to_frame()["var"]
    assert usual == pytest.approx(var_of(pnl[-250:]))
    assert stressed == pytest.approx(max(var_of(window) for window in windows))
    found = risk.to_dict()["history"]
    assert var_of(pnl[found["stressed_from"] : found["stressed_to"]][1:]) == pytest.approx(stressed)
    assert found["stressed_from"] < "2025" and stressed > 1.5 * usual
    with pytest.raises(ulam.InputError, match="twelve months"):
        ulam.risk(BOOK, MARKET, history=history[-200:], method="stressed")


def test_a_past_period_is_replayed(history):
    both = history.assign(**{f"{name} vol": np.linspace(0.2, 0.5, len(history)) for name in NAMES})
    # A Sunday takes Friday's close.
    periods = [("2024-08-04", "2024-10-01"), ("2026-12-29", "2026-12-30")]
    stress = ulam.stress(BOOK, MARKET, history=both, replay=periods, no_ladder=True)
    for (start, end), found in zip(periods, stress.to_frame()["pnl"], strict=True):
        first, last = both[:start].iloc[-1], both[:end].iloc[-1]
        ratios = (last / first)[NAMES].to_numpy()[None, :]
        assert found == pytest.approx(profits(ratios, vol=last["A vol"] - first["A vol"]).sum())
    assert "Rate risk is left out" in str(stress)
    with pytest.raises(ulam.StrictError, match="2026-12-30 leaves out rates"):
        ulam.stress(BOOK, MARKET, history=both, replay=periods[1], no_ladder=True, strict=True)
    with pytest.raises(ulam.InputError, match="'C' has no prices"):
        ulam.stress(BOOK, MARKET, history=history[["A", "B"]], replay=periods[0])
    with pytest.raises(ulam.InputError, match="replay: 2008-09-12 to"):
        ulam.stress(BOOK, MARKET, history=history, replay="2008-09-12:2024-10-01")


def test_a_var_says_what_it_leaves_out_in_every_format(history, tmp_path):
    risk = ulam.risk(BOOK, MARKET, history=history)
    left_out = risk.to_frame("left_out").set_index("risk")
    for name, move in ("vega", {"vol": 0.01}), ("rates", {"rate": 1e-4}):
        each = profits(np.ones((1, 3)), **move)
        assert left_out.loc[name, ["net", "gross"]].tolist() == pytest.approx(
            [each.sum(), abs(each).sum()]
        )
    vega = risk.left_out[0]
    assert vega.startswith("vega ") and vega in repr(risk) and vega in str(risk).splitlines()[3]
    assert vega in risk.to_dict()["measures"][0]["left_out"] and vega in risk.to_html()
    ulam.risk(BOOK, MARKET, history=history, output=tmp_path / "var.csv")
    assert vega in pd.read_csv(tmp_path / "var.csv")["left_out"][0]


def test_a_simulated_risk_that_is_left_out_has_its_error(history):
    asian = {"type": "asian", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
    asian |= {"average": "arithmetic", "fixings": 4}
    runs = [ulam.risk(asian, MARKET, history=history, paths=512, seed=seed) for seed in (1, 2)]
    vega = runs[0].to_frame("left_out").iloc[0]
    right = ulam.stress(asian, MARKET, spot=0, vol=0.01, days=0, paths=2**18).to_frame()["pnl"][0]
    assert 0 < abs(vega["net"] - right) < 4 * vega["net_std_error"] < right / 10
    assert not ulam.diff(*runs)


def test_returns_are_no_history_and_a_partial_var_says_so(history):
    with pytest.raises(ulam.InputError, match="prices or levels, not returns"):
        ulam.risk(BOOK, MARKET, history=history.pct_change().dropna())
    with pytest.warns(ulam.UlamWarning):
        partial = ulam.risk(BOOK, MARKET, history=history.drop(columns="C"))
    assert not partial.to_frame()["complete"].any()


def test_two_currencies_pillars_do_not_net():
    curve = [{"time": 1, "rate": 0.03}, {"time": 2, "rate": 0.04}]
    market = {"currency": "USD", "rate": curve, "currencies": [{"name": "EUR", "rate": curve}]}
    market["currencies"][0]["fx"] = 1.25
    market["underlyings"] = [
        {"name": name, "spot": 100, "vol": 0.2, "currency": name} for name in ("USD", "EUR")
    ]
    call = {"type": "european", "option": "call", "strike": 100, "expiry": 1.5}
    book = [call | {"underlying": name} for name in ("USD", "EUR")]
    greeks = ulam.price(book, market, greeks="first").to_dict()["total"]["greeks"]
    pillars = {"USD": greeks["rho_by_pillar"], "EUR": greeks["rho_by_curve_pillar"]["EUR"]}
    sums = {name: sum(one["value"] for one in curve) for name, curve in pillars.items()}
    assert sums == pytest.approx(greeks["rho_by_curve"], rel=1e-5)


def test_a_footer_speaks_of_paths_only_if_there_are_some():
    shares = {"type": "stock", "underlying": "A"}
    for result in ulam.price(shares, MARKET), ulam.stress(shares, MARKET):
        assert not any(word in str(result) for word in ("seed", "standard error", "±"))
    assert "seed" in str(ulam.price(BOOK, MARKET, paths=256))


def test_only_a_risk_that_the_book_has_is_left_out(history):
    shares = {"type": "stock", "underlying": "A", "quantity": 10}
    assert ulam.risk(shares, MARKET, history=history, strict=True).left_out == []
    market = ulam.Market(
        MARKET,
        currencies=[{"name": "EUR", "rate": 0.02, "fx": 1.1}],
        underlyings=[{"name": "A", "spot": 100, "vol": 0.2, "currency": "EUR"}],
        correlation=None,
    )
    with pytest.warns(ulam.UlamWarning, match="Currency risk"):
        (risk,) = ulam.risk(shares, market, history=history).to_dict()["left_out"]
    assert (risk["risk"], risk["factors"], risk["net"]) == ("fx", ["EURUSD"], pytest.approx(11))


def test_strict_fails_on_a_risk_left_out_and_on_a_warning(history, tmp_path):
    with pytest.raises(ulam.StrictError, match="leaves out vega") as caught:
        ulam.risk(BOOK, MARKET, history=history, by="desk", strict=True)
    assert caught.value.result.var > 0
    line = f"price data/risk/book.csv --market data/market.json --paths 64 -o {tmp_path}/out.csv"
    result = run_ulam(f"{line} --strict")
    assert (result.returncode, "--strict" in result.stderr, (tmp_path / "out.csv").exists()) == (
        1,
        True,
        True,
    )
    assert run_ulam(line).returncode == run_ulam("price data/vanillas.csv --strict").returncode == 0


def test_a_heston_barrier_takes_paths_where_they_are_cheaper_than_its_grid():
    barrier = {
        "type": "barrier",
        "underlying": "INDEX",
        "option": "call",
        "strike": 5000,
        "expiry": 0.5,
    }
    barrier |= {"barrier": 5800, "barrier_type": "up_out", "monitoring": "weekly"}
    ladder = {"spot": [-0.05, 0.05], "vol": 0, "days": 0}
    on_paths, on_grids = (
        ulam.stress(barrier, "data/market.json", paths=paths, **ladder).to_frame()
        for paths in (32_768, None)
    )
    assert (on_grids["std_error"] == 0).all() and (on_paths["std_error"] > 0).all()
    assert (abs(on_paths["pnl"] - on_grids["pnl"]) < 4 * on_paths["std_error"]).all()


def test_implied_volatility_is_a_column():
    heston = {
        "name": "A",
        "spot": 100,
        "model": "heston",
        "v0": 0.04,
        "kappa": 1,
        "theta": 0.06,
        "xi": 0.5,
        "rho": -0.7,
    }
    book = BOOK[BOOK["underlying"] == "A"]
    for row in (
        ulam.price(book, {"rate": RATE, "underlyings": [heston]})
        .to_frame()
        .join(book[["option", "strike", "expiry"]])
        .itertuples()
    ):
        assert black(
            row.option, 100, row.strike, row.expiry, row.implied_vol, RATE
        ) == pytest.approx(row.price)


def test_each_trade_is_solved_for_its_own_target():
    vols = np.array([0.15, 0.25, 0.35, 0.45, 0.55])
    marks = [
        float(
            black(row.option, SPOTS[NAMES.index(row.underlying)], row.strike, row.expiry, vol, RATE)
        )
        for row, vol in zip(BOOK.itertuples(), vols, strict=True)
    ]
    book = BOOK.drop(columns="desk").assign(mark=marks)
    assert ulam.solve(book, MARKET, "vol", target="mark").to_frame()[
        "solution"
    ].tolist() == pytest.approx(vols)
    book.loc[1, "mark"] = None
    with pytest.warns(ulam.UlamWarning, match="q: book:2: mark: is missing"):
        ulam.solve(book, MARKET, "vol", target="mark")
    with pytest.raises(ulam.InputError, match="did you mean 'mark'"):
        ulam.solve(book, MARKET, "vol", target="marks")
