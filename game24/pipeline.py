"""The main job: data, a score before, training, a score after, and the report."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from optuna.trial import FrozenTrial
from transformers import AutoConfig, AutoTokenizer

from checker import Game24Error
from checker.games.prompts import RESPONSE_BUDGET
from game24.data import TrainingData
from game24.identity import base_arguments, from_version_1, run_settings
from game24.model_card import write_model_card
from game24.report import Report, write_report
from game24_records.files import PathLike, fingerprint
from game24_records.folders import claim
from game24_records.lineage import lineage_of
from game24_records.puzzle_files import load_puzzles
from lm_eval_tasks.evaluation import evaluate
from lm_eval_tasks.models.local.loading import require_model
from lm_eval_tasks.scoring import Scoring
from trl_recipes import tuning
from trl_recipes.training import for_this_machine, parse_recipe, train

_LONGEST_PROMPT = 2048 - RESPONSE_BUDGET


def _prepared(
    recipe: dict[str, Any], data: TrainingData, scoring: Scoring, chat: bool | None
) -> Scoring:
    """How to score this student. Whatever is wrong with the inputs comes out before any work."""
    base, arguments = recipe["model_name_or_path"], base_arguments(recipe)
    require_model({"pretrained": base, **arguments})
    parse_recipe(for_this_machine(recipe))
    has_template = bool(AutoTokenizer.from_pretrained(base, **arguments).chat_template)
    chat = (has_template or data.conversational) if chat is None else chat
    if (chat or data.conversational) and not has_template:
        raise Game24Error(f"{base} has no chat template: choose an instruct model with --model")
    if data.conversational and not chat:
        raise Game24Error("the data's rows are conversations, so --no-chat cannot apply")
    # A student that learns from long responses needs room to write them.
    config = AutoConfig.from_pretrained(base, **arguments)
    limits = getattr(config, "max_position_embeddings", None), recipe.get("max_length")
    room = min(filter(None, limits), default=0) - _LONGEST_PROMPT
    needed = (
        min(data.longest_response * 5 // 4, room) if data.longest_response > RESPONSE_BUDGET else 0
    )
    budget = scoring.max_tokens or (needed if needed > RESPONSE_BUDGET else None)
    return replace(scoring, game=data.game, chat=chat, max_tokens=budget)


def _claim(
    command: str, recipe: dict[str, Any], data: TrainingData, out: Path, *, chat: bool
) -> AbstractContextManager[None]:
    settings = run_settings(command, recipe, data, chat=chat)
    upgrade = from_version_1(settings, recipe, data, out)
    return claim(out, settings, wait=command == "tune", upgrade=upgrade)


def _train_student(recipe: dict[str, Any], out: Path, *, chat: bool) -> None:
    if (out / "model").exists():
        return
    training, partial = out / "training", out / ".model"
    trainer = train(recipe, out / "data", training, chat=chat)
    trainer.save_state()
    trainer.save_model(str(partial))
    partial.rename(out / "model")
    for checkpoint in training.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)


def teach(recipe: dict[str, Any], data: TrainingData, out: Path, *, chat: bool) -> None:
    """Train a student into `out/model`, with no scoring."""
    _prepared(recipe, data, Scoring(), chat)
    with _claim("distill", recipe, data, out, chat=chat):
        data.write(out / "data")
        _train_student(for_this_machine(recipe), out, chat=chat)


def distill(
    recipe: dict[str, Any],
    data: TrainingData,
    out: PathLike,
    *,
    scoring: Scoring | None = None,
    chat: bool | None = None,
    score_base: bool = True,
    say: Callable[[str], None] = print,
) -> Report:
    """Each stage leaves its result whole or not at all, so a second call goes on from there.

    By default, a model that has a chat template is trained and scored through it.
    """
    folder, scoring = Path(out), _prepared(recipe, data, scoring or Scoring(), chat)
    base, local = recipe["model_name_or_path"], for_this_machine(recipe)
    puzzles = load_puzzles(scoring.puzzles, data.game).puzzles
    # A finished run may be scored again in other ways, each of which has a folder.
    asked = replace(scoring, game=None, puzzles=fingerprint(puzzles))
    scores = folder / "scores" / fingerprint(asked)
    with _claim("distill", recipe, data, folder, chat=scoring.chat):
        say(
            f"Distilling into {base} on the {'CPU' if local['use_cpu'] else 'GPU'}, in "
            f"{'bfloat16' if local['bf16'] else 'float32'}"
            f"{', through its chat template' * scoring.chat}. Everything goes to {out}.\n"
            f"Plan: make the data, {'score the base model, ' * score_base}train, score the student "
            f"on {len(puzzles[: scoring.limit]):,} puzzles ({scoring.puzzles}), report.\n"
            "If this is stopped, the same command goes on."
        )
        manifest = data.write(folder / "data")
        say(f"[1/5] Data: {manifest.train_rows:,} rows. Teacher: {manifest.teacher}")
        if data.left_out:
            say(f"Left out {data.left_out:,} rows that involve a fresh or held-out puzzle")
        say(f"[2/5] {'Scoring' if score_base else 'Not scoring'} the base model")
        if score_base:
            evaluate(base, scores / "before", replace(scoring, model_args=base_arguments(recipe)))
        say("[3/5] Training")
        _train_student(local, folder, chat=scoring.chat)
        say("[4/5] Scoring the student")
        evaluate((folder / "model").resolve(), scores / "after", scoring)
        say("[5/5] Writing the report")
        report = write_report([scores, folder / "training"], folder / "report")
        own = [row for row in report.rows if scores / "after" in row.entry.runs[0].source.parents]
        write_model_card(folder / "model", base, data.game, scoring, own)
        return report


def tune(
    recipe: dict[str, Any],
    data: TrainingData,
    out: PathLike,
    *,
    limit: int | None = None,
    chat: bool | None = None,
    **study: Any,
) -> FrozenTrial:
    """Prepare the data and run `trl_recipes.tuning.tune`. Several workers may share `out`."""
    folder = Path(out)
    scoring = _prepared(recipe, data, Scoring(puzzles="validation", limit=limit), chat)
    with _claim("tune", recipe, data, folder, chat=scoring.chat):
        trained_on = data.write(folder / "data").train_puzzles
    trained_on |= lineage_of(recipe["model_name_or_path"]).puzzles
    if any(puzzle.identity in trained_on for puzzle in data.game.select("validation")):
        raise Game24Error(
            "the model would train on validation puzzles, so they cannot judge a trial"
        )
    return tuning.tune(recipe, folder / "data", folder, scoring=scoring, **study)
