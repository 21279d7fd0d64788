"""Turns what users pass into the text that the readers take."""

import datetime
import decimal
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _arrow

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from ._book import Book
    from ._market import Market


class ArrowTable(Protocol):
    """Such as a table of pyarrow's, a DataFrame of Polars or a relation of DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


FilePath: TypeAlias = str | os.PathLike[str]
Day: TypeAlias = str | datetime.date
Table: TypeAlias = "FilePath | DataFrame | Series[Any] | ArrowTable"
BookLike: TypeAlias = "Book | Table | Mapping[str, Any] | Iterable[Mapping[str, Any]]"
MarketLike: TypeAlias = "Market | Table | Mapping[str, Any]"
Histories: TypeAlias = "Table | Sequence[Table] | Mapping[str, Table]"
Progress: TypeAlias = Callable[[float], object] | None

# What the rows of each input are, for an index that has no name. The rest have dates.
ROW_NAMES = {
    "credit": "netting_set",
    "layout": "column",
    "mapping": "name",
    "market": "name",
    "rates": "tenor",
    "scenarios": "scenario",
}


def is_pandas(value: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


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


def text_of(value: Any) -> str:
    """A value as the command line would have it. 1e6 is a whole number."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(float(value))
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, Mapping):
        return ",".join(f"{text_of(key)}:{text_of(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ":".join(map(text_of, value))
    return text_of(simplify(value))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def path_text(path: FilePath) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"{text!r} is not a path")
    return text


def listed(value: Any) -> list[Any]:
    """A list, for an option that takes one value or several."""
    return list(value) if isinstance(value, list | tuple | range) else [value]


def has_labels(index: Any) -> bool:
    """Whether a pandas index says more than where each row is or was."""
    return any(name is not None for name in index.names) or index.dtype.kind not in "iu"


def with_index_as_columns(table: Any, role: str) -> Any:
    """A pandas table as a DataFrame whose index, if it has labels, is among its columns."""
    frame = table.to_frame() if is_pandas(table, "Series") else table
    index = frame.index
    if not has_labels(index) or index.name in frame.columns:
        return frame
    if index.nlevels == 1 and index.name is None:
        name = "date" if index.dtype.kind == "M" else ROW_NAMES.get(role, "date")
        return frame if name in frame.columns else frame.rename_axis(name).reset_index()
    return frame.reset_index()


def csv_of(table: Any, role: str) -> str:
    if not is_pandas(table, "DataFrame") and not is_pandas(table, "Series"):
        if not hasattr(table, "__arrow_c_stream__"):
            raise TypeError(f"{role}: is a file or a table, and not a {type(table).__name__}")
        return _arrow.csv_of(table)
    if getattr(getattr(table, "columns", None), "nlevels", 1) > 1:
        # yfinance's rows of headers, which the readers know as pandas writes them.
        return str(table.to_csv(index_label=table.index.name or "date", lineterminator="\n"))
    return str(with_index_as_columns(table, role).to_csv(index=False, lineterminator="\n"))


def records_of(table: Any, role: str) -> list[dict[str, Any]]:
    """A table's rows, each without its empty cells."""
    if is_pandas(table, "DataFrame"):
        rows = with_index_as_columns(table, role).astype(object).iterrows()
        return [row.dropna().to_dict() for _, row in rows]
    rows = _arrow.table_of(table).to_pylist()
    return [{key: cell for key, cell in row.items() if cell is not None} for row in rows]


def json_of(value: Any) -> str:
    return json.dumps(value, default=simplify, indent=1)
