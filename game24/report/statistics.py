"""Intervals and tests in which the puzzle, not the sample, is the unit."""

from collections.abc import Sequence

import numpy as np
from scipy import special

_Z = float(special.ndtri(0.975))
_PERMUTATIONS = 20_000


def interval(rates: Sequence[float], samples: int) -> tuple[float, float]:
    """A 95% Wilson interval round the mean of the puzzles' success rates.

    Further samples of a puzzle count only as far as they lessen the spread between puzzles
    (the effective sample size of Korn and Graubard 1998).
    """
    mean, spread, size = float(np.mean(rates)), float(np.var(rates)), float(len(rates))
    if spread > 1e-12:
        size = min(samples, size * mean * (1 - mean) / spread)
    centre = mean + _Z**2 / (2 * size)
    margin = _Z * (mean * (1 - mean) / size + _Z**2 / (4 * size**2)) ** 0.5
    scale = 1 + _Z**2 / size
    return max(0, (centre - margin) / scale), min(1, (centre + margin) / scale)


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided. Exact (McNemar) for one sample a puzzle, else by seeded flips of sign."""
    differences = np.subtract(first, second)
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0
    if np.all(np.abs(differences) == 1):
        fewer = int(min((differences > 0).sum(), (differences < 0).sum()))
        return min(1.0, 2 * float(special.bdtr(fewer, len(differences), 0.5)))
    # Equal differences are flipped together, so the work does not grow with the puzzles.
    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    heads = np.random.default_rng(0).binomial(counts, 0.5, (_PERMUTATIONS, len(counts)))
    as_extreme = np.abs((2 * heads - counts) @ sizes) >= abs(differences.sum()) - 1e-9
    return float(as_extreme.sum() + 1) / (_PERMUTATIONS + 1)
