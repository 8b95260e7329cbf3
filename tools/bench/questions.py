"""Checks, then times, two whole questions at the command line.

Usage: questions.py [FOLDER [ROWS]]. The files are made in FOLDER. Peers that are not installed are left out.
"""

import contextlib
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

arrow: Any = importlib.import_module("pyarrow")
arrow_csv: Any = importlib.import_module("pyarrow.csv")

RUN = Path(__file__).resolve().parents[2] / "build/bin/gpuprim-run"
RANDOM = np.random.default_rng(1)
TRIALS, ENDPOINTS, AUDIT_TARGET = 5, 1000, 2.2
# The tensors of a layer, and the number of layers.
SHAPES, LAYERS = [(2048, 2048)] * 4 + [(5632, 2048)] * 3 + [(2048,)] * 2, 8


def run(*arguments: str) -> list[Any]:
    done = subprocess.run(
        [RUN, *arguments, "--json"], stdout=subprocess.PIPE, check=True
    )
    return [*map(json.loads, done.stdout.splitlines())]


def seconds(call: Callable[[], Any]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(TRIALS))


def peers() -> dict[str, Callable[[], Any]]:
    found: dict[str, Callable[[], Any]] = {}
    with contextlib.suppress(ImportError):
        duckdb: Any = importlib.import_module("duckdb")
        found[f"DuckDB {duckdb.__version__}"] = lambda: duckdb.sql(
            "select endpoint, quantile_cont(latency, 0.99) from 'log.csv' group by 1"
        ).fetchall()
    with contextlib.suppress(ImportError):
        polars: Any = importlib.import_module("polars")
        found[f"Polars {polars.__version__}"] = (
            lambda: polars.scan_csv("log.csv")
            .group_by("endpoint")
            .agg(polars.col("latency").quantile(0.99, "linear"))
            .collect()
        )
    return found


def percentiles(rows: int, backends: list[str]) -> None:
    names = [f"/api/v1/items/{i}" for i in range(ENDPOINTS)]
    keys, latency = (
        RANDOM.integers(0, ENDPOINTS, rows),
        RANDOM.lognormal(3, 1, rows).round(3),
    )
    columns = {
        "time": np.datetime64("2026-03-01", "s") + np.arange(rows) // 100,
        "endpoint": arrow.array(names).take(keys),
        "latency": latency,
    }
    arrow_csv.write_csv(
        arrow.table(columns), "log.csv", arrow_csv.WriteOptions(quoting_style="none")
    )
    Path("p99.ini").write_text(
        "[reduce]\nby = endpoint\n[fields]\np99 = quantile(latency, 0.99)\n"
    )
    print(
        f"| 99th percentile of {ENDPOINTS} endpoints, {rows} rows, {len(os.sched_getaffinity(0))} cores | seconds |\n|---|--:|"
    )
    for backend in backends:
        job = "p99.ini", "log.csv", f"--backend={backend}"
        (report,) = run(*job)
        found = dict(zip(report["result"]["keys"], report["result"]["p99"]))
        if any(
            found[names[i]] != np.quantile(latency[keys == i], 0.99)
            for i in range(0, ENDPOINTS, 99)
        ):
            sys.exit("the percentiles are wrong")
        driver = (
            f", with {1e-3 * report['timing']['driver_ms']:.2f} to start the driver"
            * (backend == "cuda")
        )
        print(
            f"| gpuprim on {report['device']} | {seconds(partial(run, *job)):.2f}{driver} |"
        )
    for name, call in peers().items():
        print(f"| {name}, already imported | {seconds(call):.2f} |")


def write_model(dtype: str, layer: list[Any]) -> None:
    header, at = {}, 0
    for index, values in enumerate(layer * LAYERS):
        header[f"t{index}"] = {
            "dtype": dtype,
            "shape": values.shape,
            "data_offsets": [at, at := at + values.nbytes],
        }
    text = json.dumps(header).encode()
    with open("model.safetensors", "wb") as file:
        file.writelines([len(text).to_bytes(8, "little"), text, *layer * LAYERS])


def audit(dtype: str) -> None:
    bits = [
        RANDOM.standard_t(5, shape).astype("f4").view("u4") >> 16 for shape in SHAPES
    ]
    exact = [(each << 16).view("f4") for each in bits]
    write_model(
        dtype, exact if dtype == "F32" else [each.astype("u2") for each in bits]
    )
    wide = exact[0].astype("f8")
    times = {}
    for name in "checkpoint", "audit":
        runs = [run(name, "model.safetensors", "--each") for _ in range(3)]
        times[name] = statistics.median(
            sum(each["timing"]["kernel_us"] for each in own) for own in runs
        )
    if runs[0][0]["result"]["wild"] != (abs(wide - wide.mean()) > 6 * wide.std()).sum():
        sys.exit("the outliers are wrong")
    ratio = times["audit"] / times["checkpoint"]
    print(
        f"| {dtype.lower()} on {runs[0][0]['device']} | {times['checkpoint']:.0f} | {times['audit']:.0f} "
        f"| {ratio:.2f}x | {AUDIT_TARGET}x {'met' if ratio <= AUDIT_TARGET else 'MISSED'} |"
    )


def main() -> None:
    with tempfile.TemporaryDirectory(
        dir=sys.argv[1] if len(sys.argv) > 1 else None
    ) as folder:
        os.chdir(folder)
        has_gpu = run("count3")[0]["backend"] == "cuda"
        percentiles(
            int(sys.argv[2]) if len(sys.argv) > 2 else 10**7,
            ["cpu", *["cuda"] * has_gpu],
        )
        print(
            f"\n| kernel time for {len(SHAPES) * LAYERS} tensors, us | checkpoint | audit | ratio | target |\n|---|--:|--:|--:|---|"
        )
        for dtype in "BF16", "F32":
            audit(dtype)


if __name__ == "__main__":
    main()
