"""Python has every command and option of the command line, with the same results."""

import json
import re
import shlex
from pathlib import Path

import pytest
import ulam
from program import run_ulam

pytestmark = pytest.mark.filterwarnings("ignore::ulam.UlamWarning")

ONLY_IN_THE_PROGRAM = {"live", "bench", "study", "demo", "devices"}
KEYWORDS = {"from": "start", "to": "end"}

RUNNING = {"device": "cpu", "threads": 2, "seed": 7, "steps_per_year": 12.0, "precision": "double"}
RUNNING |= {"rng": "philox", "paths": 256}
ACCURACY = {"tolerance": 0.5, "plain": True}
TABLES = {"date_order": "dmy", "sheet": "Book", "layout": "layout.csv"}
IMPORTING = TABLES | {"percent": "vol", "exercise": "european", "multiplier": 10.0}
MARKET = {"market": "data/market.json", "date": "2027-01-05", "rates": "curve.csv"}
MARKET |= {"rates_kind": "zero", "fixings": "data/risk/history.csv", "repair_correlation": True}
ANY = {"config": "options.toml", "profile": True, "strict": False, "report": "page.html"}
OUTPUTS = ANY | {"output": "out.json", "format": "json", "label": "desk"}
BOOK = RUNNING | IMPORTING | MARKET | OUTPUTS
GREEKS = {"greeks": "first", "greeks_method": "bump", "greeks_tolerance": 0.5}
GREEKS |= {"sticky": "moneyness"}
PRICING = BOOK | ACCURACY | {"upper_bound": True}
HISTORY = {"history": "data/risk/history.csv", "mapping": "mapping.csv"}
RISK = HISTORY | {"method": "all", "confidence": 0.975, "horizon": 2, "scaling": "sqrt"}
RISK |= {"quantile": "numpy", "window": 40, "start": "2026-01-05", "end": "2026-12-30"}
RISK |= {"gaps": "carry", "sticky": "moneyness", "covariance": "ewma", "decay": 0.9}
RISK |= {"distribution": "t", "degrees": 6.0, "scenarios": 100, "tf32": True, "components": 2}
RISK |= {"by": "desk", "by_trade": True, "worst": 3, "backtest": True, "backtest_days": 4}
RISK |= {"pnl_file": "a.csv", "trade_pnl_file": "b.csv", "covariance_file": "c.csv"}
RISK |= {"precision": "mixed", "checkpoint": "work"}
LADDER = {"spot": -0.1, "vol": 0.05, "days": 3.0, "sticky": "moneyness", "by_trade": True}
NAMED = HISTORY | {"scenarios": "data/scenarios.csv", "no_ladder": True, "checkpoint": "work"}
NAMED |= {"replay": "2026-03-02:2026-03-20"}
PNL = {"start": "flat.json", "end": "flat.json", "to_book": "book.xlsx", "days": 1.0, "by": "desk"}
PNL |= {"fixings": "data/risk/history.csv", "repair_correlation": True, "checkpoint": "work"}
EXPOSURE = {"credit": "credit.csv", "netting_by": "desk", "dates": 3, "confidence": 0.9}
EXPOSURE |= {"correlation": 0.3, "checkpoint": "work", "greeks": True, "netting": "netting.xml"}
FITTING = {"model": "black_scholes", "name": "INDEX", "spot": 5000.0, "exercise": "european"}
FITTING |= {"dividends": "2027-01-06:0.01", "expiry": "2027-06-17", "date": "2027-01-04"}
FITTING |= {"rates": "curve.csv", "rates_kind": "zero", "currency": "USD", "window": 100}
FITTING |= {"threads": 2, "output": "market.json", "format": "json", "layout": "layout.csv"}
FITTING |= {"date_order": "dmy", "sheet": "Chain"} | HISTORY | ANY
MODELS = {"market": "data/fx/market.json", "models": "local_vol,black_scholes", "device": "cpu"}
AS_CSV = {"output": "out.csv", "format": "csv", "table": "inputs"}

# A command, what follows its name, and its options as keywords.
CALLS = [
    ("price", ["data/fx/book.csv"], OUTPUTS | MODELS),
    ("price", ["book.xlsx"], PRICING | GREEKS | {"simulate": True, "checkpoint": "work"}),
    ("price", ["book.xlsx"], BOOK | {"exact": True, "solve": "spot", "target": 9.0, "trade": "b"}),
    ("validate", ["book.xlsx"], PRICING | GREEKS | {"exact": True}),
    ("explain", ["book.xlsx"], PRICING | {"trade": "b", "kernel": True}),
    ("risk", ["book.xlsx"], BOOK | ACCURACY | RISK),
    ("stress", ["book.xlsx"], BOOK | ACCURACY | LADDER),
    ("stress", ["book.xlsx"], BOOK | NAMED),
    ("pnl", ["book.xlsx"], RUNNING | IMPORTING | OUTPUTS | ACCURACY | PNL),
    ("exposure", ["book.xlsx"], BOOK | EXPOSURE),
    ("calibrate", ["chain.xlsx"], FITTING),
    ("diff", ["1.json", "2.json"], OUTPUTS),
    (
        "backtest",
        ["runs.sqlite"],
        OUTPUTS | {"start": "2027-01-01", "end": "2027-02-01", "window": 9},
    ),
]
CALLS += [
    (name, words, options | AS_CSV | {"kernel": None, "report": None})
    for name, words, options in {call[0]: call for call in CALLS}.values()
    if name != "calibrate"
]


@pytest.fixture
def files(tmp_path, monkeypatch):
    import pandas as pd

    (tmp_path / "data").symlink_to(Path("data").resolve())
    monkeypatch.chdir(tmp_path)
    rows = {"id": ["a", "b"], "type": "call", "ul": "ACME", "strike": [95, 105], "vol": [None, 30]}
    rows |= {"expiry": "05/07/2027", "quantity": [3, -2], "desk": ["x", "y"]}
    pd.DataFrame(rows).to_excel("book.xlsx", sheet_name="Book", index=False)
    chain = pd.read_csv("data/walkthrough/chain.csv", comment="#")
    chain.to_excel("chain.xlsx", sheet_name="Chain", index=False)
    flat = {
        "date": "2027-01-04",
        "rate": 0.03,
        "underlyings": [{"name": "ACME", "spot": 100, "vol": 0.2}],
    }
    for name, text in {
        "layout.csv": "column,field\nul,underlying\n",
        "curve.csv": "tenor,rate\n1Y,4%\n2Y,4.2%\n",
        "mapping.csv": "name,factor,series\nINDEX,vol,ACME vol\n",
        "credit.csv": "netting_set,spread,recovery\nx,100bp,40%\n",
        "netting.xml": "<NettingSetDefinitions><NettingSet><NettingSetId>y</NettingSetId>"
        "<ActiveCSAFlag>false</ActiveCSAFlag></NettingSet></NettingSetDefinitions>",
        "options.toml": "worst = 2\n[price]\nsticky = 'strike'\n[bench]\navx2 = true\n",
        "flat.json": json.dumps(flat),
    }.items():
        Path(name).write_text(text)
    for strike in 1, 2:
        ulam.price(
            {"type": "forward", "underlying": "ACME", "strike": strike, "expiry": 1},
            flat,
            output=f"{strike}.json",
        )
    book = "data/risk/book.csv", "data/market.json"
    ulam.risk(*book, history="data/risk/history.csv", window=20, paths=64, output="runs.sqlite")
    ulam.pnl(*book, "data/market_next_day.json", paths=64, output="runs.sqlite")


def option_of(keyword):
    return {value: key for key, value in KEYWORDS.items()}.get(keyword, keyword).replace("_", "-")


def outputs_of(printed):
    """What a run wrote, without its time and its command line. It deletes the files."""
    found = {}
    for name in "out.json", "out.csv", "market.json", "a.csv", "b.csv", "c.csv":
        if Path(name).exists():
            found[name] = Path(name).read_text()
            Path(name).unlink()
    if "out.json" in found or "market.json" in found:
        result = found["out.json"] = json.loads(found.get("out.json", printed))
        result["run"] |= {"seconds": 0, "command": "", "warnings": len(result["run"]["warnings"])}
        result["run"].pop("notes", None)
        for trade in result.get("trades", []):
            trade["warnings"] = len(trade.get("warnings", []))
    found["page"] = Path("page.html").exists()
    Path("page.html").unlink(missing_ok=True)
    return found


@pytest.mark.parametrize(("name", "words", "options"), CALLS, ids=[call[0] for call in CALLS])
def test_a_call_gives_what_its_command_does(name, words, options, files):
    options = {key: value for key, value in options.items() if value is not None}
    if name == "pnl":
        del options["days"]
    flags = [
        f"--{option_of(key)}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in options.items()
    ]
    process = run_ulam(shlex.join([name, *words, *flags]))
    if "no QuantLib" in process.stderr:
        pytest.skip("no QuantLib")
    assert process.returncode == (name == "diff"), process.stderr
    expected = outputs_of(process.stdout)
    assert len(expected) > 1

    function = "solve" if "solve" in options else "compare_models" if "models" in options else name
    result = getattr(ulam, function)(*words, **options)
    assert outputs_of(json.dumps(result.to_dict())) == expected
    assert len(result.to_frame()) > 0
    assert "<svg" in result.to_html() or "<table" in result.to_html()
    assert result.notes[0] in str(result)


def test_those_calls_have_every_command_and_option():
    names = set(re.findall(r"^  ([a-z]+) ", run_ulam("--help").stdout, re.M)) - ONLY_IN_THE_PROGRAM
    assert names == {call[0] for call in CALLS}
    for name in names:
        shown = re.findall(
            r"^  +(?:-\w, ?)? *--([a-z0-9-]+)", run_ulam(f"{name} --help").stdout, re.M
        )
        tried = {
            option_of(key)
            for other, _, options in CALLS
            if other == name
            for key, value in options.items()
            if value is not None
        }
        assert set(shown) - {"help"} == tried, name
        typed = getattr(ulam._options, f"{name.title()}Options").__annotations__
        assert tried - {"market", "from", "to"} <= set(map(option_of, typed))


def test_days_pass_between_markets_with_no_dates(market):
    del market["date"]
    call = {"type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
    later = ulam.price(call | {"expiry": 1 - 7 / 365}, market).total
    assert ulam.pnl(call, market, market, days=7).total == pytest.approx(
        later - ulam.price(call, market).total
    )


def test_messages_spell_options_as_python_does(market):
    put = {"id": "'--paths", "type": "european", "underlying": "A", "option": "put", "strike": 9}
    with pytest.warns(ulam.UlamWarning):
        prices = ulam.price(
            [put | {"expiry": 1, "vol": 20}, put | {"expiry": "03/04/2027"}], market
        )
    assert prices.refused[0][0] == "'--paths"
    assert prices.refused[0][1].endswith("or give percent='vol'")
    assert "give date_order='mdy'" in prices.to_frame()["refusal"][1]
    with pytest.raises(
        ulam.InputError, match=r"^decay: goes with covariance='ewma', or with method='filtered'$"
    ):
        ulam.risk(put, market, history="data/risk/history.csv", decay=0.9, covariance="sample")
    with pytest.raises(ulam.InputError, match=r"^start: 'soon' is not a date"):
        ulam.risk(put, market, history="data/risk/history.csv", start="soon")


def test_a_footer_says_only_what_applies(market):
    call = {"type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
    plain = "\n".join(ulam.price(call, market, greeks=True).notes)
    assert not re.search("Heston|seed|standard error|implied|pillars|bumping", plain)
    book = "data/exotics.csv", "data/market.json"
    full = ulam.price(*book, greeks="first", paths=256)
    assert all(word in "\n".join(full.notes) for word in ("Heston", "seed 1", "pillars"))
    assert re.search(r"rho_by_pillar\S* +2028-01-04", str(full))
    assert full.to_dict()["total"]["greeks"]["rho_by_pillar"][1]["date"] == "2028-01-04"
    assert "days pass" not in "\n".join(ulam.stress(call, market, days=0).notes)
