"""Each recipe under the real `trl` command."""

import json
import math
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM

from game24_records.lineage import lineage_of
from game24_records.manifests import read_manifest
from tests.commands import read_lines, run, running, samples, write_lines
from trl_recipes.recipes import built_in
from trl_recipes.rewards import solved
from trl_recipes.training import train

STEPS = ("--max_steps", 2, "--logging_steps", 1, "--output_dir", "out")


def trl(verb, name, model, dataset, *options):
    recipe = run("game24", "recipes", name).strip()
    places = ("--model_name_or_path", model, "--dataset_name", dataset)
    return "trl", verb, "--config", recipe, *places, *STEPS, "--use_cpu", *options


def history():
    return json.loads(Path("out/checkpoint-2/trainer_state.json").read_text())["log_history"]


@pytest.mark.parametrize("name", sorted(built_in().keys() - {"grpo"}))
def test_sft(name, tiny_model, dataset):
    run(*trl("sft", name, tiny_model, dataset))
    assert [0 < entry["loss"] < math.inf for entry in history()] == [True, True]
    if name.endswith("lora"):
        run("game24", "eval", "out", "--limit", 2, "--max-tokens", 4, "--out", "scores")
        assert len(samples("scores")) == 2


def test_trl_trains_the_student_that_we_do_and_notes_its_teacher(recipe, tiny_model, dataset):
    run(*trl("sft", "smollm2-135m-cpu", tiny_model, dataset, "--bf16", "false"))
    ours = train(recipe | {"max_steps": 2}, dataset, Path("ours")).model
    theirs = AutoModelForCausalLM.from_pretrained("out")
    torch.testing.assert_close(theirs.state_dict(), ours.state_dict())
    assert not theirs.generation_config.do_sample
    taught = read_manifest(dataset)
    for lineage in map(lineage_of, ("out", "out/checkpoint-2")):
        assert (lineage.teacher, lineage.puzzles) == (taught.teacher, taught.train_puzzles)


def test_trl_is_left_alone_on_other_data(tiny_model):
    Path("data").mkdir()
    write_lines("data/train.jsonl", [{"prompt": "Good", "completion": " morning"}] * 8)
    run(*trl("sft", "paper", tiny_model, "data"))
    assert not read_manifest(Path("out"))
    assert not list(Path("out").rglob(".whole"))


def test_trl_refuses_a_test_puzzle_that_was_added_to_our_data(tiny_model, dataset):
    shutil.copytree(dataset, "data")
    leak = {"prompt": "Input: 4 5 6 10\n", "completion": "Answer: 4*5+10-6", "puzzle": "4 5 6 10"}
    write_lines("data/train.jsonl", [*read_lines("data/train.jsonl"), leak])
    with running(*trl("sft", "paper", tiny_model, "data")) as process:
        _, errors = process.communicate()
    assert process.returncode
    assert "Error: the dataset would train on test puzzles, such as 4 5 6 10" in errors


def test_two_processes_share_the_work(tiny_model, dataset):
    command = trl("sft", "smollm2-135m-cpu", tiny_model, dataset, "--nproc_per_node", 2)
    # PyTorch's CPU workers now and then hang as they exit, so wait for the model and no longer.
    with running(*command, stderr=subprocess.STDOUT, env={"PYTHONUNBUFFERED": "1"}) as process:
        output = ""
        while "Model saved" not in output:
            line = process.stdout.readline()
            assert line, output
            output += line
    assert Path("out/model.safetensors").exists()
    assert history()[-1]["epoch"] == pytest.approx(2 * 2 * 2 / 24)


def test_grpo_rewards_an_answer_for_its_own_puzzle_alone(recipe):
    row = {"prompt": "Answer:", "completion": " 1*1*4*6", "puzzle": "1 1 4 6"}
    Path("data").mkdir()
    write_lines("data/train.jsonl", [row] * 2)
    by_heart = {"env": {}, "learning_rate": 0.02, "max_steps": 80, "save_strategy": "no"}
    train(recipe | by_heart, Path("data"), Path("run")).save_model("student")
    write_lines("data/train.jsonl", [row, row | {"puzzle": "1 1 3 8"}])
    small = ("--max_completion_length", 12, "--gradient_accumulation_steps", 1)
    run(*trl("grpo", "grpo", "student", "data", *small, "--temperature", 0.05))
    assert sorted(entry["rewards/solved/mean"] for entry in history()) == [0, 1]


def test_only_a_right_answer_is_rewarded():
    completions = ["Answer: 4*5+10-6", "Answer: 4*6", "Answer: (4*5+10-6", "24", ""]
    assert solved(completions, puzzle=["4 5 6 10"] * 5) == [1, 0, 0, 0, 0]
