"""Payoffs as Python functions. Each runs once, on symbolic values, and leaves a script."""

import datetime
import inspect
import numbers
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeAlias

from ._script import Script
from ._values import Operand, Value, condition, formula, number
from ._variables import Variables, is_read_after

_WORDS = (
    "start",
    "expiry",
    "continuous",
    "daily",
    "weekly",
    "monthly",
    "quarterly",
    "semiannually",
    "annually",
)


@dataclass(frozen=True)
class Dates:
    """Annotate a parameter with this, and each trade gives it a schedule."""

    _name: str


class ByUnderlying(Value):
    """Annotate a parameter with this, and a trade may give a number for each underlying."""


When: TypeAlias = Dates | str | int | float | datetime.date | Sequence[float | datetime.date]


def _time(time: object) -> str:
    if isinstance(time, datetime.date):
        return f"{time:%Y-%m-%d}"
    if isinstance(time, numbers.Real) and 0 <= float(time) < 1e6:
        return f"{float(time):.15f}"
    raise TypeError(f"{time!r} is not a date, or a time in years")


def _dates(when: When) -> str:
    if isinstance(when, Dates):
        return when._name
    if isinstance(when, str):
        if when not in _WORDS:
            raise ValueError(f"{when!r} is not one of {', '.join(_WORDS)}")
        return when
    if isinstance(when, numbers.Integral):
        return f"{int(when)} dates"
    if isinstance(when, int | float | datetime.date):
        return _time(when)
    return ", ".join(map(_time, when))


def _index(name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError(f"{name!r} is not the name of an index, such as 'SOFR'")
    return name


def _is_tenor(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"\d{1,4}[DWMYdwmy]", text))


def _tenor(text: str) -> str:
    if not _is_tenor(text):
        raise ValueError(f"{text!r} is not a tenor, such as '6M' or '10Y'")
    return text


class State(Value):
    """A number or a condition that each path carries from event to event."""

    def get(self) -> Value:
        """Inside an event: what it holds now, whatever it is set to later."""
        _require_event(self._script, "get", True)
        return formula(self._name, self, is_condition=self._is_condition)

    def _require_no_copy(self) -> None:
        """`old = state` copies nothing, so `old` would change too."""
        event = self._script.blocks[0]
        assert isinstance(event, _Block)
        frame = event.variables.frame
        names = [name for name, value in dict(frame.f_locals).items() if value is self]
        for name in names if len(names) > 1 else []:
            is_new = event.variables.values.get(name) is not self
            if is_new and is_read_after(frame, frame.f_lasti, name):
                other = next(one for one in names if one != name)
                raise ValueError(
                    f"`{name}` is the state `{other}` itself, and would change with it: "
                    f"to keep what it holds now, write `{name} = {other}.get()`"
                )

    def set(self, value: Operand) -> None:
        """Inside an event."""
        _require_event(self._script, "set", True)
        self._require_no_copy()
        self._script.say(
            f"{self._name} = {condition(value) if self._is_condition else number(value)}"
        )

    def __iadd__(self, other: Operand) -> "State":
        _require_event(self._script, "+=", True)
        self._require_no_copy()
        self._script.say(f"{self._name} += {number(other)}")
        return self

    def __isub__(self, other: Operand) -> "State":
        return self.__iadd__(-other)

    def __imul__(self, other: Operand) -> "State":
        self.set(self * other)
        return self

    def __itruediv__(self, other: Operand) -> "State":
        self.set(self / other)
        return self


def _require_event(script: Script, what: str, inside: bool) -> None:
    if bool(script.blocks) != inside:
        raise ValueError(f"{what} belongs {'inside' if inside else 'outside'} `with trade.on(…)`")


class _Block:
    """An event, or a condition within one. It refuses what Python would do on every path alike."""

    def __init__(self, script: Script, opening: str) -> None:
        self._script = script
        self._opening = opening

    def __enter__(self) -> None:
        self.variables = Variables(sys._getframe(1))
        self._script.open(self._opening, self)

    def __exit__(self, failure: object, *_: object) -> None:
        self._script.close()
        for name in [] if failure else self.variables.changed():
            if self._is_expected_to_last(name):
                raise ValueError(
                    f"`{name}` is assigned in a block that has ended, but Python does that once, "
                    f"and not on each path and date: make it with `{name} = trade.state(…)` before "
                    f"the event, and assign it with `{name}.set(…)`"
                )

    def _is_expected_to_last(self, name: str) -> bool:
        frame = self.variables.frame
        was_state = isinstance(self.variables.values.get(name), State)
        is_event = not self._script.blocks
        return (
            (was_state and not isinstance(frame.f_locals[name], State))
            or is_read_after(frame, frame.f_lasti, name)
            # The event's next date would read it.
            or (is_event and is_read_after(frame, self.variables.offset, name))
        )


class Trade:
    """A payoff's first argument: what it can see, and do.

    Dates are a word such as "monthly", a whole number of equal steps, a date, a time in years as a
    float, a list of those two, or a `Dates` parameter.
    """

    def __init__(self) -> None:
        self._script = Script()
        self.spot = Value(self._script, "spot")
        self.start_spot = Value(self._script, "start_spot")
        self.time = Value(self._script, "time")

    def _watch(self, function: str, value: Operand, on: When) -> Value:
        return formula(f"{function}({number(value)} on {_dates(on)})", self.spot, value)

    def average(self, value: Value, on: When) -> Value:
        """Once the dates are over."""
        return self._watch("average", value, on)

    def total(self, value: Operand, on: When) -> Value:
        """So far, as are `highest` and `lowest`."""
        return self._watch("total", value, on)

    def highest(self, value: Value, on: When) -> Value:
        return self._watch("highest", value, on)

    def lowest(self, value: Value, on: When) -> Value:
        return self._watch("lowest", value, on)

    def fixing(self, value: Value, on: When) -> Value:
        """As it was on one date."""
        return self._watch("fixing", value, on)

    def rate(self, index: str) -> Value:
        """The fixing of an index such as "EURIBOR6M", on the event's date."""
        return formula(f"rate({_index(index)})", self.time)

    def compounded(self, index: str) -> Value:
        """An overnight rate, compounded since the event's previous date or else the start."""
        return formula(f"compounded({_index(index)})", self.time)

    def accrual(self, index: str) -> Value:
        """The length of that period, in the index's day count."""
        return formula(f"accrual({_index(index)})", self.time)

    def discount(self, maturity: When) -> Value:
        """The price of 1 that is paid on a date, or a tenor such as "5Y" after the event."""
        if isinstance(maturity, numbers.Integral):
            maturity = float(maturity)
        until = maturity if _is_tenor(maturity) else _dates(maturity)
        return formula(f"discount({until})", self.time)

    def swap_rate(self, index: str, tenor: str) -> Value:
        """The par rate of the swap that is dealt on the event's date."""
        return formula(f"swap_rate({_index(index)}, {_tenor(tenor)})", self.time)

    def annuity(self, index: str, tenor: str) -> Value:
        """What a fixed rate of 1 is worth in that swap."""
        return formula(f"annuity({_index(index)}, {_tenor(tenor)})", self.time)

    def trigger(self, holds: Value, on: When) -> Value:
        """True from the first of the dates on which the condition holds."""
        name = self._script.new_name("trigger")
        self._script.declarations.append(f"trigger {name} when {condition(holds)} on {_dates(on)}")
        return Value(self._script, name, is_condition=True)

    def state(self, initial: Operand = 0.0) -> State:
        """Start it at True or False for a condition."""
        _require_event(self._script, "state", False)
        name = self._script.new_name("state")
        is_condition = isinstance(initial, bool)
        self._script.declarations.append(
            f"state {name} = {condition(initial) if is_condition else number(initial)}"
        )
        return State(self._script, name, is_condition=is_condition, reads_state=True)

    def on(self, dates: When) -> AbstractContextManager[None]:
        """An event: its block runs on each of the dates."""
        _require_event(self._script, "on", False)
        return _Block(self._script, f"on {_dates(dates)}:")

    def when(self, holds: Value) -> AbstractContextManager[None]:
        """Inside an event: its block runs on the paths where the condition holds."""
        _require_event(self._script, "when", True)
        return _Block(self._script, f"if {condition(holds)} then")

    def pay(self, amount: Operand) -> None:
        _require_event(self._script, "pay", True)
        self._script.say(f"pay {number(amount)}")

    def stop(self) -> None:
        """Nothing later is paid."""
        _require_event(self._script, "stop", True)
        self._script.say("stop")

    def holder_may_exercise(self, amount: Operand, on: When) -> None:
        """For `amount`, in place of all that comes later. Do not floor it at zero."""
        _require_event(self._script, "holder_may_exercise", False)
        self._script.say(f"holder may exercise on {_dates(on)} for {number(amount)}")

    def issuer_may_call(self, amount: Operand, on: When) -> None:
        _require_event(self._script, "issuer_may_call", False)
        self._script.say(f"issuer may call on {_dates(on)} for {number(amount)}")


def _declare(script: Script, parameter: inspect.Parameter) -> Dates | Value:
    # An annotation is text under `from __future__ import annotations`.
    kind = str(getattr(parameter.annotation, "__name__", parameter.annotation)).split(".")[-1]
    suffix = {"Dates": ": schedule", "ByUnderlying": ": number by underlying"}.get(kind, "")
    script.declarations.append(f"parameter {parameter.name}{suffix}")
    return Dates(parameter.name) if kind == "Dates" else Value(script, parameter.name)


class Payoff:
    """Call it with a trade's fields, for a trade that `ulam.price` takes. `script` is its text."""

    def __init__(self, function: Callable[..., "Operand | None"]) -> None:
        trade = Trade()
        _, *parameters = inspect.signature(function).parameters.values()
        result = function(trade, **{one.name: _declare(trade._script, one) for one in parameters})
        if result is not None:
            with trade.on("expiry"):
                trade.pay(result)
        self.script = trade._script.text()
        self.__doc__ = function.__doc__
        self._defaults = {
            one.name: one.default for one in parameters if one.default is not one.empty
        }

    def __call__(self, **fields: Any) -> dict[str, Any]:
        return {"type": "script", "script": self.script, **self._defaults, **fields}


def payoff(function: Callable[..., "Operand | None"]) -> Payoff:
    """Decorates a function of a `Trade` and of parameters. What it returns is paid at expiry."""
    return Payoff(function)
