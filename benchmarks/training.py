"""Training against TRL's defaults, tuning, and a step of GRPO."""

import shutil
import sys
from collections.abc import Iterator

from benchmarks.timing import Result, Setup, apart, new_folder, process
from synthesis.generated import generate_dataset
from trl_recipes import recipes

_RECIPE = "smollm2-135m-cpu"
_TRAINING_ROWS = 32
_TRAIN = """
import sys; from pathlib import Path; from trl_recipes import recipes, training
recipe = training.for_this_machine(recipes.load(sys.argv[1]))
training.train(recipe, *map(Path, sys.argv[2:])).save_model()
"""


def training(setup: Setup) -> Iterator[Result]:
    rows, data, plain = setup.size(_TRAINING_ROWS), new_folder(), new_folder()
    generate_dataset(data, rows=rows)
    case = f"`train()`, as in `distill`, {rows} rows"
    ours = process(sys.executable, "-c", _TRAIN, _RECIPE, data, new_folder())
    if setup.scale > 1:
        yield Result(case, ours)
        return
    shutil.copy(data / "train.jsonl", plain)  # with our manifest, `trl sft` would use our trainer
    # TRL's default is bfloat16, and an emulated one would flatter the ratio.
    bf16 = apart("lm_eval_tasks.models.local.hardware:has_fast_bfloat16", "cpu")
    defaults = process(
        *("trl", "sft", "--model_name_or_path", recipes.load(_RECIPE)["model_name_or_path"]),
        *("--use_cpu", "--max_length", 2048, "--num_train_epochs", 1, "--bf16", bf16),
        *("--dataset_name", plain, "--output_dir", new_folder()),
    )
    yield Result(case, ours, defaults, "`trl sft` with TRL's defaults")


def training_steps(setup: Setup) -> Iterator[Result]:
    if setup.scale == 1:  # compiling takes as long at any size
        generate_dataset(data := new_folder())
        yield apart("benchmarks.profiles:training_steps", _RECIPE, data, new_folder())


def tune(setup: Setup) -> Iterator[Result]:
    if setup.scale < 1:  # scoring even one response of an untrained model takes minutes
        return
    rows, limit = setup.size(_TRAINING_ROWS), setup.size(8)
    options = ("--trials", 1, "--rows", rows, "--limit", limit, "--out", new_folder())
    case = f"`game24 tune`, one trial, `--rows {rows} --limit {limit}`"
    yield Result(case, process("game24", "tune", *options))


def grpo(setup: Setup) -> Iterator[Result]:
    if setup.student and setup.scale == 1:
        generate_dataset(data := new_folder(), rows=_TRAINING_ROWS)
        timing = process(
            *("trl", "grpo", "--config", recipes.find("grpo"), "--use_cpu", "--max_steps", 1),
            *("--model_name_or_path", setup.student, "--gradient_accumulation_steps", 1),
            *("--dataset_name", data, "--output_dir", new_folder()),
        )
        yield Result("`trl grpo`, one step on 8 samples of one prompt", timing)
