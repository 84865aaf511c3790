"""Score runs from their raw text, and rank those that cover the same puzzles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from checker import Game24Error, Verdict, check, rank_of
from checker.games import GAMES
from game24.judging import judge_all
from game24.report.sources import Run
from game24.report.statistics import interval, paired_p_value
from game24_records.responses import MEASURES, Response

Attempt = tuple[Response, Verdict]

_STEPS_SHOWN = 3


@dataclass
class Row:
    model: str
    method: str
    teacher: str | None
    marks: tuple[str, ...]
    rates: dict[str, float]  # by puzzle
    solved: int
    samples: int
    sound: float
    measures: dict[str, float] = field(default_factory=dict)
    failures: list[int] = field(default_factory=list)  # at steps 1 to 4
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)
    cut_off: int = 0
    number: int = 0
    p_against_first: float | None = None

    @property
    def success(self) -> float:
        return fmean(self.rates.values())

    @property
    def interval(self) -> tuple[float, float]:
        return interval(list(self.rates.values()), self.samples)

    @property
    def name(self) -> str:
        return f"{self.model}, {self.method}"


@dataclass(frozen=True)
class Board:
    title: str
    rows: list[Row]


def _any_finalist(run: Run) -> Run:
    """A tree search scored by its best kept path, which only the checker can pick out."""

    def best(response: Response) -> Response:
        right = (text for text in response.finalists if check(response.puzzle, text).solved)
        return replace(response, text=next(right, response.text))

    return replace(
        run,
        method=f"{run.method}, any kept path",
        responses=list(map(best, run.responses)),
        marks=(*run.marks, "oracle"),
    )


def _variants(runs: Sequence[Run]) -> Iterator[Run]:
    for run in runs:
        yield run
        if any(len(response.finalists) > 1 for response in run.responses):
            yield _any_finalist(run)


def _row(run: Run, puzzles: Sequence[str], **figures: Any) -> Row:
    marks = run.marks
    if overlap := set(puzzles) & set(map(str, run.lineage.puzzles)):
        marks += (f"trained on {len(overlap)} of these puzzles",)
    if failed := sum(response.text is None for response in run.responses):
        marks += (f"{failed} failed requests left out",)
    return Row(run.model, run.method, run.lineage.teacher, marks, **figures)


def _stated_row(run: Run, stated: dict[str, Any]) -> Row:
    puzzles, success = stated["puzzles"], stated["success"]
    return _row(
        run,
        puzzles,
        rates=dict.fromkeys(puzzles, success),
        solved=round(success * len(puzzles)),
        samples=len(puzzles),
        sound=stated["sound"],
    )


def _stage(verdict: Verdict) -> int | None:
    if verdict.failed_step == verdict.answer_step:
        return _STEPS_SHOWN + 1
    return verdict.failed_step and min(verdict.failed_step, _STEPS_SHOWN)


def _rescored_row(run: Run, verdicts: Iterator[Verdict | None]) -> Row:
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    for response in run.responses:
        if verdict := next(verdicts):
            attempts[str(response.puzzle.identity)].append((response, verdict))
    if not attempts:
        raise Game24Error(f"{run.source}: every request of {run.model} failed")
    every = [attempt for some in attempts.values() for attempt in some]
    measures = {
        name: fmean(response.measures[name] for response, _ in every)
        for name in MEASURES
        if all(name in response.measures for response, _ in every)
    }
    measures.setdefault("nodes", fmean(max(1, verdict.steps.written) for _, verdict in every))
    failed_steps = [_stage(verdict) for _, verdict in every]
    return _row(
        run,
        list(attempts),
        rates={puzzle: fmean(v.solved for _, v in some) for puzzle, some in attempts.items()},
        solved=failed_steps.count(None),
        samples=len(every),
        sound=fmean(fmean(v.steps.sound for _, v in some) for some in attempts.values()),
        measures=measures,
        failures=[failed_steps.count(step) for step in range(1, _STEPS_SHOWN + 2)],
        cut_off=sum(verdict.reason == "cut_off" for _, verdict in every),
        attempts=attempts,
    )


def _title(puzzles: frozenset[str], *, rescored: bool) -> str:
    count = f"{len(puzzles):,} puzzles"
    for game in GAMES.values():
        for name in game.standard_sets:
            if puzzles == {str(puzzle.identity) for puzzle in game.select(name)}:
                return f"{name.capitalize()}: {count}"
    ranks = [rank_of(puzzle) or 0 for puzzle in puzzles] if rescored else [0]
    return f"{count} of ranks {min(ranks)}-{max(ranks)}" if all(ranks) else count


def compare(first: Row, second: Row) -> float:
    """The p-value of a paired test of two rows' success."""
    if first.rates.keys() != second.rates.keys() or not (first.attempts and second.attempts):
        raise Game24Error(
            f"rows {first.number} and {second.number} need responses to the same puzzles"
        )
    return paired_p_value(list(first.rates.values()), [second.rates[p] for p in first.rates])


def rank(runs: Sequence[Run]) -> list[Board]:
    """A board for each set of puzzles, the test set first. Rows are numbered throughout."""
    scored = list(_variants(runs))
    verdicts = iter(judge_all([response for run in scored for response in run.responses]))
    groups: dict[frozenset[str], list[Row]] = defaultdict(list)
    for run in scored:
        row = _stated_row(run, run.stated) if run.stated else _rescored_row(run, verdicts)
        groups[frozenset(row.rates)].append(row)
    boards = [
        Board(
            _title(puzzles, rescored=any(row.attempts for row in rows)),
            sorted(rows, key=lambda row: -row.success),
        )
        for puzzles, rows in groups.items()
    ]
    boards.sort(key=lambda board: (not board.title.startswith("Test"), -len(board.rows)))
    for number, row in enumerate((row for board in boards for row in board.rows), 1):
        row.number = number
    for first, *others in (board.rows for board in boards):
        for row in others:
            row.p_against_first = compare(first, row) if first.attempts and row.attempts else None
    return boards
