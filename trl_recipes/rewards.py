"""Rewards for `trl grpo`."""

from pathlib import Path
from typing import Any
from weakref import WeakSet

from checker import check
from game24_records.lineage import record_training
from game24_records.manifests import Manifest
from trl_recipes.taught import taught_by

_noted: WeakSet[Any] = WeakSet()


def _note_training(trainer: Any) -> None:
    """Say in the output folder what its model has been taught. `trl grpo` takes no other hook."""
    _noted.add(trainer)
    taught = taught_by(trainer.train_dataset, Manifest("GRPO"))
    if trainer.is_world_process_zero():
        out = Path(trainer.args.output_dir)
        out.mkdir(parents=True, exist_ok=True)
        record_training(out, trainer.model.name_or_path, taught)


def solved(
    completions: list[Any], puzzle: list[str | None], log_metric: Any = None, **_: Any
) -> list[float]:
    """1 for a right final answer and 0 for anything else: partial credit would pay for bluffs.

    A row with no puzzle earns 0 whatever is written, and so teaches nothing.
    """
    trainer = getattr(log_metric, "__self__", None)  # TRL passes one of its trainer's methods
    if trainer is not None and trainer not in _noted:
        _note_training(trainer)
    texts = (c if isinstance(c, str) else c[-1]["content"] for c in completions)
    return [
        float(posed is not None and check(posed, text).solved)
        for posed, text in zip(puzzle, texts, strict=True)
    ]
