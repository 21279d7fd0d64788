import datetime
import gc
import json
import multiprocessing
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import ulam

CALL = {"type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
ASIAN = {**CALL, "type": "asian", "average": "arithmetic", "fixings": 252}


def test_a_call_has_black_scholes_price_and_greeks(market):
    prices = ulam.price({**CALL, "quantity": -2}, market, greeks=True)
    assert prices.total == pytest.approx(-2 * 10.45058357, abs=1e-7)
    simulated = ulam.price({**CALL, "quantity": -2}, market, simulate=True)
    assert 0 < abs(simulated.total - prices.total) < 5 * simulated.std_error
    greeks = prices.greeks().set_index("greek")["value"]
    assert greeks[["delta", "vega"]].tolist() == pytest.approx([0.636831, 37.5240], rel=2e-3)
    assert prices.to_frame()["delta_cash"][0] == pytest.approx(-2 * 100 * greeks["delta"])


def test_a_forked_process_can_use_its_parents_engine(market):
    engine = ulam.Engine("cpu", threads=3)
    right = ulam.price(ASIAN, market, device=engine).total

    def price_again():
        assert ulam.price(ASIAN, market, device=engine).total == right

    child = multiprocessing.get_context("fork").Process(target=price_again)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_a_file_a_frame_and_dicts_give_what_the_command_does(command):
    right = command("price data/exotics.csv --market data/market.json --paths 2048 --seed 7")
    frame = pd.read_csv("data/exotics.csv")
    dicts = [
        row.dropna().to_dict() for _, row in pd.read_csv("data/exotics.csv", dtype=str).iterrows()
    ]
    market = json.loads(Path("data/market.json").read_text())
    for book in Path("data/exotics.csv"), frame, frame.convert_dtypes(), dicts, iter(dicts):
        found = ulam.price(book, market, paths=2048, seed=7).to_dict()
        assert [found["trades"], found["total"]] == [right["trades"], right["total"]]


@pytest.mark.parametrize(
    "expiry",
    [
        datetime.date(2028, 1, 4),
        pd.Timestamp("2028-01-04"),
        np.datetime64("2028-01-04", "ns"),
        np.int32(1),
    ],
)
def test_dates_and_numbers_of_every_library_are_read(market, expiry):
    right = ulam.price(CALL, market).total
    assert ulam.price({**CALL, "expiry": expiry}, market).total == right
    assert ulam.price(pd.DataFrame([{**CALL, "expiry": expiry}]), market).total == right


def test_a_row_of_a_frame_and_options_as_people_write_them(market):
    right = ulam.price({**CALL, "rate": 0.03}, market, paths=10_000).total
    assert ulam.price(pd.Series(CALL), market, paths=1e4, rates=0.03).total == right


def test_a_refused_trade_keeps_its_row_and_is_warned_of(market):
    book = pd.DataFrame([CALL, {**CALL, "strike": None}, CALL], index=["x", "y", "z"])
    book["id"] = ["=1+1", "bad", "<script>"]
    with pytest.warns(ulam.UlamWarning, match="bad: book:2: strike: is missing") as caught:
        prices = ulam.price(book, market)
    assert caught[0].filename == __file__
    frame = prices.to_frame()
    assert frame["id"].equals(book["id"])
    assert frame["refusal"].notna().tolist() == [False, True, False]
    assert prices.total == frame["value"].sum()
    assert "without 1 refused" in repr(prices)


def test_a_frames_subtotal_is_left_out_and_the_rest_keep_their_labels(market):
    rows = {"underlying": ["A", "A", "Subtotal", "A"], "quantity": [5, 2, 7, 1], "spot": 10.0}
    with pytest.warns(ulam.UlamWarning, match="left out"):
        prices = ulam.price(pd.DataFrame(rows, index=list("wxyz")), market)
    assert prices.to_frame()["value"].to_dict() == {"w": 50, "x": 20, "z": 10}


def test_nan_in_a_dict_is_refused_and_a_misspelt_field_too(market):
    with pytest.warns(ulam.UlamWarning):
        prices = ulam.price(
            [{**CALL, "vol": float("nan")}, {**CALL, "divident_yield": 0.1}], market
        )
    assert [message.split(": ")[1] for _, message in prices.refused] == ["vol", "divident_yield"]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"path": 100}, TypeError, "path"),
        ({"paths": "many"}, TypeError, "paths"),
        ({"paths": -1}, TypeError, "paths"),
        ({"paths": 0}, ulam.InputError, "paths"),
        ({"rng": "dice"}, ulam.InputError, "sobol, philox"),
        ({"device": "tpu"}, ValueError, "tpu"),
        ({"device": "gpu:99"}, ulam.MachineError, "no usable GPU"),
    ],
)
def test_a_bad_option_is_named(market, options, error, cause):
    with pytest.raises(error, match=cause):
        ulam.price(CALL, market, **options)


def test_a_bad_book_is_an_error(market):
    loop = []
    loop.append(loop)
    for book in (
        [],
        "absent.csv",
        pd.DataFrame(),
        pd.DataFrame({"a": [1]}),
        {**CALL, "fixings": loop},
    ):
        with pytest.raises(ulam.InputError):
            ulam.price(book, market)


def test_risk_is_the_commands(command):
    right = command(
        "risk data/risk/book.csv --market data/market.json --history data/risk/history.csv "
        "--method all --confidence 0.975 --scenarios 200 --window 100 --paths 1024 --by desk"
    )
    history = pd.read_csv("data/risk/history.csv", comment="#", index_col="date", parse_dates=True)
    with pytest.warns(ulam.UlamWarning, match="desk"):
        book = ulam.Book("data/risk/book.csv", "data/market.json")
    found = ulam.risk(
        book,
        history=history,
        method="all",
        confidence=0.975,
        scenarios=200,
        window=100,
        paths=1024,
        by="desk",
    )
    assert found.to_dict()["measures"] == right["measures"]
    assert found.to_frame()["var"].tolist() == [measure["var"] for measure in right["measures"]]
    assert found.contributions("desk").query("method == 'historical'")[
        "var"
    ].sum() == pytest.approx(found.var)
    assert sorted(found.pnl().query("method == 'historical'")["pnl"])[2] == -found.var


def test_a_calibrated_market_is_the_commands_and_prices(command, tmp_path):
    command(f"calibrate data/walkthrough/chain.csv --name INDEX -o {tmp_path}/market.json")
    fit = ulam.calibrate(pd.read_csv("data/walkthrough/chain.csv", comment="#"), name="INDEX")
    assert fit.market == json.loads((tmp_path / "market.json").read_text())
    last = fit.to_frame().iloc[-1]
    forward = {"type": "forward", "underlying": "INDEX", "strike": 0, "expiry": last["expiry"]}
    assert ulam.price(forward, fit.market, exact=True).total == pytest.approx(
        last["forward"] * last["discount"]
    )


def test_paths_follow_the_market_and_are_not_copied(market):
    paths = ulam.paths(market, years=2, steps=4, count=50_000, device=ulam.Engine("cpu"))
    spots = np.from_dlpack(paths)
    assert np.shares_memory(spots, np.asarray(paths))
    assert (paths.underlyings, paths.times) == (["A", "B"], [0, 0.5, 1, 1.5, 2])
    del paths
    gc.collect()
    assert (spots.shape, spots.dtype) == ((2, 50_000, 5), np.float32)
    assert (spots[:, :, 0] == [[100], [50]]).all()
    # Five standard errors.
    assert spots[:, :, -1].mean(axis=1) == pytest.approx(
        [100 * np.exp(0.1), 50 * np.exp(0.06)], rel=0.01
    )
    returns = np.log(spots[:, :, 2] / spots[:, :, 1])
    assert returns.std(axis=1) == pytest.approx(np.sqrt(0.5) * np.array([0.2, 0.3]), rel=0.016)
    assert np.corrcoef(returns)[0, 1] == pytest.approx(0.5, abs=0.017)


def test_another_thread_runs_meanwhile_and_can_cancel(market):
    engine = ulam.Engine("cpu")
    started = threading.Event()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(
            ulam.price, ASIAN, market, paths=2**28, device=engine, progress=lambda _: started.set()
        )
        started.wait()
        engine.cancel()
        with pytest.raises(ulam.Cancelled):
            call.result()
    assert (
        ulam.price(CALL, market, device=engine).total
        == ulam.price(CALL, market, device="cpu").total
    )


def test_ctrl_c_stops_a_call(market):
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    shares = [0]
    with pytest.raises(KeyboardInterrupt):
        # This callback is no Python code, which would see the signal by itself.
        ulam.price(ASIAN, market, paths=2**28, device="cpu", progress=shares.append)
    assert shares[-1] < 0.5


def test_progress_rises_to_one_and_its_exception_stops_the_call(market):
    shares = []
    ulam.price(ASIAN, market, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        ulam.price(ASIAN, market, progress=lambda _: 1 / 0)


def test_the_manuals_examples_run():
    examples = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    names = {}
    for example in examples:
        exec(example, names)
    assert names["prices"].total > 0 and names["measures"].var > 0


def test_the_manuals_first_price_is_the_one_that_is_built():
    assert (
        Path("tests/library/consumer/first_price.cpp").read_text()
        in Path("docs/library.md").read_text()
    )


def test_the_package_and_the_engine_have_one_version():
    assert f'version = "{ulam.__version__}"' in Path("pyproject.toml").read_text()


@pytest.mark.parametrize("count", [1, 1000, 4096])
def test_paths_have_no_gaps_between_them_as_jax_demands(market, count):
    spots = np.from_dlpack(ulam.paths(market, 1, 3, count, device="cpu"))
    assert spots.transpose(2, 0, 1).flags.c_contiguous
    assert (spots == np.from_dlpack(ulam.paths(market, 1, 3, 4096, device="cpu"))[:, :count]).all()
