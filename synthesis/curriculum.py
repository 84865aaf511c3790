"""Which search traces a student sees, and in what order."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from checker.puzzles import format_hand, parse_hand
from synthesis.drills import Drills, fitting_trace, puzzle_weight
from synthesis.examples import Example
from synthesis.prompts import INPUT_LINE, TEMPLATES, fill, prompt, worked_solution
from synthesis.search import FIRST_MOVES, search_trace

DEFAULT_ROWS = 4400

_PREAMBLE = TEMPLATES["onestep_tot"].removesuffix(INPUT_LINE)
_BATCH = 4
_BATCHES_SORTED_TOGETHER = 24
_SHUFFLED_SHARE = 0.3


@dataclass(frozen=True)
class _Stage:
    end: float  # as a share of all rows
    dead_ends: tuple[int, ...]  # how many a drill may start with
    best_of: int
    whole_share: float
    prompted_share: float


_STAGES = (
    _Stage(0.15, (0, 0, 1, 1), best_of=1, whole_share=0.02, prompted_share=0.0),
    _Stage(0.50, (0, 0, 1, 1), best_of=5, whole_share=0.02, prompted_share=0.0),
    _Stage(0.78, (0, 0, 1, 1, 2), best_of=5, whole_share=0.12, prompted_share=0.04),
    _Stage(0.96, (0, 0, 1, 1, 2), best_of=5, whole_share=0.25, prompted_share=0.12),
    _Stage(1.00, (0, 1, 1, 2), best_of=5, whole_share=0.45, prompted_share=0.5),
)


def whole_example(puzzle: str) -> Example | None:
    """The full search under the benchmark's prompt, if it succeeds within the context."""
    trace = fitting_trace(parse_hand(puzzle))
    return Example(prompt(puzzle), trace, puzzle) if trace else None


def _example(drills: Drills, stage: _Stage, rng: random.Random) -> Example:
    if rng.random() < stage.whole_share:
        hand, start = drills.whole(best_of=stage.best_of)
    else:
        hand, start = drills.short(dead_ends=rng.choice(stage.dead_ends), best_of=stage.best_of)
    shuffled = rng.random() < _SHUFFLED_SHARE
    puzzle = format_hand(rng.sample(hand, len(hand)) if shuffled else hand)
    trace = search_trace(hand, start=start)
    assert trace is not None
    preamble = _PREAMBLE if rng.random() < stage.prompted_share else ""
    opening = f"Start at {FIRST_MOVES[start]}\n" if start else ""
    return Example(preamble + opening + fill(INPUT_LINE, puzzle), trace, puzzle)


def _likeness(example: Example) -> tuple[bool, int]:
    """Rows under the full prompt go together, so that a trainer can share it."""
    return example.prompt.startswith(_PREAMBLE), example.estimated_tokens()


def _in_batches_of_like_length(examples: list[Example], rng: random.Random) -> list[Example]:
    """Keep the order roughly, but make neighbours alike so that little is spent on padding."""
    ordered: list[Example] = []
    window = _BATCH * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(examples), window):
        rows = sorted(examples[start : start + window], key=_likeness)
        batches = [rows[index : index + _BATCH] for index in range(0, len(rows), _BATCH)]
        rng.shuffle(batches)
        ordered += [row for batch in batches for row in batch]
    return ordered


def search_examples(puzzles: Iterable[str], *, rows: int, seed: int) -> list[Example]:
    """Short drills first, then more and more whole searches, the last under the full prompt."""
    rng = random.Random(seed)
    drills = Drills(puzzles, rng)
    examples = []
    for index in range(rows):
        stage = next(stage for stage in _STAGES if (index + 1) / rows <= stage.end)
        examples.append(_example(drills, stage, rng))
    return _in_batches_of_like_length(examples, rng)


def solution_examples(puzzles: list[str], *, rows: int, seed: int) -> list[Example]:
    """The control: three right steps and the answer, with no search."""
    rng = random.Random(seed)
    weights = list(map(puzzle_weight, puzzles))
    examples = []
    for index, puzzle in enumerate(rng.choices(puzzles, weights, k=rows)):
        prompted = index >= 0.98 * rows
        text = prompt(puzzle) if prompted else fill(INPUT_LINE, puzzle)
        examples.append(Example(text, worked_solution(puzzle), puzzle))
    return _in_batches_of_like_length(examples, rng)
