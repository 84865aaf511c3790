"""Verdicts on many responses: each distinct text once, on every core if there are many."""

import gc
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from checker import Puzzle, Verdict, check
from game24_records.responses import Response

_CHARACTERS_WORTH_PROCESSES = 1_500_000

_Case = tuple[Puzzle, str, bool]


def _judge(case: _Case) -> Verdict:
    puzzle, text, cut_off = case
    return check(puzzle, text, cut_off=cut_off)


def _judge_distinct(cases: list[_Case]) -> dict[_Case, Verdict]:
    # Only forking starts workers without running the caller's script again.
    if sum(len(text) for _, text, _ in cases) < _CHARACTERS_WORTH_PROCESSES or os.name != "posix":
        return {case: _judge(case) for case in cases}
    # A puzzle's responses share steps, which each worker caches.
    cases.sort(key=lambda case: case[0].numbers)
    # Verdicts make no cycles, and a collection would walk all that a worker inherits.
    with ProcessPoolExecutor(mp_context=get_context("fork"), initializer=gc.disable) as pool:
        return dict(zip(cases, pool.map(_judge, cases, chunksize=500), strict=True))


def judge_all(responses: Sequence[Response]) -> list[Verdict | None]:
    """A verdict for each response, or None where its request failed."""
    cases = [None if r.text is None else (r.puzzle, r.text, r.cut_off) for r in responses]
    verdicts = _judge_distinct(list(dict.fromkeys(filter(None, cases))))
    return [case and verdicts[case] for case in cases]
