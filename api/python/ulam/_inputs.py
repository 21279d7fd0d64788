"""Turns what users pass into the text and plain values that the readers take."""

import datetime
import decimal
import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

if TYPE_CHECKING:
    from pandas import DataFrame

FilePath: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = "FilePath | DataFrame"
MarketLike: TypeAlias = FilePath | Mapping[str, Any]
Histories: TypeAlias = "Table | Sequence[Table] | Mapping[str, Table]"
Text: TypeAlias = tuple[str, str | None]
"""A file's path, or a name for messages and the text itself."""


def is_frame(value: object) -> "TypeGuard[DataFrame]":
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def simplify(value: Any) -> object:
    """One of JSON's types, or something nearer to them, for a value that is of none."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return None
    if type(value).__name__ == "datetime64":
        return value.astype("datetime64[s]").item()
    if isinstance(value, datetime.datetime):
        is_midnight = value.time() == datetime.time()
        return value.date().isoformat() if is_midnight else value.isoformat(timespec="seconds")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, os.PathLike | decimal.Decimal):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if getattr(getattr(value, "dtype", None), "kind", None) == "M":
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"Ulam cannot read a {type(value).__name__}: {value!r}")


def plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options with their dates and paths as text."""
    return dict(json.loads(json.dumps(options, default=simplify)))


def listed(value: Any) -> list[Any]:
    """A list, for an option that takes one value or several."""
    return list(value) if isinstance(value, list | tuple) else [value]


def market_text(market: MarketLike) -> Text:
    if isinstance(market, Mapping):
        return "market", json.dumps(dict(market), default=simplify, indent=1)
    return os.fspath(market), None


def table_text(table: Table, name: str) -> Text:
    if not is_frame(table):
        return os.fspath(table), None  # type: ignore[arg-type]
    has_labels = table.index.dtype.kind not in "iu"
    label = str(table.index.name or "date")
    return name, table.to_csv(index=has_labels, index_label=label, lineterminator="\n")


def history_texts(histories: "Histories | None") -> list[tuple[Text, str]]:
    if isinstance(histories, Mapping):
        return [
            (table_text(table, f"history of {name}"), name) for name, table in histories.items()
        ]
    tables = [] if histories is None else listed(histories)
    return [(table_text(table, "history"), "") for table in tables]
