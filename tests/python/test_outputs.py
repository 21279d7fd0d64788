"""Where results go, and what they may never replace."""

import csv
import io
import json
import subprocess

import pytest
from program import ENVIRONMENT, MARKET, PROGRAM, run_ulam

PRICE = "price data/vanillas.csv --exact"
RISK = f"risk data/risk/book.csv {MARKET} --history data/risk/history.csv --paths 256 --window 50"
CALIBRATE = "calibrate data/walkthrough/chain.csv --name INDEX"


@pytest.mark.parametrize(
    ("name", "redirection"),
    [
        ("/dev/stdout", ">>"),
        ("/dev/stdout", ">"),
        ("/dev/fd/3", "3>>"),
        ("/proc/self/fd/1", ">>"),
        ("{folder}/link", ">"),
    ],
)
def test_a_file_that_the_shell_has_opened_is_added_to(name, redirection, tmp_path):
    log = tmp_path / "log"
    log.write_text("yesterday\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    job = f"{PROGRAM} {PRICE} --format csv -o {name.format(folder=tmp_path)}"
    echo = "echo >&3" if "3" in redirection else "echo"
    line = f"{{ {echo} before; {job}; {echo} after; }} {redirection} {log}"
    subprocess.run(["bash", "-ec", line], env=ENVIRONMENT, check=True, capture_output=True)
    kept = "yesterday\n" if ">>" in redirection else ""
    assert log.read_text() == f"{kept}before\n{run_ulam(f'{PRICE} --format csv').stdout}after\n"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (f"{PRICE} -o", "kept.csv"),
        (f"{PRICE} --report", "kept.html"),
        (f"{PRICE} --checkpoint", "kept"),
        (f"{RISK} --pnl-file", "kept.csv"),
        (f"{CALIBRATE} -o", "kept.json"),
    ],
)
def test_a_read_only_file_is_not_replaced(line, name, tmp_path):
    kept = tmp_path / name
    kept.write_text("signed off")
    kept.chmod(0o444)
    result = run_ulam(f"{line} {kept}")
    assert (result.returncode, "cannot be written" in result.stderr) == (2, True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "signed off"}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (f"{PRICE} -o", "out.parquet"),
        (f"{PRICE} -o", "out.csv.gz"),
        (f"{PRICE} -o", "out.html"),
        (f"{PRICE} -o", "out.unheard"),
        (f"{PRICE} --format csv -o", "OUT.XLSX"),
        (f"{PRICE} --report", "out.pdf"),
        ("stress data/vanillas.csv --report", "out.pdf"),
        (f"{RISK} --pnl-file", "out.json"),
        (f"{CALIBRATE} -o", "out.csv"),
        ("devices -o", "out.parquet"),
    ],
)
def test_an_ending_that_would_be_untrue_is_refused(line, name, tmp_path):
    result = run_ulam(f"{line} {tmp_path}/{name}")
    assert (result.returncode, name in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "start"),
    [("OUT.CSV", "id,"), ("a.txt", "id "), ("a.2027-01-04", "id "), ("a.dat --format json", "{")],
)
def test_other_endings_get_their_format(name, start, tmp_path):
    assert run_ulam(f"{PRICE} -o {tmp_path}/{name}").returncode == 0
    assert (tmp_path / name.split()[0]).read_text().startswith(start)


def test_a_link_to_a_file_that_is_not_there_yet_is_kept(tmp_path):
    (tmp_path / "latest.csv").symlink_to("today.csv")
    assert run_ulam(f"{PRICE} -o {tmp_path}/latest.csv").returncode == 0
    assert (tmp_path / "latest.csv").is_symlink()
    assert (tmp_path / "today.csv").read_text().startswith("id,")


def test_control_characters_stay_out_of_csv():
    trade = {"type": "stock", "underlying": "A", "spot": 1}
    book = [trade | {"id": "a\x1b[2J\x00\r\n\x9bb", "note": "two\nlines\x07."}]
    result = run_ulam("price - --format csv", input=json.dumps(book))
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (row["id"], row["note"]) == (r"a\x1b[2J\x00\x0d\x0a\x9bb", "two\nlines\\x07.")
