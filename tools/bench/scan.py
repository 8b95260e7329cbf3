"""Checks, then times, scans and selections from Python beside PyTorch."""

from functools import partial
from typing import Any

from arrays import GIB, torch
from groups import row

import gpuprim


def matches_by_gpuprim(x: Any, threshold: float) -> list[Any]:
    return list(gpuprim.select(x, "x > t", t=threshold))


def matches_by_torch(x: Any, threshold: float) -> list[Any]:
    positions = (x > threshold).nonzero().ravel()
    return [positions, x[positions]]


def main() -> None:
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds\n"
    )
    print("| work | gpuprim | PyTorch | over PyTorch |\n|---|--:|--:|--:|")
    x = torch.randn(GIB // 4, device="cuda")
    for name, shape, axis in (
        ("flat", (-1,), 0),
        ("rows of 4096", (-1, 4096), 1),
        ("16384 columns", (-1, 16384), 0),
    ):
        own, peer = (
            partial(library.cumsum, x.view(shape), axis) for library in (gpuprim, torch)
        )
        row(f"cumsum f32, {name}", own, peer, 1e-3)
    for share, threshold in ("0.1%", 3.09375), ("50%", 0.0):
        own, peer = (
            partial(find, x, threshold)
            for find in (matches_by_gpuprim, matches_by_torch)
        )
        row(f"positions and values of {share} of f32", own, peer)


if __name__ == "__main__":
    main()
