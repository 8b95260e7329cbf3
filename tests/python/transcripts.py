"""Follows a page of the manual as a reader would, in one shell.

A `console` block has commands after "$ ", each with its output. A `cfg` or `py` block is a file
whose name is in its first line. test_docs.py runs the blocks of the other languages.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
HAS_GPU = bool(os.environ.get("GPUPRIM_TEST_BIG"))
DOWNLOAD, NEEDS_GPU = "hf download ", "gpuprim-tune "
FOLDERS = [ROOT / "build/bin", Path(sys.executable).parent, os.environ["PATH"]]
PATH = os.pathsep.join(map(str, FOLDERS))


class Step(NamedTuple):
    command: str
    output: str
    status: int = 0


def blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def steps(page):
    """What the page says. A command succeeds unless the page goes on to print its status."""
    found = []
    for block in blocks(page, "console"):
        for text in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, output = text.split("\n", 1)
            if command == "echo $?":
                found[-1] = found[-1]._replace(status=int(output))
            else:
                found.append(Step(command, output))
    return found


def follow(page, folder):
    """What really happens, or None for a step that is not taken. The caller does any download."""
    for text in blocks(page, "cfg") + blocks(page, "py"):
        (folder / text.split()[1]).write_text(text)
    (folder / "build").symlink_to(ROOT / "build")
    left_out = DOWNLOAD if HAS_GPU else (DOWNLOAD, NEEDS_GPU)
    commands = [step.command for step in steps(page)]
    script = "".join(
        f"eval {shlex.quote(command)} > .{i}.output 2>&1; echo $? > .{i}.status\n"
        for i, command in enumerate(commands)
        if not command.startswith(left_out)
    )
    # The tutorial shows a cache miss, so the cache must be new.
    own = {"PATH": PATH, "GPUPRIM_CACHE_DIR": str(folder / ".cache")}
    subprocess.run(["bash", "-c", script], cwd=folder, env=os.environ | own, check=True)
    return [
        None
        if command.startswith(left_out)
        else Step(
            command,
            (folder / f".{i}.output").read_text(),
            int((folder / f".{i}.status").read_text()),
        )
        for i, command in enumerate(commands)
    ]


def steady(output):
    """The output without blank lines, and without what depends on the device or the compiler."""
    for varying, replacement in (
        (r"^gpuprim-run: running on the CPU.*", ""),
        (r"^(time {7}\d|ptx {8}|settings {3}).*(\n {11}.*)*", ""),
        (r"^kernel +\w+: .*", ""),
        (r"^(\w+ of \d+ \w+ on) .*", r"\1"),
        (r"^(registers|spills) +[1-9].*", r"\1 some"),
        (r"(%[a-z]+)\d+", r"\1"),
    ):
        output = re.sub(varying, replacement, output, flags=re.MULTILINE)
    return [line.rstrip() for line in output.splitlines() if line.strip()]


def shows(shown, output):
    """Whether the page's lines are the output's, where a line of dots stands for any others."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n"
        for line in steady(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in steady(output))))
