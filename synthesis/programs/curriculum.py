"""Which rows of the computing teacher a student sees, and in what order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from checker.games.game import Game
from checker.puzzle import Puzzle
from game24_records.datasets import Streams
from game24_records.examples import Example
from game24_records.exclusion import Exclusion
from synthesis.programs.computing import Plan, Trace, search
from synthesis.programs.drills import Drills
from synthesis.programs.slips import Kind, slipped
from synthesis.programs.wordings import worded

_ANY = 99
_SLIPPED_TRIES = 6  # a row with a slip is there for its check, so the search around it is short
_WORDED_SHARE = 0.35
_TRIES_IN_ENDINGS = (1, 1, 1, 2, 2, 3)
_PLAIN_ENDINGS_KEPT = 0.25


@dataclass(frozen=True)
class Stage:
    end: float  # as a share of all rows
    drills: float
    slips: float = 0.0
    prompted: float = 0.0  # the share of batches under the benchmark's whole prompt
    most_tries: int = _ANY
    endings: float = 0.0  # the share of searches that skip ahead to their last tries
    unsolved: float = 0.0  # the chance that a search with no solution may give an ending
    late_tries: int = _ANY  # an ending that comes after so many tries is never passed over
    slip_kinds: tuple[Kind, ...] = ("match", "match", "value", "value", "quotient")
    misses: float = 0.15  # in the drills


@dataclass(frozen=True)
class Course:
    """All that differs between the games."""

    game: Game
    plan: Plan
    draw: Callable[[Random], Puzzle]
    kept: Callable[[Puzzle, Trace], float]  # the chance that a drawn puzzle becomes a row
    largest_factor: int  # of the drills
    stages: tuple[Stage, ...]
    batch: int
    rows: int


def _has_hard_quotient(trace: Trace) -> bool:
    """A student is slowest to learn that such a quotient is exact."""
    pairs = ((high.value, low.value) for high, low in trace.pairs.values())
    return any(high > low > 5 and high % low == 0 for high, low in pairs)


class _Writer:
    def __init__(self, course: Course, exclusion: Exclusion, seed: int) -> None:
        self._course, self._exclusion = course, exclusion
        self._rng = Random(seed)
        self._drills = Drills(course.largest_factor, self._rng, labelled=course.plan.labelled)

    def _searches(self, most_tries: int) -> Iterator[tuple[Puzzle, Trace]]:
        course = self._course
        while True:
            puzzle = course.draw(self._rng)
            if not self._exclusion.bars(puzzle):
                trace = search(puzzle, course.plan)
                fits = trace.tries <= most_tries and (trace.solved or most_tries == _ANY)
                if fits and self._rng.random() < course.kept(puzzle, trace):
                    yield puzzle, trace

    def _with_slip(self, stage: Stage) -> tuple[Puzzle, str, str]:
        kind = self._rng.choice(stage.slip_kinds)
        return next(
            (puzzle, *Trace.split(*found))
            for puzzle, _ in self._searches(_SLIPPED_TRIES)
            if (found := slipped(puzzle, self._course.plan, kind, self._rng))
        )

    def _ending(self, stage: Stage, *, slips: bool) -> tuple[Puzzle, str, str]:
        """Only the last tries of a search. Matching, checking and answering come once in a row,
        so short rows teach them fastest, and this makes one of a late solution too."""
        rng, course, kind = self._rng, self._course, self._rng.choice(stage.slip_kinds)
        while True:
            puzzle = course.draw(rng)
            if self._exclusion.bars(puzzle):
                continue
            whole = search(puzzle, course.plan)
            if not (whole.solved or (stage.unsolved and rng.random() < stage.unsolved)):
                continue
            start = max(0, whole.tries - rng.choice(_TRIES_IN_ENDINGS)) if puzzle.size > 3 else 0
            plan = course.plan.skipping(start)
            trace = search(puzzle, plan)
            plain = whole.tries <= stage.late_tries and not _has_hard_quotient(trace)
            if plain and rng.random() >= _PLAIN_ENDINGS_KEPT:
                continue
            found = slipped(puzzle, plan, kind, rng) if slips else (trace, 0)
            if found:
                trace, given = found
                # The prompt makes the skip, or a student would learn to skip by itself.
                return puzzle, *trace.split(max(given, trace.opening if start else 0))

    def row(self, stage: Stage, *, prompted: bool) -> Example:
        rng, game = self._rng, self._course.game
        if not prompted and rng.random() < stage.drills:
            return Example(*self._drills.draw(stage.misses), None)
        slips = rng.random() < stage.slips
        if stage.endings and rng.random() < stage.endings:
            puzzle, given, rest = self._ending(stage, slips=slips)
        elif slips:
            puzzle, given, rest = self._with_slip(stage)
        else:
            puzzle, trace = next(self._searches(stage.most_tries))
            given, rest = "", trace.text
        if prompted:
            request = game.prompt(puzzle)
        elif rng.random() >= _WORDED_SHARE:
            request = game.input_line(puzzle)
        elif given or rng.random() < 0.5:
            request = worded(puzzle, rng) + "\n"
        else:
            request, rest = worded(puzzle, rng), "\n" + rest
        return Example(request + given, rest, puzzle)

    def rows(self, count: int) -> Iterator[Example]:
        for index in range(count):
            stage = next(s for s in self._course.stages if (index + 1) / count <= s.end)
            if index % self._course.batch == 0:  # a trainer can share the prompt within a batch
                prompted = self._rng.random() < stage.prompted
            yield self.row(stage, prompted=prompted)


def course_rows(course: Course, exclusion: Exclusion, rows: int, seed: int) -> Streams:
    """The rows, to be trained on in this order. A slip is in a row's prompt, out of the loss."""
    held = exclusion.allowed(course.game.select("validation"))
    return (
        _Writer(course, exclusion, seed).rows(rows),
        [Example(course.game.prompt(p), search(p, course.plan).text, p) for p in held],
    )
