"""What .ci/tidy and .ci/alone share: how each source is compiled, and a way to run many checks."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

root = Path(__file__).resolve().parent.parent
build = root / "build-checks"


def sources():
    """Maps each source, from the root, to its compiler and flags in an ordinary build."""
    subprocess.run(["cmake", "-S", root, "-B", build, "-G", "Ninja"], check=True,
                   stdout=subprocess.DEVNULL)
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), shlex.split(entry["command"])
        if build not in file.parents:
            found[file.relative_to(root)] = words[:words.index("-o")]
    return found


def chosen(names):
    """Those that match the pattern on the command line, or all without one."""
    picked = [name for name in names if re.search("|".join(sys.argv[1:]), str(name))]
    return picked or sys.exit("Nothing matches.")


def run_all(commands):
    """Runs a command on each core, shows what the failures said, and tells whether all passed."""
    def passes(command):
        result = subprocess.run(command, cwd=root, text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
        if result.returncode != 0:
            print(result.stdout or f"Failed: {shlex.join(map(str, command))}", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(passes, commands)))
