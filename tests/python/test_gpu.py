"""Streams, graphs and copies. The data is written behind a long wait, so any other stream sees zeros."""

import os
import subprocess
import sys

import numpy as np
import pytest

import gpuprim
from gpuprim import _dlpack

N, CYCLES = 1 << 22, 10**9


def ask_all(x):
    return (
        gpuprim.sum(x),
        gpuprim.count(x),
        gpuprim.histogram(x, 2, (0, 4))[0],
        gpuprim.stats(x, "max"),
    )


def check_threes(answers):
    total, count, counts, stats = answers
    assert (float(total), int(count), counts.tolist(), stats.max) == (
        3 * N,
        N,
        [0, N],
        3,
    )


def test_torchs_side_stream_is_followed_and_not_waited_for(torch_on_gpu):
    torch = torch_on_gpu
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = torch.ones(N, device="cuda")
        ask_all(x.fill_(0))
        torch.cuda._sleep(CYCLES)
        answers = ask_all(x.fill_(3))
        assert not stream.query()
        check_threes(answers)


def test_cupys_side_stream_is_followed_and_not_waited_for(cupy):
    source = 'extern "C" __global__ void wait() { for (auto t = clock64(); clock64() < t + %d;); }'
    wait = cupy.RawKernel(source % CYCLES, "wait")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.ones(N, "f4")
        x *= 0
        x += 0
        ask_all(x)
        wait((1,), (1,), ())
        x += 3
        answers = ask_all(x)
        assert not stream.done
        check_threes(answers)


def test_a_call_is_captured_in_torchs_graph(torch_on_gpu):
    torch = torch_on_gpu
    x, graph = torch.zeros(N, device="cuda"), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        ask_all(x)
    with torch.cuda.graph(graph, stream=stream):
        answers = ask_all(x)
    x.fill_(3)
    graph.replay()
    graph.replay()
    check_threes(answers)


def test_a_contiguous_view_is_not_copied(torch_on_gpu):
    torch = torch_on_gpu
    x = torch.ones(N, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert gpuprim.sum(x[1:]) == N - 1
    assert torch.cuda.max_memory_allocated() < before + N


def test_another_librarys_gpu_array_comes_through_dlpack(torch_on_gpu):
    class Foreign:
        tensor = torch_on_gpu.full((5,), 2.0, device="cuda")
        __dlpack__, __dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    assert float(gpuprim.sum(Foreign())) == 10


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("?", "u8"), ("i2", "i16"), ("u8", "u64"), ("f2", "f16"), ("c8", None)],
)
def test_a_capsule_is_read(dtype, name):
    x = np.zeros(9, dtype)[3:]
    assert _dlpack.describe(x.__dlpack__()) == (x.ctypes.data, name, None)


def test_the_nvrtc_that_pip_installed_comes_first(tmp_path):
    if gpuprim._plans.first_gpu() is None:
        pytest.skip("no GPU")
    folder = tmp_path / "nvidia" / "cu13" / "lib"
    folder.mkdir(parents=True)
    (folder / "libnvrtc.so.13").write_text("not a library")
    (tmp_path / "nvidia" / "__init__.py").touch()
    path = os.pathsep.join([str(tmp_path), *sys.path])
    script = "import gpuprim; gpuprim.integrate('x[0]', 1, device=0)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert f"cannot load NVRTC: {folder}" in done.stderr
