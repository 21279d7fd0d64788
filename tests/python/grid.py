"""One-asset Greeks under Black-Scholes, by backward induction with the exact normal step.

It shares nothing with Ulam. Each node stands for a cell of log spots, and a level that cuts a cell
weighs its two sides.
"""

import numpy as np

NODES = 2**14


def grid_value(at_date, times, spot, vol, rate):
    """`at_date(index, spots, above, later)` gives the value at a date from that just after it."""
    logs = np.linspace(-4, 4, NODES, endpoint=False)
    cell = logs[1] - logs[0]
    spots = 100 * np.exp(logs)
    frequencies = 2 * np.pi * np.fft.rfftfreq(NODES, cell)

    def above(level):
        return np.clip((logs - np.log(level / 100)) / cell + 0.5, 0, 1)

    value = np.zeros(NODES)
    for index in reversed(range(len(times))):
        value = at_date(index, spots, above, value)
        years = times[index] - (times[index - 1] if index else 0)
        growth = 1j * frequencies * (rate - vol**2 / 2) - (vol * frequencies) ** 2 / 2 - rate
        value = np.fft.irfft(np.fft.rfft(value) * np.exp(years * growth))
    near = np.abs(logs - np.log(spot / 100)) < 4 * cell
    return np.polyfit(spots[near] - spot, value[near], 3)[::-1]


def grid_greeks(at_date, times, spot=100, vol=0.3, rate=0.03):
    times = np.asarray(times)
    value, delta, half_gamma, _ = grid_value(at_date, times, spot, vol, rate)

    def slope(moved, step):
        return (moved(step)[0] - moved(-step)[0]) / (2 * step)

    return value, {
        "delta": delta,
        "gamma": 2 * half_gamma,
        "vega": slope(lambda h: grid_value(at_date, times, spot, vol + h, rate), 1e-3),
        "rho": slope(lambda h: grid_value(at_date, times, spot, vol, rate + h), 1e-3),
        "theta": slope(lambda h: grid_value(at_date, times - h, spot, vol, rate), times[0] / 100),
    }
