"""Black and Scholes's formula on arrays, as the reference that owes nothing to Ulam."""

import math

import numpy as np

normal = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)


def black(option, spot, strike, years, vol, rate):
    sign = 1 if option == "call" else -1
    deviation = vol * np.sqrt(years)
    d1 = (np.log(spot / strike) + rate * years) / deviation + deviation / 2
    discounted = strike * np.exp(-rate * years)
    return sign * (spot * normal(sign * d1) - discounted * normal(sign * (d1 - deviation)))
