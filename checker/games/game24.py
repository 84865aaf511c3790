"""The Game of 24: the ranked puzzles, their splits, and the hands outside the ranking."""

import re
from functools import cache
from hashlib import sha256
from itertools import combinations_with_replacement
from random import Random

from checker.errors import Game24Error
from checker.games.drawing import pick
from checker.games.game import Game, data_lines
from checker.puzzle import Puzzle, PuzzleLike
from checker.solver import reachable

HAND_SIZE, TARGET = 4, 24
HIGHEST_RANKED, HIGHEST_UNRANKED = 13, 15

_RANKS = {
    "test": "901-1000",
    "validation": "851-900,1001-1050",
    "train": "1-850,1051-1362",
    "all": "1-1362",
}
_CARDS = range(1, HIGHEST_RANKED + 1)
# Sets that show how far a model's skill reaches: where each number is from, and if 24 can be made.
_PROBES = {
    "upto20": ((_CARDS, _CARDS, _CARDS, range(16, 21)), True),
    "upto50": ((range(1, 51),) * HAND_SIZE, True),
    "unsolvable": ((_CARDS,) * HAND_SIZE, False),
}
_SETS = (*_RANKS, "fresh", *_PROBES)
_FRESH_SIZE, _PROBE_SIZE = 100, 200
_RANGE = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")


@cache
def _ranks() -> dict[Puzzle, int]:
    rows = (list(map(int, line.split())) for line in data_lines("ranked.txt"))
    return {Puzzle(tuple(numbers), TARGET): rank for rank, *numbers in rows}


def rank_of(puzzle: PuzzleLike) -> int | None:
    return _ranks().get(Puzzle.parse(puzzle).identity)


@cache
def _unranked() -> list[Puzzle]:
    """Solvable hands with a 14 or 15, in a seeded order that no Python version changes."""
    hands = combinations_with_replacement(range(1, HIGHEST_UNRANKED + 1), HAND_SIZE)
    puzzles = [Puzzle(h, TARGET) for h in hands if h[-1] > HIGHEST_RANKED and reachable(h, TARGET)]
    return sorted(puzzles, key=lambda puzzle: sha256(f"fresh:{puzzle}".encode()).digest())


def practice_puzzles() -> list[Puzzle]:
    """The unranked hands that a dataset may hold: all but `fresh`."""
    return _unranked()[_FRESH_SIZE:]


@cache
def _probe(name: str) -> list[Puzzle]:
    (sources, solvable), rng = _PROBES[name], Random(name)
    drawn: dict[Puzzle, None] = {}
    while len(drawn) < _PROBE_SIZE:
        hand = tuple(sorted(pick(rng, source) for source in sources))
        is_new = not solvable or hand[-1] > HIGHEST_UNRANKED  # the other sets have the rest
        if is_new and reachable(hand, TARGET) == solvable:
            drawn[Puzzle(hand, TARGET)] = None
    return list(drawn)


def is_probe(puzzle: Puzzle) -> bool:
    return any(puzzle.identity in _members(name) for name in _PROBES)


def _select(selection: str) -> list[Puzzle]:
    """The puzzles of a split, or of ranks such as `1263-1362` or `1-10,50`."""
    name = selection.strip().lower()
    if name == "fresh":
        return _unranked()[:_FRESH_SIZE]
    if name in _PROBES:
        return list(_probe(name))
    ranked = list(_ranks())
    chosen: list[Puzzle] = []
    for part in _RANKS.get(name, name).split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise Game24Error(
                f"{selection!r} is neither a split ({', '.join(_SETS)}) nor ranks such as 1-100"
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= len(ranked):
            raise Game24Error(f"ranks {part.strip()} must rise, within 1-{len(ranked)}")
        chosen += ranked[first - 1 : last]
    return list(dict.fromkeys(chosen))


@cache
def _members(split: str) -> frozenset[Puzzle]:
    return frozenset(_select(split))


def _is_fresh(puzzle: Puzzle) -> bool:
    unranked = HIGHEST_RANKED < max(puzzle.numbers) <= HIGHEST_UNRANKED  # spares listing them
    return unranked and puzzle.identity in _members("fresh")


GAME24 = Game(
    name="game24",
    title="Game of 24",
    admits=lambda puzzle: (puzzle.size, puzzle.target) == (HAND_SIZE, TARGET),
    select=_select,
    names=lambda text: text.strip().lower() in _SETS or bool(re.fullmatch(r"[\d\s,-]+", text)),
    standard_sets={**dict.fromkeys(_SETS, "other"), "test": "test", "validation": "validation"},
    teaching_set="all",
    is_test=lambda puzzle: puzzle.identity in _members("test"),
    is_reserved=_is_fresh,
    is_validation=lambda puzzle: puzzle.identity in _members("validation"),
    aim=str(TARGET),
    hand="the four numbers",
    pose=lambda numbers, _: numbers,
    # All from the train split. Single digits keep the prompt short, which leaves room to reason.
    demonstrations=tuple(
        map(Puzzle.parse, ("1 2 3 4", "2 2 4 8", "1 3 5 8", "3 4 7 9", "1 2 7 9"))
    ),
    # After a wrong answer, a base model tends to go round to the first demonstration.
    run_on_signs=(f" = {TARGET}\nInput:", "\nInput: 1 2 3 4"),
)
