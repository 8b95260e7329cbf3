"""Holds other libraries' arrays until the kernels that read them have run."""

import ctypes
import functools
import os
import queue
import threading

from ._arrays import Array, Event

_RELAXED_CAPTURE_MODE = 2


def _let_go_in_turn(held: "queue.SimpleQueue[tuple[Event, Array]]") -> None:
    # In the default mode, a wait here would spoil a graph that another thread is capturing.
    mode = ctypes.c_int(_RELAXED_CAPTURE_MODE)
    ctypes.CDLL("libcuda.so.1").cuThreadExchangeStreamCaptureMode(ctypes.byref(mode))
    while True:
        event, array = held.get()
        try:
            event.synchronize()
        except RuntimeError:
            pass  # The GPU has failed, so nothing reads the array; its user's next call says so.
        del event, array


@functools.cache
def _held(_process: int) -> "queue.SimpleQueue[tuple[Event, Array]]":
    held: queue.SimpleQueue[tuple[Event, Array]] = queue.SimpleQueue()
    threading.Thread(
        target=_let_go_in_turn, args=(held,), name="gpuprim", daemon=True
    ).start()
    return held


def hold_until(event: Event, array: Array) -> None:
    _held(os.getpid()).put((event, array))
