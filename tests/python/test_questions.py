"""Aggregates inside others, infinities, checks and log bins, from files and from Python."""

import numpy as np
import pytest
from safetensors.numpy import save_file

import gpuprim

WILD = "sum(abs(x - mean(x)) > 2 * std(x))"


def wild(x, axis=None):
    x = x.astype("f8")
    spread = 2 * x.std(axis, keepdims=True)
    return (abs(x - x.mean(axis, keepdims=True)) > spread).sum(axis)


@pytest.fixture
def x():
    values = (
        np.random.default_rng(1).standard_t(3, (37, 530)) * np.arange(1, 38)[:, None]
    )
    return values.astype("f4")


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_outliers_are_those_of_their_own_group(put, x, axis):
    found = gpuprim.reduce({"wild": WILD, "top": "max(x)"}, x=put(x), axis=axis)
    assert (
        np.array(found.wild if axis is None else found.wild.tolist()).tolist()
        == wild(x, axis).tolist()
    )
    assert (
        np.array(found.top if axis is None else found.top.tolist()).tolist()
        == x.max(axis).tolist()
    )


def test_outliers_of_a_view_by_keys_and_by_segments(put, x):
    def found(**keywords):
        return gpuprim.reduce({"wild": WILD}, **keywords).wild.tolist()

    assert found(x=put(x)[::2, 5:].T, axis=0) == wild(x[::2, 5:], 1).tolist()
    rows = np.arange(37)
    assert found(x=put(x), by=put(rows[:, None])) == wild(x, 1).tolist()
    assert found(x=put(x), offsets=put(np.arange(38) * 530)) == wild(x, 1).tolist()


def test_a_plan_with_stages_takes_one_batch_and_new_numbers(put, x):
    fields = {
        "wild": "sum(abs(x - mean(x)) > K * std(x))",
        "mad": "median(abs(x - median(x)))",
    }
    plan = gpuprim.Plan({"reduce": {"by": "k"}, "fields": fields, "define": {"K": 1.5}})
    arrays = {"x": put(x), "k": put(np.arange(37)[:, None])}
    assert plan(**arrays).wild.sum() > wild(x, 1).sum()
    plan.set("K", 2)
    found = plan(**arrays)
    assert found.wild.tolist() == wild(x, 1).tolist()
    wide = x.astype("f8")
    assert (
        found.mad.tolist()
        == np.median(abs(wide - np.median(wide, 1, keepdims=True)), 1).tolist()
    )
    with pytest.raises(ValueError, match="all the data in one batch"):
        plan.update(**arrays)


def test_a_graph_finds_the_outliers_of_new_data(torch_on_gpu, x):
    torch = torch_on_gpu
    data = torch.zeros(x.shape, device="cuda")
    plan = gpuprim.Plan({"reduce": {"axis": 1}, "fields": {"wild": "0 + " + WILD}})
    plan(data)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        found = plan(data).wild
    data.copy_(torch.from_numpy(x))
    graph.replay()
    assert found.tolist() == wild(x, 1).tolist()


@pytest.mark.parametrize("ranks, chunk", [(0, "auto"), (0, "5000"), (3, "auto")])
def test_each_tensor_has_its_own_mean(run, x, ranks, chunk):
    tensors = {f"t{i}": x[i : 2 * i + 1] + 100 * i for i in range(9)} | {"none": x[:0]}
    save_file(tensors, "m.safetensors")
    config = f"[input]\nchunk = {chunk}\n[reduce]\nops = max\n[fields]\nwild = {WILD}\n"
    for report in run(config, "m.safetensors", "--each", ranks=ranks):
        own = tensors[report["input"].partition(":")[2]]
        wanted = (
            {"max": own.max(), "wild": wild(own)}
            if own.size
            else {"max": None, "wild": 0}
        )
        assert report["result"] == wanted


def test_a_pipe_is_held_for_the_second_pass(run):
    config = "[input]\nformat = text\n[reduce]\n[fields]\nover = sum(x > mean(x))\n"
    assert run(config, "-", stdin=b"1\n2\n9\n")[0]["result"] == {"over": 1}


def test_an_input_hides_a_field_of_its_name(run):
    open("t.csv", "w").write("a,b\n1,10\n2,20\n")
    (report,) = run(
        "[reduce]\n[fields]\nb = sum(a)\nc = sum(b)\nd = sum(a * c)\n", "t.csv"
    )
    assert report["result"] == {"b": 3, "c": 30, "d": 90}


@pytest.mark.parametrize(
    "field, message",
    [
        ("quantile(x)", "a comma and a fraction"),
        ("quantile(x, 99)", "percent, write 0.99"),
        ("quantile(x, x)", "the same for all elements"),
        ("sum(x - " * 9 + "1" + ")" * 9, "8 deep at most"),
    ],
)
def test_faults_of_aggregates(field, message):
    with pytest.raises(ValueError, match=message):
        gpuprim.reduce({"f": field}, x=[1.0])


def test_infinities_are_counted(put):
    x = np.array([[1, np.inf, np.nan], [-np.inf, np.inf, 3e38]], "f4")
    assert dict(gpuprim.stats(put(x), "nan_count inf_count")) == {
        "nan_count": 1,
        "inf_count": 3,
    }
    assert gpuprim.stats(put(x), "inf_count", axis=1).inf_count.tolist() == [1, 2]
    assert gpuprim.stats(put(x), "inf_count", map="x * 2").inf_count == 4
    assert gpuprim.stats(put(x), "inf_count", by=put([1, 0, 0])).inf_count.tolist() == [
        2,
        1,
    ]
    assert gpuprim.stats(put([1, 2]), "inf_count max").inf_count == 0
    assert gpuprim.reduce({"n": "inf_count(1 / x)"}, x=put([0.0, 1.0])).n == 1


@pytest.mark.parametrize(
    "job, condition, failure",
    [
        ("[reduce]\nops = max", "max < 5", None),
        ("[reduce]\nops = max", "max < 3", "max = 4.0"),
        ("[reduce]\nops = max\naxis = 1", "max < 3", "[1] has max = 4.0"),
        ("[reduce]\nops = max\nwhere = x > 9", "not max > 5", "max = null"),
        ("[reduce]\nops = max\nmap = sqrt(-x)", "max != 1", "max = nan"),
        (
            "[reduce]\nquantiles = 0, 1\nops = mean\naxis = 0",
            "quantiles < mean",
            "[0, 1] has",
        ),
        ("[reduce]\nmap = 2^62 + (x > 3)\nops = max", "max > 2^62", None),
        ("[count]\nwhere = x > 9", "count == 0 and n == 4", None),
        (
            "[histogram]\nbins = 2\nrange = 0, 3\n[define]\nMOST = 0",
            "above <= MOST",
            "above = 1",
        ),
        ("[topk]\nk = 2", "values > 3", "[1] has values = 3.0"),
    ],
)
def test_checks(run, job, condition, failure):
    np.save("x.npy", [[1.0, 2], [3, 4]])
    config = f"{job}\n[check]\nsound = {condition}\n"
    (report,) = run(config, "x.npy", "-o", "out.csv", fails_check=bool(failure))
    assert report["checks"] == {"sound": not failure}
    assert f"check sound ({condition}) fails: {failure}" in run.stderr or not failure
    assert "fails" not in run.stderr or failure
    assert open("out.csv").read()


def test_a_check_fails_without_elements_and_without_a_result(run):
    save_file(
        {"good": np.ones((2, 2), "f4"), "flat": np.ones(2, "f4")}, "m.safetensors"
    )
    np.save("empty.npy", np.zeros(0))
    config = "[reduce]\nops = nan_count\n[check]\nclean = nan_count == 0\n"
    run(config, "empty.npy", fails_check=True)
    assert "no element was read" in run.stderr
    run(config, "m.safetensors", "--each", "--set", "reduce.axis=1", fails_check=True)
    assert "fails in m.safetensors:flat" in run.stderr
    run(config, "empty.npy", fails_check=True, ranks=2)


def test_checks_see_the_parts_that_are_not_shown(run):
    save_file({f"t{i}": np.float32([i]) for i in range(9)}, "m.safetensors")
    config = "[reduce]\n[check]\nlarge = sum > 4\n"
    reports = run(
        config, "m.safetensors", "--each", "--sort=sum", "--top=2", fails_check=True
    )
    assert [each["checks"]["large"] for each in reports] == [True, True]
    assert ":t2: sum = 2.0" in run.stderr and "fails in 2 more parts" in run.stderr


@pytest.mark.parametrize(
    "condition, message",
    [("mx < 5", "did you mean 'max'"), ("1 < 2", "could never fail")],
)
def test_a_check_that_cannot_be_judged_is_refused_at_once(condition, message):
    with pytest.raises(ValueError, match=message):
        gpuprim.Plan({"reduce": {"ops": "max"}, "check": {"c": condition}})


def test_checks_from_python(put, tmp_path):
    config = {
        "reduce": {"ops": "max"},
        "check": {"small": "max < MOST"},
        "define": {"MOST": 3},
    }
    for axis in {}, {"axis": 1}:
        plan = gpuprim.Plan(config, **axis)
        assert plan(put([[1.0, 2.0]])).checks == {"small": True}
        assert plan(put([[1.0, 4.0]])).checks == {"small": False}
        plan.set("MOST", 5)
        assert plan.result().checks == {"small": True}
    np.save(tmp_path / "x.npy", [7])
    assert gpuprim.run(config, tmp_path / "x.npy").checks == {"small": False}


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4"])
def test_bins_of_equal_ratio(put, dtype):
    x = np.array([-1, 0, 1, 9, 10, 100, 999, 1000, 1001], dtype)
    found = gpuprim.Plan("[histogram]", spacing="log", bins=6, range=(1, 1000))(put(x))
    assert found.edges.tolist()[::2] == [1, 10, 100, 1000]
    assert found.edges.tolist() == pytest.approx(np.geomspace(1, 1000, 7))
    assert (found.counts.tolist(), int(found.below), int(found.above)) == (
        [1, 1, 1, 0, 1, 2],
        2,
        1,
    )


@pytest.mark.parametrize("range", ["auto", (0, 1), (-2, -1)])
def test_log_bins_need_a_positive_range(range):
    with pytest.raises(ValueError, match="above 0"):
        gpuprim.Plan("[histogram]", spacing="log", bins=2, range=range)
