"""The README's job, the tutorial, the recipes and the translation table, as they stand there."""

import doctest
import functools
import hashlib
import os
import re
import shlex
import subprocess

import gpuprim
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import scipy.stats
from PIL import Image
from transcripts import DOWNLOAD, PATH, ROOT, blocks, follow, shows, steps

README, TUTORIAL, RECIPES = "README.md", "docs/tutorial.md", "docs/recipes.md"
SHA256 = "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
DENSE = [f"encoder.layer.{i}.output.dense.weight" for i in range(6)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The folder that the pages' own command downloads."""
    pytest.importorskip("huggingface_hub")
    commands = {step.command for step in steps(README) + steps(TUTORIAL)}
    (command,) = (each for each in commands if each.startswith(DOWNLOAD))
    folder = tmp_path_factory.mktemp("download")
    try:
        done = subprocess.run(
            shlex.split(command),
            cwd=folder,
            env=os.environ | {"PATH": PATH},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
    except subprocess.TimeoutExpired:
        pytest.skip("the model takes too long to download")
    # Status 2 is for wrong arguments, which are the page's fault and not the network's.
    assert done.returncode != 2, done.stderr
    if done.returncode:
        pytest.skip(f"the model cannot be downloaded: {done.stderr[-300:]}")
    content = (folder / "minilm/model.safetensors").read_bytes()
    assert hashlib.sha256(content).hexdigest() == SHA256, "the model has changed"
    return folder / "minilm"


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """Follows a page once, and gives its folder and what its commands did."""

    @functools.cache
    def once(page, model=None):
        folder = tmp_path_factory.mktemp("page")
        if model:
            (folder / "minilm").symlink_to(model)
        for table in blocks(page, "csv"):
            (folder / "requests.csv").write_text(table)
        return folder, follow(page, folder)

    return once


@pytest.fixture(scope="module")
def tensors(model):
    stored = safetensors.numpy.load_file(model / "model.safetensors")
    return {name: values.astype("f8") for name, values in stored.items()}


def shown(page, words):
    """The output that the page gives for the first command with these words."""
    return next(step.output for step in steps(page) if words in step.command)


def row(output, name):
    """The numbers in the first row of a report that begins with this name."""
    cells = re.search(rf"^ *{re.escape(name)} (.*)", output, re.MULTILINE)[1]
    return [float(each) for each in re.findall(r"(?<![\w.])-?\d[\d.e+-]*", cells)]


@pytest.mark.parametrize(
    ("page", "index"),
    [
        pytest.param(page, index, id=f"{page}-{index}")
        for page in (README, TUTORIAL, RECIPES)
        for index, step in enumerate(steps(page))
        if not step.command.startswith(DOWNLOAD)
    ],
)
def test_a_command_prints_what_the_page_shows(page, index, followed, request):
    needs = [] if page == RECIPES else [request.getfixturevalue("model")]
    said, real = steps(page)[index], followed(page, *needs)[1][index]
    if real is None:
        pytest.skip("it needs a GPU")
    report = f"$ {real.command}\n{real.output}"
    assert real.status == said.status, report
    assert shows(said.output, real.output), report
    assert "warning" not in real.output


@pytest.mark.parametrize("page", [README, TUTORIAL])
def test_the_picture_is_the_one_that_the_page_draws(page, followed, model):
    folder, _ = followed(page, model)
    drawn = (folder / "weights.svg").read_text()
    assert drawn == (ROOT / "docs/weights.svg").read_text()


def test_the_readme_agrees_with_numpy(tensors):
    weights = [name for name in tensors if name.endswith(".weight")]
    for name in sorted(weights, key=lambda name: tensors[name].max())[-3:]:
        w = tensors[name]
        assert row(shown(README, "checkpoint"), name) == pytest.approx(
            [w.max(), w.size, w.mean(), w.std(), w.min(), 0], rel=1e-3
        )
    w = tensors[DENSE[0]]
    distance = (w.max() - w.mean()) / w.std()
    assert f" {distance:.0f} standard deviations" in (ROOT / README).read_text()


def test_the_audit_agrees_with_numpy(tensors):
    audit = shown(TUTORIAL, "audit minilm")
    wild = {n: (abs(w - w.mean()) > 6 * w.std()).sum() for n, w in tensors.items()}
    for name in sorted(wild, key=wild.get)[-3:]:
        assert row(audit, name)[0] == wild[name]
    everything = np.concatenate([w.ravel() for w in tensors.values()])
    assert row(audit, "total") == [
        everything.size,
        np.isnan(everything).sum(),
        np.isinf(everything).sum(),
        sum(wild.values()),
    ]


def test_the_outliers_agree_with_numpy(tensors):
    sizes = abs(tensors[DENSE[0]])
    for rank, at in enumerate(np.argsort(-sizes, axis=None)[:3]):
        expected = [sizes.flat[at], at, *np.unravel_index(at, sizes.shape)]
        assert row(shown(TUTORIAL, "outliers"), str(rank)) == expected


@pytest.mark.parametrize("name", DENSE)
def test_the_quantisation_agrees_with_numpy(name, tensors):
    def check(command, *expected):
        numbers = row(shown(TUTORIAL, command), name)
        assert numbers == pytest.approx([w.size, *expected], rel=1e-5)

    w, norm = tensors[name], np.linalg.norm
    check("clipping", *np.quantile(abs(w), [0.5, 0.99, 0.999, 1]))
    step = abs(w).max() / 127
    check("int8.ini", step, norm(w - step * np.round(w / step)) / norm(w))
    w = w.reshape(384, 12, 128)
    absmax = abs(w).max(axis=2, keepdims=True)
    check("block-scales", 384, 12, absmax.min(), absmax.max())
    copy = np.round(w / (absmax / 127)) * (absmax / 127)
    cosine = (w * copy).sum() / (norm(w) * norm(copy))
    check("compare", abs(w - copy).max(), norm(w - copy) / norm(w), cosine)


def test_the_image_recipes_agree_with_numpy(followed):
    folder, _ = followed(RECIPES)
    frames = np.array([Image.open(folder / f"frame{i}.png") for i in range(3)])
    levels = pd.read_csv(folder / "levels.csv")
    for channel, colour in enumerate(["red", "green", "blue"]):
        counts = np.bincount(frames[..., channel].ravel(), minlength=256)
        assert levels[colour].tolist() == counts.tolist()
    for i, clipped in enumerate(frames == 255):
        assert row(shown(RECIPES, "clipped.ini"), f"frame{i}.png") == pytest.approx(
            [100 * clipped.mean(), clipped.size, clipped.sum()]
        )
    assert np.array_equal(np.load(folder / "background.npy"), np.median(frames, axis=0))


def test_the_table_recipes_agree_with_pandas(followed):
    folder, _ = followed(RECIPES)
    log = pd.read_csv(folder / "requests.csv", parse_dates=["time"])
    for endpoint, latency in log.groupby("endpoint").latency:
        expected = [len(latency), *latency.quantile([0, 0.25, 0.5, 0.75, 0.9, 0.99, 1])]
        assert row(shown(RECIPES, "by=endpoint"), endpoint) == pytest.approx(expected)
    searches = log[log.endpoint == "/search"]
    for hour, rows in searches.groupby(searches.time.dt.floor("h")):
        expected = [rows.bytes.sum(), (rows.latency > 200).sum()]
        assert row(shown(RECIPES, "hourly.ini"), f"{hour.isoformat()}Z") == expected
    worst = log.latency.idxmax()
    assert row(shown(RECIPES, "outliers"), "0") == [log.latency.max(), worst, worst + 2]
    assert float(shown(RECIPES, "--print mean")) == log.latency.mean()


def test_the_option_has_the_price_of_black_and_scholes():
    d1 = (np.log(100 / 110) + 0.05 + 0.2**2 / 2) / 0.2
    cdf = scipy.stats.norm.cdf
    price = 100 * cdf(d1) - 110 * np.exp(-0.05) * cdf(d1 - 0.2)
    low, high = row(shown(RECIPES, "call.ini"), "interval")
    assert low < price < high
    assert f"formula gives {price:.5f}." in (ROOT / RECIPES).read_text()


def test_the_python_recipes_print_what_the_page_shows():
    text = "".join(blocks(RECIPES, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, RECIPES, RECIPES, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(examples)
    assert (outcome.failed, outcome.attempted) == (0, text.count(">>>"))
    assert str(scipy.stats.qmc.Sobol(2, scramble=False).random(4)) in text


RANDOM = np.random.default_rng(0)
ARRAYS = {
    "x": RANDOM.standard_normal(1000, "f4"),
    "y": RANDOM.standard_normal(1000, "f4"),
    "m": RANDOM.standard_normal((6, 256), "f4"),
    "k": RANDOM.integers(10, size=1000),
}
each_translation = pytest.mark.parametrize(
    "cells",
    [
        [re.findall("`(.*?)`", cell) for cell in line.split("|")[1:-1]]
        for line in (ROOT / "docs/translation.md").read_text().splitlines()
        if line.startswith("| `")
    ],
    ids=lambda cells: cells[0][0],
)


def evaluate(cell, **names):
    """The arrays that the call in a cell gives."""
    (call,) = cell
    answer = eval(call, names)
    return list(answer) if isinstance(answer, tuple) else [answer]


def assert_as_numpy(answers, cells, first_only=False):
    expected = evaluate(cells[0], np=np, **ARRAYS)[: 1 if first_only else None]
    for answer, reference in zip(answers, expected, strict=True):
        assert np.shape(answer) == np.shape(reference)
        # NumPy and PyTorch add in float32.
        np.testing.assert_allclose(answer, reference, rtol=1e-5, atol=1e-4)


@each_translation
def test_the_python_cell_is_as_numpy(cells):
    assert_as_numpy(evaluate(cells[3], gpuprim=gpuprim, **ARRAYS), cells)


@each_translation
def test_the_pytorch_cell_is_as_numpy(cells, torch):
    names = {name: torch.from_numpy(values) for name, values in ARRAYS.items()}
    answers = [each.numpy() for each in evaluate(cells[1], torch=torch, **names)]
    assert_as_numpy(answers, cells, first_only="histc" in cells[1][0])


@each_translation
def test_the_config_cell_is_as_numpy(cells, run):
    fields = [piece for piece in cells[4] if piece.isidentifier()]
    config = "".join(f"{piece}\n" for piece in cells[4] if piece not in fields)
    for name, values in ARRAYS.items():
        np.save(f"{name}.npy", values)
    main = "m.npy" if re.search(r"\bm\b", cells[0][0]) else "x.npy"
    others = [
        f"{name}={name}.npy" for name in set(re.findall(r"\b[yk]\b(?! =)", config))
    ]
    (report,) = run(config, main, *others)
    assert_as_numpy([report["result"][field] for field in fields], cells)
