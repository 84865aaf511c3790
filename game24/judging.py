"""Verdicts on many responses: each distinct text once, on every core if there are many."""

import gc
import os
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from checker import check

_CHARACTERS_WORTH_PROCESSES = 1_500_000

Key = tuple[str, str]  # puzzle and response


def _judge(key: Key) -> dict[str, Any]:
    return check(*key).as_dict()


def judge_all(keys: Iterable[Key]) -> dict[Key, dict[str, Any]]:
    distinct = list(dict.fromkeys(keys))
    # Only forking starts workers without running the caller's script again.
    if sum(len(text) for _, text in distinct) < _CHARACTERS_WORTH_PROCESSES or os.name != "posix":
        return {key: _judge(key) for key in distinct}
    distinct.sort()  # a puzzle's responses share steps, which each worker caches
    # Verdicts make no cycles, and a collection would walk all that a worker inherits.
    with ProcessPoolExecutor(mp_context=get_context("fork"), initializer=gc.disable) as pool:
        return dict(zip(distinct, pool.map(_judge, distinct, chunksize=500), strict=True))
