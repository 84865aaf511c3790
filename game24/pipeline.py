"""The main job: data, a score before, training, a score after, and the report."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from checker import Game24Error, select
from game24.data import DataSource
from game24.report import Report, write_report
from game24_records.datasets import MANIFEST_FILE
from game24_records.folders import claim, fingerprint
from game24_records.puzzle_files import load_puzzles
from lm_eval_tasks.evaluation import Scoring, evaluate
from lm_eval_tasks.models.local.loading import require_model
from trl_recipes import tuning
from trl_recipes.training import for_this_machine, parse_recipe, train


def _settings(command: str, recipe: dict[str, Any], data: DataSource) -> dict[str, Any]:
    """What identifies a run. Whatever is wrong with the inputs comes out here, before any work."""
    settings = {"command": command, **data.settings(), **{f"recipe.{k}": recipe[k] for k in recipe}}
    require_model({"pretrained": recipe["model_name_or_path"]})
    parse_recipe(for_this_machine(recipe))
    return settings


def _train_student(recipe: dict[str, Any], out: Path) -> None:
    training, partial = out / "training", out / ".model"
    trainer = train(recipe, out / "data", training)
    trainer.save_state()
    trainer.save_model(str(partial))
    shutil.copy(out / "data" / MANIFEST_FILE, partial)
    partial.rename(out / "model")
    for checkpoint in training.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)


def distill(
    recipe: dict[str, Any],
    data: DataSource,
    out: Path,
    *,
    scoring: Scoring | None = None,
    say: Callable[[str], None] = print,
) -> Report:
    """Each stage leaves its result whole or not at all, so a second call goes on from there."""
    scoring = scoring or Scoring()
    base, local = recipe["model_name_or_path"], for_this_machine(recipe)
    count = len(load_puzzles(scoring.puzzles)[: scoring.limit])
    # A finished run may be scored again on other puzzles.
    scores = out / "scores" / fingerprint(asdict(scoring))
    with claim(out, _settings("distill", recipe, data)):
        say(
            f"Distilling into {base} on the {'CPU' if local['use_cpu'] else 'GPU'}, in "
            f"{'bfloat16' if local['bf16'] else 'float32'}. Everything goes to {out}.\n"
            f"Plan: make the data, score the base model on {count} puzzles ({scoring.puzzles}), "
            "train, score the student, report.\nIf this is stopped, the same command goes on."
        )
        manifest = data.write(out / "data")
        say(f"[1/5] Data: {manifest['rows']['train']:,} rows. Teacher: {manifest['teacher']}")
        say("[2/5] Scoring the base model")
        evaluate(base, scores / "before", scoring)
        say("[3/5] Training")
        if not (out / "model").exists():
            _train_student(local, out)
        say("[4/5] Scoring the student")
        evaluate(str((out / "model").resolve()), scores / "after", scoring)
        say("[5/5] Writing the report")
        return write_report([scores, out / "training"], out / "report")


def tune(recipe: dict[str, Any], data: DataSource, out: Path, **study: Any) -> Any:
    """Prepare the data and run `trl_recipes.tuning.tune`. Several workers may share `out`."""
    with claim(out, _settings("tune", recipe, data), wait=True):
        trained_on = data.write(out / "data")["puzzles"]["train"]
    if set(trained_on) & set(select("validation")):
        raise Game24Error("the data trains on validation puzzles, so they cannot judge a trial")
    return tuning.tune(recipe, out / "data", out, **study)
