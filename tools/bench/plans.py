"""Times a warm call beside torch.sum, and the logging of docs/examples/training.py beside PyTorch's own.

Exits 1 if a target is missed.
"""

import importlib
import runpy
import sys
from functools import partial
from pathlib import Path
from typing import Any

from arrays import SMALL_CALLS, SMALL_TRIALS, TRIALS, Call, time_in_turns

import gpuprim

PLAN_TARGET, SUM_TARGET = 1.5, 3
STEPS = 20

torch: Any = importlib.import_module("torch")
example = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/training.py"))


def host_rows() -> bool:
    x = torch.rand(1024, device="cuda")
    total, moments = gpuprim.Plan("[reduce]"), gpuprim.Plan("[reduce]", ops="mean std")
    counts = gpuprim.Plan("[histogram]", bins=64, range=(0, 1))
    if not total(x).sum == gpuprim.sum(x) == x.sum(dtype=torch.float64):
        sys.exit("the sum is wrong")
    rows: list[tuple[str, Call, float | None]] = [
        ("`torch.sum(x)`", lambda: torch.sum(x), None),
        ("`plan(x)`, a sum", lambda: total(x), PLAN_TARGET),
        ('`plan(x)["sum"]`', lambda: total(x)["sum"], PLAN_TARGET),
        ("`plan.update(x)`, a sum", lambda: total.update(x), PLAN_TARGET),
        ("`plan.update(x)`, a histogram", lambda: counts.update(x), PLAN_TARGET),
        ("`plan(x)`, mean and std", lambda: moments(x), None),
        ("`plan(x)`, a histogram", lambda: counts(x), None),
        ("`gpuprim.sum(x)`", lambda: gpuprim.sum(x), SUM_TARGET),
    ]
    times = time_in_turns(
        [call for _, call, _ in rows], SMALL_CALLS, SMALL_TRIALS, waits=False
    )
    print(
        "| host time, 1,024 float32 | us | over `torch.sum` | target |\n|---|--:|--:|---|"
    )
    met = True
    for (name, _, target), own in zip(rows, times):
        ratio = own / times[0]
        verdict = (
            f"{target}x {'met' if ratio <= target else 'MISSED'}" if target else ""
        )
        print(f"| {name} | {own:.1f} | {ratio:.2f}x | {verdict} |")
        met &= "MISSED" not in verdict
    return met


class PlainMonitor:
    """The example's, in PyTorch. Its counts are float32, so they are exact only up to 2^24 a batch."""

    def __init__(self, model: Any):
        self.parameters = list(model.parameters())
        self.norms: list[Any] = []
        for layer in model.modules():
            if isinstance(layer, torch.nn.GELU):
                counts = torch.zeros(64, dtype=torch.float64, device="cuda")
                layer.register_forward_hook(partial(self.count, counts))

    def count(self, counts: Any, _layer: Any, _inputs: Any, output: Any) -> None:
        counts += torch.histc(output.detach(), 64, -4, 4)

    def log_gradients(self) -> None:
        self.norms.append(
            torch.stack(torch._foreach_norm([each.grad for each in self.parameters]))
        )


def training_row(width: int) -> None:
    loops: list[Call] = []
    for monitor in None, example["Monitor"], PlainMonitor:
        model = example["make_model"](width, "cuda")
        log = monitor(model).log_gradients if monitor else lambda: None
        loops.append(partial(example["train"], model, STEPS, log))
    bare, own, plain = (
        us / STEPS for us in time_in_turns(loops, 1, 3 * TRIALS, waits=True)
    )
    print(f"| {width} | {bare:.0f} | {own - bare:.0f} | {plain - bare:.0f} |")


if __name__ == "__main__":
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds\n"
    )
    met = host_rows()
    print(
        "\n| width | a step without logging | gpuprim adds | PyTorch adds |\n|--:|--:|--:|--:|"
    )
    for width in 128, 1024:
        training_row(width)
    sys.exit(not met)
