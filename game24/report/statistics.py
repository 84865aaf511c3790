"""Intervals and tests in which the puzzle, not the sample, is the unit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

_Z = float(special.ndtri(0.975))


def interval(
    rates: Sequence[float], samples: int, weights: Sequence[int] | None = None
) -> tuple[float, float]:
    """A 95% Wilson interval round the mean of the puzzles' success rates.

    Further samples of a puzzle count only as far as they lessen the spread between puzzles
    (the effective sample size of Korn and Graubard 1998).
    """
    mean, size = float(np.average(rates, weights=weights)), float(len(rates))
    spread = float(np.average(np.subtract(rates, mean) ** 2, weights=weights))
    if spread > 1e-12:
        size = min(samples, size * mean * (1 - mean) / spread)
    centre = mean + _Z**2 / (2 * size)
    margin = _Z * (mean * (1 - mean) / size + _Z**2 / (4 * size**2)) ** 0.5
    scale = 1 + _Z**2 / size
    return max(0, (centre - margin) / scale), min(1, (centre + margin) / scale)


def _chance_of_less(gains: NDArray[np.float64], losses: NDArray[np.float64]) -> float:
    """That the gains sum to less than the losses, when each has an exponential weight.

    Take each term as a wait with that mean. The two sums then race, and as waits have no memory,
    the next term to end is a gain with the chance loss / (gain + loss).
    """
    if not len(gains):
        return 1.0
    if np.all(gains == 1) and np.all(losses == 1):
        return float(special.betainc(len(gains), len(losses), 0.5))
    by_gains_ended = np.zeros(len(gains) + 1)
    by_gains_ended[0] = 1
    for ended in range(len(gains) + len(losses) - 1):
        first, last = max(0, ended - len(losses) + 1), min(ended + 1, len(gains))
        loss = losses[ended - last + 1 : ended - first + 1][::-1]
        moving = by_gains_ended[first:last] * loss / (gains[first:last] + loss)
        by_gains_ended[first:last] -= moving
        by_gains_ended[first + 1 : last + 1] += moving
    return float(by_gains_ended[-1])


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided, for equal mean success: Gaffke's test of a bounded mean (arXiv:1905.06208).

    It weights each puzzle's difference at random, after adding one puzzle that goes wholly the
    other way. So it needs no symmetry, which unequal samples lack. With one sample a puzzle it is
    McNemar's exact test.
    """
    differences = np.subtract(first, second, dtype=float)
    if differences.sum() < 0:
        differences = -differences
    gains, losses = differences[differences > 0], -differences[differences < 0]
    return min(1.0, 2 * _chance_of_less(gains, np.append(losses, 1)))
