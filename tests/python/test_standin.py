"""Streams, lifetimes and memory without a GPU: on the stand-in driver, behind a stand-in for CuPy."""

import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import gpuprim

pytestmark = pytest.mark.skipif(
    "STANDIN_DEVICE" not in os.environ, reason="it needs the stand-in driver"
)
MIB = 1 << 20


@pytest.fixture
def cupy(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "standin")
    monkeypatch.setenv("STANDIN_MEMORY_MIB", "700")
    module = __import__("cupy")
    yield module
    module.running.set()
    gpuprim.clear_plans()
    del sys.modules["cupy"]


def test_stats_wait_for_the_stream_that_made_them(cupy):
    with cupy.cuda.Stream():
        stats = gpuprim.stats(cupy.array(np.float32([1, 2, 6])), "mean max")
    assert dict(stats) == {"mean": 3, "max": 6}


def foreign(cupy, released):
    """Another library's array, whose memory is reused as soon as its capsule is let go."""

    class Capsule(cupy.ndarray):
        def __del__(self):
            self.host[...] = 0
            released.set()

    class Foreign:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self):
            capsule = Capsule((5,), "f4")
            capsule.host[...] = 2
            return capsule

    return Foreign()


def test_another_librarys_array_is_held_until_it_is_read_and_no_longer(cupy):
    cupy.running.clear()
    total = gpuprim.sum(foreign(cupy, released := threading.Event()))
    assert not released.is_set()
    cupy.running.set()
    assert released.wait(20)
    assert total.tolist() == 10


def test_an_array_that_a_graph_reads_is_held_with_its_plan(cupy):
    with cupy.cuda.Stream() as stream:
        stream.capturing = True
        gpuprim.sum(foreign(cupy, released := threading.Event()))
    assert not released.is_set()
    gpuprim.clear_plans()
    assert released.is_set()


def first_count(x, top):
    """Such a plan holds over 256 MiB."""
    return gpuprim.histogram(x, 1 << 18, (0, top))[0].tolist()[0]


def test_kept_plans_stay_within_their_memory(cupy, monkeypatch):
    monkeypatch.setattr(gpuprim._plans, "MOST_BYTES", 300 * MIB)
    x, before = cupy.array(np.float32([0, 0, 1])), cupy.free_bytes()
    assert [first_count(x, top) for top in (1, 2, 3)] == [2, 2, 2]
    assert 256 * MIB < before - cupy.free_bytes() < 300 * MIB


def test_plans_are_evicted_when_memory_runs_out_unless_a_graph_has_them(cupy):
    x = cupy.array(np.float32([0, 0, 1]))
    with cupy.cuda.Stream() as stream:
        stream.capturing = True
        first_count(x, 1)
    (captured,) = gpuprim._plans._plans.values()
    assert [first_count(x, top) for top in (2, 3, 4)] == [2, 2, 2]
    assert captured in gpuprim._plans._plans.values()
