import importlib
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


BIN = Path(__file__).parents[2] / os.environ.get("GPUPRIM_TEST_BUILD", "build") / "bin"


def library(name):
    """make test-gpu needs every library; elsewhere their tests are skipped."""
    if os.environ.get("GPUPRIM_TEST_BIG"):
        return importlib.import_module(name)
    return pytest.importorskip(name)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    shared = os.environ.get("GPUPRIM_TEST_CACHE")
    os.environ["GPUPRIM_CACHE_DIR"] = shared or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def torch():
    return library("torch")


@pytest.fixture
def torch_on_gpu(torch):
    if not os.environ.get("GPUPRIM_TEST_BIG") and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return torch


@pytest.fixture
def cupy():
    return library("cupy")


@pytest.fixture
def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    return library("jax")


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def put(request):
    """Makes an array of one library from NumPy's."""
    if request.param == "numpy":
        return np.array
    if request.param == "cupy":
        return request.getfixturevalue("cupy").array
    device = request.param.removeprefix("torch-")
    torch = request.getfixturevalue("torch" if device == "cpu" else "torch_on_gpu")
    return lambda values: torch.from_numpy(np.array(values)).to(device)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the lines of JSON, with as_json=False what people see, or with refused=True the message."""
    monkeypatch.chdir(tmp_path)

    def call(
        config,
        *arguments,
        as_json=True,
        stdin=b"",
        refused=False,
        ranks=0,
        fails_check=False,
    ):
        Path("job.ini").write_text(config)
        program = [BIN / "gpuprim-run"]
        if ranks:
            if not (BIN / "gpuprim-mpi").exists():
                pytest.skip("no MPI")
            launch = f"mpirun --allow-run-as-root --oversubscribe -n {ranks}"
            program = [*launch.split(), BIN / "gpuprim-mpi"]
        command = [*program, "job.ini", "--verify", *arguments, *["--json"] * as_json]
        done = subprocess.run(command, input=stdin, capture_output=True, check=False)
        assert done.returncode == (2 if refused else 4 * fails_check), (
            done.stderr.decode()
        )
        if refused:
            assert not done.stdout
            return done.stderr.decode()
        lines = done.stdout.splitlines()
        call.stderr = done.stderr.decode()
        return [*map(json.loads, lines)] if as_json else done.stdout.decode()

    return call


def pytest_terminal_summary(terminalreporter):
    """The lines that tests/run.sh counts."""
    if os.environ.get("CMOCKA_MESSAGE_OUTPUT") != "TAP":
        return
    for outcome, lead in (
        ("passed", "ok 0 -"),
        ("skipped", "ok 0 # SKIP"),
        ("failed", "not ok 0 -"),
        ("error", "not ok 0 -"),
    ):
        for report in terminalreporter.stats.get(outcome, []):
            terminalreporter.write_line(f"{lead} {report.nodeid}")
