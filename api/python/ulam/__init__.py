"""Monte Carlo pricing and risk, on a GPU or on SIMD cores."""

from ._book import Book
from ._core import Cancelled, Error, FieldError, InputError, MachineError
from ._core import version as __version__
from ._engine import Engine
from ._jobs import calibrate, paths, price, risk
from ._payoff import ByUnderlying, Dates, Payoff, Trade, payoff
from ._results import Calibration, Paths, Prices, Risk
from ._values import Value, exp, log, maximum, minimum, sqrt, where
from ._warnings import UlamWarning

__all__ = [
    "Book",
    "ByUnderlying",
    "Calibration",
    "Cancelled",
    "Dates",
    "Engine",
    "Error",
    "FieldError",
    "InputError",
    "MachineError",
    "Paths",
    "Payoff",
    "Prices",
    "Risk",
    "Trade",
    "UlamWarning",
    "Value",
    "__version__",
    "calibrate",
    "exp",
    "log",
    "maximum",
    "minimum",
    "paths",
    "payoff",
    "price",
    "risk",
    "sqrt",
    "where",
]
