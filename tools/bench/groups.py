"""Checks, then times, the Python calls with groups beside PyTorch."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from arrays import CALLS, GIB, TRIALS, time_in_turns, torch

import gpuprim

WIDTH, LAYERS, MODEL_WIDTH = 16384, 37, 768


def row(
    work: str, own: Callable[[], Any], peer: Callable[[], Any], tolerance: float = 0
) -> None:
    """The tolerance is for PyTorch's rounding, as a share of the largest value."""
    ours, theirs = own(), peer()
    for a, b in zip(ours, theirs) if isinstance(ours, list) else [(ours, theirs)]:
        a = torch.as_tensor(a, dtype=torch.float64, device=b.device)
        if (a - b).abs().max() > tolerance * a.abs().max():
            sys.exit(f"{work}: the results differ")
    own_us, peer_us = time_in_turns([own, peer], CALLS, TRIALS, waits=True)
    print(
        f"| {work} | {own_us:.1f} | {peer_us:.1f} | {peer_us / own_us:.2f}x |",
        flush=True,
    )


def fields(x: Any, ops: str, **grouping: Any) -> list[Any]:
    return list(gpuprim.stats(x, ops, **grouping).values())


def absmax(x: Any, axis: Any) -> list[Any]:
    return [torch.linalg.vector_norm(x, float("inf"), axis)]


def moments(x: Any, axis: int) -> list[Any]:
    return [
        *reversed(torch.std_mean(x, axis, correction=0)),
        *torch.aminmax(x, dim=axis),
    ]


def matrix_rows() -> None:
    x = torch.randn(GIB // 2 // WIDTH, WIDTH, dtype=torch.bfloat16, device="cuda")
    groupings: dict[str, tuple[dict[str, Any], Any, Any]] = {
        "rows": ({"axis": 1}, x, 1),
        "columns": ({"axis": 0}, x, 0),
        "groups of 128": ({"block": 128}, x.view(len(x), -1, 128), 2),
        "groups of 32": ({"block": 32}, x.view(len(x), -1, 32), 2),
        "128 x 128 tiles": (
            {"block": (128, 128)},
            x.view(-1, 128, WIDTH // 128, 128),
            (1, 3),
        ),
    }
    for name, (grouping, view, axis) in groupings.items():
        row(
            f"absmax bf16, {name}",
            partial(fields, x, "absmax", **grouping),
            partial(absmax, view, axis),
        )
    for name, axis in (("rows", 1), ("columns", 0)):
        own = partial(fields, x, "mean std min max", axis=axis)
        row(f"mean, std, min, max bf16, {name}", own, partial(moments, x, axis), 2**-7)
    narrow = torch.cat([x.to(torch.float8_e4m3fn)] * 2)
    row(
        "absmax f8e4m3, whole",
        partial(fields, narrow, "absmax", keepdims=True),
        lambda: absmax(narrow.to(torch.bfloat16), None),
    )


def sum_rows() -> None:
    x = torch.randn(GIB // 4, device="cuda")
    for axis, widths in (
        (1, (3, 4, 32, 100, 128, 1000, 1024, WIDTH, 1 << 22)),
        (0, (4, WIDTH)),
    ):
        for width in widths:
            matrix = x[: len(x) // width * width].view(-1, width)
            name = f"rows of {width}" if axis else f"{width} columns"
            row(
                f"sums f32, {name}",
                partial(gpuprim.sum, matrix, axis),
                partial(matrix.sum, axis),
                1e-4,
            )


def model_row() -> None:
    layer = [(1, 3), (0, 3), (1, 1), (0, 1), (1, 4), (0, 4), (4, 1), *[(0, 1)] * 5]
    tensors = [
        torch.randn(rows * MODEL_WIDTH or 1, columns * MODEL_WIDTH, device="cuda")
        for rows, columns in layer * LAYERS
    ]
    row(
        f"norms of {len(tensors)} tensors, f32",
        lambda: gpuprim.stats(tensors, "norm", each=True).norm,
        lambda: torch.stack(torch._foreach_norm(tensors)),
        1e-5,
    )


if __name__ == "__main__":
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds\n"
    )
    print("| work, 1 GiB | gpuprim | PyTorch | over PyTorch |\n|---|--:|--:|--:|")
    matrix_rows()
    sum_rows()
    model_row()
