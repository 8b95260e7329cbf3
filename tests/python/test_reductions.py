import math
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import gpuprim
import numpy as np
import pytest
from samples import sample


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_real_sum_is_exact(put, dtype):
    x = sample(dtype)
    x[[5, 5000]] = np.finfo(dtype).max, np.finfo(dtype).min
    total = gpuprim.sum(put(x))
    assert (total.shape, float(total)) == ((), math.fsum(x.tolist()))


def test_an_integer_sum_never_wraps(put):
    assert int(gpuprim.sum(put(sample("i1")))) == sum(sample("i1").tolist())
    assert int(gpuprim.sum(put([True, False, True]))) == 2
    assert gpuprim.sum(put([-(2**63)] * 3)) == -3 * 2**63
    assert gpuprim.sum(put(np.ones(4, "u1")), map="x << 62") == 2**64


def test_any_byte_but_zero_is_true(put):
    flags = put(np.uint8([0, 1, 2, 255] * 100))
    flags = flags.view(sys.modules["torch"].bool if hasattr(flags, "is_cuda") else bool)
    assert (int(gpuprim.sum(flags)), int(gpuprim.count(flags, "x == 1"))) == (300, 300)
    assert dict(gpuprim.stats(flags, "min max")) == {"min": 0, "max": 1}
    assert gpuprim.histogram(flags, 2)[0].tolist() == [100, 300]


def test_stats_are_numpys(put):
    x = sample("f8")
    x[7] = np.nan
    got = gpuprim.stats(put(x), ddof=1, nan_policy="omit")
    assert (got.min, got.max, got.nan_count) == (np.nanmin(x), np.nanmax(x), 1)
    assert (got["argmin"], got["argmax"]) == (np.nanargmin(x), np.nanargmax(x))
    assert (got.mean, got.std) == pytest.approx(
        (np.nanmean(x), np.nanstd(x, ddof=1)), rel=1e-12
    )
    assert math.isnan(gpuprim.stats(put(x)).var)
    assert dict(gpuprim.stats(put([3, -(2**62) - 1]), "min, argmin")) == {
        "min": -(2**62) - 1,
        "argmin": 1,
    }
    assert not hasattr(gpuprim.stats(put(x), ["sum"]), "mean")


def test_nothing_has_no_minimum(put):
    empty = put(np.zeros((0, 3), "i4"))
    got = gpuprim.stats(empty)
    assert (got.sum, got.min, got.argmax, math.isnan(got.mean)) == (0, None, None, True)
    assert gpuprim.histogram(empty, 2)[1].tolist() == [0, 0.5, 1]
    assert int(gpuprim.count(empty)) == 0


def test_count(put):
    x = sample("i4")
    assert int(gpuprim.count(put(x))) == np.count_nonzero(x)
    assert int(gpuprim.count(put(x), "x % 3 == 1")) == (x % 3 == 1).sum()


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize(
    "cut",
    [
        lambda x: x[3:],
        lambda x: x[1:-1:3],
        lambda x: x[1:].reshape(100, 100).T,
        lambda x: x[1:].reshape(100, 100)[7:, 5:9],
        lambda x: x[8:9].reshape(()),
    ],
)
def test_views_are_read_in_c_order(put, dtype, cut):
    x = sample(dtype)
    got = gpuprim.stats(cut(put(x)), ["sum", "argmax"])
    assert (got.sum, got.argmax) == (
        math.fsum(cut(x).ravel().tolist()),
        cut(x).argmax(),
    )


def test_numpys_odd_arrays():
    x = sample("f4")
    unaligned = np.frombuffer(b"." + x.tobytes(), "f4", offset=1)
    for same in (x.astype(">f4"), unaligned, x[::-1], x.tolist(), memoryview(x)):
        assert gpuprim.sum(same) == math.fsum(x.tolist())
    assert gpuprim.sum(np.broadcast_to(2.5, (4, 2))) == 20


def test_torchs_odd_tensors(torch):
    assert gpuprim.sum(torch.ones(3, requires_grad=True) * 2) == 6
    assert gpuprim.sum(torch.tensor([1.5, 256], dtype=torch.bfloat16)) == 257.5
    assert gpuprim.sum(torch.tensor([1 + 2j]).conj().imag) == -2


def test_threads_do_not_share_a_state(put):
    arrays = [put(np.full(200_000, i, "i2")) for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda x: {int(gpuprim.sum(x)) for _ in range(20)}, arrays)
    assert list(totals) == [{200_000 * i} for i in range(4)]


def test_plans_are_reused_until_they_are_cleared(monkeypatch):
    made = []
    create = gpuprim._plans.KeptPlan
    monkeypatch.setattr(
        gpuprim._plans,
        "KeptPlan",
        lambda *arguments: made.append(1) or create(*arguments),
    )
    gpuprim.clear_plans()
    assert [int(gpuprim.count([1] * n)) for n in (1, 2)] == [1, 2]
    assert len(made) == 1
    gpuprim.clear_plans()
    gpuprim.count([1])
    assert len(made) == 2


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: gpuprim.sum([1j]), TypeError, "complex128"),
        (lambda: gpuprim.sum(["1"]), TypeError, "does not read"),
        (lambda: gpuprim.sum(np.ma.masked_equal([1, 2], 1)), TypeError, "mask"),
        (lambda: gpuprim.sum([1], where=np.array([True])), TypeError, "expression"),
        (lambda: gpuprim.count([1], "x = 1"), ValueError, "=="),
        (lambda: gpuprim.count([1], "x\0 > 1"), ValueError, "null"),
        (lambda: gpuprim.histogram([1], 0), ValueError, "bins = 0"),
        (lambda: gpuprim.histogram([1], "often"), ValueError, "no rule"),
        (lambda: gpuprim.histogram([1], 2.5), TypeError, "integer"),
        (lambda: gpuprim.histogram([1], 2, (1, 0)), ValueError, "below the second"),
        (lambda: gpuprim.stats([1], ["mode"]), ValueError, "mode"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_float8_is_torchs(request, name, device):
    torch = request.getfixturevalue("torch" if device == "cpu" else "torch_on_gpu")
    x = torch.arange(256, device=device).byte().repeat(9).view(getattr(torch, name))
    wide = x.float().cpu().numpy()
    sizes = np.abs(wide[np.isfinite(wide)])
    got = gpuprim.stats(x, "sum max", where="isfinite(x)", map="abs(x)")
    assert (got.sum, got.max) == (math.fsum(sizes.tolist()), sizes.max())
    assert int(gpuprim.count(x, "isnan(x)")) == np.isnan(wide).sum()
    counts = gpuprim.histogram(x, 7, (-3, 3))[0]
    assert counts.tolist() == np.histogram(wide, 7, (-3, 3))[0].tolist()


def test_calls_that_differ_in_their_numbers_share_a_plan(put):
    values = np.arange(-9, 9, dtype="i4")
    x = put(values)
    gpuprim.clear_plans()
    for limit in (3, -4, 2.5, 0, -1e-3, 3):
        for power in (2, 3):
            got = gpuprim.count(x, f"x^{power} * {limit} > 9")
            assert int(got) == np.count_nonzero(values**power * limit > 9)
    # One for each exponent, with integers and with reals.
    assert len(gpuprim._plans._plans) == 4
    with pytest.raises(ValueError, match="column"):
        gpuprim.count(x, "x^2 * 1.2.3 > 9")
    assert int(gpuprim.count(x, "x^2 * 3 > 9")) == 15


def test_a_library_that_another_thread_is_importing_is_passed_over(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    assert gpuprim.sum([1.5, 2]) == 3.5
    assert gpuprim.stats([[1.5, 2]], "max", each=True).max.tolist() == [2]
