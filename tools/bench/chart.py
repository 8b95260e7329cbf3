"""Draws bandwidth against the number of bins, from the table in docs/performance.md.

Usage: chart.py. It needs Matplotlib, and writes docs/bins.svg.
"""

import importlib
import re
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parents[2] / "docs"
ROW = re.compile(r"^\| 2\^(\d+) bins([^|]*)\|(.*)", re.MULTILINE)
GIB = 1 << 30
STYLES: dict[str, dict[str, str]] = {
    "reading alone": {"color": "#777777", "linestyle": "--"},
    "gpuprim": {"color": "#0b6fb8", "marker": "o"},
    "CUB": {"color": "#d9620c", "marker": "s"},
    "global atomics": {"color": "#3b8f3b", "marker": "^"},
}


def read_rates(page: str) -> dict[str, dict[int, float]]:
    rates: dict[str, dict[int, float]] = {name: {} for name in STYLES}
    for power, remark, rest in ROW.findall(page):
        own, ceiling, peer, _ = rest.split("|")
        rival = "global atomics" if "atomics" in remark else "CUB"
        for name, us in (("gpuprim", own), ("reading alone", ceiling), (rival, peer)):
            rates[name][1 << int(power)] = GIB / float(us) / 1e3
    return rates


def draw(page: str, path: Path) -> None:
    pyplot: Any = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpuprim"})
    figure, axes = pyplot.subplots(figsize=(8, 3.8), layout="constrained")
    for name, rates in read_rates(page).items():
        axes.plot([*rates], [*rates.values()], label=name, markersize=4, **STYLES[name])
    card = re.findall(r"NVIDIA H\d+", page)[0]
    axes.set_xscale("log", base=2)
    ticks = [1 << power for power in range(4, 25, 4)]
    axes.set_xticks([2, *ticks], [f"{tick:,}" for tick in (2, *ticks)])
    axes.set(xlabel="bins", ylabel="GB/s", ylim=(0, None))
    axes.set_title(f"Histogram of 1 GiB of uniform f32 on an {card}")
    axes.grid(alpha=0.25)
    axes.legend(loc="center left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw((DOCS / "performance.md").read_text(), DOCS / "bins.svg")
