"""The examples in the README and in docs/, as they stand there."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_GPU = re.compile(r"gpuprim-tune|saxpy|\[custom\]|\[search\]|inspect(?!.*--arch)")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text())]


# make, pip and cc are for tests/package; the stand-in is slow on so much data.
COMMANDS = [
    line
    for block in blocks("sh")
    for line in block.splitlines()
    if re.search(r"gpuprim-\w+ ", line.split("#")[0]) and "standin" not in line
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has every file that an example names."""
    path = tmp_path_factory.mktemp("docs")
    shutil.copytree(ROOT / "configs", path / "config")
    shutil.copy(ROOT / "configs/saxpy.cu", path)
    shutil.copy(ROOT / "configs/count3.ini", path / "job.ini")
    (path / "build").symlink_to(ROOT / "build")
    (path / "shots").mkdir()
    values = np.linspace(1, 9, 600, dtype="f4")
    for name in ("FILE", "capture.bin", "run7.bin"):
        values.tofile(path / name)
    subprocess.run(["gzip", "-k", path / "run7.bin"], check=True)
    np.save(path / "x.npy", values)
    safetensors.numpy.save_file({"w": values}, path / "model-1.safetensors")
    for name in ("a.png", "shots/a.png"):
        Image.new("RGB", (4, 3)).save(path / name)
    return path


def run_example(command, folder, example):
    if NEEDS_GPU.search(example) and not os.environ.get("GPUPRIM_TEST_BIG"):
        pytest.skip("it needs a GPU")
    path = f"{ROOT}/build/bin:{os.environ['PATH']}"
    with subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        if "--watch" in command:
            assert process.stdout.readline()
            os.killpg(process.pid, signal.SIGTERM)
        else:
            assert process.communicate()[0]
            assert process.returncode == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_command(command, folder):
    quick = command.replace("gpuprim-tune ", "gpuprim-tune --budget 12 ")
    run_example(quick, folder, command)


@pytest.mark.parametrize("text", blocks("ini"), ids=lambda text: text.split()[0])
def test_config(text, folder):
    is_search = text.startswith("[search]")
    saxpy = (ROOT / "configs/saxpy.ini").read_text().split("[search]")[0]
    (folder / "a.ini").write_text(saxpy + text if is_search else text)
    command = "gpuprim-tune a.ini --budget 12" if is_search else "gpuprim-run a.ini"
    run_example(command + (" x.npy" if "[reduce]" in text else ""), folder, text)


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split()[1])
def test_python(code, torch_on_gpu):
    names = {}
    exec(code, names)
    assert names["counts"].sum() > 0.999 * names["x"].numel()


def test_the_c_excerpt_is_from_the_example_that_is_built():
    program = re.sub(r"\s", "", (ROOT / "docs/examples/histogram.c").read_text())
    (excerpt,) = blocks("c")
    calls = re.findall(r"gpuprim_\w+\(.*\)", excerpt)
    assert calls
    assert [call for call in calls if call.replace(" ", "") not in program] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", each.lower()) for each in headings]
                assert anchor in [each.replace(" ", "-") for each in slugs], anchor
