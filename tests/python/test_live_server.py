"""What `ulam live` refuses, and that it goes on serving."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from live import serving
from program import run_ulam

CALL = {"script": "on expiry: pay spot end", "underlyings": ["AGATE"], "years": 1}


@pytest.fixture(scope="module")
def live():
    with serving("--exotics 4") as server:
        value = server.first("value", "book", spot=0.1)["value"]
        yield server
        assert server.first("value", "book", spot=0.1)["value"] == value


def reply_to(live, raw):
    with socket.create_connection(("127.0.0.1", live.port), timeout=300) as connection:
        connection.sendall(raw)
        return connection.makefile("rb").read()


def test_it_listens_on_loopback_alone(live):
    rows = [
        row.split()
        for table in Path("/proc/net").glob("tcp*")
        for row in table.read_text().splitlines()[1:]
    ]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{live.port:04X}")]
    assert listening == [f"0100007F:{live.port:04X}"]


def test_each_run_has_its_own_token(live):
    assert re.fullmatch("/[0-9a-f]{32}/", live.root)
    with serving("data/vanillas.csv") as other:
        assert other.root != live.root
        assert other.request(live.root).status == 403


@pytest.mark.parametrize("body", [None, "{}"])
def test_a_request_needs_the_whole_token(live, body):
    wrong = live.root[:-2] + ("0/" if live.root[-2] != "0" else "1/")
    for path in ("/", "/book", "/main.js", live.root[:-1], wrong, f"/?token={live.root}"):
        assert live.request(path, body).status == 403


def test_host_and_origin_must_be_its_own(live):
    own = f"localhost:{live.port}"
    assert live.request(live.root, None, {"Host": own, "Origin": f"http://{own}"}).status == 200
    for headers in (
        {"Host": f"elsewhere.test:{live.port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{live.port + 1}"},
    ):
        assert live.request(live.root, None, headers).status == 403
        assert live.request(live.root + "book", "{}", headers).status == 403


def test_no_request_names_a_file(live):
    assert live.request(live.root + "main.js").status == 200
    for name in ("README.md", "../README.md", "%2e%2e/README.md", "book.csv", "page/main.js"):
        assert live.request(live.root + name).status == 404
    question = json.dumps(CALL | {"script_file": "data/scripts/himalaya.payoff"})
    assert b"'script_file': is not a field" in live.request(live.root + "script", question).read()


def test_the_page_fetches_nothing_and_has_its_charts_licence(live):
    assert "default-src 'none'" in live.request(live.root).getheader("Content-Security-Policy")
    assert b"Mike Bostock" in live.request(live.root + "licences.txt").read()


@pytest.mark.parametrize(
    ("view", "body", "words"),
    [
        ("book", "", "not JSON"),
        ("book", "[" * 16_000, "not JSON"),
        ("book", b'{"device": "\xff"}', "not JSON"),
        ("book", '{"spot": NaN}', "not JSON"),
        ("book", "[]", "a JSON object"),
        ("book", '{"spot": "1"}', "spot: must be a number"),
        ("book", '{"spot": -1}', "spot: "),
        ("book", '{"days": 1.5}', "days: must be a whole number"),
        ("book", '{"paths": 1e12}', "'paths': is not a field"),
        ("book", '{"vol": 0, "vol": 0.1}', "vol: is given twice"),
        ("book", '{"device": "gpu"}', "no GPU"),
        ("day", '{"day": 1e9}', "day: "),
        ("exposure", '{"set": 4}', "set: "),
        ("exposure", '{"threshold": -1}', "threshold: "),
        ("script", json.dumps(CALL | {"years": 100}), "years: "),
        ("script", json.dumps(CALL | {"script": "#" * 9000}), "script: "),
        ("script", json.dumps(CALL | {"underlyings": list("abcd")}), "underlyings: "),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_question_is_refused_with_its_cause(live, view, body, words):
    response = live.request(live.root + view, body)
    assert response.status == 400
    assert words in response.read().decode()


def test_malformed_and_oversized_requests_are_refused(live):
    head = f"POST {live.root}book HTTP/1.1\r\nHost: 127.0.0.1:{live.port}\r\n".encode()
    chunks = b"1000\r\n" + b" " * 4096 + b"\r\n"
    for raw, status in (
        (b"\x00\xff\x16\x03\r\n\r\n", b"400"),
        (head + b"Content-Length: -1\r\n\r\n", b"400"),
        (head + b"Content-Length: 99999999999\r\n\r\n", b"413"),
        (head + b"Content-Length: 1000000\r\n\r\n" + b" " * 1_000_000, b"413"),
        (head + b"Transfer-Encoding: chunked\r\n\r\n" + 10 * chunks, b"413"),
        (head + b"X: y\r\n" * 20_000 + b"\r\n", b"431"),
        (head.replace(b"POST", b"DELETE") + b"\r\n", b"405"),
    ):
        assert reply_to(live, raw).split()[1] == status, raw[:100]


def test_a_new_request_cancels_its_clients_last_and_no_other(live):
    stale, other = (live.lines("book", name, spot=-0.1) for name in ("mine", "theirs"))
    assert next(stale)["value"] == next(other)["value"]
    with closing(live.lines("book", "mine", spot=0.2)) as fresh:
        assert "value" in next(fresh)
    assert list(stale)[-1] == {"end": "cancelled"}
    assert list(other)[-1] == {"end": "done"}


def test_abandoned_requests_free_their_places(live):
    # The server takes 64 jobs at a time, and each of these would run for seconds.
    for _ in range(200):
        live.first("dates", "replay")


def test_idle_connections_do_not_keep_the_page_out(live):
    with ExitStack() as stack:
        for _ in range(300):
            idle = stack.enter_context(socket.create_connection(("127.0.0.1", live.port)))
            idle.sendall(b"POST /")
        assert "value" in live.first("value", "book")


def test_twenty_clients_at_once_each_get_their_own_answer(live):
    def value(client):
        return live.first("value", "book", client=str(client), spot=client / 100)["value"]

    with ThreadPoolExecutor(20) as pool:
        together = list(pool.map(value, range(20)))
    assert together == [value(client) for client in range(20)]
    assert len(set(together)) == 20


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--market data/market.json", "--market: goes with a BOOK"),
        ("data/vanillas.csv --exotics 4", "--exotics: cannot go with a BOOK"),
        ("--exotics 20001", "--exotics"),
        ("data/vanillas.csv --history data/fx/history.csv", "--history"),
    ],
)
def test_bad_options_are_refused(options, words):
    result = run_ulam(f"live {options}")
    assert result.returncode == 2
    assert words in result.stderr


def test_a_port_that_is_taken_is_named(live):
    result = run_ulam(f"live data/vanillas.csv --port {live.port}")
    assert result.returncode == 3
    assert f"port {live.port}" in result.stderr


def test_saving_the_desk_overwrites_no_ones_book(tmp_path):
    (tmp_path / "book.csv").write_text("mine")
    assert run_ulam(f"live --save-desk {tmp_path}").returncode == 2
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("book.csv", "mine")]
