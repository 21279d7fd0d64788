"""The manual's links, and its commands and those of --help, at smaller sizes if they are slow."""

import re
from pathlib import Path

import pytest
from live import serving
from program import commands_of, run_ulam

# These pages have tests of their own, which follow them from start to end.
FOLLOWED_ELSEWHERE = {"extending.md", "fx.md", "overnight.md", "term_sheet.md", "walkthrough.md"}
SMALLER = {
    "bench": "--tables trades --max-trades 1 --paths 256 --cell-seconds 0.05",
    "demo": "--quick",
    "exposure": "--paths 2048",
    "risk": "--paths 256",
    "study": "--count 100 --paths 1024 --only 'digital black,european heston'",
}


def examples_of_help():
    names = re.findall(r"^  ([a-z]+) ", run_ulam("--help").stdout, re.M)
    assert len(names) > 10
    return [
        re.search(r"Example: ulam (.*)", run_ulam(f"{name} --help").stdout)[1] for name in names
    ]


def run_the_overnight_batch(folder):
    results = [run_ulam(line, cwd=folder) for line in commands_of(Path("docs/overnight.md"))]
    assert [result.returncode for result in results] == [0, 0, 0, 0, 0, 1]
    assert "crux-put" in results[-1].stdout


PAGES = [Path("README.md"), *Path("docs").glob("*.md")]
COMMANDS = {
    line for page in PAGES if page.name not in FOLLOWED_ELSEWHERE for line in commands_of(page)
}


@pytest.mark.parametrize("line", sorted(COMMANDS | set(examples_of_help())))
def test_a_command_runs(line, tmp_path):
    (tmp_path / "data").symlink_to(Path("data").resolve())
    if line.split()[0] == "live":
        with serving(line.removeprefix("live"), cwd=tmp_path) as live:
            assert live.first("value", "book")["refused"] == 0
        return
    words = f"{line.replace('--device gpu', '')} {SMALLER.get(line.split()[0], '--paths 4096')}"
    if line.split()[0] in ("backtest", "calibrate", "devices", "diff"):
        words = line
    if line.startswith("backtest"):
        run_the_overnight_batch(tmp_path)
    for day in ("monday", "tuesday") if line.startswith("diff") else ():
        run_ulam(f"price data/vanillas.csv -o {day}.json", cwd=tmp_path)
    result = run_ulam(words, cwd=tmp_path)
    if "no QuantLib" in result.stderr:
        pytest.skip("no QuantLib")
    assert result.returncode == 0, result.stdout + result.stderr
    for output in re.findall(r"(?:-o|--report) (\S+)", line):
        assert (tmp_path / output).stat().st_size > 0


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page: Path) -> set[str]:
    """GitHub's names for the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", sorted([*PAGES, Path("CHANGELOG.md")]), ids=str)
def test_every_link_leads_somewhere(page: Path) -> None:
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page() -> None:
    listed = re.findall(r"^\|.*\]\((docs/\w+\.md)\) \|$", Path("README.md").read_text(), re.M)
    assert sorted(listed) == sorted(str(page) for page in Path("docs").glob("*.md"))


@pytest.mark.parametrize("page", sorted(PAGES), ids=str)
def test_a_page_opens_with_something_to_run(page: Path) -> None:
    opening = page.read_text().splitlines()[:20]
    assert {"```sh", "```cpp", "```python"} & set(opening)
