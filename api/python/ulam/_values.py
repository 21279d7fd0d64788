"""Symbolic values, whose operators write a script in place of computing."""

import math
import numbers
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

from ._script import Script

Operand: TypeAlias = "Value | float"

_UFUNCS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "power": "{} ^ {}",
    "negative": "-{}",
    "absolute": "abs({})",
    "maximum": "max({}, {})",
    "minimum": "min({}, {})",
    "sqrt": "sqrt({})",
    "exp": "exp({})",
    "log": "log({})",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "greater": "{} > {}",
    "greater_equal": "{} >= {}",
    "equal": "{} == {}",
    "not_equal": "{} != {}",
}
_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}


def _operator(name: str, reflected: bool = False) -> "Callable[[Value, Operand], Value]":
    def method(self: "Value", other: Operand, /) -> "Value":
        return apply(name, other, self) if reflected else apply(name, self, other)

    return method


class Value:
    """A number or a condition on each path. It may have one for each underlying."""

    def __init__(
        self,
        script: Script,
        name: str,
        *,
        is_condition: bool = False,
        reads_state: bool = False,
        block: object = None,
    ) -> None:
        self._script = script
        self._name = name
        self._is_condition = is_condition
        self._reads_state = reads_state
        # It means nothing once this block has ended.
        self._block = block

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]

    def __neg__(self) -> "Value":
        return apply("negative", self)

    def __abs__(self) -> "Value":
        return apply("absolute", self)

    def __and__(self, other: "Value") -> "Value":
        return formula(f"{condition(self)} and {condition(other)}", self, other, is_condition=True)

    def __or__(self, other: "Value") -> "Value":
        return formula(f"{condition(self)} or {condition(other)}", self, other, is_condition=True)

    def __invert__(self) -> "Value":
        return formula(f"not {condition(self)}", self, is_condition=True)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a symbolic value is not known yet: for if, and, or, not, max and min, "
            "use ulam.where or trade.when, &, |, ~, ulam.maximum and ulam.minimum"
        )

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Operand, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.__name__ not in _UFUNCS:
            return NotImplemented
        return apply(ufunc.__name__, *operands)

    def __getitem__(self, underlying: int) -> "Value":
        """That of one underlying, counted from 0."""
        if not isinstance(underlying, numbers.Integral) or underlying < 0:
            raise TypeError("an underlying's position is a whole number from 0")
        return formula(f"{number(self)}[{int(underlying) + 1}]", self)

    def __iter__(self) -> NoReturn:
        raise TypeError("the underlyings are not known yet: use .worst(), .best(), .sum() or [0]")

    def worst(self) -> "Value":
        """The lowest over the underlyings."""
        return formula(f"worst({number(self)})", self)

    def best(self) -> "Value":
        return formula(f"best({number(self)})", self)

    def sum(self) -> "Value":
        return formula(f"sum({number(self)})", self)

    def mean(self) -> "Value":
        return formula(f"mean({number(self)})", self)


def name_of(value: Value) -> str:
    if value._block is not None and value._block not in value._script.blocks:
        raise ValueError("this value was made in a block that has ended: keep it in a trade.state")
    return value._name


def number(operand: Operand) -> str:
    """As the script writes it. A condition counts as 1 or 0."""
    if isinstance(operand, Value):
        name = name_of(operand)
        return f"(if {name} then 1 else 0)" if operand._is_condition else name
    if not isinstance(operand, numbers.Real) or not math.isfinite(operand):
        raise TypeError(f"a payoff needs a finite number here, not {operand!r}")
    return f"({float(operand)!r})"


def condition(operand: object) -> str:
    if isinstance(operand, bool):
        return "true" if operand else "false"
    if not isinstance(operand, Value) or not operand._is_condition:
        raise TypeError("a payoff needs a condition here, such as `trade.spot > strike`")
    return name_of(operand)


def formula(text: str, *operands: Operand, is_condition: bool = False) -> Value:
    """Gives it a name, so that no expression grows long."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    if not values:
        raise TypeError("this is for symbolic values: for plain numbers, use math or NumPy")
    script = values[0]._script
    if any(value._script is not script for value in values):
        raise ValueError("these values are of different payoffs")
    name = script.new_name("value")
    reads_state = any(value._reads_state for value in values)
    if reads_state and script.blocks:
        # The state may change later in the event, and this must not.
        script.say(f"let {name} = {text}")
        block = script.blocks[-1]
    else:
        script.declarations.append(f"define {name} = {text}")
        block = script.blocks[0] if script.blocks else None
    return Value(script, name, is_condition=is_condition, reads_state=reads_state, block=block)


def apply(ufunc: str, *operands: Operand) -> Value:
    text = _UFUNCS[ufunc].format(*map(number, operands))
    return formula(text, *operands, is_condition=ufunc in _COMPARISONS)


def maximum(a: Operand, b: Operand) -> Value:
    return apply("maximum", a, b)


def minimum(a: Operand, b: Operand) -> Value:
    return apply("minimum", a, b)


def sqrt(x: Value) -> Value:
    return apply("sqrt", x)


def exp(x: Value) -> Value:
    return apply("exp", x)


def log(x: Value) -> Value:
    return apply("log", x)


def where(holds: Value, then: Operand, otherwise: Operand) -> Value:
    text = f"if {condition(holds)} then {number(then)} else {number(otherwise)}"
    return formula(text, holds, then, otherwise)
