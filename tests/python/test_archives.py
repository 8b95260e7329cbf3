"""Files of gzip and zstd, and .npz in and out."""

import gzip
import io
import os
import pty
import re
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from conftest import BIN, library
from PIL import Image
from reading import (
    ON_CPU,
    SUMS,
    TYPES,
    by_tensor,
    check_elements,
    check_sums,
    count_and_peak_mib,
    damaged,
    npy,
    refusal,
    sample,
    settings,
    sums_of,
)


@pytest.fixture(params=["gz", "zst"])
def pack(request):
    """Writes each piece as a member or a frame."""

    def compress(piece):
        if request.param == "gz":
            return gzip.compress(piece, 1)
        return library("zstandard").ZstdCompressor(write_checksum=True).compress(piece)

    def write(name, *pieces):
        path = Path(f"{name}.{request.param}")
        path.write_bytes(b"".join(map(compress, pieces)))
        return path

    return write


def test_every_format_can_be_compressed(run, pack):
    x = sample("u2", (40, 50))
    Image.fromarray(x).save(png := io.BytesIO(), "png")
    Image.fromarray(x).save(tiff := io.BytesIO(), "tiff")
    np.savez(npz := io.BytesIO(), x=x)
    contents = {
        "a.npy": npy(x),
        "fortran.npy": npy(np.asfortranarray(x.astype(">u2"))),
        "a.safetensors": safetensors.numpy.save({"x": x}),
        "a.png": png.getvalue(),
        "a.tif": tiff.getvalue(),
        "a.NPZ": npz.getvalue(),
    }
    for name, content in contents.items():
        check_elements(run, pack(name, content[:99], b"", content[99:]), x)
    raw = pack("a.bin", b"head" + x.tobytes())
    check_elements(run, raw, x.ravel(), type="u16", offset=4)
    assert "does not stream" in refusal(run, pack("b.tif", tiff.getvalue()), chunk=999)


def test_a_compressed_file_is_read_again_and_by_ranks(run, pack):
    x = sample("f8", 90001)
    text = "id,v\n" + "".join(f"{i},{v!r}\n" for i, v in enumerate(x.tolist()))
    table, array = pack("a.csv", text.encode()), pack("a.npy", npy(x))
    for path, keys in (table, {"column": "v"}), (array, {}):
        check_sums(run, path, x, chunk="16K", **keys)
        (report,) = run(
            "[reduce]\nops = median\n", path, *settings(chunk="16K", **keys)
        )
        assert report["result"]["median"] == np.median(x)
        check_sums(run, path, x, ranks=3, **keys)
    (report,) = run("[count]\nwhere = v == y and id > 0\n", table, f"y={array}")
    assert report["result"]["count"] == x.size - 1


def test_the_tensors_of_compressed_checkpoints(run, pack):
    tensors = {f"t{i}": sample("f4", 30000 + i, i) for i in range(12)}
    halves = [*tensors.items()][::2], [*tensors.items()][1::2]
    paths = [
        pack(f"{i}.safetensors", safetensors.numpy.save(dict(half)))
        for i, half in enumerate(halves)
    ]
    assert by_tensor(run(SUMS, *paths, "--each")) == {
        name: sums_of(x) for name, x in tensors.items()
    }
    safetensors.numpy.save_file(tensors, "all.safetensors")
    reports = run(
        "[count]\nwhere = x != y\n",
        "all.safetensors",
        *(f"y={path}" for path in paths),
        "--each",
    )
    assert [each["result"]["count"] for each in reports] == [0] * 12
    # The checksum is far behind the first tensor.
    refusal(run, damaged(paths[0], -4), tensor="t0")


def test_damage_anywhere_is_refused(run, pack):
    for name, content in (
        ("a.npy", npy(sample("f4", 99999))),
        ("a.csv", b"1.5\n2\n" * 99999),
    ):
        path = pack(name, content)
        size = path.stat().st_size
        for lost in 1, 3, 9, size // 2, size - 1, size:
            refusal(run, damaged(path, lost=lost))
        for at in 0, size // 2, -1:
            refusal(run, damaged(path, at))
        path.write_bytes(path.read_bytes() + b"more")
        refusal(run, path)
    assert "cut short" in refusal(run, pack("short.npy", npy(np.ones(99))[:-1]))
    assert "left over" in refusal(run, pack("long.npy", npy(np.ones(99)) + b"x"))
    huge = npy(np.ones(1)).replace(b"(1,), }" + b" " * 11, b"(100000000000,), }")
    assert "cannot hold" in refusal(run, pack("huge.npy", huge))


def test_what_says_that_a_file_is_compressed(run):
    x = sample("i4", 999)
    packed = gzip.compress(npy(x))
    Path("a.npy.gz").write_bytes(packed + bytes(512))
    check_elements(run, "a.npy.gz", x)
    check_elements(run, "a.npy.gz", x, format="npy")
    check_elements(
        run, "a.npy.gz", np.fromfile("a.npy.gz", "u1"), format="raw", type="u8"
    )
    check_elements(run, "-", x, stdin=packed, format="npy", compression="gzip")
    assert "input.compression = gzip" in refusal(run, "-", stdin=packed)
    Path("plain.npy.gz").write_bytes(npy(x))
    assert "not gzip" in refusal(run, "plain.npy.gz")
    check_elements(run, "plain.npy.gz", x, compression="none")
    Path("a.tar.gz").write_bytes(packed)
    assert ".tar files are not read" in refusal(run, "a.tar.gz")


def test_a_small_file_that_inflates_to_a_huge_one_streams(run, pack):
    path = pack("zeros.bin", bytes(1 << 24))
    path.write_bytes(path.read_bytes() * 24)
    count, peak = count_and_peak_mib(path, type="u64")
    assert (count, peak < 100) == (24 << 21, True)


def test_a_terminal_shows_how_much_of_a_file_is_read(run):
    Path("a.csv.gz").write_bytes(gzip.compress(b"1,abcdefgh\n" * 10**6, 1) * 60)
    Path("a.ini").write_text(SUMS)
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [BIN / "gpuprim-run", "a.ini", "a.csv.gz", *ON_CPU], stderr=theirs
    ) as process:
        os.close(theirs)
        shown = os.read(ours, 999)
        process.kill()
    os.close(ours)
    assert re.search(rb"\d+%, .* s left", shown)


@pytest.fixture(params=["stored", "by libdeflate", "by zlib"])
def save(request, monkeypatch):
    if request.param == "by zlib":
        monkeypatch.setenv("GPUPRIM_LIBDEFLATE", "none")
    return np.savez if request.param == "stored" else np.savez_compressed


def test_npz(run, save):
    arrays = {dtype: sample(dtype, (7, 9)) for dtype in [*TYPES, "?", ">f8", ">u2"]}
    arrays |= {"größe/a b": sample("f4", (300, 41)).T, "long": sample("f4", 300001)}
    save("a.npz", **arrays, one=2.5, none=np.ones((0, 3)))
    for name, x in arrays.items():
        check_elements(run, "a.npz", x, tensor=name)
    found = by_tensor(run(SUMS, "a.npz", "--each", *ON_CPU))
    assert (found.pop("one")["sum"], found.pop("none")["sum"]) == (2.5, 0)
    assert found == {name: sums_of(x) for name, x in arrays.items()}
    check_sums(run, "a.npz", arrays["größe/a b"], tensor="gr*")
    check_elements(run, "a.npz", arrays["i4"][:, 2], tensor="i4", column=3)
    check_elements(
        run,
        "-",
        arrays["f2"],
        stdin=Path("a.npz").read_bytes(),
        format="npz",
        tensor="f2",
    )
    (report,) = run("[reduce]\nmap = f8 * u1\nops = max\n", "a.npz")
    assert report["result"]["max"] == (arrays["f8"] * arrays["u1"]).max()
    check_sums(run, "a.npz", arrays["long"], tensor="long", ranks=3)


def test_many_members_come_in_order(run):
    arrays = [sample("i4", 700001 if i % 50 == 1 else i, i) for i in range(300)]
    np.savez_compressed("a.npz", *arrays)
    check_sums(run, "a.npz", np.concatenate(arrays))
    found = by_tensor(run(SUMS, "a.npz", "--each"))
    assert [each["sum"] for each in found.values()] == [x.sum() for x in arrays]


def test_members_that_are_no_numbers_are_named_and_never_loaded(run):
    np.savez("a.npz", x=np.arange(4), things=np.array([{}, 1]), words=["a"])
    with zipfile.ZipFile("a.npz", "a") as archive:
        archive.writestr("notes.txt", "hello")
        archive.writestr("__MACOSX/._x.npy", "attributes")
    found = by_tensor(run(SUMS, "a.npz", "--each"))
    assert [*found] == ["x", "things", "words", "notes.txt"]
    assert "pickled" in found["things"] and "<U1" in found["words"]
    assert "pickled" in refusal(run, "a.npz")
    check_sums(run, "a.npz", np.arange(4), tensor="x")


def test_a_damaged_npz_is_refused(run, save):
    save("a.npz", a=sample("f4", 9999), b=sample("f4", 9999))
    content = Path("a.npz").read_bytes()
    directory = content.index(b"PK\1\2")
    for lost in 1, 30, len(content) // 2, len(content):
        refusal(run, damaged("a.npz", lost=lost))
    for at in directory // 4, directory - 9, directory + 16:
        refusal(run, damaged("a.npz", at), "--each")
    Path("big.npz").write_bytes(
        content[: directory + 24]
        + struct.pack("<I", 2**32 - 9)
        + content[directory + 28 :]
    )
    assert "claims" in refusal(run, "big.npz")


@pytest.mark.parametrize(
    ("name", "variable", "package"),
    [
        ("a.npy.gz", "ZLIB", "zlib1g-dev"),
        ("a.npy.zst", "ZSTD", "libzstd-dev"),
        ("a.npz", "LIBZIP", "libzip-dev"),
        ("a.tif", "LIBTIFF", "libtiff-dev"),
        ("a.h5", "HDF5", "libhdf5-dev"),
    ],
)
def test_a_missing_library_names_its_package(run, name, variable, package):
    Path(name).write_bytes(b"any")
    Path("a.ini").write_text(SUMS)
    for library_file in "/no/such.so", "libm.so.6":
        done = subprocess.run(
            [BIN / "gpuprim-run", "a.ini", name, *ON_CPU],
            env=os.environ | {f"GPUPRIM_{variable}": library_file},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stdout) == (3, "")
        assert name in done.stderr and package in done.stderr


def test_results_as_npz(run):
    x = sample("f8", (30, 40))
    np.savez("in.npz", a=x, b=x[:9].astype("f4"))
    run("[histogram]\nbins = 9\n", "in.npz", "--each", "-o", "h.npz")
    saved, (counts, edges) = np.load("h.npz"), np.histogram(x, 9)
    assert [*saved][:2] == ["a.counts", "a.edges"] and "b.below" in saved
    assert (saved["a.counts"].tolist(), saved["a.edges"].tolist()) == (
        counts.tolist(),
        edges.tolist(),
    )
    np.save("x.npy", x)
    run(
        "[reduce]\naxis = 1\nops = max, argmax\n",
        "x.npy",
        "-o",
        "r.npz",
        "-o",
        "again.npz",
    )
    assert np.load("r.npz")["argmax"].tolist() == x.argmax(1).tolist()
    assert Path("r.npz").read_bytes() == Path("again.npz").read_bytes()
    assert zipfile.ZipFile("r.npz").testzip() is None
    check_elements(run, "r.npz", x.max(1), tensor="max")
    for limit in 1, 99:
        run(f"[select]\nwhere = x > {limit}\n", "x.npy", "-o", "s.npz")
        assert np.load("s.npz")["values"].tolist() == x[x > limit].tolist()
    ones = "[input]\ntype = bf16\ngenerate = constant\nvalue = 1\ncount = 3\n"
    run(ones + "[select]\nwhere = x > 0\n", "-o", "b.npz")
    assert np.load("b.npz")["values"].tolist() == [1, 1, 1]
    run(ones + "[reduce]\n", "-o", "b.npz")
    assert (np.load("b.npz")["sum"].shape, np.load("b.npz")["sum"]) == ((), 3)
