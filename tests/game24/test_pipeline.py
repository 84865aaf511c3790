import json
import shutil
import time
from pathlib import Path

import optuna
import yaml
from huggingface_hub import ModelCard
from transformers import AutoTokenizer

from tests.commands import game24, read_lines, refusal, run, running, samples, write_lines
from tests.tiny import INSTRUCT
from trl_recipes import recipes


def recipe_file(model, **settings):
    recipe = recipes.load("smollm2-135m-cpu") | {"model_name_or_path": model} | settings
    Path("tiny.yaml").write_text(yaml.safe_dump(recipe | {"bf16": False}))
    return "--recipe", "tiny.yaml"


def test_distill_survives_a_kill_and_guards_its_folder(tiny_model):
    recipe = recipe_file(tiny_model, save_steps=4, logging_steps=1, learning_rate=0.01)
    command = ("game24", "distill", *recipe, "--rows", 80, "--limit", 1, "--out", "out")
    with running(*command, "--puzzles", "validation") as process:
        while not list(Path("out/training").glob("checkpoint-*/.whole")):
            assert process.poll() is None, process.communicate()
            time.sleep(0.02)
    assert not Path("out/model").exists()
    output = run(*command, "--puzzles", "validation")
    assert "Going on from step" in output
    history = json.loads(Path("out/training/trainer_state.json").read_text())["log_history"]
    losses = [entry["loss"] for entry in history if "loss" in entry]
    assert len(losses) == 40
    assert losses[-1] < losses[0] / 1.5
    rows = json.loads(Path("out/report/leaderboard.json").read_text())["rows"]
    assert sorted(row["teacher"] or "" for row in rows) == ["", "search"]
    assert Path("out/model/manifest.json").read_text() == Path("out/data/manifest.json").read_text()
    assert "seed was 0, now 1" in refusal(*command[1:], "--seed", 1)


def test_data_with_a_test_puzzle_is_refused(tiny_model, dataset):
    leak = {"prompt": "Input: 10 6 5 4\n", "completion": "Answer: 4*5+10-6", "puzzle": "10 6 5 4"}
    write_lines("train.jsonl", [*read_lines(dataset / "train.jsonl"), leak])
    message = refusal("distill", "--model", tiny_model, "--data", ".", "--out", "out")
    assert "1 test puzzles" in message


def test_a_study_resumes_and_its_winner_runs_under_trl(tiny_model):
    options = (*recipe_file(tiny_model), "--rows", 8, "--limit", 1, "--out", "study")
    run("game24", "tune", *options, "--trials", 2)
    run("game24", "tune", *options, "--trials", 3)
    study = optuna.load_study(study_name="game24", storage="sqlite:///study/study.db")
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"] * 3
    winner = yaml.safe_load(Path("study/best.yaml").read_text())
    assert study.best_params.items() <= winner.items()
    run("trl", "sft", "--config", "study/best.yaml", "--max_steps", 1)
    assert Path("study/model/model.safetensors").exists()


def test_an_instruct_student_learns_and_is_scored_through_its_template(tiny_model):
    shutil.copytree(tiny_model, "base")
    AutoTokenizer.from_pretrained(INSTRUCT).save_pretrained("base")
    turns = {"user": "Make 42 from 3, 5 and 9.", "assistant": "<think>Hm.</think>(9 + 5) * 3"}
    Path("data").mkdir()
    write_lines(
        "data/train.jsonl", [{"messages": [{"role": r, "content": c} for r, c in turns.items()]}]
    )
    command = ("distill", *recipe_file("base"), "--data", "data", "--limit", 1, "--max-tokens", 2)
    assert "through its chat template" in game24(*command, "--no-score-base", "--out", "out")
    (asked,) = samples("out", "countdown_onestep_tot")
    assert asked["arguments"]["gen_args_0"]["arg_0"].endswith("<|im_start|>assistant\n")
    card = ModelCard.load("out/model/README.md")
    assert card.data.pipeline_tag == "text-generation"
    assert card.text.count("| 0 of 1 |") == 1
    assert "Input: {input}" in card.text

    # Neither its place nor its tracker decides a run's result.
    weights = shutil.move("out", Path("moved")) / "model/model.safetensors"
    trained = weights.stat().st_mtime_ns
    game24(*command, "--set", "report_to=[]", "--out", "moved")
    assert weights.stat().st_mtime_ns == trained
    assert "learning_rate was" in refusal(*command, "--set", "learning_rate=0.1", "--out", "moved")
