"""Verdicts on many responses: each distinct text once, on every core if there are many."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import NamedTuple, TypeVar

from checker import Puzzle, Verdict, check
from game24_records.responses import Response

_CHARACTERS_WORTH_PROCESSES = 1_500_000
_CHARACTERS_HELD = 10_000_000
_RECORD_CHARACTERS = 200  # what a response takes beside its texts

_Result = TypeVar("_Result")


class _Case(NamedTuple):
    puzzle: Puzzle
    text: str
    cut_off: bool = False


class _Judged(NamedTuple):
    puzzle: Puzzle
    text: str
    verdict: Verdict


_Work = TypeVar("_Work", _Case, _Judged)


@contextmanager
def uncollected() -> Iterator[None]:
    """Responses and verdicts make no cycles, and looking for some costs a tenth of a report."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _verdict(case: _Case) -> Verdict:
    return check(case.puzzle, case.text, cut_off=case.cut_off)


def _solved(case: _Case) -> bool:
    return _verdict(case).solved


def _failed_line(case: _Judged) -> int | None:
    return case.verdict.failed_line(case.text)


def _for_each(work: Callable[[_Work], _Result], given: Iterable[_Work]) -> dict[_Work, _Result]:
    cases = list(dict.fromkeys(given))
    # Only forking starts workers without running the caller's script again.
    if sum(len(case.text) for case in cases) < _CHARACTERS_WORTH_PROCESSES or os.name != "posix":
        return {case: work(case) for case in cases}
    # A puzzle's responses share steps, which each worker caches.
    cases.sort(key=lambda case: case.puzzle.numbers)
    with uncollected(), ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        return dict(zip(cases, pool.map(work, cases, chunksize=500), strict=True))


def judge_all(responses: Sequence[Response]) -> list[Verdict | None]:
    """A verdict for each response, or None where its request failed."""
    cases = [None if r.text is None else _Case(r.puzzle, r.text, r.cut_off) for r in responses]
    verdicts = _for_each(_verdict, filter(None, cases))
    return [case and verdicts[case] for case in cases]


def judge_each(responses: Iterable[Response]) -> Iterator[tuple[Response, Verdict | None]]:
    """As `judge_all`, but holding only some of the responses at a time."""
    held, size = [], 0
    for response in responses:
        held.append(response)
        texts = response.text or "", response.reasoning, *response.samples
        size += _RECORD_CHARACTERS + sum(map(len, texts))
        if size >= _CHARACTERS_HELD:
            yield from zip(held, judge_all(held), strict=True)
            held, size = [], 0
    yield from zip(held, judge_all(held), strict=True)


def count_right(responses: Sequence[Response]) -> list[int]:
    """For each response, how many of the samples that it was picked from are right."""
    solved = _for_each(_solved, (_Case(r.puzzle, text) for r in responses for text in r.samples))
    return [sum(solved[_Case(r.puzzle, text)] for text in r.samples) for r in responses]


def failed_lines(judged: Iterable[tuple[Response, Verdict]]) -> list[int | None]:
    """For each response, the line on which it goes wrong, counting from 0."""
    cases = [_Judged(response.puzzle, response.text or "", verdict) for response, verdict in judged]
    lines = _for_each(_failed_line, (case for case in cases if not case.verdict.solved))
    return list(map(lines.get, cases))
