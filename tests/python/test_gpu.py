"""Streams, graphs and copies. The data is written behind a long wait, so any other stream sees zeros."""

import os
import subprocess
import sys
import time
import weakref
from pathlib import Path

import pytest

import gpuprim

N, CYCLES = 1 << 22, 10**9
WAIT = f'extern "C" __global__ void wait() {{ for (auto t = clock64(); clock64() < t + {CYCLES};); }}'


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
    wait = cupy.RawKernel(WAIT, "wait")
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


def test_stats_wait_for_torchs_stream_that_made_them(torch_on_gpu):
    torch = torch_on_gpu
    x, side = torch.ones(N, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    for value in range(2, 6):
        with torch.cuda.stream(side):
            torch.cuda._sleep(CYCLES // 5)
            stats = gpuprim.stats(x.fill_(value), "mean")
        assert stats.mean == value


def test_stats_wait_for_cupys_stream_that_made_them(cupy):
    wait = cupy.RawKernel(WAIT, "wait")
    x = cupy.zeros(N, "f4")
    x += 0
    cupy.cuda.Device().synchronize()
    side = cupy.cuda.Stream(non_blocking=True)
    for value in range(1, 3):
        with side:
            wait((1,), (1,), ())
            x += 1
            stats = gpuprim.stats(x, "mean")
        assert stats.mean == value


def test_a_jax_array_is_held_until_it_is_read(cupy, jax):
    wait = cupy.RawKernel(WAIT, "wait")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        gpuprim.sum(jax.numpy.full(N, 1.0))
        jax.numpy.full(N, 7.0).block_until_ready()
        stream.synchronize()
        x = jax.numpy.full(N, 3.0).block_until_ready()
        wait((1,), (1,), ())
        total = gpuprim.sum(x)
        del x
        # JAX gives these the memory that it has got back.
        others = [jax.numpy.full(N, 7.0).block_until_ready() for _ in range(4)]
        assert float(total) == 3 * N
    del others


def test_a_capsule_is_let_go_once_its_array_is_read(torch_on_gpu):
    torch = torch_on_gpu
    owners = []

    class Foreign:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, **_):
            tensor = torch.full((N,), 3.0, device="cuda")
            owners.append(weakref.ref(tensor.untyped_storage()))
            return torch.utils.dlpack.to_dlpack(tensor)

    gpuprim.sum(Foreign())
    torch.cuda._sleep(CYCLES)
    total = gpuprim.sum(Foreign())
    assert owners[-1]() is not None
    assert float(total) == 3 * N
    deadline = time.monotonic() + 10
    while owners[-1]() is not None:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_thousand_ranges_share_one_plan(torch_on_gpu):
    torch = torch_on_gpu
    x = torch.zeros(N, device="cuda")

    gpuprim.clear_plans()
    for top in range(1, 1001):
        assert gpuprim.histogram(x, 1 << 20, (0, top))[0][0] == N
    assert len(gpuprim._plans._plans) == 1


def test_new_numbers_wait_for_nothing_and_keep_their_order(torch_on_gpu):
    torch = torch_on_gpu
    x = torch.arange(100.0, device="cuda")

    def ask(limit):
        return (
            gpuprim.count(x, f"x > {limit}"),
            gpuprim.histogram(x, 1, (limit, 99))[0],
            gpuprim.histogram(x, [-1, limit, 99])[0][1],
            gpuprim.sobol(8, 3, rng=int(limit), like=x),
        )

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        del [ask(0.5) for _ in range(20)][:]
        stream.synchronize()
        torch.cuda._sleep(CYCLES)
        answers = [ask(step + 0.5) for step in range(20)]
        assert not stream.query()
        for step, (*counts, points) in enumerate(answers):
            assert [int(each) for each in counts] == [99 - step] * 3
            assert points.tolist() == gpuprim.sobol(8, 3, rng=step).tolist()


def test_a_graph_keeps_its_numbers_and_outlives_its_plans(torch_on_gpu):
    torch = torch_on_gpu
    x, graph = torch.zeros(N, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        gpuprim.histogram(x, 1 << 20, (0, 1))
    with torch.cuda.graph(graph, stream=stream):
        many = gpuprim.histogram(x, 1 << 20, (0, 4))[0]
        few = gpuprim.histogram(x, [0, 2, 4])[0]
    with torch.cuda.stream(stream):
        gpuprim.histogram(x, 1 << 20, (7, 9))
        gpuprim.histogram(x, [0, 5, 9])
    gpuprim.clear_plans()
    x.fill_(3)
    graph.replay()
    assert (int(many[3 << 18]), few.tolist()) == (N, [0, N])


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
    x.fill_(2)
    graph.replay()
    assert answers[-1].max == 2


def test_a_plan_waits_for_nothing_and_keeps_its_order_across_streams(torch_on_gpu):
    torch = torch_on_gpu
    x, side = torch.ones(N, device="cuda"), torch.cuda.Stream()
    plan = gpuprim.Plan("[reduce]\nops = sum, mean\nwhere = x > T", T=0.5)
    plan(x).sum.item()
    with torch.cuda.stream(side):
        x.fill_(1)
        torch.cuda._sleep(CYCLES)
        plan.update(x.fill_(3))
        plan.set("T", 5)
        plan.update(x)
    total = plan.result().sum
    assert not side.query()
    assert total == 4 * N


def test_a_captured_update_adds_at_every_replay(torch_on_gpu):
    torch = torch_on_gpu
    x, graph = torch.zeros(N, device="cuda"), torch.cuda.CUDAGraph()
    configs = (
        "[reduce]\nops = mean, std, min",
        "[histogram]\nbins = 2\nrange = 0, 4\nweights = x",
    )
    plans = [*map(gpuprim.Plan, configs)]
    for plan in plans:
        plan(x)
    with torch.cuda.graph(graph):
        for plan in plans:
            plan.update(x)
    for _ in range(2):
        for plan in plans:
            plan.reset()
        for value in 1, 3:
            x.fill_(value)
            graph.replay()
        assert [*map(float, plans[0].result().values())] == [2, 1, 1]
        assert plans[1].result().sums.tolist() == [N, 3 * N]


def test_a_plan_with_positions_is_captured_with_its_reset(torch_on_gpu):
    torch = torch_on_gpu
    x, graph = torch.zeros(N, device="cuda"), torch.cuda.CUDAGraph()
    plan, rows = (
        gpuprim.Plan("[reduce]\nops = argmax"),
        gpuprim.Plan("[reduce]\naxis = 1"),
    )
    plan(x), rows(x.view(2, -1))
    with torch.cuda.graph(graph):
        with pytest.raises(ValueError, match="inside the capture"):
            plan.update(x)
        plan.reset()
        plan.update(x[:5])
        plan.update(x)
        found, sums = plan.result(), rows(x.view(2, -1))
    del plan, rows
    for place in 7, 9:
        x[place] = place
        graph.replay()
        assert found.argmax == 5 + place
    assert sums.sum.tolist() == [16, 0]


def test_an_own_kernel_is_launched_captured_and_compiled(torch_on_gpu):
    torch = torch_on_gpu
    plan = gpuprim.Plan(Path(__file__).parents[2] / "configs/saxpy.ini", N=1000)
    x, y, graph = (
        torch.ones(1000, device="cuda"),
        torch.zeros(1000, device="cuda"),
        torch.cuda.CUDAGraph(),
    )
    plan(x=x, y=y)
    with torch.cuda.graph(graph):
        plan(x=x, y=y, a=10)
    graph.replay()
    graph.replay()

    def step(x, y):
        plan(x=100 * x, y=y)
        return y + 1

    assert (torch.compile(step, fullgraph=True, backend="aot_eager")(x, y) == 223).all()
    with pytest.raises(ValueError, match="that is 1000, but the array has 999"):
        plan(x=x, y=y[1:])
    with pytest.raises(TypeError, match="on a GPU"):
        plan(x=x.cpu(), y=y.cpu())
    assert (y == 222).all()


def test_a_view_is_not_copied(torch_on_gpu):
    torch = torch_on_gpu
    x = torch.ones(N, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert gpuprim.sum(x[1:]) == N - 1
    assert gpuprim.sum(x[::2]) == N // 2
    assert gpuprim.sum(x.view(-1, 4)[:, 1:], 0).tolist() == [N // 4] * 3
    assert torch.cuda.max_memory_allocated() < before + N


def test_another_librarys_gpu_array_comes_through_dlpack(torch_on_gpu):
    class Foreign:
        tensor = torch_on_gpu.full((5,), 2.0, device="cuda")
        __dlpack__, __dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    assert float(gpuprim.sum(Foreign())) == 10


def test_the_nvrtc_that_pip_installed_comes_first(tmp_path):
    if gpuprim._handle.gpu_of("auto") is None:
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
