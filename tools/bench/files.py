"""Times a file in the page cache on its way to a histogram, beside NumPy and CuPy.

Usage: files.py [FOLDER]. It needs a GPU, CuPy, and 10 GiB in FOLDER. Exits 1 if a target is missed.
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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

MIB, GIB = 1 << 20, 1 << 30
BLOCK_BYTES = 64 * MIB
TRIALS = 5
PEER_TARGET, PINNED_TARGET, BUFFER_TARGET_MIB, GROWTH_LIMIT_MIB = 12, 0.55, 256, 4
OWN = ["build/bin/gpuprim-run", "config/histo256.ini", "--backend", "cuda", "--json"]
PEER = """
import sys, cupy, numpy
print(cupy.bincount(cupy.asarray(numpy.fromfile(sys.argv[1], "u1")), minlength=256).tolist())
"""


@dataclass
class Process:
    printed: Any
    seconds: float
    host_mib: float
    device_mib: float


def resident_bytes(pid: int) -> int:
    """Sampled, since a child's own record of its peak starts from its parent's."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGESIZE"
        )
    return 0


def run(command: list[str], cupy: Any = None) -> Process:
    """With `cupy`, its memory is watched too, which costs time."""
    free = least_free = cupy.cuda.runtime.memGetInfo()[0] if cupy else 0
    most_resident = 0
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=out)
        while cupy and child.poll() is None:
            least_free = min(least_free, cupy.cuda.runtime.memGetInfo()[0])
            most_resident = max(most_resident, resident_bytes(child.pid))
        if child.wait() != 0:
            sys.exit(f"{command[0]} failed")
        seconds = time.perf_counter() - start
        out.seek(0)
        return Process(
            json.load(out), seconds, most_resident / MIB, (free - least_free) / MIB
        )


def pinned_rate(cupy: Any) -> float:
    host, device = cupy.cuda.alloc_pinned_memory(256 * MIB), cupy.cuda.alloc(256 * MIB)
    seconds = []
    for _ in range(TRIALS):
        start = time.perf_counter()
        device.copy_from_host(host.ptr, 256 * MIB)
        cupy.cuda.runtime.deviceSynchronize()
        seconds.append(time.perf_counter() - start)
    return 256 * MIB / min(seconds)


def streaming_rate(report: Any) -> float:
    timing = report["timing"]
    return float(1e3 * report["n"] / (timing["total_ms"] - timing["driver_ms"]))


def verdict(figure: str, met: bool) -> bool:
    print(f"{figure}: {'met' if met else 'MISSED'}", flush=True)
    return met


def measure(path: Path) -> bool:
    cupy = importlib.import_module("cupy")
    block = np.random.default_rng(0).integers(0, 256, BLOCK_BYTES, dtype="u1")
    counts = np.bincount(block)

    def check(got: list[int]) -> None:
        if got != (counts * (path.stat().st_size // BLOCK_BYTES)).tolist():
            sys.exit("the counts are wrong")

    def run_own(size: int, watch: bool) -> Process:
        with path.open("ab") as file:
            while file.tell() < size:
                file.write(block.data)
        process = run([*OWN, str(path)], cupy if watch else None)
        check(process.printed["result"]["counts"])
        return process

    pinned = pinned_rate(cupy)
    run_own(0, False)  # fills the kernel cache
    empty, small = run_own(0, True), run_own(GIB, True)
    trials = [run_own(8 * GIB, False) for _ in range(TRIALS)]
    large = run_own(10 * GIB, True)

    seconds = statistics.median(trial.seconds for trial in trials)
    rate = statistics.median(streaming_rate(trial.printed) for trial in trials)
    host = [each.host_mib - empty.host_mib for each in (small, large)]
    device = [each.device_mib - empty.device_mib for each in (small, large)]
    print(f"{large.printed['device']}; 8 GiB, whole process: {seconds:.2f} s")
    met = verdict(
        f"streaming: {rate / 1e9:.1f} GB/s; a pinned copy {pinned / 1e9:.1f} GB/s; "
        f"{rate / pinned:.0%} (target {PINNED_TARGET:.0%})",
        rate / pinned >= PINNED_TARGET,
    )
    met &= verdict(
        f"peak MiB beyond an empty file's {empty.host_mib:.0f}, at 1 and 10 GiB: host {host[0]:.0f} and "
        f"{host[1]:.0f}, device {device[0]:.0f} and {device[1]:.0f} (target {BUFFER_TARGET_MIB} in all)",
        host[1] + device[1] <= BUFFER_TARGET_MIB
        and host[1] + device[1] - host[0] - device[0] <= GROWTH_LIMIT_MIB,
    )

    os.truncate(path, 8 * GIB)
    run(
        [sys.executable, "-c", PEER, "config/histo256.ini"]
    )  # fills CuPy's kernel cache
    peer = run([sys.executable, "-c", PEER, str(path)])
    print(f"NumPy and CuPy {peer.seconds:.2f} s")
    check(peer.printed)
    ratio = peer.seconds / seconds
    return met & verdict(f"{ratio:.1f}x (target {PEER_TARGET}x)", ratio >= PEER_TARGET)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(
        dir=sys.argv[1] if len(sys.argv) > 1 else None
    ) as folder:
        sys.exit(not measure(Path(folder) / "bytes.bin"))
