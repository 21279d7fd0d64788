"""What the command line says on standard error, as Python's warnings."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from sys import _getframe

MOST_SHOWN = 10


class UlamWarning(UserWarning):
    """A trade was refused, or an input or a price is in doubt."""


def warn(lines: Sequence[str], title: str = "") -> None:
    """One warning for all the lines, at the caller's own line."""
    if not lines:
        return
    shown = [title] * bool(title) + list(lines[:MOST_SHOWN])
    if len(lines) > MOST_SHOWN:
        shown.append(f"and {len(lines) - MOST_SHOWN} more")
    level = 1
    while Path(_getframe(level - 1).f_code.co_filename).parent == Path(__file__).parent:
        level += 1
    warnings.warn("\n".join(shown), UlamWarning, stacklevel=level)


def warn_of_refusals(refusals: Sequence[tuple[str, str]]) -> None:
    lines = [f"{trade}: {message}" for trade, message in refusals]
    warn(lines, f"{len(lines)} refused, and in no total:")
