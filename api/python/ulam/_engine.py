"""Devices and kernels, kept warm between calls."""

import functools

from . import _core


class Engine:
    """`device` is "auto", "cpu", "gpu", "gpu:1" or "gpu:0,2". 0 threads means every core.

    Calls from several threads take turns.
    """

    def __init__(self, device: str = "auto", threads: int = 0) -> None:
        self._core = _core.Engine(device, threads)

    def cancel(self) -> None:
        """From any thread: the calls that are running or waiting raise `Cancelled`."""
        self._core.cancel()


_shared_engine = functools.cache(Engine)


def engine_of(device: str | Engine, threads: int = 0) -> _core.Engine:
    """That of a device's name stays warm from call to call."""
    return (device if isinstance(device, Engine) else _shared_engine(device, threads))._core
