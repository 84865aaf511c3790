"""When `game24 eval` reuses a local model's folder of results, and what it writes there."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from lm_eval_tasks.models.backends import backend_arguments
from tests.commands import game24, refusal

SMALL = ("--limit", 1, "--max-tokens", 2, "--out", "out")


@pytest.fixture
def model(tiny_model):
    return shutil.copytree(tiny_model, Path("model"))


def test_other_weights_are_another_run_and_another_place_is_not(model):
    weights = load_file(model / "model.safetensors")
    torch.save(weights, model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    game24("eval", model, *SMALL)
    (results,) = Path("out/results").glob("results_*")
    game24("eval", shutil.copytree(model, "copy", copy_function=shutil.copy), *SMALL)
    assert results.exists()
    torch.save({name: -weight for name, weight in weights.items()}, model / "pytorch_model.bin")
    assert "the model changed" in refusal("eval", model, *SMALL)


def test_no_token_is_written_and_a_foreign_manifest_does_no_harm(model):
    (model / "manifest.json").write_text('{"name": "my app"}')
    assert "0/1" in game24("eval", model, "--model-args", "token=hf_secret123", *SMALL)
    assert not any(b"hf_secret" in path.read_bytes() for path in Path("out").rglob("*.*"))


def test_a_run_that_made_nothing_does_not_hold_its_folder(model):
    assert "do not fit" in refusal("eval", model, *SMALL, "--max-tokens", 9000)
    assert "0/1" in game24("eval", model, *SMALL)


def test_vllm_gets_an_adapter_in_its_own_terms():
    Path("adapter").mkdir()
    config = {"base_model_name_or_path": "base", "r": 24}
    Path("adapter/adapter_config.json").write_text(json.dumps(config))
    assert backend_arguments("vllm", "adapter", {}, 7) == {
        "pretrained": "base",
        "lora_local_path": "adapter",
        "max_lora_rank": 32,
        "seed": 7,
    }
