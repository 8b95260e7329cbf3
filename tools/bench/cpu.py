"""Checks, then times, the CPU backend beside NumPy. Exits 1 if it is slower on one thread."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import gpuprim

COUNT, TRIALS = 1 << 26, 5
Call = Callable[[Any], Any]

WORK: dict[str, tuple[Call, Call]] = {
    "histogram, 256 bins": (
        lambda x: gpuprim.histogram(x, 256, (-4, 4))[0],
        lambda x: np.histogram(x, 256, (-4, 4))[0],
    ),
    "sum of `x * x` where `x > 0`": (
        lambda x: gpuprim.sum(x, where="x > 0", map="x * x"),
        lambda x: np.square(x[x > 0]).sum(),
    ),
    "mean, std, min and max": (
        lambda x: list(gpuprim.stats(x, "mean std min max").values()),
        lambda x: [x.mean(), x.std(), x.min(), x.max()],
    ),
}


def milliseconds(call: Call, x: Any) -> float:
    times = []
    for _ in range(TRIALS):
        start = time.perf_counter()
        call(x)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def print_times(threads: int) -> None:
    """A line for each kind of work. The library has a thread for each core that it may use."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    x = np.random.default_rng(0).standard_normal(COUNT, "float32")
    for own, peer in WORK.values():
        if not np.allclose(own(x), peer(x), rtol=1e-5, atol=1e-6):
            sys.exit("the results differ")
        print(milliseconds(own, x), milliseconds(peer, x) if threads == 1 else 0)


def times_on(threads: int) -> Any:
    command = [sys.executable, __file__, str(threads)]
    return np.loadtxt(subprocess.check_output(command, text=True).splitlines())


def compare() -> bool:
    counts = [n for n in (1, 2, 4, 8, 16) if n <= len(os.sched_getaffinity(0))]
    times = [times_on(threads) for threads in counts]
    print(f"NumPy {np.__version__}; milliseconds for 2^26 normal float32\n")
    print("| work | NumPy |", " | ".join(f"threads: {n}" for n in counts), "|")
    print("|---|" + "--:|" * (1 + len(counts)))
    for row, work in enumerate(WORK):
        own = " | ".join(f"{each[row, 0]:.0f}" for each in times)
        print(f"| {work} | {times[0][row, 1]:.0f} | {own} |")
    return bool((times[0][:, 0] <= times[0][:, 1]).all())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print_times(int(sys.argv[1]))
    else:
        sys.exit(not compare())
