"""Scripts on rates, beside a plain simulation of Hull-White in daily steps."""

import datetime
from pathlib import Path

import numpy as np
import pytest
import ulam

RATE, REVERSION, VOL, PATHS = 0.035, 0.05, 0.012, 40_000
TODAY = datetime.date(2027, 1, 4)
# On its calendar every weekday is a business day, so the simulation needs no holidays.
SOFR = {"name": "SOFR", "calendar": "weekends", "spot_lag": 0}
MARKET = {"date": str(TODAY), "currency": "USD", "rate": RATE, "indices": [SOFR]}
MARKET |= {"hull_white": {"mean_reversion": REVERSION, "vol": VOL}}


def days_until(last):
    """Each day after today, with the short rate and its integral on each path."""
    random = np.random.default_rng(1)
    state, rate, integral = np.zeros(PATHS), RATE, 0
    decay = np.exp(-REVERSION / 365)
    for day in range(1, (last - TODAY).days + 1):
        half = random.standard_normal(PATHS // 2)
        state = decay * state + VOL * np.sqrt(decay / 365) * np.concatenate([half, -half])
        drift = (VOL * np.expm1(-REVERSION * day / 365) / REVERSION) ** 2 / 2
        before, rate = rate, RATE + drift + state
        integral = integral + (before + rate) / 730
        yield TODAY + datetime.timedelta(day), rate, integral


def check(trade, values):
    pairs = values.reshape(2, -1).mean(axis=0)
    found = ulam.price(trade, MARKET, paths=2**16).to_frame().iloc[0]
    error = np.hypot(found["std_error"], pairs.std() / np.sqrt(len(pairs)))
    assert error < 0.003 * pairs.mean()
    assert found["price"] == pytest.approx(pairs.mean(), abs=4 * error)


def example(name, **fields):
    return {"type": "script", "script": Path(f"data/rates/{name}.payoff").read_text(), **fields}


def test_a_range_accrual():
    ends = [datetime.date(2027, 4, 5), datetime.date(2027, 7, 5), datetime.date(2027, 10, 4)]
    values, inside, count, start = 0, 0, 0, TODAY
    for day, rate, integral in days_until(ends[-1]):
        if day.weekday() < 5:
            fixing = rate * 360 / 365
            inside, count = inside + ((fixing >= 0.03) & (fixing <= 0.045)), count + 1
        if day in ends:
            values += 5 * (day - start).days / 360 * inside / count * np.exp(-integral)
            inside, count, start = 0, 0, day
    terms = {"notional": 100, "coupon": 0.05, "lower": 0.03, "upper": 0.045}
    check(example("range_accrual", start=TODAY, expiry=ends[-1], **terms), values)


def test_a_target_redemption_note():
    ends = [datetime.date(year, 1, 4) for year in (2028, 2029, 2030)]
    values, earned, alive, start, before = 0, 0, True, TODAY, 0
    for day, _, integral in days_until(ends[-1]):
        if day in ends:
            owed = 0.11 * (day - start).days / 360 - 2 * np.expm1(integral - before)
            coupon = np.minimum(np.maximum(owed, 0), 0.08 - earned)
            earned = earned + coupon
            is_repaid = (earned > 0.08 - 1e-9) | (day == ends[-1])
            values += 100 * alive * (coupon + is_repaid) * np.exp(-integral)
            alive, start, before = alive & ~is_repaid, day, integral
    terms = {"notional": 100, "strike": 0.11, "target": 0.08}
    check(example("target_note", start=TODAY, expiry=ends[-1], **terms), values)


def test_a_python_payoff_reads_rates():
    @ulam.payoff
    def swaption(trade, strike):
        gain = ulam.maximum(trade.swap_rate("SOFR", "5Y") - strike, 0)
        return 100 * trade.annuity("SOFR", "5Y") * gain

    @ulam.payoff
    def floater(trade):
        with trade.on("annually"):
            trade.pay(trade.accrual("SOFR") * trade.compounded("SOFR"))
        return trade.discount("1D") * (1 + trade.rate("SOFR") / 360)

    built_in = {"type": "swaption", "index": "SOFR", "notional": 100, "fixed": "pay"}
    built_in |= {"fixed_rate": 0.04, "expiry": "2029-01-04", "swap_end": "5Y"}
    trades = [swaption(expiry="2029-01-04", strike=0.04), floater(expiry="2029-01-04"), built_in]
    frame = ulam.price(trades, MARKET).to_frame()
    prices, errors = frame["price"].to_numpy(), frame["std_error"].to_numpy()
    assert prices[0] == pytest.approx(prices[2], abs=4 * errors[0])
    assert prices[1] == pytest.approx(1, abs=1e-6)
    with pytest.raises(ValueError, match="not a tenor"):
        ulam.payoff(lambda trade: trade.swap_rate("SOFR", "ten years"))
