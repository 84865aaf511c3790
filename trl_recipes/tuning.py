"""An Optuna study over a recipe, which maximises the success rate on validation puzzles."""

import random
import shutil
import time
from pathlib import Path
from typing import Any

import optuna
import yaml
from filelock import FileLock
from optuna.trial import TrialState
from transformers import TrainerCallback

from checker import Game24Error
from game24_records.files import fingerprint, read_json, write_text
from game24_records.manifests import MANIFEST_FILE
from lm_eval_tasks.evaluation import success_rate
from lm_eval_tasks.scoring import Scoring
from trl_recipes.training import for_this_machine, train

_STUDY = "game24"
_HEARTBEAT_SECONDS = 60
_PRUNING_POINTS = (0.25, 0.5, 0.75)
_LOSSES_AVERAGED = 3
_ENDED = (TrialState.COMPLETE, TrialState.PRUNED)
_MOST_FAILURES_IN_A_ROW = 3
_LOCK_FILE = ".study.lock"
_TRIES_TO_OPEN = 3
_HEADING = (
    "# For the machine that tuned it. `game24 distill --recipe` trains it as its trial did.\n"
)


class _PruneHopeless(TrainerCallback):
    """Compares training loss part-way: decoding that often would cost more than it saves."""

    def __init__(self, trial: optuna.Trial) -> None:
        self._trial, self._passed = trial, 0

    def on_log(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        losses = [entry["loss"] for entry in state.log_history if "loss" in entry]
        passed = sum(state.global_step >= point * state.max_steps for point in _PRUNING_POINTS)
        if losses and passed > self._passed and state.global_step < state.max_steps:
            self._passed, recent = passed, losses[-_LOSSES_AVERAGED:]
            self._trial.report(-sum(recent) / len(recent), passed)
            if self._trial.should_prune():
                raise optuna.TrialPruned


def _suggest(trial: optuna.Trial, recipe: dict[str, Any]) -> dict[str, Any]:
    rate = float(recipe.get("learning_rate", 2e-5))
    return {
        "learning_rate": trial.suggest_float("learning_rate", rate / 5, rate * 5, log=True),
        "per_device_train_batch_size": trial.suggest_categorical(
            "per_device_train_batch_size", [2, 4, 8]
        ),
        "weight_decay": trial.suggest_float("weight_decay", 0, 0.1),
        "num_train_epochs": trial.suggest_int(
            "num_train_epochs", 1, int(recipe.get("num_train_epochs", 1)) + 2
        ),
    }


def _open_database(storage: str) -> optuna.storages.RDBStorage:
    """Workers with folders of their own share no lock, and may make the tables at one time."""
    for attempt in range(_TRIES_TO_OPEN):
        time.sleep(attempt * random.SystemRandom().random())
        try:
            # The heartbeat marks the trial of a killed worker as failed.
            return optuna.storages.RDBStorage(storage, heartbeat_interval=_HEARTBEAT_SECONDS)
        except Exception as error:  # each database driver has errors of its own
            cause = type(error).__name__
    raise Game24Error(f"cannot open the --storage URL: {cause}")


def _open_study(storage: str, setup: str) -> optuna.Study:
    study = optuna.create_study(
        storage=_open_database(storage),
        study_name=_STUDY,
        direction="maximize",
        pruner=optuna.pruners.PercentilePruner(75, n_startup_trials=4),
        load_if_exists=True,
    )
    if study.user_attrs.get("setup", setup) != setup:
        raise Game24Error("this storage holds a study of another recipe, dataset or --limit")
    study.set_user_attr("setup", setup)
    return study


def tune(
    recipe: dict[str, Any],
    data: Path,
    out: Path,
    *,
    trials: int = 20,
    storage: str | None = None,
    scoring: Scoring,
) -> optuna.trial.FrozenTrial:
    """Run until `trials` have ended, write the winner to `out/best.yaml`, and return it."""
    setup = [recipe, read_json(data / MANIFEST_FILE), scoring.limit, *["chat"] * scoring.chat]
    lock = FileLock(out / _LOCK_FILE)
    with lock:
        study = _open_study(
            storage or f"sqlite:///{out.resolve() / 'study.db'}", fingerprint(setup)
        )
    local = for_this_machine(recipe)

    def objective(trial: optuna.Trial) -> float:
        folder = out / f"trial-{trial.number}"
        settings = local | _suggest(trial, recipe) | {"save_strategy": "no"}
        try:
            trainer = train(
                settings, data, folder, chat=scoring.chat, callbacks=[_PruneHopeless(trial)]
            )
            model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
            return success_rate(model, trainer.processing_class, scoring)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    failures = 0
    while len(study.get_trials(deepcopy=False, states=_ENDED)) < trials:
        try:
            study.optimize(objective, n_trials=1, gc_after_trial=True)
            failures = 0
        except (RuntimeError, ValueError, MemoryError) as error:
            failures += 1
            if failures == _MOST_FAILURES_IN_A_ROW:
                raise Game24Error(f"{failures} trials failed in a row: {error}") from error
    paths = {"dataset_name": str(data.resolve()), "output_dir": str(out.resolve() / "model")}
    with lock:
        best = study.best_trial
        write_text(out / "best.yaml", _HEADING + yaml.safe_dump(local | best.params | paths))
    return best
