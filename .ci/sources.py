"""What .ci/tidy and .ci/alone share: how each source is compiled, and a way to run many checks."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = Sequence[str | Path]

root = Path(__file__).resolve().parent.parent
build = root / "build-checks"


def sources() -> dict[Path, list[str]]:
    """Maps each source, from the root, to its compiler and flags when it is compiled alone."""
    options = ["-G", "Ninja", "-DCMAKE_UNITY_BUILD=OFF"]
    python = root / os.environ.get("ULAM_BUILD", "build") / "venv/bin/python"
    if python.exists():
        options += ["-DULAM_PYTHON=ON", f"-DPython_EXECUTABLE={python}"]
    subprocess.run(
        ["cmake", "-S", root, "-B", build, *options], check=True, stdout=subprocess.DEVNULL
    )
    # Some tests include the public headers.
    subprocess.run(["ninja", "-C", build, "ulam_headers"], check=True, stdout=subprocess.DEVNULL)
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), shlex.split(entry["command"])
        if file.is_relative_to(root) and not file.relative_to(root).parts[0].startswith("build"):
            found[file.relative_to(root)] = words[: words.index("-o")]
    return found


def chosen(names: Iterable[Path]) -> list[Path]:
    """Those that match the pattern on the command line, or all without one."""
    picked = [name for name in names if re.search("|".join(sys.argv[1:]), str(name))]
    return picked or sys.exit("Nothing matches.")


def run_all(commands: Iterable[Command]) -> bool:
    """Runs a command on each core, shows what the failures said, and tells whether all passed."""

    def passes(command: Command) -> bool:
        result = subprocess.run(
            command, cwd=root, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        if result.returncode != 0:
            print(result.stdout or f"Failed: {shlex.join(map(str, command))}", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(passes, commands)))
