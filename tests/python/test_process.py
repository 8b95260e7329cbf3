"""Ctrl-C, the GIL and forks."""

import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest

import gpuprim

ENDLESS = np.broadcast_to(np.float32(1), (1 << 20, 1 << 22))
ENDLESS_FILE = {"generate": "random", "type": "f32", "count": 2**50}


@pytest.mark.parametrize(
    "call",
    [
        lambda: gpuprim.integrate(
            "sum(sin(x[i]))", 64, n_points=2**32, n_estimates=1024
        ),
        lambda: gpuprim.run("[reduce]", input=ENDLESS_FILE, output="sum.npy"),
        lambda: gpuprim.run("[reduce]", input=ENDLESS_FILE, each=True, device="cpu"),
        lambda: gpuprim.sum(ENDLESS, axis=1),
        lambda: gpuprim.Plan("[histogram]\nbins = 2\nrange = 0, 1").update(ENDLESS),
    ],
    ids=["integrate", "run", "each", "sum", "update"],
)
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(
    call, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert time.monotonic() - start < 30
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert not os.listdir()
    assert gpuprim.sum(np.ones(1 << 22)) == 1 << 22


def test_a_handler_that_raises_nothing_lets_the_work_go_on():
    seen = []
    before = signal.signal(signal.SIGALRM, lambda *_: seen.append(1))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        total = gpuprim.sum(ENDLESS[:32], axis=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert seen and total.tolist() == [1 << 22] * 32


def in_child(function):
    reader, writer = multiprocessing.Pipe()

    def report():
        try:
            writer.send(function())
        except RuntimeError as error:
            writer.send(str(error))

    child = multiprocessing.get_context("fork").Process(target=report, daemon=True)
    child.start()
    answer = reader.recv() if reader.poll(60) else "it hangs"
    child.kill()
    return answer


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_works_on_the_cpu_whatever_its_parent_was_doing():
    x, plan = np.ones(1 << 22, "f4"), gpuprim.Plan("[reduce]")
    gpuprim.integrate("x[0]", 1, n_points=64)
    plan.update(x)
    holds, may_go = threading.Event(), threading.Event()

    def hold():
        with gpuprim._plans._lock, plan._lock:
            holds.set()
            may_go.wait()

    assert in_child(lambda: (plan.update(x), float(plan.result().sum))[1]) == 2 * x.size
    threading.Thread(target=hold).start()
    holds.wait()
    try:
        assert in_child(lambda: int(gpuprim.count(x, "x == 1"))) == x.size
        assert (
            in_child(
                lambda: gpuprim.integrate("x[0]", 1, n_points=2, scramble=False)[0]
            )
            == 0.25
        )
        assert "when the process forked" in in_child(plan.reset)
        if gpuprim._handle.gpu_of("auto") is not None:
            assert "spawn" in in_child(
                lambda: gpuprim.run(
                    "[reduce]", generate="random", type="u8", count=9, device=0
                )
            )
    finally:
        may_go.set()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_data_loader_workers(torch):
    x = torch.ones(8, 1 << 20)
    gpuprim.sum(x.cuda() if torch.cuda.is_available() else x)

    def collate(rows):
        return gpuprim.sum(rows[0]), gpuprim.integrate("2", 1, n_points=4).integral

    loader = torch.utils.data.DataLoader(
        x, num_workers=2, collate_fn=collate, multiprocessing_context="fork", timeout=60
    )
    assert [(float(total), integral) for total, integral in loader] == [
        (1 << 20, 2)
    ] * 8
