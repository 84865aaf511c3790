"""The functions that the task YAML names."""

import random
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from checker import check, majority, rank_of
from checker.games.prompts import TEMPLATES, Method, fill
from checker.puzzle import format_hand, parse_hand
from checker.steps.path import ANSWER_STEP
from checker.vote import oracle
from game24_records.puzzle_files import load_puzzles
from game24_records.tables import read_text

Document = dict[str, Any]


def _shuffled(puzzle: str) -> str:
    """Another order of the numbers, if there is one. It is the same on every run."""
    hand, rng = parse_hand(puzzle), random.Random(puzzle)
    order = hand
    while order == hand and len(set(hand)) > 1:
        order = tuple(rng.sample(hand, len(hand)))
    return format_hand(order)


def load(
    *,
    method: Method,
    puzzles: str = "test",
    template: str | None = None,
    shuffle: bool = False,
    **_: Any,
) -> DatasetDict:
    """lm-eval passes the task's metadata, `--metadata`, and every key of `--model_args`."""
    text = read_text(Path(template)) if template else TEMPLATES[method]
    chosen = load_puzzles(str(puzzles))
    documents = [
        {"puzzle": puzzle, "rank": rank_of(puzzle), "prompt": fill(text, puzzle)}
        for puzzle in (map(_shuffled, chosen) if shuffle else chosen)
    ]
    return DatasetDict(test=Dataset.from_list(documents))


def score(document: Document, results: list[str | None]) -> dict[str, float]:
    verdict = check(document["puzzle"], results[0] or "")
    failed_step = verdict.failed_step
    return {
        "success": float(verdict.solved),
        "sound_steps": float(verdict.steps.sound),
        "no_answer": float(verdict.reason == "no_answer"),
        **{f"fail_step_{n}": float(failed_step == n) for n in range(1, ANSWER_STEP + 1)},
    }


def _texts(samples: Iterable[str | None]) -> list[str]:
    return [sample or "" for sample in samples]


def vote(samples: Iterable[list[str | None]], documents: Iterable[Document]) -> list[str]:
    return [majority(d["puzzle"], _texts(s)) for s, d in zip(samples, documents, strict=True)]


def best_of_k(samples: Iterable[list[str | None]], documents: Iterable[Document]) -> list[str]:
    return [oracle(d["puzzle"], _texts(s)) for s, d in zip(samples, documents, strict=True)]
