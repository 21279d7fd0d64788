"""Turns keywords into a command's options, and runs it."""

import difflib
import functools
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._arrow import stream_of_frame
from ._engine import Engine, engine_of
from ._inputs import (
    csv_of,
    has_labels,
    is_pandas,
    is_path,
    json_of,
    listed,
    path_text,
    records_of,
    simplify,
    text_of,
)
from ._warnings import warn


class Option(NamedTuple):
    name: str
    keyword: str
    python_type: str
    help: str
    is_input: bool
    repeats: bool


@functools.cache
def options_of(command: str) -> dict[str, Option]:
    return {option[1]: Option(*option) for option in _core.options(command)}


class Text(NamedTuple):
    """An input that is text already, such as a market's JSON."""

    content: str


class Rows(NamedTuple):
    """A book that the engine can read. `name` is its path, if it has one."""

    held: _core.HeldBook | None
    name: str = ""
    labels: Any = None


def rows_of(trades: Any) -> Rows:
    if is_path(trades):
        return Rows(None, path_text(trades))
    if is_pandas(trades, "DataFrame"):
        index = trades.index
        labels = index if has_labels(index) and index.nlevels == 1 else None
        if index.nlevels > 1:
            levels = [name for name in index.names if name is not None and name not in trades]
            trades = trades.reset_index(levels)
        capsule = stream_of_frame(trades, labels, simplify)
        return Rows(_core.book_of_stream(capsule, labels is not None), labels=index)
    if is_pandas(trades, "Series"):
        trades = trades.dropna().to_dict()
    if hasattr(trades, "__arrow_c_stream__"):
        return Rows(_core.book_of_stream(trades.__arrow_c_stream__(), False))
    if not isinstance(trades, Iterable) or hasattr(trades, "collect"):
        hint = ": collect() it first" if hasattr(trades, "collect") else ""
        raise TypeError(f"book: is a file, a table or trades, not a {type(trades).__name__}{hint}")
    rows = [trades] if isinstance(trades, Mapping) else list(trades)
    return Rows(_core.book_of_dicts(rows, simplify))


class Call:
    """One run of a command, with the inputs that are in memory."""

    def __init__(self, command: str, keywords: Mapping[str, Any]) -> None:
        self._command = command
        self._arguments: dict[str, list[str]] = {}
        self._texts: dict[str, str] = {}
        self._books: dict[str, _core.HeldBook] = {}
        options = options_of(command)
        given = {key: value for key, value in keywords.items() if value is not None}
        self._progress = given.pop("progress", None) if "device" in options else None
        self._engine = self._take_engine(given) if "threads" in options else None
        if "relative_tolerance" in given and "tolerance" in options:
            if "tolerance" in given:
                raise _core.InputError("tolerance: cannot go with relative_tolerance")
            given["tolerance"] = f"{100 * given.pop('relative_tolerance'):.14g}%"
        if strays := sorted(given.keys() - options.keys()):
            names = {one.name: key for key, one in options.items()} | {key: key for key in options}
            near = difflib.get_close_matches(strays[0], names, 1)
            hint = f": did you mean {names[near[0]]!r}?" if near else ""
            raise TypeError(f"unexpected keyword arguments: {strays}{hint}")
        for keyword, value in given.items():
            option = options[keyword]
            encode = self._inputs_of if option.is_input else _texts_of
            if texts := encode(option, value):
                self._arguments[option.name] = texts
            elif option.is_input or option.keyword not in ("by", "percent", "sheet"):
                raise _core.InputError(f"{keyword}: there are none")

    def _take_engine(self, given: dict[str, Any]) -> _core.Engine | None:
        """A warm engine, unless the call must have one of its own."""
        device = given.get("device", "auto")
        if isinstance(device, Engine):
            if clashes := sorted(given.keys() & {"threads", "checkpoint"}):
                raise TypeError(f"{clashes[0]}: goes with the name of a device, not an Engine")
        elif given.keys() & {"checkpoint", "config"}:
            return None
        given.pop("device", None)
        return engine_of(device, given.pop("threads", 0))

    def _free_name(self, name: str) -> str:
        """What messages call an input that is in memory. It must not hide a file."""
        taken = self._texts.keys() | self._books.keys()
        while name in taken or os.path.lexists(name):
            name += "'"
        return name

    def _inputs_of(self, option: Option, value: Any) -> list[str]:
        if option.python_type == "Histories" and isinstance(value, Mapping):
            return [f"{name}={self._input_of(option, one, name)}" for name, one in value.items()]
        return [
            self._input_of(option, one) for one in (listed(value) if option.repeats else [value])
        ]

    def _input_of(self, option: Option, value: Any, series: str = "") -> str:
        if isinstance(value, Rows):
            is_new = value.name and value.name not in self._books and option.name == "book"
            name = value.name if is_new or value.held is None else self._free_name(option.keyword)
            if value.held is not None:
                self._books[name] = value.held
            return name
        if is_path(value):
            return path_text(value)
        if option.name == "rates" and isinstance(value, int | float):
            return f"{100 * value:.14g}%"
        if hasattr(value, "_as_input"):
            value = value._as_input()
        if isinstance(value, Text):
            text = value.content
        elif isinstance(value, Mapping | list):
            text = json_of(value)
        elif option.python_type == "MarketLike":
            text = json_of({"underlyings": records_of(value, "market")})
        else:
            text = csv_of(value, option.keyword)
        name = self._free_name(
            f"{option.keyword} of {series}".replace("=", " ") if series else option.keyword
        )
        self._texts[name] = text
        return name

    def run(self) -> _core.Result:
        said: list[tuple[str, str]] = []
        inputs = self._arguments, self._texts, self._books
        try:
            result = _core.run(self._command, *inputs, self._engine, self._progress, said)
        except _core.Error as error:
            for level, text in said:
                error.add_note(f"{level}: {text}")
            raise
        for level, text in said:
            if level == "profile":
                print(text, file=sys.stderr)
        warn([text for level, text in said if level == "warning"])
        return result


def _texts_of(option: Option, value: Any) -> list[str]:
    if hasattr(value, "tolist") and getattr(value, "ndim", 0) > 0:
        value = simplify(value)
    if option.name == "replay" and isinstance(value, tuple) and ":" not in text_of(value[0])[:11]:
        value = [value]
    texts = ["-" if one is None else text_of(one) for one in listed(value)]
    kind = option.python_type
    is_wrong = {
        "int": not texts or not texts[0].isdigit() or isinstance(value, str),
        "bool": texts not in (["true"], ["false"]),
    }.get(kind, False)
    if is_wrong or (isinstance(value, list | tuple) and "Sequence" not in kind):
        raise TypeError(f"{option.keyword}: cannot be {value!r}")
    # A list with one item keeps a comma, since a number alone may be a count.
    is_listed = isinstance(value, list | tuple | range) and not option.repeats
    return [",".join(texts) + ","] if is_listed else texts
