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


def test_a_plan_waits_for_nothing_and_keeps_its_order_across_streams(cupy):
    plan, x = (
        gpuprim.Plan("[reduce]\nops = mean, count\nwhere = x > T", T=0),
        cupy.array(np.float32([1, 2, 6])),
    )
    with cupy.cuda.Stream():
        plan.update(x)
        plan.set("T", 1.5)
        plan.update(x)
    with cupy.cuda.Stream():
        found = plan.result()
        assert found.count.host != 5
        assert (found.mean.tolist(), found.count.tolist()) == (17 / 5, 5)
    plan.reset()
    assert plan.result().count.tolist() == 0
    assert plan(x).mean.tolist() == 4


def test_a_plan_launches_an_own_kernel(cupy):
    plan = gpuprim.Plan(Path(__file__).parents[2] / "configs/saxpy.ini", N=3)
    x, y = (cupy.array(np.float32([1, 2, 3])) for _ in range(2))
    plan(x=x, y=y)
    plan(x=x, y=y, a=-0.5)
    assert y.tolist() == [2.5, 5, 7.5]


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


def test_new_numbers_wait_for_nothing_and_keep_their_order(cupy):
    x = cupy.array(np.float32([1, 2, 3, 4]))

    def ask(limit):
        return (
            gpuprim.count(x, f"x > {limit}"),
            gpuprim.histogram(x, 1, (limit, 9))[0],
            gpuprim.histogram(x, [limit, 9])[0],
        )

    with cupy.cuda.Stream() as stream:
        first = ask(0.5)
        answers = [first, *[ask(limit) for limit in (1.5, 2.5, 3.5)]]
        assert not any(each.host.item() == 4 for each in first)
        stream.synchronize()
    assert [{each.host.item() for each in three} for three in answers] == [
        {4},
        {3},
        {2},
        {1},
    ]


def first_count(x, bins, top):
    return gpuprim.histogram(x, bins, (0, top))[0].tolist()[0]


def test_kept_plans_stay_within_their_memory(cupy, monkeypatch):
    monkeypatch.setattr(gpuprim._plans, "MOST_BYTES", 5000)
    x = cupy.array(np.float32([0, 0, 1]))
    assert [first_count(x, bins, 1) for bins in (300, 301, 302)] == [2, 2, 2]
    assert [plan.bytes for plan in gpuprim._plans._plans.values()] == [8 * 301, 8 * 302]


def test_plans_are_evicted_when_memory_runs_out(cupy, monkeypatch):
    x, bins = cupy.array(np.float32([0, 0, 1])), 1 << 18
    assert first_count(x, bins, 1) == 2
    # There is room for a call's counts and edges, but not for another plan's counters too.
    used = 700 * MIB - cupy.free_bytes()
    monkeypatch.setenv("STANDIN_MEMORY_MIB", str(used // MIB + 5))
    assert first_count(x, bins + 1, 1) == 2
    assert all(plan.bytes != 8 * bins for plan in gpuprim._plans._plans.values())


def test_a_plan_that_a_graph_has_keeps_its_numbers(cupy):
    x = cupy.array(np.float32([0, 0, 1]))
    with cupy.cuda.Stream() as stream:
        stream.capturing = True
        first_count(x, 300, 1)
        stream.capturing = False
        assert [first_count(x, 300, top) for top in (2, 3, 900)] == [2, 2, 3]
    assert len(gpuprim._plans._plans) == 2
