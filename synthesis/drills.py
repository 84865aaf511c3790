"""Choose the searches that have the most left to teach.

A student learns the game's arithmetic fact by fact, and fails on the facts that it has seldom seen.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from checker.errors import Game24Error
from checker.puzzles import Hand, format_hand, parse_hand
from checker.splits import rank_of
from synthesis.examples import estimate_tokens
from synthesis.prompts import RESPONSE_BUDGET
from synthesis.search import branches, search_trace

# A first move `: 6-2`, the pair that opens a line `1,4`, or a pair to judge `8|3 yes`.
_FACT = re.compile(r": \d+.\d+|\d+[,|]\d+(?: yes)?")
_UNRANKED_WEIGHT = 0.25
_FIRST_SOLUTION_WEIGHT = 4
_CHANCE_OF_A_MISS = 0.15  # a student that misses a solution needs the branches after it
_COMMON = 20  # a fact that this many puzzles need gains nothing by being needed more
_YES_WEIGHT = 3
_HEADER_LENGTH = 30


class Drill(NamedTuple):
    """The search of a sorted hand, from one of its first moves to the next solution."""

    hand: Hand
    start: int


def puzzle_weight(puzzle: str) -> float:
    return 1 if rank_of(puzzle) else _UNRANKED_WEIGHT


def fitting_trace(hand: Hand, *, start: int = 0) -> str | None:
    """The search, if it succeeds within the benchmark's budget."""
    trace = search_trace(hand, start=start)
    return trace if trace and estimate_tokens(trace) < RESPONSE_BUDGET else None


def _facts(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_FACT.findall(text)))


@cache
def _contents(drill: Drill) -> tuple[tuple[str, ...], int]:
    trace = search_trace(drill.hand, start=drill.start)
    assert trace is not None
    return _facts(trace), _HEADER_LENGTH + len(trace)


def _worth(hands: Iterable[Hand]) -> dict[str, float]:
    """Of each fact, by how many of these puzzles need it."""
    need: dict[str, float] = defaultdict(float)
    for hand in hands:
        weight = puzzle_weight(format_hand(hand))
        for branch in branches(hand):
            for fact in _facts(branch.text):
                need[fact] += weight
            weight *= _CHANCE_OF_A_MISS if branch.hit else 1
    return {
        fact: min(puzzles, _COMMON) ** 0.5 * (_YES_WEIGHT if fact.endswith("yes") else 1)
        for fact, puzzles in need.items()
    }


def _favour_rare(
    weights: dict[Drill, float], kind: Callable[[Drill], object], power: float
) -> dict[Drill, float]:
    totals: dict[object, float] = defaultdict(float)
    for drill, weight in weights.items():
        totals[kind(drill)] += weight
    return {drill: weight / totals[kind(drill)] ** power for drill, weight in weights.items()}


class Drills:
    def __init__(self, puzzles: Iterable[str], rng: random.Random) -> None:
        self._rng = rng
        hands = list(map(parse_hand, puzzles))
        solving: dict[Drill, float] = {}
        whole: dict[Drill, float] = {}
        for hand in hands:
            starts = [index for index, branch in enumerate(branches(hand)) if branch.hit]
            weight = puzzle_weight(format_hand(hand))
            shares = [_FIRST_SOLUTION_WEIGHT if start == starts[0] else 1 for start in starts]
            for start, share in zip(starts, shares, strict=True):
                solving[Drill(hand, start)] = weight * share / sum(shares)
            if fitting_trace(hand):
                whole[Drill(hand, 0)] = weight * (1 + starts[0]) ** 0.5
        if not whole:
            raise Game24Error("no puzzle is left to train on")
        # Rare endings get only a little help: more makes a student say `yes` to their look-alikes.
        solving = _favour_rare(solving, lambda drill: branches(drill.hand)[drill.start].hit, 0.2)
        solving = _favour_rare(solving, lambda drill: drill.start, 0.5)
        self._solving = list(solving), list(accumulate(solving.values()))
        self._whole = list(whole), list(accumulate(whole.values()))
        self._worth = _worth(hands)
        self._seen: Counter[str] = Counter()

    def whole(self, *, best_of: int) -> Drill:
        """A search from the very first move."""
        drills, totals = self._whole
        return self._take_best(self._rng.choices(drills, cum_weights=totals, k=best_of))

    def short(self, *, dead_ends: int, best_of: int) -> Drill:
        """A search that meets at most so many dead ends."""
        drills, totals = self._solving
        drawn = self._rng.choices(drills, cum_weights=totals, k=best_of)
        return self._take_best([_moved_back(drill, dead_ends) for drill in drawn])

    def _take_best(self, drills: list[Drill]) -> Drill:
        best = max(drills, key=self._gain)
        self._seen.update(_contents(best)[0])
        return best

    def _gain(self, drill: Drill) -> float:
        facts, length = _contents(drill)
        return float(sum(self._worth[f] / (1 + self._seen[f]) ** 1.5 for f in facts) / length)


def _moved_back(drill: Drill, dead_ends: int) -> Drill:
    hand, start = drill
    for _ in range(dead_ends):
        if start and not branches(hand)[start - 1].hit:
            start -= 1
    return Drill(hand, start)
