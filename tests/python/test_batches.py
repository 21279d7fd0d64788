"""What an unattended job relies on: records, whole files, limits, and text that stays text."""

import csv
import hashlib
import io
import json
import os
import resource
import zipfile
from pathlib import Path

import pytest
import ulam
from program import ENVIRONMENT, IS_SANITIZED, JOBS, MARKET, numbers_of, run_ulam

OTHER_JOBS = [
    "pnl data/exotics.csv --from data/market.json --to data/market_next_day.json --paths 256",
    f"explain data/scripts/book.json {MARKET} --trade accumulator --paths 256",
    "price data/vanillas.csv --solve strike --target 5 --paths 256",
    "calibrate data/walkthrough/chain.csv --name INDEX",
]
EUROPEAN = {"type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1}
QUOTES = {"spot": 100, "vol": 0.2, "rate": 0.03}


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize("line", [f"{job} {MARKET}" for job in JOBS] + OTHER_JOBS)
def test_every_result_says_what_it_was_made_from(line):
    run = json.loads(run_ulam(f"{line} --format json").stdout)["run"]
    inputs = {file["file"]: file["sha256"] for file in run["inputs"]}
    assert inputs == {name: sha256(name) for name in inputs}
    assert {word for word in line.split() if word.startswith("data/")} <= set(inputs)
    assert any(name.endswith(".payoff") for name in inputs) == ("scripts" in line)
    assert (run["version"], run["format_version"]) == (ulam.__version__, 1)
    if not line.startswith("calibrate"):
        assert (run["device"], run["seed"]) == ("cpu", 1)
    as_csv = run_ulam(f"{line} --format csv")
    for text in (run_ulam(f"{line} --format table").stdout, as_csv.stderr):
        assert all(digest in text for digest in inputs.values())
        assert f"Made by Ulam {ulam.__version__}: ulam {line.split()[0]}" in text


def test_the_recorded_command_gives_the_same_numbers_without_its_config_file(tmp_path):
    (tmp_path / "options.toml").write_text("seed = 7\npaths = 512\nplain = true\nexact = false\n")
    book = tmp_path / "Bob's book.csv"
    book.write_bytes(Path("data/vanillas.csv").read_bytes())
    first = run_ulam(f'price "{book}" --config {tmp_path}/options.toml --greeks --format json')
    (tmp_path / "options.toml").unlink()
    command = json.loads(first.stdout)["run"]["command"]
    assert numbers_of(run_ulam(command.removeprefix("ulam "))) == numbers_of(first)


def test_python_records_its_files_too():
    run = ulam.price("data/vanillas.csv", exact=True).to_dict()["run"]
    assert run["inputs"] == [{"file": "data/vanillas.csv", "sha256": sha256("data/vanillas.csv")}]


@pytest.mark.parametrize("where", ["book", "market"])
def test_a_later_format_is_refused(where, tmp_path):
    def price(version):
        book = {"market": {"rate": 0.03}, "trades": [EUROPEAN | QUOTES]}
        (book if where == "book" else book["market"])["format_version"] = version
        return run_ulam("price - --device cpu", input=json.dumps(book))

    assert (price(1).returncode, price(1).stderr) == (0, "")
    assert price(2).returncode == 2
    assert "<stdin>:1: format_version: is '2'" in price(2).stderr


def test_an_input_is_never_overwritten(tmp_path):
    script, book = tmp_path / "own.payoff", tmp_path / "book.json"
    script.write_bytes(Path("data/scripts/builtin/forward.payoff").read_bytes())
    trade = {"type": "script", "script_file": script.name, "underlying": "A", "expiry": 1}
    book.write_text(json.dumps([trade | QUOTES | {"strike": 90}]))
    before = script.read_bytes(), book.read_bytes()
    with book.open() as piped:
        results = [
            run_ulam(f"price {book} --format table -o {script}"),
            run_ulam(f"price {book} --report {script}"),
            run_ulam(f"price - -o {book}", stdin=piped, cwd=tmp_path),
        ]
    for result in results:
        assert (result.returncode, "is an input" in result.stderr) == (2, True)
    assert (script.read_bytes(), book.read_bytes()) == before


@pytest.mark.parametrize("line", ["price data/vanillas.csv", "devices", "--help", "--version"])
def test_a_closed_pipe_is_an_error(line):
    reading, writing = os.pipe()
    os.close(reading)
    result = run_ulam(line, stdout=writing)
    os.close(writing)
    assert (result.returncode, "writing failed" in result.stderr) == (3, True)


def test_a_file_that_does_not_fit_leaves_the_old_one(tmp_path):
    (tmp_path / "out.json").write_text("old")
    result = run_ulam(
        f"price data/vanillas.csv -o {tmp_path}/out.json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert result.returncode == 3
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out.json": "old"}


def capped(line, **options):
    """The caps turn a refusal that is not quick into a failure."""

    def cap():
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        seconds = 200 if IS_SANITIZED else 20
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    # ASan reserves terabytes of addresses, so it has caps of its own.
    caps = (
        os.environ.get("ASAN_OPTIONS", "") + ":hard_rss_limit_mb=1024:max_allocation_size_mb=1024"
    )
    line += " --device cpu --threads 1"
    return run_ulam(line, preexec_fn=cap, env=ENVIRONMENT | {"ASAN_OPTIONS": caps}, **options)


def one_trade(**terms):
    return json.dumps([EUROPEAN | QUOTES | terms])


def scripted(text):
    return json.dumps([{"type": "script", "underlying": "A", "expiry": 1, "script": text} | QUOTES])


def on_market(underlyings):
    return json.dumps({"trades": [EUROPEAN], "market": {"rate": 0, "underlyings": underlyings}})


DIVIDENDS = [{"time": 0.5, "amount": 1e-6}] * 100_001
BEYOND_LIMITS = {
    "exercise dates": (one_trade(type="bermudan", exercises=10_002), "", "limit is 10000"),
    "dividends": (
        on_market([{"name": "A", "spot": 100, "vol": 0.2, "dividends": DIVIDENDS}]),
        "",
        "limit is 100000",
    ),
    "underlyings": (on_market([{}] * 1_000_001), "", "limit is 1000000"),
    "JSON nesting": ("[" * 1_000_000, "", "64"),
    "schedule": (one_trade(type="asian", average="arithmetic", fixings=10**9), "", "100000"),
    "time": (one_trade(expiry=1e6), "", "200"),
    "assets": (
        one_trade(type="best_of", underlying=None, underlyings=[f"U{i}" for i in range(5000)]),
        "",
        "100",
    ),
    "paths": (one_trade(), "--paths 1e15", str(2**36)),
    "script size": (scripted("# " + "x" * 100_000), "", "65536"),
    "script nesting": (scripted("on expiry: pay " + "(" * 30_000), "", "100"),
}


@pytest.mark.parametrize("limit", BEYOND_LIMITS)
def test_what_is_beyond_a_limit_is_refused_and_the_limit_named(limit):
    book, options, figure = BEYOND_LIMITS[limit]
    result = capped(f"price - {options}", input=book)
    assert result.returncode in (1, 2)
    assert figure in result.stderr.replace(",", "")[:400]


@pytest.mark.parametrize("dates", ["5000", "100000 --paths 4096", "100 --paths 2^30"])
def test_exposure_on_more_dates_than_memory_allows_is_refused(dates):
    result = capped(f"exposure - --dates {dates}", input=one_trade())
    assert (result.returncode, str(2**27) in result.stderr) == (2, True), result.stderr


def test_formatting_on_a_million_empty_rows_takes_no_memory(tmp_path):
    def row(*texts):
        cells = "".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in texts)
        return f"<row>{cells}</row>"

    with zipfile.ZipFile(
        tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("xl/workbook.xml", '<workbook><sheet name="Book" id="a"/></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", '<Relationship Id="a" Target="sheet.xml"/>')
        with book.open("xl/sheet.xml", "w") as sheet:
            sheet.write(f"<sheetData>{row('type', 'underlying', 'spot')}".encode())
            for _ in range(1000):
                sheet.write(b"<row>%s</row>" % (b'<c s="1"/>' * 12) * 1000)
            sheet.write(f"{row('stock', 'A', '7')}</sheetData>".encode())
    result = capped(f"price {tmp_path}/book.xlsx --format json")
    assert numbers_of(result)["total"]["value"] == 7


def test_a_huge_or_endless_file_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(3 << 30)
    for file, cause in [(tmp_path / "huge.csv", "limit of 2 GiB"), ("/dev/zero", "is not text")]:
        result = capped(f"price {file}")
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    "job",
    [
        "price --greeks",
        "validate",
        "explain",
        "price --solve strike --target 5",
        "risk --history data/risk/history.csv --by desk --window 100",
        "stress --by-trade --days 0",
        "exposure --netting-by desk --dates 2",
    ],
)
def test_a_trades_text_stays_text(job, tmp_path):
    texts = ["=1+1", "<script>alert(1)</script>", "\x1b[2J\x9b", "@SUM(A1)"]
    good = [EUROPEAN | {"underlying": "ACME", "id": text, "desk": text} for text in texts]
    book = tmp_path / "book.json"
    book.write_text(json.dumps([*good, good[2] | {"strike": texts[2]}]))
    line = f"{job} {book} {MARKET} --paths 1024".replace("--greeks", "--greeks=usual")
    page = "" if "explain" in job or "solve" in job else f"--report {tmp_path}/page.html"
    table = run_ulam(f"{line} {page}")
    assert table.returncode == 1, table.stderr
    assert "=1+1" in table.stdout
    assert not {"\x1b", "\x9b"} & set(table.stdout + table.stderr)
    if page:
        assert "<script>alert" not in (tmp_path / "page.html").read_text()
    rows = csv.reader(io.StringIO(run_ulam(f"{line} --format csv").stdout))
    cells = [cell for row in rows for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
