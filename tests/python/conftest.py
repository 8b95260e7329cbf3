import importlib
import os

import numpy as np
import pytest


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
