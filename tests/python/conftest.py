import json
import subprocess
import sys

import pytest


@pytest.fixture
def command():
    """The JSON that the package's own `ulam` command writes."""

    def run(line):
        words = [sys.executable, "-m", "ulam", *line.split(), "--format", "json"]
        return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)

    return run


@pytest.fixture
def market():
    return {
        "date": "2027-01-04",
        "rate": 0.05,
        "underlyings": [
            {"name": "A", "spot": 100, "vol": 0.2},
            {"name": "B", "spot": 50, "vol": 0.3, "dividend_yield": 0.02},
        ],
        "correlation": [[1, 0.5], [0.5, 1]],
    }
