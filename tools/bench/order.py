"""Checks, then times, quantiles and top-k from Python beside PyTorch and CuPy."""

import statistics
from functools import partial
from typing import Any

from arrays import GIB, TRIALS, Call, cupy, torch
from groups import row

import gpuprim

QUARTILES, VOCABULARY = [0.25, 0.5, 0.75], 131072
SPIN_CYCLES, L2_BYTES = 4_000_000, 256 << 20


def lower_median(x: Any, axis: int | None = None) -> Any:
    """What PyTorch calls the median."""
    return gpuprim.quantile(x, 0.5, axis, method="lower")


def quantiles_by(library: Any, x: Any, fractions: list[float]) -> Any:
    return torch.from_dlpack(library.quantile(x, fractions))


def best_by(library: Any, x: Any, k: int) -> Any:
    return library.topk(x, k).values


def device_time(call: Call) -> float:
    """Microseconds with a cold L2. A spinning kernel hides the host's work."""
    times = []
    for _ in range(TRIALS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.zeros(L2_BYTES, dtype=torch.uint8, device="cuda").max()
        torch.cuda._sleep(SPIN_CYCLES)
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end))
    return float(statistics.median(times))


def main() -> None:
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}; microseconds\n"
    )
    print("| work | gpuprim | peer | over peer |\n|---|--:|--:|--:|")
    x = torch.randn(GIB // 4, device="cuda")
    for name, fractions in ("median", [0.5]), ("three quantiles", QUARTILES):
        own, peer = (
            partial(quantiles_by, library, cupy.from_dlpack(x), fractions)
            for library in (gpuprim, cupy)
        )
        row(f"{name} f32, CuPy", own, peer, 1e-3)
    narrow = torch.randn(GIB // 2, dtype=torch.bfloat16, device="cuda")
    row("median bf16, PyTorch", partial(lower_median, narrow), narrow.median)
    for name, shape, axis in (
        ("rows of 4096", (-1, 4096), 1),
        ("64 frames", (64, -1), 0),
    ):
        matrix = x.view(shape)
        row(
            f"median f32, {name}, PyTorch",
            partial(lower_median, matrix, axis),
            partial(lambda of, along: of.median(along).values, matrix, axis),
        )
    for rows in 2048, 64:
        logits = x[: rows * VOCABULARY].view(rows, -1)
        own, peer = (
            partial(best_by, library, logits, 50) for library in (gpuprim, torch)
        )
        row(f"top 50 f32, {rows} rows of {VOCABULARY}, PyTorch", own, peer)
        own_us, peer_us = device_time(own), device_time(peer)
        print(
            f"| the same, on the device alone | {own_us:.1f} | {peer_us:.1f} | {peer_us / own_us:.2f}x |"
        )


if __name__ == "__main__":
    main()
