"""TIFF files that tifffile and Pillow write."""

import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import library
from PIL import Image
from reading import (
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
    sums_of,
)


@pytest.fixture
def tifffile():
    return library("tifffile")


def patch_tag(tifffile, path, name, value):
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags[name].overwrite(value)


@pytest.mark.parametrize("seed", range(60))
def test_any_options(run, tifffile, seed):
    random = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[random.integers(len(choices))]

    pages, channels = any_of(1, 2, 5), any_of(1, 1, 2, 3, 4, 6)
    x = sample(
        TYPES[seed % len(TYPES)],
        (pages, any_of(2, 33, 64), any_of(3, 45, 64), channels),
    )
    options = {
        "compression": any_of(None, None, "zlib", "lzw", "packbits", "zstd"),
        "byteorder": any_of("<", ">"),
        "bigtiff": any_of(False, True),
        "photometric": "rgb" if channels in (3, 4) else "minisblack",
        "planarconfig": any_of("contig", "separate") if channels > 1 else None,
        **any_of({}, {"rowsperstrip": 7}, {"tile": (16, 32)}),
    }
    if options["compression"] in ("zlib", "lzw"):
        if x.itemsize < 8 and (x.dtype.kind != "f" or options["byteorder"] == "<"):
            options["predictor"] = any_of(False, True)
    stored = np.moveaxis(x, 3, 1) if options["planarconfig"] == "separate" else x
    if options["compression"] in ("lzw", "packbits", "zstd") or options.get(
        "predictor"
    ):
        pytest.importorskip("imagecodecs")
    tifffile.imwrite("a.tif", stored if channels > 1 else x[..., 0], **options)
    assert not check_elements(run, "a.tif", x.squeeze(), ranks=3 * (seed % 20 == 9))


@pytest.mark.parametrize(
    "compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"]
)
def test_pillow(run, compression):
    for x in (
        sample("u1", (3, 9, 13, 3)),
        sample("f4", (3, 9, 13)),
        sample(">u2", (3, 9, 13)),
        sample("?", (3, 9, 13)),
    ):
        first, *rest = map(Image.fromarray, x)
        first.save("a.tiff", save_all=True, append_images=rest, compression=compression)
        check_elements(run, "a.tiff", x)


def test_rarer_samples(run, tifffile):
    pytest.importorskip("imagecodecs")
    for bits, dtype in (4, "u1"), (12, "u2"):
        x = sample(dtype, (5, 7)) % 2**bits
        packed = [
            np.packbits([int(bit) for value in row for bit in f"{value:0{bits}b}"])
            for row in x
        ]
        tifffile.imwrite("a.tif", np.array(packed))
        patch_tag(tifffile, "a.tif", "ImageWidth", 7)
        patch_tag(tifffile, "a.tif", "BitsPerSample", bits)
        check_elements(run, "a.tif", x)
    flat = np.full((32, 32, 3), (200, 90, 30), "u1")
    tifffile.imwrite("jpeg.tif", flat, compression="jpeg")
    check_elements(run, "jpeg.tif", tifffile.imread("jpeg.tif"))
    tifffile.imwrite(
        "sparse.tif",
        iter([np.ones((16, 16), "u2"), None]),
        shape=(16, 32),
        dtype="u2",
        tile=(16, 16),
        compression="zlib",
    )
    check_elements(run, "sparse.tif", tifffile.imread("sparse.tif"))
    tifffile.imwrite("complex.tif", np.ones((2, 2), "c8"))
    assert "not read" in refusal(run, "complex.tif")
    patch_tag(tifffile, "jpeg.tif", "Compression", 34712)
    assert "34712" in refusal(run, "jpeg.tif")


@pytest.mark.parametrize(
    "options", [{"rowsperstrip": 13}, {"rowsperstrip": 999}, {"tile": (64, 128)}]
)
def test_large_pages_are_shared_among_threads(run, tifffile, options):
    x = sample("i4", (3, 501, 403, 3)) % 1000003
    tifffile.imwrite(
        "a.tif",
        x,
        compression="zlib",
        compressionargs={"level": 1},
        photometric="rgb",
        **options,
    )
    run("[scan]\n", "a.tif", "-o", "totals.npy")
    assert np.array_equal(np.load("totals.npy"), x.cumsum())
    check_sums(run, "a.tif", x[..., 1], column=2)
    (report,) = run(
        "[histogram]\nbins = 5\nrange = auto\n", "a.tif", *settings(chunk="64K")
    )
    span = x.min(), x.max()
    assert report["result"]["counts"] == [
        np.histogram(x[..., i], 5, span)[0].tolist() for i in range(3)
    ]


@pytest.mark.parametrize("imagej", [True, False])
def test_a_stack_with_one_directory(run, tifffile, imagej):
    x = sample("u2", (6, 9, 11))
    tifffile.imwrite("a.tif", x, imagej=imagej, truncate=True, byteorder=">")
    check_elements(run, "a.tif", x)
    assert "cut short" in refusal(run, damaged("a.tif", lost=x[1:].nbytes - 4))
    Image.fromarray(x[0]).save("frame.tif", description="ImageJ=1.54\nimages=6\n")
    assert "speaks of 6 images" in check_elements(run, "frame.tif", x[0])


def test_pages_of_different_sizes_are_never_blended(run, tifffile):
    x = sample("u2", (2, 20, 30))
    for path, role in ("marked.tif", 1), ("plain.tif", 0):
        with tifffile.TiffWriter(path) as file:
            for page in x:
                file.write(page[::2, ::2], subfiletype=role)
                file.write(page)
    assert "15 x 10 pixels" in check_elements(run, "marked.tif", x)
    assert "series1 is (2, 20, 30)" in refusal(run, "plain.tif")
    assert not check_elements(run, "plain.tif", x, tensor="series1")
    (named,) = run("[reduce]\n[fields]\ntop = max(series1)\n", "plain.tif")
    assert named["result"]["top"] == x.max()
    assert by_tensor(run(SUMS, "plain.tif", "--each")) == {
        "series0": sums_of(x[:, ::2, ::2]),
        "series1": sums_of(x),
    }
    with tifffile.TiffWriter("pyramid.tif") as file:
        file.write(x[0], subifds=1)
        file.write(x[0, ::2, ::2], subfiletype=1)
    check_elements(run, "pyramid.tif", x[0])


def test_one_stack_that_is_stacked_again_gets_a_warning(run, tifffile):
    job = "[input]\njoin = stack\n[reduce]\naxis = 0\n"
    tifffile.imwrite("pages.tif", np.ones((5, 6, 7), "u2"))
    tifffile.imwrite("frame.tif", np.ones((6, 7, 3), "u1"), photometric="rgb")
    assert "input.join = concatenate" in run(job, "pages.tif")[0]["warning"]
    assert "warning" not in run(job, "frame.tif")[0]
    assert "warning" not in run(job, "pages.tif", "pages.tif")[0]


def test_many_files_make_a_stack(run, tifffile):
    x = sample("u2", (40, 20, 30))
    for i, page in enumerate(x):
        tifffile.imwrite(f"{i}.tif", page, compression="zlib")
    paths = [f"{i}.tif" for i in range(len(x))]
    (report,) = run("[input]\njoin = stack\n[reduce]\naxis = 0\nops = median\n", *paths)
    assert report["result"]["median"] == np.median(x, 0).tolist()
    check_elements(run, "-", x[3], stdin=Path("3.tif").read_bytes(), format="tiff")


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib"}, {"tile": (16, 16)}, {"bigtiff": True}]
)
def test_damage_is_refused(run, tifffile, options):
    x = sample("u2", (3, 32, 32))
    tifffile.imwrite("a.tif", x, photometric="minisblack", **options)
    size = Path("a.tif").stat().st_size
    for lost in 17, 40, 200, size // 2, size - 9, size:
        refusal(run, damaged("a.tif", lost=lost))
    if "compression" in options:
        refusal(run, damaged("a.tif", size - 99))
    for tag in "ImageWidth", "ImageLength":
        tifffile.imwrite("a.tif", x[0], **options)
        patch_tag(tifffile, "a.tif", tag, 2**29)
        refusal(run, "a.tif")


def test_directories_in_a_ring_are_refused(run, tifffile):
    tifffile.imwrite("a.tif", sample("u1", (5, 5)))
    content = bytearray(Path("a.tif").read_bytes())
    struct.pack_into("<I", content, 10 + 12 * content[8], 8)
    Path("a.tif").write_bytes(content)
    assert "damaged" in refusal(run, "a.tif")


def test_one_huge_strip_streams(run, tifffile):
    x = np.zeros((6000, 4000), "u8")
    x[-1, -1] = 1
    tifffile.imwrite(
        "a.tif",
        x,
        compression="zlib",
        compressionargs={"level": 1},
        rowsperstrip=len(x),
    )
    count, peak = count_and_peak_mib("a.tif")
    assert (count, peak < 100) == (x.size - 1, True)
