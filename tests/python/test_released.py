"""What users of an earlier release wrote and stored keeps working."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASED, LIB = ROOT / "tests/released", ROOT / "build/lib"
REPORTS = [
    json.loads(line) for line in (RELEASED / "reports.jsonl").read_text().splitlines()
]
STAND_IN = {"STANDIN_DEVICE": "turing", "LD_LIBRARY_PATH": str(ROOT / "build/standin")}
# The values of other members, such as times and paths, need only keep their JSON type.
FIXED = {"primitive", "backend", "type", "n", "result", "verified", "input", "ranks"}


def run(command, folder, **variables):
    path = f"{ROOT}/build/bin:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "RELEASED": str(RELEASED)} | variables
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


def test_the_c_program_runs_unchanged(tmp_path):
    build = f"cc -std=c11 $RELEASED/program.c {LIB}/libgpuprim.so.0 -Wl,-rpath,{LIB}"
    assert run(f"{build} && ./a.out $RELEASED/configs", tmp_path) == (
        0,
        "all as in 0.1.0\n",
        "",
    )


def test_the_python_script_runs_unchanged():
    # Its skip spoils the balance of the points, which is now warned of.
    strict = "-W error -W 'ignore:skip is no multiple'"
    assert run(f"{sys.executable} {strict} $RELEASED/script.py", ".") == (
        0,
        "all as in 0.1.0\n",
        "",
    )


def test_every_name_is_still_exported():
    listed = run(
        f"nm -D --defined-only --format=just-symbols {LIB}/libgpuprim.so.0", "."
    )[1]
    assert (
        set((RELEASED / "exports.txt").read_text().split()) - set(listed.split())
        == set()
    )


def kind_of(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def check_members(got, wanted, path, is_fixed):
    """There may be more. A setting is a number or auto, as the timing falls."""
    assert kind_of(got) == kind_of(wanted) or "auto" in (got, wanted), path
    if isinstance(wanted, dict):
        assert set(wanted) - set(got) == set(), path
        for name, value in wanted.items():
            check_members(
                got[name],
                value,
                f"{path}/{name}",
                is_fixed or (not path and name in FIXED),
            )
    elif isinstance(wanted, list):
        assert (
            len(got) == len(wanted) if is_fixed else len(got) >= min(len(wanted), 1)
        ), path
        for mine, theirs in zip(got, wanted):
            check_members(mine, theirs, path, is_fixed)
    elif is_fixed and isinstance(wanted, float):
        # Deviations and transcendental functions may differ in their last digits.
        assert got == pytest.approx(
            wanted, rel=1e-9 if "sum" not in path else 0, abs=0
        ), path
    elif is_fixed:
        assert (type(got), got) == (type(wanted), wanted), path


@pytest.mark.parametrize("stored", REPORTS, ids=lambda stored: stored["command"])
def test_a_command_gives_its_status_and_members(stored, tmp_path):
    needs_stand_in = stored["gpu"] and not os.environ.get("GPUPRIM_TEST_BIG")
    variables = (
        {"GPUPRIM_CACHE_DIR": str(tmp_path)} if "-tune" in stored["command"] else {}
    )
    status, out, err = run(
        stored["command"], tmp_path, **variables, **(STAND_IN if needs_stand_in else {})
    )
    assert status == stored["status"], err
    assert "warning" not in err
    reports = [json.loads(line) for line in out.splitlines()]
    assert len(reports) == len(stored["reports"])
    for got, wanted in zip(reports, stored["reports"]):
        check_members(got, wanted, "", False)


def test_the_cache_entry_is_whole_and_the_tuning_record_opens(tmp_path):
    cache = shutil.copytree(RELEASED / "cache", tmp_path / "cache")
    (record,) = cache.glob("*.tuning")
    status, out, _ = run(
        "gpuprim-cache verify && gpuprim-cache prune && gpuprim-cache list --json",
        tmp_path,
        GPUPRIM_CACHE_DIR=str(cache),
    )
    listing = json.loads(out.splitlines()[-1])
    assert status == 0
    assert [entry["kernel"] for entry in listing["entries"]] == ["evict"]
    assert str(record) in json.dumps(listing)
    # A record is a config, so the same reader opens it beside a job's own sections.
    (tmp_path / "job.ini").write_text(
        record.read_text() + "[input]\ntype = i32\n[count]\nwhere = x\n"
    )
    settings = json.loads(
        run("gpuprim-inspect job.ini --arch sm_90 --json", tmp_path)[1]
    )["settings"]
    assert [
        settings[key]["value"] for key in ("algorithm", "block_threads", "max_blocks")
    ] == ["block_atomic", 96, 3]
