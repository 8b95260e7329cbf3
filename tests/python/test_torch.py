"""Gradients, torch.compile and a training loop, on the GPU if there is one."""

import runpy
from pathlib import Path

import pytest

import gpuprim

ROOT = Path(__file__).parents[2]


@pytest.fixture
def device(torch):
    torch._dynamo.reset()
    return "cuda" if torch.cuda.is_available() else "cpu"


def flat(found):
    if isinstance(found, gpuprim.Statistics):
        found = [found[name] for name in found._names]
    if isinstance(found, (tuple, list)):
        return [leaf for each in found for leaf in flat(each)]
    return [found]


def leaves(found):
    return [each.tolist() if hasattr(each, "tolist") else each for each in flat(found)]


CALLS = {
    "sum": lambda x: (
        gpuprim.sum(x),
        gpuprim.sum(x.int()),
        gpuprim.sum(x.long()),
        gpuprim.sum(x.T, 1),
        gpuprim.sum(x, block=(2, 4)),
    ),
    "stats": lambda x: (
        gpuprim.stats(x),
        gpuprim.stats(x, "mean max", axis=0, keepdims=True).max,
        gpuprim.stats([x, x[0]], ["norm"], each=True),
    ),
    "several": lambda x: (
        gpuprim.count(x, "x > t * y", t=0.5, y=x[0], axis=1),
        gpuprim.reduce({"worst": "max(abs(a - b))"}, a=x, b=x.bfloat16()),
    ),
    "keys": lambda x: (
        gpuprim.sum(x, by=x.int(), groups=3),
        gpuprim.sum(x, by=x.int()),
        gpuprim.sum(x, offsets=[0, 2, 9]),
        gpuprim.bincount(x[0].int().abs()),
    ),
    "histogram": lambda x: (
        gpuprim.histogram(x, 8, (-1, 1), axis=1),
        gpuprim.histogram(x, x[0].sort()[0]),
        gpuprim.histogram(x, "sqrt", density=True),
    ),
    "dimensions": lambda x: (
        gpuprim.histogram2d(x[0], x[1], 3),
        gpuprim.histogramdd(x[:, :3], 2, weights=x[:, 3]),
    ),
    "order": lambda x: (
        gpuprim.quantile(x, [0.1, 0.9], 0),
        gpuprim.nanmedian(x),
        gpuprim.topk(x.half(), 3, axis=0),
        gpuprim.topk(x, 999, None).indices,
    ),
    "scan": lambda x: (
        gpuprim.cumsum(x, 1, x.double().dtype),
        gpuprim.scan(x, "max"),
        gpuprim.select(x, "x > 1"),
        gpuprim.select(x, "x > 1", 3, pad=True),
    ),
    "sobol": lambda x: gpuprim.sobol(x.shape[0], 3, rng=5, like=x),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_compiled_call_breaks_no_graph_and_gives_the_same(torch, device, call):
    def with_shapes(x):
        found = call(x * 2)
        return found, [each.new_ones(each.shape) for each in flat(found)]

    compiled = torch.compile(with_shapes, fullgraph=True, backend="aot_eager")
    for rows in 5, 6, 7:
        x = torch.randn(rows, 9, device=device, requires_grad=True)
        found, stated = compiled(x)
        assert [(each.shape, each.dtype) for each in stated] == [
            (each.shape, each.dtype) for each in flat(found)
        ]
        for ours, eager in zip(leaves(found), leaves(call(x * 2)), strict=True):
            torch.testing.assert_close(ours, eager, rtol=1e-12, atol=0)


def test_compiled_points_are_new_at_each_call(torch, device):
    draw = torch.compile(
        lambda x: [gpuprim.sobol(2, 2, like=x) for _ in range(2)],
        fullgraph=True,
        backend="aot_eager",
    )
    x = torch.ones(1, device=device)
    assert len({str(each.tolist()) for each in [*draw(x), *draw(x)]}) == 4


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_a_compiled_model_feeds_plans_and_still_learns(torch, device, backend):
    plan, norm = (
        gpuprim.Plan("[count]\nwhere = x > 0"),
        gpuprim.Plan("[reduce]\nops = absmax, count"),
    )

    def loss(w):
        plan.reset()
        plan.update(w)
        plan.update(-2 * w)
        return (w * w).sum() / norm(w).absmax + gpuprim.sum(w)

    compiled = torch.compile(loss, fullgraph=True, backend=backend)
    for values in [1.0, -4.0, 0.0], [2.0, 2.0, 4.0]:
        w = torch.tensor(values, device=device, requires_grad=True)
        compiled(w).backward()
        assert w.grad.tolist() == [each / 2 for each in values]
        assert int(plan.result().count) == sum(each != 0 for each in values)


def test_what_cannot_be_in_a_graph_runs_beside_it(torch, device):
    plan = gpuprim.Plan("[count]\nwhere = x > T", T=0)

    def step(x):
        plan.set("T", 1)
        plan.update(x + 1)
        return plan.result().count + gpuprim.integrate("3", 1, n_points=4).integral

    assert torch.compile(step, backend="aot_eager")(torch.arange(5, device=device)) == 7


def test_tensors_that_require_gradients_are_read_as_they_are(torch, device):
    x = torch.nn.Parameter(torch.tensor([[3.0, 1.0], [2.0, 8.0]], device=device))
    found = [
        gpuprim.sum(x * 1),
        gpuprim.histogram(x, x[1], density=True)[0],
        gpuprim.histogram(x, 1, (x.min(), x.max()), weights=x)[0],
        gpuprim.histogramdd(x, 1)[0],
        gpuprim.cumsum(x, dtype=torch.int32),
        gpuprim.median(x.T),
        gpuprim.Plan("[reduce]")(x).sum,
    ]
    assert leaves(found) == [14, [1 / 6], [14], [[2]], [3, 4, 6, 14], 2.5, 14]
    assert not any(each.requires_grad for each in found)


def test_the_training_example_logs_what_pytorch_would(torch, device):
    example = runpy.run_path(ROOT / "docs/examples/training.py")
    model = example["make_model"](16, device)
    activations, norms = [], []
    model[1].register_forward_hook(lambda _, __, out: activations.append(out.detach()))
    monitor = example["Monitor"](model)

    def log():
        monitor.log_gradients()
        norms.append([each.grad.double().norm().item() for each in model.parameters()])

    example["train"](model, 3, log)
    found, histograms = monitor.report()
    torch.testing.assert_close(found.tolist(), norms, rtol=1e-12, atol=0)
    seen = torch.cat(activations).double().cpu()
    assert histograms["1"].counts.tolist() == torch.histc(seen, 64, -4, 4).tolist()
