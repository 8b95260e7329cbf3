"""Checks, then times, the way from a file to its sum, beside the usual readers.

Usage: formats.py [FOLDER [MIB]]. The files are made in FOLDER, and the CSV has MIB (1024).
The images are half of that, and the arrays a quarter.
"""

import importlib
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

pandas: Any = importlib.import_module("pandas")
arrow: Any = importlib.import_module("pyarrow")
arrow_csv: Any = importlib.import_module("pyarrow.csv")
tifffile: Any = importlib.import_module("tifffile")
safetensors: Any = importlib.import_module("safetensors.numpy")

ROOT = Path(__file__).parents[2]
CORES = sorted(os.sched_getaffinity(0))
TRIALS, TENSORS = 3, 50_000
RANDOM = np.random.default_rng(1)
Peers = dict[str, Callable[[], Any]]


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Threads and processes that start meanwhile keep to these."""
    os.sched_setaffinity(0, CORES[:count])
    arrow.set_cpu_count(count)
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def run(config: str, *arguments: Any) -> tuple[float, Path]:
    """The whole process, with its JSON going to a file."""
    command = [ROOT / "build/bin/gpuprim-run", config, *arguments, "--json"]
    with open("report.json", "w") as out:
        seconds, _ = timed(
            lambda: subprocess.run(
                command, stdout=out, stderr=subprocess.PIPE, check=True
            )
        )
    return seconds, Path("report.json")


def own_seconds(arguments: list[str], total: float) -> float:
    seconds, path = run("sum.ini", *arguments)
    report = json.loads(path.read_text())
    if report["result"]["sum"] != total:
        sys.exit(f"{arguments[0]}: the sum is wrong")
    return float(seconds - 1e-3 * report["timing"]["driver_ms"])


def peer_seconds(peer: Callable[[], Any], total: float) -> float:
    seconds, found = timed(peer)
    if not math.isclose(found, total, rel_tol=1e-6):
        sys.exit("a peer's sum is wrong")
    return seconds


def compare(work: str, arguments: list[str], total: float, peers: Peers) -> None:
    run("sum.ini", *arguments)
    for cores in sorted({1, min(4, len(CORES)), len(CORES)}):
        # Only the last peer may have threads of its own.
        names = [*peers][0 if cores == 1 else -1 :]
        with on_cores(cores):
            turns = [
                [
                    own_seconds(arguments, total),
                    *(peer_seconds(peers[name], total) for name in names),
                ]
                for _ in range(TRIALS)
            ]
        own, *others = map(statistics.median, zip(*turns))
        shown = [
            f"{name} {each:.2f} ({each / own:.2f}x)"
            for name, each in zip(names, others)
        ]
        print(f"| {work} | {cores} | {own:.2f} | {', '.join(shown)} |", flush=True)


def table(size: int) -> None:
    rows = 200_000
    frame = pandas.DataFrame(
        {
            "id": np.arange(rows),
            "time": (np.datetime64("2026-01-01T00:00:00") + np.arange(rows)).astype(
                str
            ),
            "endpoint": RANDOM.choice(["/api/users", "search", "health, deep"], rows),
            "status": RANDOM.choice([200, 404, 500], rows),
            "latency": RANDOM.lognormal(3, 1, rows),
            "bytes": RANDOM.integers(0, 10**6, rows),
        }
    )
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    copies = -(-size // len(body))
    with open("log.csv", "wb") as file:
        file.writelines([header, b"\n", *[body] * copies])
    wanted = arrow_csv.ConvertOptions(include_columns=["latency"])
    compare(
        "one column of a CSV",
        ["log.csv", "--set=input.column=latency"],
        math.fsum(frame.latency.tolist() * copies),
        {
            "pandas": lambda: pandas.read_csv(
                "log.csv", usecols=["latency"]
            ).latency.sum(),
            "PyArrow": lambda: arrow_csv.read_csv("log.csv", convert_options=wanted)[0]
            .to_numpy()
            .sum(),
        },
    )


def stack(size: int) -> None:
    pages = RANDOM.poisson(900, (8, 1024, 1024)).astype("u2")
    paths = [f"{i}.tif" for i in range(max(size // 2 // pages.nbytes, 1))]
    for compression in "zlib", None:
        tifffile.imwrite("pages.tif", pages, compression=compression)
        for path in paths:
            shutil.copy("pages.tif", path)
        compare(
            f"TIFF stacks, {'Deflate' if compression else 'uncompressed'}",
            paths,
            int(pages.sum()) * len(paths),
            {
                "tifffile": lambda: sum(
                    int(
                        tifffile.imread(
                            path, maxworkers=len(os.sched_getaffinity(0))
                        ).sum()
                    )
                    for path in paths
                )
            },
        )


def archive(size: int) -> None:
    member = RANDOM.standard_normal(1 << 18).astype("f4")
    count = max(size // 4 // member.nbytes, 1)
    np.savez_compressed("many.npz", *[member] * count)
    compare(
        f"a deflated .npz of {count} members",
        ["many.npz"],
        float(sum(map(Fraction, member.tolist())) * count),
        {
            "NumPy": lambda: sum(
                float(each.sum(dtype="f8")) for each in np.load("many.npz").values()
            )
        },
    )


def many_tensors() -> None:
    tensors = RANDOM.standard_normal((TENSORS, 8, 32)).astype("f4")
    safetensors.save_file(
        {f"layers.{i:05}.w": x for i, x in enumerate(tensors)}, "many.safetensors"
    )
    job = str(ROOT / "configs/checkpoint.ini"), "many.safetensors", "--each"
    lines = run(*job)[1].read_text().splitlines()
    if [json.loads(line)["result"]["max"] for line in lines] != tensors.max(
        (1, 2)
    ).tolist():
        sys.exit("--each: the results are wrong")
    seconds = statistics.median(run(*job)[0] for _ in range(TRIALS))
    last = json.loads(Path("report.json").read_text().splitlines()[-1])
    print(
        f"\n--each over {TENSORS} tensors on {last['device']}: {seconds:.2f} s (target 1), "
        f"{1e-3 * last['timing']['driver_ms']:.2f} of them starting the driver"
    )


def main() -> None:
    size = int(sys.argv[2] if len(sys.argv) > 2 else 1024) << 20
    with tempfile.TemporaryDirectory(
        dir=sys.argv[1] if len(sys.argv) > 1 else None
    ) as folder:
        os.chdir(folder)
        Path("sum.ini").write_text("[reduce]\n")
        print(
            f"pandas {pandas.__version__}, PyArrow {arrow.__version__}, tifffile {tifffile.__version__}, NumPy {np.__version__}; seconds\n"
        )
        print("| work | cores | gpuprim | peers |\n|---|--:|--:|---|")
        for measure in table, stack, archive:
            measure(size)
        many_tensors()


if __name__ == "__main__":
    main()
