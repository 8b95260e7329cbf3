"""python -m gpuprim is gpuprim-run."""

import os
import sys
from pathlib import Path

from ._library import cuda_homes

if __name__ == "__main__":
    program = str(Path(__file__).parent / "lib" / "gpuprim-run")
    homes = {"GPUPRIM_CUDA_HOMES": ":".join(cuda_homes())}
    os.execve(program, [program, *sys.argv[1:]], homes | os.environ)
