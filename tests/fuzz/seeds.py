"""Usage: seeds.py TARGET FOLDER. Writes inputs for a fuzzer to start from."""

import gzip
import io
import struct
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy
import tifffile


def config():
    for path in (Path(__file__).parents[2] / "configs").glob("*.ini"):
        yield path.read_text()
    yield "\ufeffA title\r\n[Input]\r\nType: 'F32' ; why\r\n[histogram]\r\nedges = 0; 1,5; 2^3\r\n"
    yield "[input]\ntype=i8\n[reduce]\ncombine=a|b\nidentity=0x0\n[search]\nblock_threads=64 96\n"


def expression():
    yield "x > 0 && !(x % 3 == 1) || isnan(x) ? -x / b : x << 2 ^ ~b & 0xff | N"
    yield "min(abs(x), 1e3) + pow(x, 2.5) * floor(sqrt(b)) - log(exp(x)) + pi"
    yield "prod(0.9 + 0.2 * x[i]) + sum(x[d - 1 - i] * i) + x[0]"


def npy():
    for version, dtype in ((1, "<u2"), (2, ">f8"), (3, "?")):
        file = io.BytesIO()
        array = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
        np.lib.format.write_array(file, array, (version, 0))
        yield file.getvalue()


def tensors():
    arrays = {"a": np.ones((2, 2), "f2"), "b": np.zeros(0, "i8"), "c": np.ones(3, "?")}
    yield safetensors.numpy.save(arrays, {"format": "np"})


def text():
    yield "\ufeffRun 7\r\n\r\nname;value\r\na;1.234,5\r\nb;NA\r\n# note\r\nc;-2e3\r\n"
    yield 'id,"value"\n"a,""b",1.5\nb,"1,000.25"\nid,value\nTotal,1001.75\n'
    yield "  1 2.5\n  3   inf\n"
    yield "sep=;\nt\tvalue\n0\t#N/A\n1\t\u22125\n"


def keys():
    yield 'key,v\n/a,1\n"b,""c""",2\n\n/a,\n é ,4\nTotal,7\n'
    yield "time;v\n2026-03-01;1\n2024-02-29T23:59:58.5+01:30;2,5\n1700-01-01 00:00Z;3\n"


def npz():
    for save in np.savez, np.savez_compressed:
        save(file := io.BytesIO(), a=np.ones((2, 3), ">i2").T, b=["text"])
        yield file.getvalue()


def tiff():
    x = np.arange(120, dtype="u2").reshape(2, 4, 5, 3)
    for options in (
        {"imagej": True, "truncate": True},
        {"rowsperstrip": 3, "compression": "zlib", "byteorder": ">"},
        {"tile": (16, 16), "compression": "zlib", "planarconfig": "separate"},
        {"bigtiff": True, "truncate": True},
        {"planarconfig": "separate", "rowsperstrip": 2},
    ):
        tifffile.imwrite(
            file := io.BytesIO(), x[..., 0] if "imagej" in options else x, **options
        )
        yield file.getvalue()
    tifffile.imwrite(file := io.BytesIO(), x[0, :, :, 0] > 9)
    yield file.getvalue()


def model():
    yield '{"metadata": {}, "weight_map": {"a": "2", "b": "3"}}'
    yield '{"weight_map": {"a": "1", "a": "2", "c": "../3"}}'


def packed():
    for content in *npy(), *tensors(), *map(str.encode, text()):
        yield gzip.compress(content[:9], 0, mtime=0) + gzip.compress(
            content[9:], 0, mtime=0
        )


def cache():
    yield f"\nregisters 32\nstack 0\nsymbol _Z1k\nheader {'0' * 32} a.h\nnvrtc 2\nchecksum "


def cubin():
    yield "\ufeff// PTX\n.version 8.0\n"
    yield '.file 1 "a"\n.entry saxpy(.param .u32 n, /* x */ .param .u64 x) {}'
    header = struct.pack("<HHIQQQI6H", 2, 190, 1, 0, 128, 64, 0, 64, 56, 1, 64, 1, 0)
    yield b"\x7fELF\2\1\1".ljust(16, b"\0") + header + bytes(120)


MAKERS = {
    maker.__name__: maker
    for maker in (config, expression, npy, text, keys, cache, cubin, npz, tiff, model)
}
MAKERS |= {"safetensors": tensors, "gzip": packed}

if __name__ == "__main__":
    for number, seed in enumerate(MAKERS[sys.argv[1]]()):
        content = seed.encode() if isinstance(seed, str) else seed
        Path(sys.argv[2], f"seed-{number}").write_bytes(content)
