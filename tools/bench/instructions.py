"""Counts the instructions that a kernel spends on an element. It needs nvdisasm, but no GPU.

Usage: instructions.py ARCH [JOB...], where a JOB is settings joined by ';', as in 'input.type=f32;reduce.ops=sum'.
The count is that of the shortest way through the main loop, so it leaves out branches for rare values.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

INSPECT = Path(__file__).resolve().parents[2] / "build/bin/gpuprim-inspect"
VECTOR_BITS = 128
RANGE = "histogram.bins=256;histogram.range=-4,4"
CHECKPOINT = "reduce.ops=min max mean std nan_count;reduce.nan=omit"
JOBS = [
    f"input.type={name};{work}"
    for work in (
        "reduce.ops=sum",
        "reduce.precision=fast",
        "reduce.ops=norm",
        CHECKPOINT,
        RANGE,
        f"{RANGE};histogram.map=log10(x)",
        "reduce.map=tanh(x)",
        "reduce.map=x^2.5",
    )
    for name in ("f32", "bf16")
]

LINE = re.compile(r"^(\.L_x_\d+):|/\*[0-9a-f]+\*/\s+(.*?) ;", re.MULTILINE)
BRANCH = re.compile(r"\bBRA\b.*`\((\.L_x_\d+)\)")
IN_F64 = re.compile(r"\b(DADD|DMUL|DFMA|DSETP|DMNMX)\b|\b[FI]2[FI]\S*\.[FSU]64|64H\b")
LOAD = re.compile(r"\bLDG\.E\.(EF|STRONG\.GPU)\.128")
# The loop over whole tiles is the one whose loads share an address.
NEXT_LOAD = re.compile(LOAD.pattern + r".*\+0x")


def listing(architecture: str, job: str) -> str:
    with tempfile.NamedTemporaryFile(suffix=".ini") as empty:
        settings = [f"--set={setting}" for setting in job.split(";")]
        command = [str(INSPECT), empty.name, "--arch", architecture, "--sass"]
        return subprocess.check_output(command + settings, text=True)


def shortest_way(
    code: list[str], targets: dict[int, int], first: int, last: int
) -> list[str]:
    ways: dict[int, list[str]] = {first: []}
    for at in range(first, last):
        if at not in ways:
            continue
        is_jump = at in targets and re.fullmatch(r"BRA `\S+", code[at])
        for step in targets.get(at, 0), 0 if is_jump else at + 1:
            if step > at and (step not in ways or len(ways[at]) < len(ways[step]) - 1):
                ways[step] = [*ways[at], code[at]]
    return [*ways[last], code[last]] if last in ways else []


def loops(sass: str) -> Iterator[list[str]]:
    code: list[str] = []
    labels = {}
    for label, instruction in LINE.findall(sass.split("//-----")[1]):
        labels[label] = len(code)
        code += [instruction] * bool(instruction)
    branches = ((at, BRANCH.search(each)) for at, each in enumerate(code))
    targets = {at: labels[branch[1]] for at, branch in branches if branch}
    for last, first in targets.items():
        if first < last:
            yield shortest_way(code, targets, first, last)


def count(pattern: re.Pattern[str], way: list[str]) -> int:
    return sum(bool(pattern.search(each)) for each in way)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(f"| job on {sys.argv[1]} | instructions | in f64 |\n|---|--:|--:|")
    for job in sys.argv[2:] or JOBS:
        ways = loops(listing(sys.argv[1], job))
        way = max(ways, key=lambda each: (count(NEXT_LOAD, each), -len(each)))
        bits = re.search(r"input\.type=[a-z]+(\d+)", job)
        if not bits or not count(LOAD, way):
            sys.exit(f"{job}: it needs input.type, and a kernel that loads vectors")
        elements = count(LOAD, way) * VECTOR_BITS / int(bits[1])
        print(
            f"| `{job}` | {len(way) / elements:.1f} | {count(IN_F64, way) / elements:.2f} |"
        )


if __name__ == "__main__":
    main()
