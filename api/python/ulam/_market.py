"""A market that has been checked."""

from __future__ import annotations

import datetime
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _core
from ._call import Call, Text, options_of
from ._inputs import Day, FilePath, MarketLike, is_pandas, is_path, records_of, text_of

if TYPE_CHECKING:
    from pandas import DataFrame

Shock: TypeAlias = float | str | Mapping[str, float | str] | None


class Market:
    """A market, which never changes: each method gives another.

    `source` is a file, a dict, a table of underlyings or a `Market`. Keywords are the fields of a
    market file, which take the place of the source's, and the options `rates`, `rates_kind` and
    `repair_correlation`. `underlyings` and `currencies` may be tables, `rate` a Series by date or
    years, and `correlation` a DataFrame by name or one number for every pair.
    """

    def __init__(self, source: MarketLike | None = None, **fields: Any) -> None:
        keys = (options_of("market").keys() - {"market", "date", "fixings"}) & fields.keys()
        options = {key: fields.pop(key) for key in keys}
        if source is not None and "date" in fields:
            options["date"] = fields.pop("date")
        if fields or not (is_path(source) or isinstance(source, Market | Text)):
            source = _with_tables_read(_fields_of(source) | fields)
        self._json = Call("market", options | {"market": source}).run().market

    def _as_input(self) -> Text:
        return Text(self._json)

    def to_dict(self) -> dict[str, Any]:
        """What a market file holds."""
        return dict(json.loads(self._json))

    def to_frame(self) -> DataFrame:
        """The underlyings, by name."""
        from pandas import DataFrame

        return DataFrame(self.to_dict().get("underlyings", {"name": []})).set_index("name")

    @property
    def date(self) -> datetime.date | None:
        written = self.to_dict().get("date")
        return None if written is None else datetime.date.fromisoformat(written[:10])

    def shifted(
        self,
        *,
        spot: Shock = None,
        vol: Shock = None,
        rate: Shock = None,
        dividend_yield: Shock = None,
        correlation: float | None = None,
        sticky: Literal["strike", "moneyness"] = "strike",
    ) -> Market:
        """The market after a stress test's shocks, each for all or by name.

        `spot=-0.1` takes a tenth off each spot but the exchange rates, which move by name, as in
        `spot={"EURUSD": 0.05}`. The others are added: `vol=0.05` takes 20% to 25%.
        """
        given = {"spot": spot, "vol": vol, "rate": rate, "dividend_yield": dividend_yield}
        shocks = [
            (kind, "" if name == "*" else name, text_of(size))
            for kind, sizes in (given | {"correlation": correlation}).items()
            if sizes is not None
            for name, size in (sizes.items() if hasattr(sizes, "items") else [("", sizes)])
        ]
        return Market(json.loads(_core.shifted(self._json, shocks, sticky)))

    def rolled(self, to: Day | int) -> Market:
        """The market on another date, or so many calendar days later, as under `date=`.

        Spots stay, and pillars that are dates stay on their dates.
        """
        if isinstance(to, int):
            if self.date is None:
                raise _core.InputError("the market has no date to count days from")
            time = self.to_dict()["date"][10:]
            to = f"{self.date + datetime.timedelta(to)}{time}"
        return Market(self, date=to)

    def save(self, path: FilePath) -> None:
        """Writes a market file, which appears whole or not at all."""
        target = Path(path).resolve()
        if target.exists() and not target.stat().st_mode & 0o222:
            raise _core.InputError(f"{path}: cannot be written: it is read-only")
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_text(self._json, encoding="utf-8")
            os.replace(draft, target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Market) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)

    def __repr__(self) -> str:
        count = len(self.to_dict().get("underlyings", []))
        return f"<Market of {count} underlyings{f' on {self.date}' if self.date else ''}>"


def _fields_of(source: Any) -> dict[str, Any]:
    if source is None or isinstance(source, Mapping):
        return dict(source or {})
    if isinstance(source, Market) or is_path(source):
        return Market(source).to_dict()
    return {"underlyings": source}


def _with_tables_read(fields: dict[str, Any]) -> dict[str, Any]:
    for key in fields.keys() & {"underlyings", "currencies"}:
        if hasattr(fields[key], "__arrow_c_stream__"):
            fields[key] = records_of(fields[key], "market")
    if is_pandas(fields.get("rate"), "Series"):
        fields["rate"] = [{"time": time, "rate": rate} for time, rate in fields["rate"].items()]
    matrix = fields.get("correlation")
    if isinstance(matrix, int | float) or is_pandas(matrix, "DataFrame"):
        names = [one.get("name") for one in fields.get("underlyings", [])]
        fields["correlation"] = _matrix_of(matrix, names)
    return fields


def _matrix_of(given: Any, names: list[Any]) -> Any:
    if isinstance(given, int | float):
        return [[1 if one == other else given for other in names] for one in names]
    if lacking := [name for name in names if name not in given.index or name not in given.columns]:
        raise _core.InputError(f"correlation: has no row and column for {lacking[0]!r}")
    return given.loc[names, names].to_numpy().tolist()
