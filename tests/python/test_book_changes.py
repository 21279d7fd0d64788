"""P&L between two books, beside Black and Scholes."""

import pandas as pd
import pytest
import ulam
from black import black

RATE = 0.04
FIRST = ulam.Market(
    date="2027-01-04",
    currency="USD",
    rate=RATE,
    underlyings=[{"name": "A", "spot": 100, "vol": 0.2}],
)
SECOND = FIRST.rolled(2).shifted(spot=0.03, vol=0.01)
PARTS = [
    "delta",
    "gamma",
    "vega",
    "vanna",
    "rho",
    "theta",
    "dividends",
    "correlation",
    "fx",
    "residual",
]
CHANGES = ["new", "amended", "exercised", "ended"]


def call(name, quantity, strike=100, **fields):
    terms = {"type": "european", "underlying": "A", "option": "call", "expiry": "2028-01-04"}
    return terms | {"id": name, "quantity": quantity, "strike": strike} | fields


def before(strike=100, days=365):
    return float(black("call", 100, strike, days / 365, 0.2, RATE))


def after(strike=100):
    return float(black("call", 103, strike, 363 / 365, 0.21, RATE))


def rows_of(first, second, **options):
    result = ulam.pnl(pd.DataFrame(first), FIRST, SECOND, to_book=pd.DataFrame(second), **options)
    rows = result.to_frame().set_index("id")
    assert rows[PARTS + CHANGES].sum(axis=1).tolist() == pytest.approx(
        rows["pnl"].fillna(0).tolist()
    )
    assert (rows["to_value"] + rows["cash"] - rows["from_value"]).sum() == pytest.approx(
        result.total
    )
    return rows, result


def test_each_kind_of_change_has_its_column():
    american = {"type": "american", "option": "put", "strike": 130}
    first = [
        call("held", 1, desk="x", trade_price=3),
        call("restruck", 2, desk="x"),
        call("topped up", 3, desk="y", trade_price=5),
        call("sold", 4, desk="y"),
        call("put", 5, desk="y", **american),
        call("expires", 6, 101, desk="z", expiry="2027-01-06"),
        call("lapses", 7, 104, desk="z", expiry="2027-01-06"),
    ]
    second = [
        first[0],
        call("restruck", 2, 95, desk="x"),
        call("topped up", 10, desk="y", trade_price=11),
        call("sold", 0, desk="y", trade_price=12),
        call("put", 5, desk="y", status="Exercised", **american),
        call("bought", -8, 110, desk="w", trade_price=7),
    ]
    rows, result = rows_of(first, second, by="desk", strict=True)
    held = after() - before()
    expected = {
        "held": ("held", held, None),
        "restruck": ("amended", 2 * (after(95) - before()), 2 * (after(95) - after())),
        "topped up": ("amended", 3 * held + 7 * (after() - 11), 7 * (after() - 11)),
        "sold": ("ended", 4 * (12 - before()), 4 * (12 - before())),
        "put": ("exercised", 5 * (27 - 30), 5 * (27 - 30)),
        "expires": ("exercised", 6 * (2 - before(101, 2)), 6 * (2 - before(101, 2))),
        "lapses": ("ended", -7 * before(104, 2), -7 * before(104, 2)),
        "bought": ("new", -8 * (after(110) - 7), -8 * (after(110) - 7)),
    }
    assert list(rows.index) == list(expected)
    for name, (change, pnl, of_change) in expected.items():
        assert (rows["change"][name], rows["pnl"][name]) == (change, pytest.approx(pnl, abs=1e-3))
        assert of_change is None or rows[change][name] == pytest.approx(of_change, abs=1e-3)
    assert rows["to_value"].sum() == pytest.approx(11 * after() + 2 * after(95) - 8 * after(110))
    assert rows["held_pnl"].sum() == pytest.approx(ulam.pnl(first, FIRST, SECOND, by="desk").total)
    groups = result.to_frame("groups").set_index("name")
    assert groups["pnl"].to_dict() == pytest.approx(rows.groupby("desk")["pnl"].sum().to_dict())


def test_a_deal_with_no_price_is_taken_at_its_value_and_says_so():
    first = [call("gone", 1), call("halved", 2, trade_price=5), call("kept", 1)]
    second = [call("halved", 1, trade_price=5), call("kept", 1), call("new", 3)]
    with pytest.warns(
        ulam.UlamWarning, match="(?s)gone: is closed.*halved: has another.*new: is new"
    ):
        rows, _ = rows_of(first, second)
    assert rows["pnl"].tolist() == pytest.approx(
        [count * (after() - before()) for count in (1, 2, 1, 0)]
    )


def test_an_exercised_row_holds_nothing_from_then_on():
    put = call("put", 7, 130, type="american", option="put")
    done = [put | {"status": "exercised"}, call("other", 1, status="live")]
    assert ulam.price(done, FIRST, strict=True).total == pytest.approx(before())
    for second in done, done[1:]:
        rows, _ = rows_of(done, second, strict=True)
        assert rows.loc["put", ["from_value", "cash", "pnl"]].tolist() == [0, 0, 0]
    with pytest.warns(ulam.UlamWarning, match="3 are exercised, and the first book holds 7"):
        rows_of([put], [done[0] | {"quantity": 3}])
    with pytest.warns(ulam.UlamWarning, match="status: 'Exercise' is taken to be .* held"):
        ulam.price(put | {"status": "Exercise"}, FIRST)


def test_an_american_that_is_gone_was_exercised_only_if_it_had_no_time_value():
    deep = call("deep", 1, 130, type="american", option="put")
    near = call("near", 1, 104, type="american", option="put")
    with pytest.warns(ulam.UlamWarning, match="(?s)deep: is gone.*near: is closed"):
        rows, _ = rows_of([deep, near], [call("other", 0)])
    assert rows["change"].tolist()[:2] == ["exercised", "ended"]
    assert rows["cash"].tolist()[:2] == pytest.approx(
        [27, ulam.price(near, SECOND).total], abs=2e-3
    )


def test_the_rows_of_two_books_keep_their_labels():
    first, second = (
        pd.DataFrame(book).set_index("id").rename_axis("deal")
        for book in ([call("a", 1)], [call("a", 1), call("b", 2, trade_price=9)])
    )
    index = ulam.pnl(first, FIRST, SECOND, to_book=second).to_frame().index
    assert (index.name, list(index)) == ("deal", ["a", "b"])


def test_a_row_that_is_wrong_in_either_book_is_no_deal():
    first = [call("a", 1), call("b", 1, strike=-1), call("c", 1)]
    second = [call("a", 1, strike=-1), call("b", 1), call("c", 1), call("d", 1, trade_price="par")]
    with pytest.warns(ulam.UlamWarning, match="3 refused"):
        _, result = rows_of(first, second)
    assert [message.split(": ")[:2] for _, message in result.refused] == [
        ["to_book:1", "strike"],
        ["book:2", "strike"],
        ["to_book:4", "trade_price"],
    ]
    assert result.total == pytest.approx(after() - before())


@pytest.mark.filterwarnings("ignore:.*duplicate")
@pytest.mark.parametrize(
    ("ids", "cause"), [(["a", "a"], "also that of line 1"), (["a", None], "is missing")]
)
def test_two_books_need_ids(ids, cause):
    with pytest.raises(ulam.InputError, match=f"to_book:2: id: .*{cause}"):
        rows_of([call("a", 1)], [call(name, 1) for name in ids])
