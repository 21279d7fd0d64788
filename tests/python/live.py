"""Starts `ulam live`, and asks it what its page would."""

import http.client
import json
import shlex
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from program import ENVIRONMENT, PROGRAM


class Live:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), "it did not start"
        self.port, self.root = urlsplit(self.address).port, urlsplit(self.address).path

    def request(self, path, body=None, headers=None, method=None):
        # The limit is there to turn a hang into a failure.
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        return connection.getresponse()

    def lines(self, view, client="", **question):
        """The answer's lines, as they come. To close this is to leave."""
        body, headers = json.dumps(question), {"Ulam-Client": client}
        with self.request(self.root + view, body, headers) as response:
            assert response.status == 200, response.read()
            for line in response:
                yield json.loads(line)

    def first(self, key, view, **question):
        """The first line that has this key."""
        with closing(self.lines(view, **question)) as lines:
            line = next(line for line in lines if key in line or "error" in line)
        assert key in line, line
        return line


@contextmanager
def serving(options, environment=ENVIRONMENT, **how):
    words = [PROGRAM, "live", *shlex.split(options)]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env=environment, **how
    ) as child:
        try:
            yield Live(child)
        finally:
            child.terminate()
    assert child.returncode == 0
