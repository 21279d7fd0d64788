"""Chromium works each control of the live page, whose figures must be the command line's."""

import csv
import json
import math
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest
from live import serving
from playwright.sync_api import expect, sync_playwright
from program import run_ulam

DESK = "book.csv --market market.json --fixings history.csv"
MOVES = {"spot": -0.15, "vol": 0.05, "rate": 0.01, "correlation": 0.1, "days": 21}
GREEKS = ("delta", "gamma", "vega", "rho", "theta")
MINUTES = 300_000
expect.set_options(timeout=MINUTES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("desk")


@pytest.fixture(scope="module")
def live(folder):
    with serving(f"--exotics 4 --save-desk {folder}") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.exit("Skipped: no chromium", returncode=77)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser):
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    page.set_default_timeout(MINUTES)
    faults = []
    page.on("pageerror", faults.append)
    # A refusal is an answer, though the browser logs it.
    page.on("console", lambda one: "status of 400" in one.text or faults.append(one.text))
    yield page
    assert page.evaluate("document.documentElement.scrollHeight") == 1080
    page.close()
    assert faults == []


def view_of(tab, live, view):
    tab.goto(live.address)
    tab.wait_for_selector("#book-value span")
    tab.click(f"[data-view={view}]")


def settle(tab, view):
    expect(tab.locator(f"#{view}")).to_have_attribute("aria-busy", "false")


def shown(tab, selector):
    """A figure, whose text must be its rounded value."""
    figure = tab.locator(f"{selector} [data-value]").first
    value, text = float(figure.get_attribute("data-value")), figure.inner_text()
    decimals = len(text.partition(".")[2])
    assert float(text.replace(",", "").replace("\N{MINUS SIGN}", "-")) == round(value, decimals)
    return value


def command(line, folder="."):
    result = run_ulam(f"{line} --format json", cwd=folder)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def stress(book, moves, paths, folder, cwd="."):
    scenario = folder / "scenario.csv"
    scenario.write_text(f"scenario,{','.join(moves)}\nmove,{','.join(map(str, moves.values()))}\n")
    result = command(f"stress {book} --no-ladder --scenarios {scenario} --paths {paths}", cwd)
    return result["total"]["value"], result["scenarios"][0]["pnl"]


def greeks_of(result, market):
    """The book's five Greeks in the desk's units, from JSON's plain derivatives."""
    spots = {one["name"]: one["spot"] for one in market["underlyings"]}
    raw = result["total"]["greeks"]
    return {
        "delta": sum(spots[name] * delta for name, delta in raw["delta"].items()),
        "gamma": sum(spots[name] ** 2 * gamma for name, gamma in raw["gamma"].items()) / 100,
        "vega": sum(raw["vega"].values()) / 100,
        "rho": raw["rho"] / 1e4,
        "theta": raw["theta"] / 365,
    }


def edit_files_as_the_sliders_do(folder):
    """Returns the options that price the desk on them, and the market."""
    market = json.loads((folder / "market.json").read_text())
    for one in market["underlyings"]:
        one["spot"] *= 1 + MOVES["spot"]
        one["surface"]["vols"] = [[v + MOVES["vol"] for v in row] for row in one["surface"]["vols"]]
    for pillar in market["rate"]:
        pillar["rate"] += MOVES["rate"]
    market["correlation"] = [
        [min(one + MOVES["correlation"], 1) for one in row] for row in market["correlation"]
    ]
    (folder / "moved.json").write_text(json.dumps(market))
    closes = (folder / "history.csv").read_text()
    for day in range(1, MOVES["days"] + 1):
        later = date.fromisoformat(market["date"]) + timedelta(day)
        closes += f"{later},{','.join(str(one['spot']) + ',' for one in market['underlyings'])},\n"
    (folder / "closes.csv").write_text(closes)
    return f"book.csv --market moved.json --fixings closes.csv --date {later}", market


def test_the_sliders_end_at_the_command_lines_value_and_greeks(tab, live, folder):
    view_of(tab, live, "book")
    expect(tab.locator("#gpu")).to_be_disabled()
    tab.click("#cpu")
    for name, position in (("spot", -15), ("vol", 5), ("rate", 100), ("correlation", 10)):
        tab.fill(f"#{name}", str(position))
    tab.fill("#days", "20")
    tab.press("#days", "ArrowRight")
    settle(tab, "book")
    today, pnl = stress(DESK, MOVES, 2**18, folder, folder)
    assert shown(tab, "#book-pnl") == pytest.approx(pnl, rel=1e-9)
    assert shown(tab, "#book-value") == pytest.approx(today + pnl, rel=1e-9)
    options, market = edit_files_as_the_sliders_do(folder)
    found = {name: shown(tab, f"#greeks [data-name={name.title()}]") for name in GREEKS}
    right = greeks_of(command(f"price {options} --greeks", folder), market)
    assert found == pytest.approx(right, rel=1e-4)
    expect(tab.locator("#cpu")).to_contain_text("paths/s")
    expect(tab.locator("#book-remarks")).to_be_empty()
    bars = [path.bounding_box()["height"] for path in tab.locator("#funnel path.line").all()]
    assert len(bars) == 5
    assert bars[-1] < bars[0] / 4

    tab.click("#reset")
    expect(tab.locator("#book-pnl")).to_be_empty()
    assert shown(tab, "#book-value") == pytest.approx(today, rel=0.01)


def test_a_drag_ends_on_where_the_mouse_stopped(tab, live, folder):
    view_of(tab, live, "book")
    box = tab.locator("#spot").bounding_box()
    middle = box["y"] + box["height"] / 2
    tab.mouse.move(box["x"] + box["width"] / 2, middle)
    tab.mouse.down()
    tab.mouse.move(box["x"] - 10, middle, steps=30)
    tab.mouse.up()
    expect(tab.locator("#book-lead")).to_contain_text("262,144 paths")
    _, pnl = stress(DESK, {"spot": -0.5}, 2**18, folder, folder)
    assert shown(tab, "#book-pnl") == pytest.approx(pnl, rel=1e-9)


def test_the_replay_is_the_backtest_and_a_tail_day_opens_its_trades(tab, live, folder):
    view_of(tab, live, "replay")
    tab.click("#again")
    expect(tab.locator("#days-chart rect")).to_have_count(370)
    days = tab.eval_on_selector_all("#days-chart rect", "all => all.map(one => ({...one.dataset}))")
    result = command(
        f"risk {DESK} --history history.csv --paths 1024 --window 250 --backtest-days 120 "
        f"--to {days[-1]['date']} --trade-pnl-file trades.csv",
        folder,
    )
    with (folder / "trades.csv").open() as file:
        profits = list(csv.DictReader(file))
    for day in days[120:]:
        right = sum(float(row["pnl"]) for row in profits if row["date"] == day["date"])
        assert float(day["pnl"]) == pytest.approx(right)
    breaches = result["backtest"][0]["exception_days"]
    red = {
        day["date"]: float(day["var"])
        for day in days[250:]
        if -float(day["pnl"]) > float(day["var"])
    }
    assert red == pytest.approx({day["date"]: day["var"] for day in breaches})
    assert len(breaches) > 3
    expect(tab.locator("#replay-title")).to_contain_text(f"{len(breaches)} of 120 days")

    worst = min(breaches, key=lambda day: day["pnl"])
    tab.click(f"#days-chart rect[data-date='{worst['date']}']")
    expect(tab.locator("#day-trades tr")).to_have_count(10)
    assert shown(tab, "#day-title") == pytest.approx(worst["pnl"])
    rows = [shown(tab, f"#day-trades tr:nth-child({row})") for row in range(1, 11)]
    assert sum(rows) == pytest.approx(worst["pnl"])
    trades = [row for row in profits if row["date"] == worst["date"]]
    loser = min(trades, key=lambda row: float(row["pnl"]))
    assert rows[0] == pytest.approx(float(loser["pnl"]))
    expect(tab.locator("#day-trades td").first).to_contain_text(loser["id"])


def test_the_fan_narrows_to_the_command_lines_cva(tab, live, folder):
    def cva_under(terms):
        credit = (folder / "credit.csv").read_text()
        if terms:
            credit = credit.replace("recovery", "recovery,threshold,margin_period")
            credit = credit.replace("40%", f"40%,{terms}")
        (folder / "terms.csv").write_text(credit)
        sets = command(f"exposure {DESK} --credit terms.csv", folder)["netting_sets"]
        return next(one for one in sets if one["name"] == "Bank 03")["cva"]

    def height():
        return tab.locator("#fan .area.pfe").bounding_box()["height"]

    view_of(tab, live, "exposure")
    tab.select_option("#set", label="Bank 03")
    settle(tab, "exposure")
    assert shown(tab, "#exposure-title") == pytest.approx(cva_under(None), rel=1e-9)
    wide = height()
    tab.fill("#threshold", "10")
    settle(tab, "exposure")
    threshold = tab.get_attribute("#threshold", "data-value")
    assert shown(tab, "#exposure-title") == pytest.approx(cva_under(f"{threshold},10"), rel=1e-9)
    assert height() < wide / 2


def test_a_set_opens_on_its_agreed_terms_and_returns_to_them(tab):
    book = "data/exposure/book.csv --market data/market.json --credit data/exposure/credit.csv"
    agreed = command(f"exposure {book}")["netting_sets"][0]["cva"]
    with serving(book) as live:
        view_of(tab, live, "exposure")
        settle(tab, "exposure")
        assert shown(tab, "#exposure-title") == pytest.approx(agreed, rel=1e-9)
        tab.fill("#threshold", "0")
        expect(tab.locator("#exposure-lead")).to_contain_text("both post beyond 0")
        tab.click("#agreed")
        settle(tab, "exposure")
        assert shown(tab, "#exposure-title") == pytest.approx(agreed, rel=1e-9)


def test_a_script_is_priced_as_it_is_edited(tab, live, folder):
    view_of(tab, live, "script")
    for example in tab.locator("#example option").all_inner_texts():
        tab.select_option("#example", example)
        expect(tab.locator("#script-title")).not_to_have_class("stale")
        expect(tab.locator("#script-title")).to_contain_text("Price")

    script = "\n# <b>a call</b>\non expiry: pay max(best(spot / strat_spot) - 1, 0) end"
    tab.fill("#source", script)
    expect(tab.locator("#marks mark")).to_have_text("strat_spot")
    expect(tab.locator("#marks aside")).to_contain_text("start_spot")
    expect(tab.locator("#script-lead")).to_contain_text("Line 3, column 32")
    expect(tab.locator("#marks b")).to_have_count(0)
    expect(tab.locator("#script-title")).to_have_text("No price")

    names = ["BERYL", "BASALT", "AGATE"]
    for choice, name in zip(tab.locator(".underlying").all(), names, strict=True):
        choice.select_option(name)
    tab.select_option("#years", "0.5")
    tab.fill("#source", script := script.replace("strat", "start"))
    expect(tab.locator("#script-lead")).to_contain_text("1,048,576 paths")
    trade = {"type": "script", "script": script, "underlyings": names, "expiry": 0.5}
    (folder / "script.json").write_text(json.dumps([trade]))
    right = command("price script.json --market market.json --paths 2^20", folder)
    assert shown(tab, "#script-title") == pytest.approx(right["trades"][0]["price"], rel=1e-9)
    expect(tab.locator("#marks")).to_be_empty()
    expect(tab.locator("#paths path.line")).to_have_count(3)


def test_a_books_own_words_stay_text_and_what_it_lacks_is_said(tab, tmp_path):
    words = "<img src=x onerror=alert(1)>"
    (tmp_path / "book.csv").write_text(
        "id,type,underlying,option,strike,expiry,counterparty\n"
        f"a,european,ACME,put,95,0.5,{words}\n{words},european,NONE,put,95,0.5,{words}\n"
    )
    with serving(f"{tmp_path}/book.csv --market data/market.json") as live:
        view_of(tab, live, "book")
        expect(tab.locator("#book-remarks")).to_contain_text(f"leaves out 1 trade. {words}: ")
        tab.click("[data-view=exposure]")
        expect(tab.locator("#exposure-lead")).to_contain_text(words)
        expect(tab.locator("#exposure-remarks")).to_contain_text("--credit")
        expect(tab.locator("img")).to_have_count(0)
        tab.click("[data-view=replay]")
        expect(tab.locator("#replay-remarks")).to_contain_text("--history")


@pytest.mark.parametrize(
    "book",
    [
        "data/vanillas.csv",
        "data/exotics.csv --market data/market.json",
        "data/mid_life/book.csv --market data/mid_life/market.json "
        "--fixings data/mid_life/fixings.csv",
        "data/fx/book.csv --market data/fx/market.json",
        "data/rates/book.json --market data/rates/market.json --fixings data/rates/fixings.csv",
    ],
)
def test_the_greeks_are_of_the_book_that_the_scenario_values(book, tmp_path):
    moves = MOVES | {"days": 0}
    with serving(book) as live:
        value = live.first("value", "book", **moves)
        greeks = live.first("greeks", "book", **moves)
    assert value["value"] == pytest.approx(sum(stress(book, moves, 1024, tmp_path)), rel=1e-9)
    assert greeks["refusals"] == []
    allowed = 3 * value["value_error"] + 1e-3 * abs(value["pnl"])
    assert greeks["live_value"] == pytest.approx(value["value"], abs=allowed)


def test_days_pass_with_dividends_and_levels_stay_where_they_were_struck(tmp_path):
    market = {"date": "2027-01-04", "rate": 0.0}
    dividends = [{"time": "2027-01-20", "amount": 5}]
    market["underlyings"] = [{"name": "A", "spot": 100, "vol": 0.2, "dividends": dividends}]
    struck = {"type": "script", "underlying": "A", "expiry": "2028-01-04"}
    struck["script"] = "on expiry: pay 100 * spot / start_spot end"
    trades = [
        struck,
        {"type": "european", "underlying": "A", "option": "call", "strike": 85, "expiry": 1},
        {"type": "forward", "underlying": "A", "spot": 50, "strike": 85, "expiry": 1},
        struck | {"id": "undated", "expiry": 1},
    ]
    book = Path(tmp_path / "book.json")
    book.write_text(json.dumps({"market": market, "trades": trades}))
    with serving(str(book)) as live:
        line = live.first("greeks", "book", spot=-0.1, days=73)
    assert line["refusals"] == ["undated: it needs dates for its start and its expiry"]
    # The spot is 90 less the dividend, so the call is at the money with 0.8 years left. The
    # forward's own spot is 45 less the dividend.
    call_delta = (1 + math.erf(0.1 * math.sqrt(0.8 / 2))) / 2
    assert line["greeks"]["delta"]["value"] == pytest.approx(85 * (1 + call_delta) + 40, rel=2e-3)
