"""Plan, on every kind of array."""

import copy
import math
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
from samples import home, sample

import gpuprim

CONFIGS = Path(__file__).parents[2] / "configs"


def fed(plan, put, *batches):
    for batch in batches:
        plan.update(put(batch))
    return plan.result()


def test_batches_add_up_until_a_reset(put):
    x = sample("f4")
    plan = gpuprim.Plan("[reduce]\nops = sum, std, argmax, count")
    found = fed(plan, put, *np.split(x, [1, 1, 999]))
    more = fed(plan, put, np.float32([500]))
    plan.reset()
    assert int(plan.result()["count"]) == 0
    assert (float(found.sum), int(found.argmax), int(more.argmax)) == (
        math.fsum(x),
        x.argmax(),
        x.size,
    )
    assert float(found.std) == pytest.approx(x.std(dtype="f8"), rel=1e-12)
    assert (type(found.sum), str(found.sum.device)) == (
        type(put(x)),
        str(put(x).device),
    )


@pytest.mark.parametrize(
    "keys",
    [
        "",
        "axis = 0",
        "by = x > 9",
        "by = x > 9\ngroups = 2",
        "[fields]\nrange = max(x) - min(x)",
    ],
)
def test_a_call_is_a_reset_an_update_and_a_result(put, keys):
    x = sample("f4", 600).reshape(-1, 6)
    plan, twin = (gpuprim.Plan(f"[reduce]\nops = mean\n{keys}") for _ in range(2))
    plan.update(put(x + 1))
    first = plan(put(x[:40]))
    assert repr(first) == repr(fed(twin, put, x[:40]))
    means = (
        x.mean(0, "f8")
        if "axis" in keys
        else [x[x <= 9].mean(dtype="f8"), x[x > 9].mean(dtype="f8")]
        if "by" in keys
        else x.mean(dtype="f8")
    )
    np.testing.assert_allclose(home(fed(plan, put, x[40:]).mean), means, rtol=1e-14)


def test_a_histogram_over_batches_of_any_layout(put):
    x = sample("f4", 6000).reshape(60, 100)
    plan = gpuprim.Plan({"histogram": {"bins": 7, "range": (0, 63)}})
    plan.update(put(x)[:, ::3])
    found, both = fed(plan, put, x), np.append(x[:, ::3], x)
    assert home(found.counts).tolist() == np.histogram(both, 7, (0, 63))[0].tolist()
    assert (int(found.below), home(found.edges)[1]) == ((both < 0).sum(), 9)
    plan.set("range", (0, 7))
    with pytest.raises(ValueError, match="reset"):
        plan.update(put(x))
    plan.reset()
    plan.set("histogram.range", [0, 14])
    assert (
        home(fed(plan, put, x).counts).tolist()
        == np.histogram(x, 7, (0, 14))[0].tolist()
    )


def test_a_range_that_is_found_needs_all_batches_first(put):
    batches = np.float32([1, 2]), np.float32([9])
    plan = gpuprim.Plan("[histogram]\nbins = 2\nrange = auto")
    assert home(fed(plan, put, batches[0]).edges).tolist() == [1, 1.5, 2]
    with pytest.raises(ValueError, match="survey"):
        plan.update(put(batches[1]))
    plan.reset()
    for batch in batches:
        plan.survey(put(batch))
    assert home(fed(plan, put, *batches).counts).tolist() == [2, 1]


def test_a_number_is_set_between_batches(put):
    x = put(np.arange(10, dtype="i4"))
    plan = gpuprim.Plan({"count": {"where": "x > LIMIT"}}, LIMIT=100)
    plan.set("LIMIT", 4.5)
    plan.update(x)
    plan.set("define.LIMIT", np.float32(7))
    plan.update(x)
    assert int(plan.result().count) == 5 + 2
    assert int(plan(put(np.float64([7, 7.5]))).count) == 1
    for each in plan, gpuprim.Plan("[count]\nwhere = x > 1"):
        with pytest.raises(ValueError, match="does not use define.LIMT"):
            each.set("LIMT", 1)


def test_integers_keep_every_digit(put):
    big = np.int64([2**62, 2**62 + 1])
    found = fed(gpuprim.Plan("[reduce]\nops = sum, max"), put, big, big)
    assert dict(found) == {"sum": 2**64 + 2, "max": 2**62 + 1}
    columns = gpuprim.Plan("[reduce]\naxis = 0")
    assert home(fed(columns, put, big[None]).sum).tolist() == big.tolist()
    with pytest.raises(OverflowError):
        fed(columns, put, big[None])["sum"]


def test_several_arrays_go_by_their_names(put):
    plan = gpuprim.Plan(CONFIGS / "compare.ini")
    for x, y in ([1, 2], [1, 2.5]), ([3], [1]):
        plan.update(put(np.float32(x)), y=put(np.float64(y)))
    assert float(plan.result()["worst"]) == 2
    segments = gpuprim.Plan({"reduce": {"map": "price", "offsets": "starts"}})
    assert home(segments(put([1.0, 2.0, 4.0]), starts=[0, 0, 2, 3]).sum).tolist() == [
        0,
        3,
        4,
    ]
    with pytest.raises(TypeError, match="reads x, y, but got x, t; to change a number"):
        plan.update(put([1.0]), t=3)


def test_order_statistics(put):
    x = sample("f4")
    plan = gpuprim.Plan("[reduce]", quantiles=[0.5, 1])
    assert (
        home(plan(put(x)).quantiles).tolist()
        == home(plan.result().quantiles).tolist()
        == [np.median(x), x.max()]
    )
    plan.reset()
    assert home(fed(plan, put, x[:99], x[99:]).quantiles)[0] == np.median(x)
    top = fed(gpuprim.Plan("[topk]\nk = 5"), put, x[:-2], x[-2:])
    assert home(top.positions).tolist() == np.argsort(-x, kind="stable")[:5].tolist()


def test_scans_and_matches_go_on_through_the_batches(put):
    x = sample("i4", 1000)
    batches = np.split(x, [0, 300, 301])
    assert (
        home(fed(gpuprim.Plan("[scan]"), put, *batches)["values"]).tolist()
        == x.cumsum().tolist()
    )
    table = x.reshape(-1, 4)
    assert (
        home(
            fed(gpuprim.Plan("[scan]\naxis = 0"), put, table[:9], table[9:])["values"]
        ).tolist()
        == table.cumsum(0).tolist()
    )
    for limit in None, 0, 150:
        found = fed(
            gpuprim.Plan("[select]\nwhere = x > 40", limit=limit), put, *batches
        )
        assert int(found["count"]) == (x > 40).sum()
        assert (
            home(found["positions"]).tolist() == np.flatnonzero(x > 40)[:limit].tolist()
        )
        assert home(found["values"]).tolist() == x[x > 40][:limit].tolist()


def test_another_type_needs_a_reset(put):
    plan = gpuprim.Plan(CONFIGS / "count3.ini")
    threes = np.full(4, 3)
    plan.update(put(threes.astype("i2")))
    with pytest.raises(TypeError, match="batch of f64 .* reset the plan"):
        plan.update(put(threes.astype("f8")))
    assert int(plan(put(threes[:3].astype("f8"))).count) == 3
    plan.reset()
    assert int(fed(plan, put, threes[:1].astype("i2")).count) == 1


def test_each_call_looks_at_its_own_array(put):
    plan, x = gpuprim.Plan("[reduce]"), put(np.float32([1, 2, 4, 8]))
    found = [
        plan(each)
        for each in (x, x[1:], x[::2], x, put(np.float64([0.1])), x[:0], np.ones(3), x)
    ]
    assert [float(each.sum) for each in found] == [15, 14, 5, 15, 0.1, 0, 3, 15]


def test_a_plan_without_arrays_is_called():
    plan = gpuprim.Plan(
        "[integrate]\nf = A * x[0]\ndimensions = 1\npoints = 2", A=1, scramble=False
    )
    assert plan().estimate == 0.25
    plan.set("A", 3)
    assert plan().estimate == 0.75
    with pytest.raises(TypeError, match="takes no batches"):
        plan.update([1])


@pytest.mark.parametrize(
    ("config", "settings", "error", "message"),
    [
        ("[reduce]\nmap = x +", {}, ValueError, "<text>:2"),
        ("missing.ini", {}, FileNotFoundError, "missing.ini"),
        ({"reduce": "sum"}, {}, TypeError, "a section is a dict"),
        ({}, {}, ValueError, "names a primitive"),
        (3, {}, TypeError, "a path"),
        ("[histogram]", {"bins": 2, "bnis": 3}, TypeError, "'bnis' is no key"),
        ("[histogram]", {"bins": 0}, ValueError, "from 1 to"),
    ],
)
def test_a_wrong_config_is_refused_at_once(config, settings, error, message):
    with pytest.raises(error, match=message):
        gpuprim.Plan(config, **settings)


def test_threads_may_share_a_plan():
    plan, x = gpuprim.Plan("[count]\nwhere = x"), np.ones(50_000, "u1")
    threads = [
        threading.Thread(target=lambda: [plan.update(x) for _ in range(50)])
        for _ in range(4)
    ]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert plan.result().count == 200 * x.size


def test_how_plans_and_results_are_shown_and_kept():
    plan = gpuprim.Plan("[histogram]", bins=100, range=(0, 1))
    assert (
        repr(plan)
        == "<gpuprim.Plan [histogram] of x -> counts, edges, below, above, nan>"
    )
    found = plan([0.0, 2.0])
    assert repr(found).splitlines()[:3] == [
        "Statistics(",
        "    counts=[1, 0, 0, ..., 0, 0, 0] (100),",
        "    edges=[0, 0.01, 0.02, ..., 0.98, 0.99, 1] (101),",
    ]
    assert pickle.loads(pickle.dumps(found)).above == 1
    assert pickle.loads(pickle.dumps(gpuprim.sum)) is gpuprim.sum
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.deepcopy(plan)
