"""What needs pyarrow, which is imported only then."""

import datetime
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Sets of types that a column of Python objects may mix, and mean the same to Arrow.
PLAIN_KINDS: list[set[type]] = [{str}, {int, float}, {bool}, {datetime.date}]


class Stream:
    """Offers a capsule of Arrow's C stream interface to any library that takes those."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def table_of(source: Any) -> Any:
    import pyarrow

    return pyarrow.table(source)


def _array_of(column: Any, simplify: Callable[[Any], object]) -> Any:
    """A pandas column. Mixed values, such as dates among years, each go as JSON."""
    import pyarrow

    kinds = set(map(type, column.dropna())) if column.dtype == object else set()
    if any(kinds <= plain for plain in PLAIN_KINDS) and getattr(column.dtype, "tz", None) is None:
        return pyarrow.array(column, from_pandas=True)

    def text_of(value: Any) -> str:
        is_whole = isinstance(value, float) and value.is_integer()
        return json.dumps(int(value) if is_whole else value, default=simplify)

    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pyarrow.array([None if gap else text_of(cell) for cell, gap in cells], pyarrow.json_())


def stream_of_frame(frame: Any, labels: Any, simplify: Callable[[Any], object]) -> object:
    """A pandas DataFrame as a capsule. Any `labels` are one more column, the last."""
    import pyarrow

    columns = [*frame.items(), *([] if labels is None else [("", labels.to_series())])]
    arrays = [_array_of(column, simplify) for _, column in columns]
    names = [str(name) for name, _ in columns]
    return pyarrow.Table.from_arrays(arrays, names=names).__arrow_c_stream__()


def csv_of(source: Any) -> str:
    import pyarrow
    import pyarrow.compute
    import pyarrow.csv

    table = pyarrow.table(source)
    for place, field in enumerate(table.schema):
        if field.type == pyarrow.large_list(pyarrow.large_string()):
            mark = pyarrow.scalar("; ", pyarrow.large_string())
            table = table.set_column(
                place, field.name, pyarrow.compute.binary_join(table[place], mark)
            )
        # The readers take times to the second.
        if pyarrow.types.is_timestamp(field.type):
            kind = pyarrow.timestamp("s", field.type.tz)
        elif pyarrow.types.is_string_view(field.type):
            kind = pyarrow.large_string()
        else:
            continue
        table = table.set_column(place, field.name, table[place].cast(kind, safe=False))
    text = pyarrow.BufferOutputStream()
    pyarrow.csv.write_csv(table, text)
    return str(text.getvalue().to_pybytes().decode())


def read_parquet(path: str, is_book: bool) -> tuple[object, str] | str:
    """A book's capsule or another table's CSV, and the file's hash. Or else, what is wrong."""
    import pyarrow
    import pyarrow.parquet

    try:
        content = Path(path).read_bytes()
        table = pyarrow.parquet.read_table(pyarrow.BufferReader(content))
        # pandas saves an index after the columns, and the readers look for dates in the first.
        saved = (table.schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in saved if isinstance(name, str)]
        labels = [name for name in index if not pyarrow.types.is_integer(table[name].type)]
        labels += [name for name in index if name not in labels and not name.startswith("__")]
        table = table.select(labels + [name for name in table.column_names if name not in index])
        if labels == ["__index_level_0__"]:
            name = "label" if "id" in table.column_names else "id"
            table = table.rename_columns([name if is_book else "date", *table.column_names[1:]])
        read = table.__arrow_c_stream__() if is_book else csv_of(table)
    except (OSError, pyarrow.ArrowException) as error:
        return f"{path}: cannot be read as Parquet: {error}"
    return read, hashlib.sha256(content).hexdigest()


def parquet_of(capsule: object) -> bytes:
    import pyarrow
    import pyarrow.parquet

    content = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table(Stream(capsule)), content)
    return bytes(content.getvalue())
