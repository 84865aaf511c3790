"""Seeded draws that no version of Python changes."""

from collections.abc import Sequence
from random import Random


def pick(rng: Random, choices: Sequence[int]) -> int:
    # Of a generator's methods, only `random()` is sure to stay as it is.
    return choices[int(rng.random() * len(choices))]
