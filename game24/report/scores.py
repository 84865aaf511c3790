"""Judge an entry's raw text, and sum up its verdicts on any set of puzzles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean
from typing import Literal, NamedTuple

from checker import Puzzle, Verdict
from checker.vote import PASS_AT, pass_at_k
from game24.judging import count_right, judge_all
from game24.report.entries import Entry
from game24.report.runs import StatedScore
from game24.report.statistics import interval
from game24_records.responses import MEASURES, Response

# Where a response fails: at a numbered step, or otherwise.
Stage = int | Literal["answer_line", "no_path", "cut_off"]


class Attempt(NamedTuple):
    response: Response
    verdict: Verdict


@dataclass(slots=True)
class PuzzleResult:
    """What an entry did on one puzzle."""

    attempts: list[Attempt] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)  # of each attempt: which of the entry's runs
    solved: int = 0
    failed_requests: int = 0
    weight: int = 1  # how many of lm-eval's documents it is
    pools: list[tuple[int, int]] = field(default_factory=list)  # samples, and right ones

    @property
    def rate(self) -> float:
        return self.solved / len(self.attempts)

    def by_seed(self) -> dict[int, list[bool]]:
        """Whether each attempt is right."""
        solved = defaultdict(list)
        for attempt, seed in zip(self.attempts, self.seeds, strict=True):
            solved[seed].append(attempt.verdict.solved)
        return solved


Results = dict[Puzzle, PuzzleResult]


@dataclass(frozen=True)
class Score:
    """What is None is not known."""

    results: Results = field(default_factory=dict)  # of the puzzles answered, if there is text
    puzzles: int = 0  # answered, each as often as its set lists it
    samples: int = 0
    solved: int = 0
    success: float | None = None
    interval: tuple[float, float] | None = None
    by_seed: tuple[float, ...] = ()
    sound: float | None = None
    false_claims: int | None = None
    cut_off: int | None = None
    failed_requests: int = 0
    stages: Mapping[Stage, int] = field(default_factory=dict)
    measures: Mapping[str, float] = field(default_factory=dict)
    pass_at: Mapping[int, float] = field(default_factory=dict)

    @property
    def attempts(self) -> Iterator[Attempt]:
        return (attempt for result in self.results.values() for attempt in result.attempts)


def stage_of(verdict: Verdict) -> Stage | None:
    if verdict.solved:
        return None
    if verdict.reason == "cut_off":
        return "cut_off"
    if verdict.steps.outcome == "no_path":
        return "no_path"
    step = verdict.failed_step
    return "answer_line" if step == verdict.answer_step else step


def judged(entries: Sequence[Entry]) -> dict[Entry, Results]:
    """Each entry's result on every puzzle that it was asked."""
    responses = [one for entry in entries for run in entry.runs for one in run.responses]
    outcomes = zip(judge_all(responses), count_right(responses), strict=True)
    identity = cache(lambda puzzle: puzzle.identity)
    by_entry = {}
    for entry in entries:
        results: Results = defaultdict(PuzzleResult)
        for seed, run in enumerate(entry.runs):
            for response, (verdict, right) in zip(run.responses, outcomes, strict=False):
                result = results[identity(response.puzzle)]
                if verdict is None:
                    result.failed_requests += 1
                    continue
                result.attempts.append(Attempt(response, verdict))
                result.seeds.append(seed)
                result.solved += verdict.solved
                if response.samples:
                    result.pools.append((len(response.samples), right))
        by_entry[entry] = dict(results)
        for result in results.values():
            if entry.runs[0].by_document:
                result.weight = max(1, result.seeds.count(0))
            elif len(result.attempts) > 1 and not entry.method.oracle:
                result.pools = [(len(one), sum(one)) for one in result.by_seed().values()]
    return by_entry


def _pass_at(results: Collection[PuzzleResult], weights: Sequence[int]) -> dict[int, float]:
    fewest = min(min((samples for samples, _ in r.pools), default=0) for r in results)
    if fewest < 2:
        return {}
    return {
        k: fmean([fmean(pass_at_k(*pool, k) for pool in r.pools) for r in results], weights)
        for k in sorted({*(k for k in PASS_AT if k < fewest), fewest})
    }


def _seed_success(results: Collection[PuzzleResult], seed: int) -> float | None:
    rates, weights = [], []
    for result in results:
        if solved := result.by_seed().get(seed):
            rates.append(fmean(solved))
            weights.append(result.weight)
    return fmean(rates, weights) if rates else None


def _measures(attempts: Sequence[Attempt]) -> dict[str, float]:
    """The mean of each measure that every attempt has."""
    steps = {"nodes": fmean(max(1, verdict.steps.written) for _, verdict in attempts)}
    if not attempts[0].response.measures:
        return steps
    known = [response.measures for response, _ in attempts]
    complete = [name for name in MEASURES if all(name in one for one in known)]
    return steps | {name: fmean(one[name] for one in known) for name in complete}


def rescored(asked: Results, seeds: int) -> Score:
    failed_requests = sum(result.failed_requests for result in asked.values())
    answered = {puzzle: result for puzzle, result in asked.items() if result.attempts}
    if not answered:
        return Score(failed_requests=failed_requests)
    results = answered.values()
    attempts = [attempt for result in results for attempt in result.attempts]
    rates, weights = [result.rate for result in results], [result.weight for result in results]
    stages = Counter(stage_of(verdict) for _, verdict in attempts)
    endings_known = all(response.finish for response, _ in attempts)
    sound = [sum(v.steps.sound for _, v in r.attempts) / len(r.attempts) for r in results]
    by_seed = [_seed_success(results, seed) for seed in range(seeds)] if seeds > 1 else []
    return Score(
        results=answered,
        puzzles=sum(weights),
        samples=len(attempts),
        solved=stages[None],
        success=fmean(rates, weights),
        interval=interval(rates, len(attempts), weights),
        by_seed=tuple(success for success in by_seed if success is not None),
        sound=fmean(sound, weights),
        false_claims=sum(verdict.false_claim for _, verdict in attempts),
        cut_off=stages["cut_off"] or (0 if endings_known else None),
        failed_requests=failed_requests,
        stages={stage: count for stage, count in stages.items() if stage},
        measures=_measures(attempts),
        pass_at=_pass_at(results, weights),
    )


def as_stated(seeds: Sequence[StatedScore]) -> Score:
    names = [name for name in seeds[0].metrics if all(name in seed.metrics for seed in seeds)]
    count, samples = seeds[0].count, seeds[0].count * len(seeds)

    def mean(metric: str) -> float:
        return fmean(seed.metrics[metric] for seed in seeds)

    def total(metric: str) -> int | None:
        return round(samples * mean(metric)) if metric in names else None

    return Score(
        puzzles=count,
        samples=samples,
        solved=total("success") or 0,
        success=mean("success"),
        interval=interval([mean("success")] * count, samples),
        by_seed=tuple(seed.metrics["success"] for seed in seeds) if len(seeds) > 1 else (),
        sound=mean("sound_steps"),
        false_claims=total("false_claim"),
        cut_off=total("cut_off"),
        pass_at={k: mean(f"pass@{k}") for k in PASS_AT if f"pass@{k}" in names},
    )
