import datetime

import numpy as np
import pytest
import ulam

ONE = {"underlying": "A", "expiry": 1}
PUT = {**ONE, "option": "put", "strike": 105}


def same_price(market, written, built_in):
    """On the same paths, with the same delta."""
    options = {"paths": 8192, "plain": True, "greeks": "first", "precision": "double"}
    frame = ulam.price([written, built_in], market, **options).to_frame()
    assert frame["price"][0] == pytest.approx(frame["price"][1], rel=1e-6)
    assert frame["delta_cash"][0] == pytest.approx(frame["delta_cash"][1], rel=0.02)


def test_an_average(market):
    @ulam.payoff
    def asian(trade, strike, fixings: ulam.Dates = 12):
        return np.maximum(strike - trade.average(trade.spot, on=fixings), 0)

    built_in = {**PUT, "type": "asian", "average": "arithmetic", "fixings": 12}
    same_price(market, asian(**ONE, strike=105), built_in)


def test_a_loop_in_python_over_fixings(market):
    @ulam.payoff
    def asian(trade, strike):
        average = sum(trade.fixing(trade.spot, on=i / 8) for i in range(1, 9)) / 8
        return (average < strike) * (strike - average)

    built_in = {**PUT, "type": "asian", "average": "arithmetic", "fixings": 8}
    same_price(market, asian(**ONE, strike=105), built_in)


def test_a_trigger(market):
    @ulam.payoff
    def knock_out(trade, strike, barrier):
        touched = trade.trigger(trade.spot <= barrier, on=20)
        return ulam.where(~touched & (trade.spot < strike), strike - trade.spot, 0)

    built_in = {
        **PUT,
        "type": "barrier",
        "barrier": 80,
        "barrier_type": "down_out",
        "monitoring": 20,
    }
    same_price(market, knock_out(**ONE, strike=105, barrier=80), built_in)


def test_several_underlyings(market):
    @ulam.payoff
    def basket(trade, weights: ulam.ByUnderlying):
        return ulam.maximum((weights * trade.spot).sum() - 0 * trade.spot[1] - 100, 0)

    terms = {"underlyings": ["A", "B"], "expiry": 1, "weights": np.array([0.4, 1.2])}
    same_price(
        market, basket(**terms), {**terms, "type": "basket", "option": "call", "strike": 100}
    )


def test_events_that_pay_and_stop(market):
    @ulam.payoff
    def note(trade, coupon):
        performance = (trade.spot / trade.start_spot).worst()
        with trade.on(4):
            trade.pay(100 * coupon * (performance >= 0.8))
            with trade.when(performance >= 1):
                trade.pay(100)
                trade.stop()
        return 100 * ulam.where(performance < 0.7, performance, 1)

    terms = {"underlyings": ["A", "B"], "expiry": 1, "coupon": 0.02}
    levels = {"coupon_level": 0.8, "autocall_level": 1, "knock_in_level": 0.7}
    built_in = {**terms, **levels, "type": "autocallable", "notional": 100, "observations": 4}
    same_price(market, note(**terms), built_in)


def test_early_exercise(market):
    @ulam.payoff
    def bermudan(trade, strike):
        trade.holder_may_exercise(strike - trade.spot, on=[0.25, 0.5, datetime.date(2028, 1, 4)])

    built_in = {**PUT, "type": "bermudan", "exercises": [0.25, 0.5]}
    frame = ulam.price([bermudan(**ONE, strike=105), built_in], market).to_frame()
    assert frame["price"][0] == pytest.approx(frame["price"][1], abs=5 * frame["std_error"].max())


def test_a_value_keeps_what_a_state_was_when_it_was_made(market):
    @ulam.payoff
    def counting(trade):
        count = trade.state(1)
        with trade.on(3):
            before = count * 1e-5
            count *= 2
            count -= 0.5
            trade.pay(1e5 * before)
        return 1000 * count

    assert ulam.price(counting(**ONE, rate=0), market).total == pytest.approx(1 + 1.5 + 2.5 + 4500)


def test_get_keeps_what_a_state_held(market):
    @ulam.payoff
    def doubling(trade):
        last = trade.state(1)
        with trade.on(3):
            old = last.get()
            last.set(2 * last)
            trade.pay(old)

    assert ulam.price(doubling(**ONE, rate=0), market).total == pytest.approx(1 + 2 + 4)


def test_pythons_variables_may_serve_within_a_block(market):
    @ulam.payoff
    def reusing(trade):
        first, second = trade.state(), trade.state()
        for dates in 2, 3:
            with trade.on(dates):
                amount = 0
                for step in 1, 2:
                    amount = amount + step
                for state in first, second:
                    state += amount
                with trade.when(trade.time > 0.9):
                    amount = 100 * amount
                    trade.pay(sum(amount / 2 for _ in range(2)))
        return first + second

    assert ulam.price(reusing(**ONE, rate=0), market).total == pytest.approx(2 * 5 * 3 + 2 * 300)


def flagging(trade):
    hit = False
    with trade.on("daily"), trade.when(trade.spot < 80):
        hit = True
    return 0 if hit else 100


def flagging_a_state(trade):
    hit = trade.state(False)
    with trade.on("quarterly"):
        trade.pay(ulam.where(hit, 0, 1))
    with trade.on("daily"), trade.when(trade.spot < 80):
        hit = True


def flagging_an_item(trade):
    seen = {"hit": False}
    with trade.on("daily"), trade.when(trade.spot < 80):
        seen["hit"] = True
    return 0 if seen["hit"] else 100


def counting_dates(trade):
    count = 0
    with trade.on("monthly"):
        count += 1
        trade.pay(count)


def choosing(trade):
    with trade.on("monthly"):
        coupon = 1
        with trade.when(trade.spot > 100):
            coupon = 2
        trade.pay(coupon)


def copying(trade):
    last = trade.state(100)
    with trade.on("monthly"):
        old = last
        last.set(trade.spot)
        trade.pay(trade.spot - old)


def escaping(trade):
    with trade.on("monthly"):
        doubled = 2 * trade.spot
    return doubled


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda trade: max(trade.spot - 100, 0), "ulam.maximum"),
        (lambda trade: trade.average(trade.spot, on="daily) pay 1"), "not one of"),
        (lambda trade: trade.spot + "1", "finite number"),
        (lambda trade: trade.spot * float("nan"), "finite number"),
        (lambda trade: ulam.where(trade.spot, 1, 0), "condition"),
        (lambda trade: trade.pay(1), "inside"),
        (escaping, "block that has ended"),
        (flagging, r"`hit` is assigned.*hit\.set"),
        (flagging_a_state, r"hit\.set"),
        (flagging_an_item, "`seen` is assigned"),
        (counting_dates, "`count` is assigned"),
        (choosing, "`coupon` is assigned"),
        (copying, r"old = last\.get\(\)"),
    ],
)
def test_a_mistake_is_named_when_the_payoff_is_defined(function, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        ulam.payoff(function)
