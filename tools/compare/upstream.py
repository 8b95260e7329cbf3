"""Runs NumPy's and SciPy's own tests, from their installed packages, on gpuprim's functions.

Usage: upstream.py [PYTEST OPTION...]. NumPy's tests need the package hypothesis.
"""

import collections
import importlib
import sys
from pathlib import Path
from typing import Any

import numpy
import pytest

import gpuprim

# The functions, and the module and classes that test them.
SUITES = {
    "histogram": (
        "numpy.lib.tests.test_histograms",
        "TestHistogram",
        "TestHistogramOptimBinNums",
    ),
    "histogramdd": ("numpy.lib.tests.test_histograms", "TestHistogramdd"),
    "histogram2d": ("numpy.lib.tests.test_twodim_base", "TestHistogram2d"),
    "bincount": ("numpy.lib.tests.test_function_base", "TestBincount"),
    "quantile": ("numpy.lib.tests.test_function_base", "TestQuantile"),
    "Sobol": ("scipy.stats.tests.test_qmc", "TestSobol"),
}
SUITE_OF = {case: name for name, (_, *cases) in SUITES.items() for case in cases}


class WithOurs:
    """NumPy as a test sees it. NumPy's own code, and gpuprim, still call the real functions."""

    def __getattr__(self, name: str) -> Any:
        return getattr(gpuprim if name in SUITES else numpy, name)


class Plugin:
    def __init__(self) -> None:
        self.outcomes: dict[str, collections.Counter[str]] = {
            name: collections.Counter() for name in SUITES
        }

    def pytest_runtest_setup(self, item: Any) -> None:
        names = vars(item.module)
        names.update({name: getattr(gpuprim, name) for name in SUITES if name in names})
        if item.cls.__name__ == "TestSobol":
            item.cls.qmce = names["qmc"].Sobol = gpuprim.Sobol
        else:
            names["np"] = WithOurs()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self.outcomes[SUITE_OF[report.nodeid.split("::")[1]]][report.outcome] += 1


def main() -> None:
    cases = [
        f"{Path(str(importlib.import_module(module).__file__))}::{case}"
        for module, *cases in SUITES.values()
        for case in cases
    ]
    plugin = Plugin()
    pytest.main(
        [
            "-q",
            "-p",
            "no:cacheprovider",
            "--noconftest",
            "--tb=no",
            *sys.argv[1:],
            *cases,
        ],
        [plugin],
    )
    print(
        f"\nNumPy {numpy.__version__}, SciPy {importlib.import_module('scipy').__version__}\n"
    )
    print("| tests of | passed | failed | skipped |\n|---|--:|--:|--:|")
    for name, counts in plugin.outcomes.items():
        print(
            f"| `{name}` | {counts['passed']} | {counts['failed']} | {counts['skipped']} |"
        )


if __name__ == "__main__":
    main()
