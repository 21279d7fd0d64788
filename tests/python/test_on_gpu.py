import numpy as np
import pytest
import ulam


@pytest.fixture
def gpu(market):
    engine = ulam.Engine("gpu")
    try:
        ulam.price({"type": "stock", "underlying": "A"}, market, device=engine)
    except ulam.MachineError as error:
        pytest.exit(f"Skipped: {error}", returncode=77)
    return engine


def test_a_payoff_has_the_cpus_price_and_greeks(gpu, market):
    @ulam.payoff
    def asian(trade, strike):
        return ulam.maximum(trade.average(trade.spot, on="weekly") - strike, 0)

    trade = asian(underlying="A", expiry=1, strike=100)
    found, right = (
        ulam.price(trade, market, greeks="first", paths=2**16, device=one) for one in (gpu, "cpu")
    )
    assert found.device == "gpu"
    assert found.total == pytest.approx(right.total, abs=1e-3)
    assert found.greeks()["value"].tolist() == pytest.approx(
        right.greeks()["value"].tolist(), rel=1e-3
    )


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_paths_stay_on_the_card(gpu, market, library):
    arrays = pytest.importorskip(library)
    paths = ulam.paths(market, 1, 12, 10_000, device=gpu)
    assert paths.__dlpack_device__() == (2, 0)
    first, second = arrays.from_dlpack(paths), arrays.from_dlpack(paths)
    assert "cuda" in str(first.device).lower()
    right = np.from_dlpack(ulam.paths(market, 1, 12, 10_000, device="cpu"))
    np.testing.assert_allclose(first.tolist(), right, rtol=1e-4)
    first[1, 2, 3] = -1
    assert second[1, 2, 3] == -1
