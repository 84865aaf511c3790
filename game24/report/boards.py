"""Rank the entries on each set of puzzles, and compare any two rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from checker import Game24Error, Puzzle
from checker.games.countdown import HELD_OUT_TARGETS
from game24.report.entries import Entry, entries_of, labelled
from game24.report.puzzle_sets import PuzzleSet, arrange
from game24.report.runs import Run
from game24.report.scores import Results, Score, as_stated, judged, rescored
from game24.report.statistics import paired_p_value
from game24_records.files import fingerprint

LEAST_SHARE_RANKED = 0.9  # of a board's puzzles, answered


@dataclass(frozen=True, eq=False)
class BoardRow:
    """An entry's score on one board."""

    entry: Entry
    puzzles: PuzzleSet
    score: Score
    trained_on: int  # of the board's puzzles
    trained_on_targets: tuple[int, ...]  # that the board's set holds out
    number: int = 0  # counts on through the boards
    p_against_first: float | None = None

    @property
    def success(self) -> float | None:
        """None if every request failed."""
        return self.score.success

    @property
    def missing(self) -> int:
        return max(0, self.puzzles.size - self.score.puzzles)

    @property
    def ranked(self) -> bool:
        return self.score.puzzles >= LEAST_SHARE_RANKED * self.puzzles.size

    @property
    def comparable(self) -> bool:
        """Whether it may be called the best."""
        return self.ranked and not (self.trained_on or self.trained_on_targets)

    @property
    def marks(self) -> dict[str, str]:
        """What a reader must know before comparing its score, by the term that explains each."""
        method, settings, score = self.entry.method, self.entry.settings, self.score
        targets, failed = self.trained_on_targets, score.failed_requests
        marks = {
            "oracle": method.oracle and "oracle",
            "assisted": method.assisted and "assisted",
            "shuffled": settings.get("shuffled") and "shuffled",
            "own prompt": settings.get("template") and "own prompt",
            "chat": settings.get("chat") and "chat",
            "not rescored": self.entry.runs[0].stated and "not rescored",
            "trained on": self.trained_on and f"trained on {self.trained_on:,} of these puzzles",
            "held-out targets": targets and f"trained on {len(targets)} of the held-out targets",
            "failed requests": failed and f"{failed:,} failed request{'s' * (failed > 1)} left out",
            "not ranked": not self.ranked and "not ranked",
        }
        return {term: str(text) for term, text in marks.items() if text}


@dataclass(frozen=True)
class Board:
    puzzles: PuzzleSet
    rows: list[BoardRow]  # the ranked ones first

    @property
    def title(self) -> str:
        return self.puzzles.title

    @property
    def key(self) -> str:
        """For links and labels. It stays the same when other runs join the report."""
        puzzles = self.puzzles
        name = puzzles.name or fingerprint([puzzles.title, sorted(map(str, puzzles.listed))])[:6]
        return f"{puzzles.game.name}-{name}"

    @property
    def heading(self) -> str:
        return f"{self.puzzles.game.title}. {self.title}"


class Comparison(NamedTuple):
    puzzles: int  # that both rows answered
    difference: float  # in success on those
    p_value: float


def _comparison(first: BoardRow, second: BoardRow) -> Comparison | None:
    others = second.score.results
    pairs = [(ours, others[p]) for p, ours in first.score.results.items() if p in others]
    if not pairs:
        return None
    weights = [min(ours.weight, theirs.weight) for ours, theirs in pairs]
    difference = fmean([ours.rate - theirs.rate for ours, theirs in pairs], weights)
    p_value = paired_p_value([ours.rate for ours, _ in pairs], [theirs.rate for _, theirs in pairs])
    return Comparison(sum(weights), difference, p_value)


def compare(first: BoardRow, second: BoardRow) -> Comparison:
    """A paired test of two rows, of any boards, on the puzzles that they share."""
    for row in (first, second):
        if row.entry.runs[0].stated:
            raise Game24Error(f"row {row.number} has no responses: run lm_eval with --log_samples")
    if comparison := _comparison(first, second):
        return comparison
    raise Game24Error(f"rows {first.number} and {second.number} answer none of the same puzzles")


def _row(entry: Entry, results: Results, puzzles: PuzzleSet) -> BoardRow:
    if stated := [run.stated for run in entry.runs if run.stated]:
        score = as_stated(stated)
    else:
        own = {puzzle: results[puzzle] for puzzle in puzzles.listed if puzzle in results}
        if not entry.runs[0].by_document:  # count a repeated puzzle as lm-eval would
            own |= {
                p: replace(own[p], weight=n)
                for p, n in puzzles.listed.items()
                if n > 1 and p in own
            }
        score = rescored(own, len(entry.runs))
    trained = entry.lineage.puzzles
    taught = {(puzzle.size, puzzle.target) for puzzle in trained}
    held_out = {
        puzzle.target
        for puzzle in puzzles.listed
        if (puzzle.size, puzzle.target) in taught
        and puzzle.target in HELD_OUT_TARGETS.get(puzzle.size, ())
    }
    overlap = len(trained.intersection(puzzles.listed))
    return BoardRow(entry, puzzles, score, overlap, tuple(sorted(held_out)))


def _numbered(rows: list[BoardRow], start: int) -> Iterator[BoardRow]:
    rows.sort(key=lambda row: (not row.ranked, row.success is None, -(row.success or 0)))
    for number, row in enumerate(rows, start):
        against_first = None if row is rows[0] else _comparison(rows[0], row)
        p_value = against_first.p_value if against_first else None
        yield replace(row, number=number, p_against_first=p_value)


def _asked(entry: Entry, results: Results) -> frozenset[Puzzle]:
    stated = entry.runs[0].stated
    return frozenset((puzzle.identity for puzzle in stated.puzzles) if stated else results)


def rank(runs: Sequence[Run]) -> list[Board]:
    """The boards of each game, its test sets first."""
    results = judged(entries_of(runs))
    boards: list[Board] = []
    members = arrange({entry: _asked(entry, its) for entry, its in results.items()})
    by_runs = {entry.runs: its for entry, its in results.items()}
    for puzzles, entries in zip(members, labelled(list(members.values())), strict=True):
        rows = [_row(entry, by_runs[entry.runs], puzzles) for entry in entries]
        start = 1 + sum(len(board.rows) for board in boards)
        boards.append(Board(puzzles, list(_numbered(rows, start))))
    return boards
