"""HDF5 files that h5py writes."""

from pathlib import Path

import numpy as np
import pytest
from conftest import library
from reading import (
    ON_CPU,
    SUMS,
    TYPES,
    by_tensor,
    check_elements,
    check_sums,
    count_and_peak_mib,
    damaged,
    refusal,
    sample,
    settings,
)


@pytest.fixture
def h5py():
    return library("h5py")


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"chunks": (2, 4, 3)},
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
    ],
)
def test_types_and_layouts(run, h5py, order, options):
    arrays = {
        f"entry/{dtype}": sample(order + dtype, (3, 9, 7)) for dtype in [*TYPES, "?"]
    }
    with h5py.File("a.h5", "w", userblock_size=512 * (order == ">")) as file:
        for name, x in arrays.items():
            file.create_dataset(name, data=x, **options)
    for name, x in arrays.items():
        assert not check_elements(run, "a.h5", x, tensor=name)


def test_rarer_datasets(run, h5py):
    x = sample("i2", (9, 7)) >> 4
    with h5py.File("a.hdf5", "w") as file:
        file["one"], file["none"], file["null"] = 2.5, np.ones((0, 3)), h5py.Empty("f4")
        file.create_dataset("unwritten", (3,), "i4", fillvalue=7)
        file.create_dataset("holes", (9,), "i4", chunks=(2,), fillvalue=1)[4] = 9
        file.create_dataset("scaled", data=x, scaleoffset=0)
        file.create_dataset(
            "enum", data=[-1, 5], dtype=h5py.enum_dtype({"a": -1, "b": 5}, "i2")
        )
        twelve, compact = (
            h5py.h5t.STD_I16BE.copy(),
            h5py.h5p.create(h5py.h5p.DATASET_CREATE),
        )
        twelve.set_precision(12)
        compact.set_layout(h5py.h5d.COMPACT)
        for name, properties in (b"twelve", None), (b"compact", compact):
            h5py.h5d.create(
                file.id, name, twelve, h5py.h5s.create_simple(x.shape), properties
            )
            file[name][...] = x
    found = by_tensor(run(SUMS, "a.hdf5", "--each", *ON_CPU))
    wanted = {"one": 2.5, "none": 0, "null": 0, "unwritten": 21, "holes": 17, "enum": 4}
    wanted |= dict.fromkeys(["scaled", "twelve", "compact"], x.sum())
    assert {name: each["sum"] for name, each in found.items()} == wanted


@pytest.mark.parametrize("chunks", [(1, 700, 900), (5, 64, 64), (2, 9, 900), None])
def test_a_dataset_of_many_slabs(run, h5py, chunks):
    x = sample("i8", (5, 700, 900)) % 1000003
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=x, chunks=chunks)
    for chunk in "1M", "128M":
        run("[scan]\n", "a.h5", "-o", "totals.npy", *settings(chunk=chunk))
        assert np.array_equal(np.load("totals.npy"), x.cumsum())
    check_sums(run, "a.h5", x, ranks=3)


def test_names_patterns_and_pairs(run, h5py):
    x, y = sample("f4", (20, 30)), sample("f4", (20, 30), 2)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("run/1/data", data=x, compression="gzip")
        file["run/2/data"], file["title"] = y, "a sample"
        file["same"], file["soft"] = file["run/1/data"], h5py.SoftLink("/run/2")
        file["run/up"] = file["run"]
    assert not check_sums(run, "a.h5", np.concatenate([x, y]))
    check_elements(run, "a.h5", np.stack([x, y]), tensor="run/*/data", join="stack")
    check_sums(run, "a.h5", x, tensor="/same")
    check_sums(run, "a.h5", y, tensor="soft/data")
    assert "run/1/data" in refusal(run, "a.h5", tensor="run/1/date")
    assert "no plain numbers" in refusal(run, "a.h5", tensor="title")
    pair = "[input]\ntensor = same\n[input.y]\ntensor = run/2/data\n[count]\nwhere = x > y\n"
    assert run(pair, "a.h5")[0]["result"]["count"] == (x > y).sum()
    check_elements(
        run, "-", x, stdin=Path("a.h5").read_bytes(), format="hdf5", tensor="same"
    )
    Path("a.h5").rename("a.scan")
    assert "input.format = hdf5" in refusal(run, "a.scan")


def test_other_files_are_not_followed_and_what_is_left_out_is_named(run, h5py):
    with h5py.File("other.h5", "w") as file:
        file["group/x"] = np.ones(4)
    np.ones(4).tofile("other.bin")
    with h5py.File("a.h5", "w") as file:
        file["own"] = np.arange(4.0)
        file["link"] = h5py.ExternalLink("other.h5", "group")
        file["soft"] = h5py.SoftLink("/link/x")
        file["table"] = np.zeros(3, "i4,f8")
        file.create_dataset("outside", (4,), "f8", external=[("other.bin", 0, 32)])
        layout = h5py.VirtualLayout((4,), "f8")
        layout[:] = h5py.VirtualSource("other.h5", "group/x", (4,))
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("packed", data=np.zeros(999), compression="lzf")
    reports = run(SUMS, "a.h5", "--each")
    found = by_tensor(reports)
    assert [*found] == ["outside", "own", "packed", "virtual"]
    assert "not followed" in found["outside"] and "not followed" in found["virtual"]
    assert "32000 (lzf)" in found["packed"]
    assert "a.h5:link is a link" in reports[1]["warning"]
    assert "a.h5:table is left out" in reports[1]["warning"]
    for name in "link/x", "soft":
        assert "unknown tensor" in refusal(run, "a.h5", tensor=name)


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}])
def test_damage_is_refused(run, h5py, options):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=sample("f4", 9999), **options)
    size = Path("a.h5").stat().st_size
    for lost in 1, size // 2, size - 9, size:
        assert "HDF5-DIAG" not in refusal(run, damaged("a.h5", lost=lost))
    if options:
        assert "HDF5-DIAG" not in refusal(run, damaged("a.h5", size - 2))


def test_an_enumeration_that_claims_another_size_is_refused(run, h5py):
    with h5py.File("a.h5", "w", libver="earliest") as file:
        file["x"] = [True, False]
    content = bytearray(Path("a.h5").read_bytes())
    # The names follow the 12 bytes of their integer type, and those follow the size.
    size_at = content.index(b"FALSE") - 16
    assert content[size_at : size_at + 4] == b"\1\0\0\0"
    content[size_at] = 128
    Path("a.h5").write_bytes(content)
    assert "a.h5" in refusal(run, "a.h5")


def test_a_small_file_with_a_huge_dataset_streams(run, h5py):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset(
            "x", (3, 20_000_000), "u8", chunks=(3, 9999), compression="gzip"
        )[2, -1] = 1
    count, peak = count_and_peak_mib("a.h5", chunk="16M")
    assert (count, peak < 100) == (60_000_000 - 1, True)


def test_a_path_may_begin_with_the_root(run, h5py):
    with h5py.File("a.h5", "w") as file:
        file["entry/data"], file["other"] = [1, 2], [4]
    for where in ["a.h5:/entry/data"], ["a.h5", "--set", "input.tensor=/entry/*"]:
        assert run("[reduce]\n", *where)[0]["result"]["sum"] == 3
    assert "input.tensor" in run("[reduce]\n", "a.h5:entry/*", refused=True)


@pytest.mark.parametrize("name", ["a.nxs", "a.CXI"])
def test_formats_that_are_hdf5_are_known_by_their_names(run, h5py, name):
    with h5py.File(name, "w") as file:
        file["v"] = [1, 2]
    assert run("[reduce]\n", name)[0]["result"]["sum"] == 3
