"""Has make build the C library into the Python package."""

import os
import re
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        package = Path("python" if self.editable_mode else self.build_lib, "gpuprim")
        # A newer compiler's new warning should not stop an install.
        make = ["make", f"-j{os.cpu_count() or 1}", "WERROR=", f"PACKAGE={package}"]
        subprocess.run([*make, "package-files"], check=True)


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class AnyPythonWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r'GPUPRIM_VERSION "(.*)"', Path("host/gpuprim.h").read_text())[
        0
    ],
    distclass=PlatformDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": AnyPythonWheel},
    options={"build": {"build_base": "build/wheel"}},
)
