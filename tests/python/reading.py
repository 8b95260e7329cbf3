"""What gpuprim reads from a file, and how it refuses one."""

import io
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
from conftest import BIN

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
# The greatest of a tile of one element is that element, in its place.
ELEMENTS = "[reduce]\nblock = 1\nops = max\n"
SUMS = "[reduce]\nops = sum, argmax\n"
ON_CPU = ("--backend", "cpu")


def sample(dtype, shape, seed=1):
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "fb":
        return (
            random.standard_normal(shape)
            .clip(0 if dtype.kind == "b" else -9)
            .astype(dtype)
        )
    most = min(np.iinfo(dtype).max, 2**40)
    return random.integers(-most if dtype.kind == "i" else 0, most, shape).astype(dtype)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def settings(**keys):
    return [f"--set=input.{key}={value}" for key, value in keys.items()]


def check_elements(run, path, array, ranks=0, stdin=b"", **keys):
    """Gives the warning."""
    (report,) = run(
        ELEMENTS, path, *ON_CPU, *settings(**keys), ranks=ranks, stdin=stdin
    )
    assert report["result"]["max"] == array.tolist()
    dtype = np.dtype("u1" if array.dtype == bool else array.dtype)
    assert report["type"] == f"{dtype.kind}{8 * dtype.itemsize}"
    return report.get("warning", "")


def sums_of(array):
    return {"sum": math.fsum(array.ravel().tolist()), "argmax": array.argmax()}


def check_sums(run, path, array, *arguments, ranks=0, **keys):
    """On the GPU, if there is one."""
    (report,) = run(SUMS, path, *arguments, *settings(**keys), ranks=ranks)
    assert (report["n"], report["result"]) == (array.size, sums_of(array))
    return report.get("warning", "")


def by_tensor(reports):
    return {
        each["input"].split(":")[1]: each["result"] or each["warning"]
        for each in reports
    }


def refusal(run, path, *arguments, stdin=b"", **keys):
    message = run(
        SUMS, path, *ON_CPU, *arguments, *settings(**keys), stdin=stdin, refused=True
    )
    assert ("stdin" if path == "-" else str(path)) in message
    return message


def damaged(path, at=None, lost=0):
    """A copy with one byte changed, or without its last bytes."""
    content = bytearray(Path(path).read_bytes())
    if at is not None:
        content[at] ^= 0x55
    copy = Path(f"bad-{path}")
    copy.write_bytes(content[: len(content) - lost])
    return copy


def count_and_peak_mib(path, **keys):
    # A child's peak starts from its parent's size, so a small parent stands between.
    parent = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    Path("zeros.ini").write_text("[count]\nwhere = x == 0\n")
    command = [
        BIN / "gpuprim-run",
        "zeros.ini",
        path,
        "--json",
        *ON_CPU,
        *settings(**keys),
    ]
    report, peak = subprocess.check_output(
        [sys.executable, "-Sc", parent, *command]
    ).splitlines()
    return json.loads(report)["result"]["count"], int(peak) >> 10
