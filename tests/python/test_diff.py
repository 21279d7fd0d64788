"""`diff` reports what changed, and keeps quiet about noise."""

import json

import pandas as pd
import pytest
import ulam
from program import MARKET, run_ulam

JOBS = {
    "price": "price data/exotics.csv --paths 2048 --greeks",
    "explain": "explain data/exotics.csv --paths 1024 --trade knock-in",
    "risk": "risk data/risk/book.csv --history data/risk/history.csv --window 100 --paths 1024",
    "stress": "stress data/exotics.csv --spot=-10%,5% --vol 0 --days 0 --paths 1024 --by-trade",
    "exposure": "exposure data/exposure/book.csv --credit data/exposure/credit.csv "
    "--paths 4096 --dates 4",
}


@pytest.mark.parametrize("ending", ["json", "csv", "xlsx"])
@pytest.mark.parametrize("job", JOBS)
def test_another_seed_is_no_change_and_another_market_is(job, ending, tmp_path):
    ulam.Market("data/market.json").shifted(spot=0.05).save(tmp_path / "moved.json")
    others = {"a": "", "b": "--seed 2", "c": f"--market {tmp_path}/moved.json"}
    for name, options in others.items():
        assert (
            run_ulam(f"{JOBS[job]} {MARKET} {options} -o {tmp_path}/{name}.{ending}").returncode
            == 0
        )
    same = run_ulam(f"diff a.{ending} b.{ending}", cwd=tmp_path)
    assert (same.returncode, same.stdout.startswith("Nothing changed")) == (0, True), same.stdout
    assert run_ulam(f"diff a.{ending} c.{ending}", cwd=tmp_path).returncode == 1


def test_it_names_the_trade_the_figure_and_the_input(tmp_path):
    book = pd.read_csv("data/exotics.csv", dtype=str).set_index("id")
    first = ulam.price(book, "data/market.json", paths=4096)
    book.loc["call", "quantity"] = "3000"
    second = ulam.price(book.drop("hedge"), "data/market_next_day.json", paths=4096, seed=2)
    changes = ulam.diff(first, second)
    rows = changes.to_frame().set_index(["table", "row", "column"])
    assert rows.loc["trades", "call", "quantity"][["a", "b", "change"]].tolist() == [
        2000,
        3000,
        1000,
    ]
    assert rows.loc["trades", "hedge", ""][["a_text"]].tolist() == ["present"]
    errors = [result.to_frame()["std_error"]["call"] for result in (first, second)]
    total = changes.to_dict()["total"]
    allowed = rows.loc["trades", "call", "price"]["allowed"]
    assert allowed == pytest.approx(
        total["standard_errors"] * (errors[0] ** 2 + errors[1] ** 2) ** 0.5, rel=1e-4
    )
    assert total["changed_inputs"] == ["data/market_next_day.json"]
    assert changes and not ulam.diff(first, first)


def test_a_result_of_the_first_release_opens(tmp_path):
    trade = {
        "id": "P90",
        "type": "european",
        "price": 3,
        "std_error": 0.01,
        "paths": 8192,
        "steps": 1,
    }
    trade |= {"quantity": 1000, "value": 3000, "method": "monte_carlo"}
    old = {"run": {"version": "0.1.0", "format_version": 1}, "trades": [trade], "refused": []}
    (tmp_path / "old.json").write_text(json.dumps(old))
    rows = ulam.diff(tmp_path / "old.json", ulam.price("data/vanillas.csv")).to_frame()
    assert set(rows[rows["row"] == "P90"]["column"]) == {"price", "value", "method"}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("data/market.json", "has no `run`"),
        ("{}/b.csv", "same format"),
        ("{}/b.json", "same command"),
        ("{}/b.db", "@DATE"),
    ],
)
def test_what_cannot_be_compared_is_refused(other, cause, tmp_path):
    for name in "a.json", "b.csv", "b.db":
        run_ulam(f"price data/vanillas.csv -o {tmp_path}/{name}")
    run_ulam(f"risk data/vanillas.csv --history data/risk/history.csv -o {tmp_path}/b.json")
    result = run_ulam(f"diff {tmp_path}/a.json {other.format(tmp_path)}")
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
