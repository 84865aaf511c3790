"""Which search traces a student sees, and in what order."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from checker import Game24Error, Puzzle, rank_of
from checker.games import GAME24, Game
from checker.games.game24 import TARGET
from checker.games.prompts import worked_solution
from game24_records.examples import Example
from synthesis.programs.lookup import Hand, search, search_trace

_BATCH = 2
_SHUFFLED_SHARE = 0.6
_UNRANKED_WEIGHT = 0.5
_CANDIDATES = 6
_DEPTH_WEIGHT = 0.2


@dataclass(frozen=True)
class _Stage:
    end: float  # as a share of all rows
    most_branches: int
    prompted_share: float


_STAGES = (
    _Stage(0.15, most_branches=1, prompted_share=0.0),
    _Stage(0.40, most_branches=3, prompted_share=0.0),
    _Stage(0.85, most_branches=6, prompted_share=0.03),
    _Stage(1.00, most_branches=6, prompted_share=0.3),
)


def whole_example(puzzle: Puzzle) -> Example | None:
    """The search under the benchmark's prompt, if it succeeds."""
    trace = search_trace(puzzle.numbers)
    return Example(GAME24.prompt(puzzle), trace, puzzle) if trace else None


def _weights(puzzles: list[Puzzle]) -> list[float]:
    return [1 if rank_of(puzzle) else _UNRANKED_WEIGHT for puzzle in puzzles]


class _Sampler:
    """Draws hands, and prefers those whose searches hold what has been practised least."""

    def __init__(self, puzzles: Iterable[Puzzle], rng: random.Random) -> None:
        self._rng = rng
        self._puzzles = [puzzle for puzzle in puzzles if search(puzzle.numbers)]
        if not self._puzzles:
            raise Game24Error("no puzzle is left to train on")
        self._weights = _weights(self._puzzles)
        self._hands: Counter[Hand] = Counter()
        self._kept_pairs: Counter[tuple[int, int]] = Counter()
        self._depths: Counter[int] = Counter()

    def _novelty(self, hand: Hand) -> float:
        branches = search(hand)
        pairs = sum(1 / (1 + self._kept_pairs[branch.kept]) for branch in branches) / len(branches)
        depth = _DEPTH_WEIGHT / (1 + self._depths[len(branches)])
        return (pairs + depth) / (1 + self._hands[hand])

    def draw(self, most_branches: int) -> Hand:
        rng = self._rng
        shuffled = rng.random() < _SHUFFLED_SHARE
        hands = [p.numbers for p in rng.choices(self._puzzles, self._weights, k=_CANDIDATES)]
        if shuffled:
            hands = [tuple(rng.sample(hand, len(hand))) for hand in hands]
        short = [hand for hand in hands if len(search(hand)) <= most_branches]
        hand = max(short or hands, key=self._novelty)
        branches = search(hand)
        self._hands[hand] += 1
        self._kept_pairs.update(branch.kept for branch in branches)
        self._depths[len(branches)] += 1
        return hand


def _schedule(rows: int, rng: random.Random) -> Iterator[tuple[_Stage, bool]]:
    """Each row's stage, and whether it has the full prompt."""
    for index in range(rows):
        stage = next(stage for stage in _STAGES if (index + 1) / rows <= stage.end)
        if index % _BATCH == 0:  # a trainer can share the prompt within a batch
            prompted = rng.random() < stage.prompted_share
        yield stage, prompted


def _example(game: Game, puzzle: Puzzle, trace: str, *, prompted: bool) -> Example:
    return Example(game.prompt(puzzle) if prompted else game.input_line(puzzle), trace, puzzle)


def search_examples(puzzles: Iterable[Puzzle], *, rows: int, seed: int) -> Iterator[Example]:
    """Short searches first, then any, and more and more of them under the full prompt."""
    rng = random.Random(seed)
    sampler = _Sampler(puzzles, rng)
    for stage, prompted in _schedule(rows, rng):
        hand = sampler.draw(stage.most_branches)
        trace = search_trace(hand)
        assert trace is not None
        yield _example(GAME24, Puzzle(hand, TARGET), trace, prompted=prompted)


def solution_examples(
    game: Game, puzzles: list[Puzzle], *, rows: int, seed: int
) -> Iterator[Example]:
    """The control: right steps and the answer, with no search.

    It meets the full prompt as early as the search does, or it would fail for that reason alone.
    """
    rng = random.Random(seed)
    drawn = rng.choices(puzzles, _weights(puzzles), k=rows)
    return (
        _example(game, puzzle, worked_solution(puzzle), prompted=prompted)
        for puzzle, (_, prompted) in zip(drawn, _schedule(rows, rng), strict=True)
    )
