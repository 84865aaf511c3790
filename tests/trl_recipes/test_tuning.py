"""The study, with a quick stand-in for training wherever that is not what is tested."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Barrier
from unittest.mock import Mock

import optuna
import pytest

from lm_eval_tasks.scoring import Scoring
from trl_recipes import training, tuning

tune = partial(tuning.tune, scoring=Scoring(puzzles="validation"))


@pytest.fixture(autouse=True)
def solving_half(monkeypatch, sums):
    (sums / "manifest.json").write_text("{}")
    monkeypatch.setattr(tuning, "success_rate", lambda *_: 0.5)


def states(database):
    study = optuna.load_study(study_name="game24", storage=f"sqlite:///{database}")
    return [trial.state.name for trial in study.trials]


@pytest.mark.parametrize("folders", [["out"] * 3, ["a", "b", "c"]])
def test_workers_that_start_together_share_one_study(recipe, sums, monkeypatch, folders):
    monkeypatch.setattr(tuning, "train", Mock())
    start = Barrier(len(folders))

    def work(folder):
        start.wait()
        return tune(recipe, sums, Path(folder), trials=3, storage="sqlite:///study.db")

    with ThreadPoolExecutor(len(folders)) as workers:
        assert [best.value for best in workers.map(work, folders)] == [0.5] * 3
    assert states("study.db")[:3] == ["COMPLETE"] * 3


def test_the_winner_claims_no_score_that_stock_trl_might_not_reach(recipe, sums, monkeypatch):
    monkeypatch.setattr(tuning, "train", Mock())
    tune(recipe, sums, Path("out"), trials=1)
    assert not re.search(r"#.*(50|0\.5)", Path("out/best.yaml").read_text())


def test_a_trial_that_learns_nothing_is_pruned_part_way(recipe, sums, monkeypatch):
    rates, steps = iter([0.0, 0.1]), []
    Path("out").mkdir()
    study = optuna.create_study(
        study_name="game24", storage="sqlite:///out/study.db", direction="maximize"
    )
    # An untrained model's loss is 10.8, and these had come down to 10 at half-way.
    study.add_trials([optuna.trial.create_trial(value=0, intermediate_values={2: -10})] * 4)
    monkeypatch.setattr(tuning, "_suggest", lambda *_: {"learning_rate": next(rates)})

    def train(*args, callbacks, **options):
        steps.append(Mock(**{"on_step_end.return_value": None}))
        count = tuning.TrainerCallback()
        count.on_step_end = steps[-1].on_step_end
        return training.train(*args, callbacks=[*callbacks, count], **options)

    monkeypatch.setattr(tuning, "train", train)
    short = {"max_steps": 8, "logging_steps": 1, "warmup_steps": 0, "env": {}}
    tune(recipe | short, sums, Path("out"), trials=6)
    assert states("out/study.db") == ["COMPLETE"] * 4 + ["PRUNED", "COMPLETE"]
    assert [trial.on_step_end.call_count for trial in steps] == [4, 8]
