"""The `ulam` command, which the package carries."""

import os
import signal
import sys
from pathlib import Path

from . import _core


def main() -> None:
    words = sys.argv[1:]
    # Parquet needs pyarrow, and so this process. A file of options may name some too.
    needs_parquet = any(
        word.lower().endswith(".parquet") or word.startswith("--config") for word in words
    )
    if needs_parquet and words[0] not in ("bench", "study", "demo", "devices"):
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        sys.exit(_core.main([os.fsencode(word) for word in words]))
    program = str(Path(__file__).with_name("ulam"))
    os.execv(program, [program, *words])


if __name__ == "__main__":
    main()
