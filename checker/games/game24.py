"""The ranked puzzles, their splits, and the hands outside the ranking."""

import re
from functools import cache
from hashlib import sha256
from itertools import combinations_with_replacement
from pathlib import Path

from checker.errors import Game24Error
from checker.puzzle import HAND_SIZE, format_hand, identity
from checker.solver import reachable

_RANKS = {
    "test": "901-1000",
    "validation": "851-900,1001-1050",
    "train": "1-850,1051-1362",
    "all": "1-1362",
}
SPLITS = (*_RANKS, "fresh")
FRESH_SIZE = 100
_HIGHEST_RANKED, _HIGHEST_UNRANKED = 13, 15
_RANGE = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")


@cache
def _ranks() -> dict[str, int]:
    lines = (Path(__file__).parent / "data/ranked.txt").read_text(encoding="utf-8").splitlines()[1:]
    return {puzzle: int(rank) for rank, puzzle in (line.split(" ", 1) for line in lines)}


def rank_of(puzzle: str) -> int | None:
    return _ranks().get(identity(puzzle))


@cache
def _unranked() -> list[str]:
    """Solvable hands with a 14 or 15, in a seeded order that no Python version changes."""
    hands = combinations_with_replacement(range(1, _HIGHEST_UNRANKED + 1), HAND_SIZE)
    puzzles = [format_hand(h) for h in hands if h[-1] > _HIGHEST_RANKED and reachable(h)]
    return sorted(puzzles, key=lambda puzzle: sha256(f"fresh:{puzzle}".encode()).digest())


def practice_puzzles() -> list[str]:
    """The unranked hands that a dataset may hold: all but `fresh`."""
    return _unranked()[FRESH_SIZE:]


def select(selection: str) -> list[str]:
    """The puzzles of a split, or of ranks such as `1263-1362` or `1-10,50`."""
    name = selection.strip().lower()
    if name == "fresh":
        return _unranked()[:FRESH_SIZE]
    ranked = list(_ranks())
    chosen: list[str] = []
    for part in _RANKS.get(name, name).split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise Game24Error(
                f"{selection!r} is neither a split ({', '.join(SPLITS)}) nor ranks such as 1-100"
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= len(ranked):
            raise Game24Error(f"ranks {part.strip()} must rise, within 1-{len(ranked)}")
        chosen += ranked[first - 1 : last]
    return list(dict.fromkeys(chosen))
