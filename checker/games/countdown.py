"""Countdown: the public test sets, and seeded puzzles from the same distribution."""

import re
from functools import cache
from hashlib import sha256
from random import Random

from checker.errors import Game24Error
from checker.games.drawing import pick
from checker.games.game import Game, data_lines
from checker.games.game24 import GAME24
from checker.puzzle import ARROW, Puzzle
from checker.solver import reachable

NUMBERS, TARGETS = range(1, 100), range(10, 101)
# By how many numbers a puzzle has. Each public set has these targets and no others.
HELD_OUT_TARGETS = {
    3: frozenset({22, 24, 25, 30, 32, 50, 65, 67, 96}),
    4: frozenset({14, 39, 41, 57, 62, 81, 87, 89, 96}),
    5: frozenset({43, 48, 51, 68, 73, 80, 92, 95, 98}),
}

_DEFAULT_SIZE = 4
_COUNTS = {"train": 2000, "validation": 200}
_MOST_DRAWN = {"train": 1_000_000, "validation": 1000}
_ONE_IN = 8  # of all puzzles is a validation puzzle
_SELECTION = re.compile(
    r"(?:cd(?P<size>[345])(?:[-_](?=.)|$))?"
    r"(?:test|(?P<split>train|validation)(?::(?P<count>\d{1,9}))?)?"
)


@cache
def _public(size: int) -> list[Puzzle]:
    return list(map(Puzzle.parse, data_lines(f"cd{size}.txt")))


@cache
def _public_identities(size: int) -> frozenset[Puzzle]:
    return frozenset(puzzle.identity for puzzle in _public(size))


def _has_held_out_target(puzzle: Puzzle) -> bool:
    return puzzle.target in HELD_OUT_TARGETS.get(puzzle.size, ())


def _is_test(puzzle: Puzzle) -> bool:
    return _has_held_out_target(puzzle) and puzzle.identity in _public_identities(puzzle.size)


def _split_of(puzzle: Puzzle) -> str | None:
    """Decided by the puzzle alone, so that no seed or count can make the splits overlap."""
    if _has_held_out_target(puzzle) or GAME24.is_test(puzzle) or GAME24.is_reserved(puzzle):
        return None
    digest = sha256(puzzle.identity.with_target.encode()).digest()
    return "train" if digest[0] % _ONE_IN and not GAME24.is_validation(puzzle) else "validation"


def may_train_on(puzzle: Puzzle) -> bool:
    return _split_of(puzzle) == "train"


def draw(rng: Random, size: int, split: str = "train") -> Puzzle:
    """As the public sets draw: a target, then numbers until whole steps can reach it."""
    target = pick(rng, [t for t in TARGETS if t not in HELD_OUT_TARGETS[size]])
    while True:
        puzzle = Puzzle(tuple(pick(rng, NUMBERS) for _ in range(size)), target)
        if _split_of(puzzle) == split and reachable(puzzle.numbers, target, fractions=False):
            return puzzle


def _parse_selection(selection: str) -> re.Match[str] | None:
    return _SELECTION.fullmatch(selection.strip().lower() or "?")


def _select(selection: str) -> list[Puzzle]:
    """`cd3`, `cd4-train`, `cd5-validation:500` and the like. With no `cd`, `cd4` is meant."""
    if not (match := _parse_selection(selection)):
        raise Game24Error(
            f"{selection!r} is not a Countdown set, such as cd3, cd4, cd5, cd4-train or "
            "cd4-validation"
        )
    size, split = int(match["size"] or _DEFAULT_SIZE), match["split"]
    if not split:
        return list(_public(size))
    count = int(match["count"] or _COUNTS[split])
    if not 1 <= count <= _MOST_DRAWN[split]:
        raise Game24Error(f"{selection!r}: ask for 1 to {_MOST_DRAWN[split]:,} puzzles")
    return [_drawn(size, split, index) for index in range(count)]


@cache
def _drawn(size: int, split: str, index: int) -> Puzzle:
    return draw(Random(f"cd{size}:{split}:{index}"), size, split)


COUNTDOWN = Game(
    name="countdown",
    title="Countdown",
    admits=lambda _: True,
    select=_select,
    names=lambda text: bool(_parse_selection(text)),
    standard_sets={
        **dict.fromkeys(("cd4", "cd3", "cd5"), "test"),
        **dict.fromkeys(("cd4-validation", "cd3-validation", "cd5-validation"), "validation"),
    },
    teaching_set="train",
    is_test=_is_test,
    is_reserved=_has_held_out_target,
    is_validation=lambda puzzle: _split_of(puzzle) == "validation",
    aim="the target",
    hand="the numbers before the arrow",
    pose=lambda numbers, target: f"{numbers} {ARROW} {target}",
    # Train puzzles, with targets that no set holds out. Short ones leave room to reason.
    demonstrations=tuple(
        map(
            Puzzle.parse,
            ("3 5 9 -> 42", "2 4 6 7 -> 38", "8 60 3 -> 28", "9 1 5 4 -> 40", "72 6 7 -> 19"),
        )
    ),
    run_on_signs=("\nInput:",),
)
