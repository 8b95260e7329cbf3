"""A model's folder and its index, and very many tensors."""

import json
from pathlib import Path

import numpy as np
import pytest
from reading import (
    SUMS,
    by_tensor,
    check_elements,
    check_sums,
    refusal,
    sample,
    sums_of,
)
from safetensors.numpy import save_file

TENSORS = {f"layers.{i:02}.weight": sample("f4", (3 + i, 8), i) for i in range(11)}
SHARDS = {name: f"model-{i + 1}-of-11.safetensors" for i, name in enumerate(TENSORS)}
INDEX = Path("model/model.safetensors.index.json")


def write_index(shards):
    INDEX.write_text(json.dumps({"metadata": {}, "weight_map": shards}))


@pytest.fixture(autouse=True)
def model(run):
    """As in the Hugging Face cache, whose files are links."""
    for folder in "model", "blobs":
        Path(folder).mkdir()
    for name, shard in SHARDS.items():
        save_file({name: TENSORS[name]}, f"blobs/{name}")
        Path("model", shard).symlink_to(f"../blobs/{name}")
    write_index(SHARDS)
    save_file(TENSORS, "whole.safetensors")


def test_shards_give_the_answers_of_the_whole(run):
    whole = np.concatenate([*TENSORS.values()])
    save_file(TENSORS, "model/consolidated.safetensors")
    for path in "model", "model/", INDEX:
        assert not check_sums(run, path, whole)
    assert by_tensor(run(SUMS, "model", "--each")) == {
        name: sums_of(x) for name, x in TENSORS.items()
    }
    check_elements(run, "model", TENSORS["layers.07.weight"], tensor="*.07.*")
    for x, y in ("model", "whole.safetensors"), ("whole.safetensors", "model"):
        reports = run("[count]\nwhere = x == y\n", x, f"y={y}", "--each")
        assert [each["result"]["count"] for each in reports] == [
            x.size for x in TENSORS.values()
        ]
    check_sums(run, "model", whole, ranks=2)


def test_a_folder_without_an_index(run):
    INDEX.unlink()
    check_elements(run, "model", np.concatenate([*TENSORS.values()]))
    save_file(TENSORS, "model/model.fp16.safetensors")
    assert "not one checkpoint" in refusal(run, "model")
    for name in "model.fp16.safetensors", "model-11-of-11.safetensors":
        Path("model", name).unlink()
    assert "model-11-of-11.safetensors is missing" in refusal(run, "model")
    assert "without .safetensors" in refusal(run, "blobs")


def test_the_index_picks_between_copies(run):
    save_file({"a": np.ones(2), "b": np.ones(3)}, "model/old.safetensors")
    save_file({"a": np.full(2, 5.0)}, "model/new.safetensors")
    write_index({"a": "new.safetensors", "b": "old.safetensors"})
    check_elements(run, "model", np.array([5.0, 5, 1, 1, 1]))
    assert run("[reduce]\nmap = a * a\n", "model")[0]["result"]["sum"] == 50


def test_a_wrong_index_is_refused(run):
    name = next(iter(TENSORS))
    for shard in (
        "../whole.safetensors",
        str(Path("whole.safetensors").resolve()),
        "..",
        "",
    ):
        write_index({name: shard})
        assert "its own folder" in refusal(run, "model")
    write_index(SHARDS | {"gone": SHARDS[name]})
    assert "gone is in" in refusal(run, "model")
    for text in (
        "",
        "[]",
        '{"weight_map": {"a": 1}}',
        json.dumps({"weight_map": SHARDS})[:-1],
    ):
        INDEX.write_text(text)
        assert ("weight_map" if text.endswith(("]", "1}}")) else "no JSON") in refusal(
            run, INDEX
        )
    write_index(SHARDS)
    Path("model/model.safetensors.index.fp16.json").write_text("{}")
    assert "several indexes" in refusal(run, "model")
    Path("blobs", name).unlink()
    assert f"{SHARDS[name]} is missing" in refusal(run, INDEX)


def test_each_of_very_many_tensors(run):
    tensors = {
        f"t{i}": sample("f4" if i % 9 else "u1", 1 + i % 70, i) for i in range(5000)
    }
    save_file(tensors, "many.safetensors")
    reports = run(SUMS, "many.safetensors", "--each")
    assert by_tensor(reports) == {name: sums_of(x) for name, x in tensors.items()}
    assert all(each.keys() == reports[0].keys() for each in reports)
