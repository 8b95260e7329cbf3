"""Checks, then times, the Python calls beside PyTorch and CuPy. Exits 1 if a target is missed."""

import importlib
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gpuprim

GIB = 1 << 30
CALLS, TRIALS, SMALL_CALLS, SMALL_TRIALS = 20, 7, 100, 31
HISTOGRAM_TARGET, SUM_TARGET, HOST_TARGET_US = 2.5, 1.0, 30
NEW_NUMBER_TARGET_US = 100

torch: Any = importlib.import_module("torch")
cupy: Any = importlib.import_module("cupy")
Call = Callable[[], object]


def time_once(call: Call, calls: int, waits: bool) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    if waits:
        torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / calls


def time_in_turns(
    rivals: list[Call], calls: int, trials: int, waits: bool
) -> list[float]:
    """For each, the median microseconds of one of several calls in a row."""
    for rival in rivals:
        rival()
    rounds = [
        [time_once(rival, calls, waits) for rival in rivals] for _ in range(trials)
    ]
    return [statistics.median(times) for times in zip(*rounds)]


def compare(work: str, own: Call, peers: dict[str, Call], target: float) -> bool:
    own_us, *rest = time_in_turns([own, *peers.values()], CALLS, TRIALS, waits=True)
    times = dict(zip(peers, rest))
    ratio = min(times.values()) / own_us
    others = ", ".join(f"`{name}` {us:.1f}" for name, us in times.items())
    verdict = "met" if ratio >= target else "MISSED"
    print(
        f"| {work} | {own_us:.1f} | {others} | {ratio:.3f}x | {target}x {verdict} |",
        flush=True,
    )
    return ratio >= target


def histogram_row(x: Any, bins: int) -> bool:
    same = cupy.from_dlpack(x)
    own = partial(gpuprim.histogram, x, bins, (0, bins))
    whole = x.clamp(max=bins - 1).long() if x.is_floating_point() else x
    if not torch.equal(own()[0], torch.bincount(whole, minlength=bins)):
        sys.exit("the counts are wrong")
    peers: dict[str, Call] = {
        "torch.histc": partial(torch.histc, x, bins, 0, bins),
        "cupy.histogram": partial(cupy.histogram, same, bins, (0, bins)),
    }
    if not x.is_floating_point():
        peers["torch.bincount"] = partial(torch.bincount, x, minlength=bins)
    if x.dtype == torch.uint8:
        del peers["torch.histc"]  # it would count in bytes
    name = str(x.dtype).removeprefix("torch.")
    return compare(f"histogram {name}, {bins} bins", own, peers, HISTOGRAM_TARGET)


def sum_row(dtype: Any) -> bool:
    # Multiples of 2^-20 add up exactly in float64, in any order.
    x = torch.randint(1 << 20, (GIB // dtype.itemsize,), dtype=dtype, device="cuda") / (
        1 << 20
    )
    if gpuprim.sum(x) != x.sum(dtype=torch.float64):
        sys.exit("the sum is wrong")
    name = str(dtype).removeprefix("torch.")
    return compare(
        f"exact sum {name}",
        partial(gpuprim.sum, x),
        {"torch.sum": partial(torch.sum, x)},
        SUM_TARGET,
    )


def large_rows() -> bool:
    print(
        "| work, 1 GiB | gpuprim | peers | over the fastest | target |\n|---|--:|---|--:|---|"
    )
    met = histogram_row(
        torch.randint(256, (GIB,), dtype=torch.uint8, device="cuda"), 256
    )
    for bins in (256, 4096, 32768):
        met &= histogram_row(
            torch.randint(bins, (GIB // 4,), dtype=torch.int32, device="cuda"), bins
        )
        met &= histogram_row(torch.rand(GIB // 4, device="cuda") * bins, bins)
    return met & sum_row(torch.float32) & sum_row(torch.float64)


def small_rows() -> bool:
    numbers = (1 + step / 2**20 for step in itertools.count(1))
    with_new_numbers: dict[str, Callable[[Any], object]] = {
        "histogram(x, 256, (0, new))": lambda x: gpuprim.histogram(
            x, 256, (0, next(numbers))
        ),
        "count(x, f'x > {new}')": lambda x: gpuprim.count(x, f"x > {next(numbers)}"),
        "sobol(256, 4, like=x)": lambda x: gpuprim.sobol(256, 4, like=x),
    }
    calls: dict[str, Callable[[Any], object]] = {
        "histogram(x, 256, (0, 1))": lambda x: gpuprim.histogram(x, 256, (0, 1)),
        "histogram(x, 256)": lambda x: gpuprim.histogram(x, 256),
        "sum(x)": gpuprim.sum,
        "stats(x)": gpuprim.stats,
        "count(x, 'x > 0.5')": lambda x: gpuprim.count(x, "x > 0.5"),
        "sobol(256, 4, rng=1, like=x)": lambda x: gpuprim.sobol(256, 4, rng=1, like=x),
    }
    arrays = (
        torch.rand(1024, device="cuda"),
        cupy.asarray(np.linspace(0, 1, 1024, dtype="f4")),
    )
    print("\n| host time, 1,024 float32 | PyTorch | CuPy | target |\n|---|--:|--:|---|")
    met = True
    for name, call in (calls | with_new_numbers).items():
        target = HOST_TARGET_US if name in calls else NEW_NUMBER_TARGET_US
        rivals: list[Call] = [partial(call, x) for x in arrays]
        times = time_in_turns(rivals, SMALL_CALLS, SMALL_TRIALS, waits=False)
        verdict = "met" if max(times) <= target else "MISSED"
        print(f"| `{name}` | {times[0]:.1f} | {times[1]:.1f} | {target} {verdict} |")
        met &= max(times) <= target
    return met


if __name__ == "__main__":
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}; microseconds\n"
    )
    sys.exit(not large_rows() & small_rows())
