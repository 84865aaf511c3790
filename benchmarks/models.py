"""Scoring against stock lm-eval, and training against TRL's defaults."""

import json
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.timing import Result, Setup, Timing, new_folder, process
from checker.games.prompts import RESPONSE_BUDGET
from synthesis.generated import generate_dataset
from trl_recipes import recipes

_BASE = "HuggingFaceTB/SmolLM2-360M"
_RECIPE = "smollm2-135m-cpu"
# A sample that never ends holds up the whole of a stock batch, so a short budget favours stock.
_BASE_BUDGET = 80
_TRAINING_ROWS = 32
_TRAIN = """
import sys; from pathlib import Path; from trl_recipes import recipes, training
recipe = training.for_this_machine(recipes.load(sys.argv[1]))
training.train(recipe, *map(Path, sys.argv[2:])).save_model()
"""
_HAS_BF16 = """
from lm_eval_tasks.models.local import hardware
print(hardware.has_fast_bfloat16("cpu"))
"""


def _scoring(setup: Setup, model: str, task: str, puzzles: str, limit: int, budget: int) -> Result:
    common, out = ("--tasks", task, "--limit", limit), new_folder("ours")
    ours = process(
        *("game24", "eval", model, *common, "--puzzles", puzzles, "--max-tokens", budget),
        *("--model-args", "device=cpu", "--out", out),
    )
    (results,) = out.rglob("results_*.json")
    dtype = json.loads(results.read_text())["config"]["model_args"]["dtype"]

    def stock(batch_size: int, **options: float) -> Timing:
        return process(
            *("lm_eval", "--model", "hf", "--model_args", f"pretrained={model},dtype={dtype}"),
            *("--device", "cpu", "--batch_size", batch_size, *common),
            *("--metadata", json.dumps({"puzzles": puzzles})),
            *("--gen_kwargs", f"max_gen_toks={budget}"),
            *("--log_samples", "--output_path", new_folder(f"stock-{batch_size}")),
            **options,
        )

    first, *others = setup.batch_sizes
    best = stock(first), first
    for size in others:
        best = min(best, (stock(size, give_up_after=best[0].seconds), size))
    case = f"`game24 eval`, {task}, `--limit {limit}`, {dtype}"
    return Result(case, ours, best[0], f"`lm_eval --model hf`, batch {best[1]}")


def eval_student(setup: Setup) -> Iterator[Result]:
    if setup.student:
        puzzles, limit = "test" if setup.scale == 1 else "all", 100 * setup.scale
        yield _scoring(setup, setup.student, "game24_onestep_tot", puzzles, limit, RESPONSE_BUDGET)


def eval_base(setup: Setup) -> Iterator[Result]:
    yield _scoring(setup, _BASE, "game24_cot", "train", 32 * setup.scale, _BASE_BUDGET)
    yield _scoring(setup, _BASE, "game24_cot_sc", "train", setup.scale, _BASE_BUDGET)


def training(setup: Setup) -> Iterator[Result]:
    rows, data = _TRAINING_ROWS * setup.scale, new_folder()
    generate_dataset(data, rows=rows)
    # TRL's default is bfloat16, and an emulated one would flatter the ratio.
    bf16 = subprocess.check_output([sys.executable, "-c", _HAS_BF16], text=True).strip()

    def trl(*options: object) -> Timing:
        folders = "--dataset_name", data, "--output_dir", new_folder()
        return process("trl", "sft", *options, *folders, "--bf16", bf16)

    model = recipes.load(_RECIPE)["model_name_or_path"]
    defaults = trl(
        *("--model_name_or_path", model, "--use_cpu", "--max_length", 2048),
        *("--num_train_epochs", 1),
    )
    for case, ours in {
        "`train()`, as in `distill`": process(
            sys.executable, "-c", _TRAIN, _RECIPE, data, new_folder()
        ),
        "`trl sft --config`": trl("--config", recipes.find(_RECIPE)),
    }.items():
        yield Result(f"{case}, {rows} rows", ours, defaults, "`trl sft` with TRL's defaults")
