"""Checks, then times, the Python calls with several arrays beside PyTorch and CuPy."""

from functools import partial
from typing import Any

from arrays import GIB, cupy, torch
from groups import row

import gpuprim

COUNT = GIB // 8
FIELDS = {"worst": "max(abs(x - y))", "cosine": "sum(f64(x) * y) / (norm(x) * norm(y))"}


def as_tensor(function: Any, *arguments: Any, **keywords: Any) -> Any:
    """The counts of a histogram of CuPy's arrays."""
    return torch.from_dlpack(function(*arguments, **keywords)[0])


def main() -> None:
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}; microseconds\n"
    )
    print("| work, 1 GiB | gpuprim | peer | over peer |\n|---|--:|--:|--:|")
    x, noise = torch.randn(2, COUNT, device="cuda")
    y = x + noise
    row(
        "worst difference and cosine, PyTorch",
        lambda: [*gpuprim.reduce(FIELDS, x=x, y=y, keepdims=True).values()],
        lambda: [(x - y).abs().max(), x.dot(y) / (x.norm() * y.norm())],
        1e-3,
    )
    for size in (256, 4096):
        keys = torch.randint(size, (COUNT,), dtype=torch.int32, device="cuda")
        row(
            f"sums by {size} keys, PyTorch",
            partial(gpuprim.sum, x, by=keys, groups=size),
            partial(torch.bincount, keys, x),
            1e-3,
        )
    first, second = cupy.from_dlpack(x), cupy.from_dlpack(noise)
    for size in (256, 4096):
        own, peer = (
            partial(as_tensor, library.histogram, first, size, (-4, 4), weights=second)
            for library in (gpuprim, cupy)
        )
        row(f"weighted histogram, {size} bins, CuPy", own, peer, 1e-2)
    for size in (128, 1024):
        own, peer = (
            partial(as_tensor, library.histogram2d, first, second, size, [(-4, 4)] * 2)
            for library in (gpuprim, cupy)
        )
        row(f"histogram, {size} x {size} bins, CuPy", own, peer)


if __name__ == "__main__":
    main()
