"""A book that has been read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

from . import _core
from ._call import Call, Rows, Text, options_of, rows_of
from ._inputs import BookLike, MarketLike, csv_of, is_path, json_of
from ._options import BookOptions

# The options that are of a market, or of its date. The rest are of the trades.
OF_THE_MARKET = {"market", "date", "rates", "rates_kind", "repair_correlation"}
OF_ANY_TABLE = {"fixings", "sheet", "date_order"}


class Book:
    """Trades and their market, read once for any number of calls.

    `trades` is a file, a table, a trade as a dict, several of those, or a dict of "trades" and
    "market". Fields have the names that they have in files. A call that gives another market, date
    or fixings values the same trades on those.
    """

    def __init__(
        self, trades: BookLike, market: MarketLike | None = None, **options: Unpack[BookOptions]
    ) -> None:
        rows, market = _split(trades, market)
        given = {
            key: _frozen(value, key) for key, value in ({"market": market} | dict(options)).items()
        }
        self._rows = rows_of(rows)
        self._read = Call("book", given | {"book": self._rows}).run()
        self._rows = self._rows._replace(held=None)
        kept = (OF_THE_MARKET | OF_ANY_TABLE) - {"sheet"}
        self._given = {
            key: value for key, value in given.items() if key in kept and value is not None
        }

    def __len__(self) -> int:
        return len(_core.kept_book(self._read, True))

    def _keywords(self, given: dict[str, Any], *, keeps_market: bool = True) -> dict[str, Any]:
        """`given`, with this book, and what of its own market still holds."""
        of_trades = options_of("book").keys() - OF_THE_MARKET - OF_ANY_TABLE - {"profile", "config"}
        if strays := sorted(of_trades & given.keys() - {"layout"}):
            raise TypeError(f"{strays[0]}: a Book's trades have been read already")
        keeps_market = keeps_market and not given.keys() & (OF_THE_MARKET | {"fixings"})
        dropped = OF_THE_MARKET if "market" in given else set()
        own = {key: value for key, value in self._given.items() if key not in dropped}
        rows = self._rows._replace(held=_core.kept_book(self._read, keeps_market))
        return ({} if keeps_market else own) | given | {"book": rows}


def _split(trades: Any, market: Any) -> tuple[Any, Any]:
    if not isinstance(trades, Mapping) or "trades" not in trades:
        return trades, market
    if strays := trades.keys() - {"trades", "market"}:
        raise _core.InputError(f"book: has 'trades' and 'market', not {sorted(strays)}")
    return trades["trades"], trades.get("market") if market is None else market


def _frozen(value: Any, keyword: str) -> Any:
    """An input as it is now, since the caller may change a dict or a table later."""
    if keyword == "market" and isinstance(value, Mapping):
        return Text(json_of(value))
    is_table = keyword in ("fixings", "rates") and not isinstance(value, int | float | None)
    return Text(csv_of(value, keyword)) if is_table and not is_path(value) else value


def with_book(
    book: Any, market: Any, options: Mapping[str, Any], *, keeps_market: bool = True
) -> dict[str, Any]:
    """The keywords of a call, with its book as `Rows`."""
    book, market = _split(book, market)
    given = {
        key: value
        for key, value in ({"market": market} | dict(options)).items()
        if value is not None
    }
    if isinstance(book, Book):
        return book._keywords(given, keeps_market=keeps_market)
    return given | {"book": rows_of(book)}


def second_book(book: Any) -> Rows:
    """That of `pnl`, which is valued on the second market whatever its own is."""
    rows: Rows = with_book(book, None, {}, keeps_market=False)["book"]
    return rows
