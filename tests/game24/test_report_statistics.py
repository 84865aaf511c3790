from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from game24.report.statistics import interval, paired_p_value
from tests.reports import rows_of

PUZZLES, TRIALS = 100, 150


def chances(kind, success, rng):
    """Two models' chances on each puzzle. Their mean success is the same."""
    even = np.full(PUZZLES, success)
    uneven = rng.beta(success / 2, (1 - success) / 2, (2, PUZZLES))
    return {
        "puzzles alike": (even, even),
        "some are hard for both": (uneven[0], uneven[0]),
        "each has its own hard ones": uneven,
        "one is steady, one all or nothing": (even, uneven[0]),
    }[kind]


def share_called_different(draw_chances, samples, rng):
    def rates():
        return [rng.binomial(n, p) / n for n, p in zip(samples, draw_chances(), strict=True)]

    return np.mean([paired_p_value(*rates()) < 0.05 for _ in range(TRIALS)])


@pytest.mark.parametrize(
    "kind",
    [
        "puzzles alike",
        "some are hard for both",
        "each has its own hard ones",
        "one is steady, one all or nothing",
    ],
)
def test_equal_models_are_called_different_at_most_one_time_in_twenty(kind):
    rng = np.random.default_rng(0)
    shares = [
        share_called_different(lambda s=success: chances(kind, s, rng), samples, rng)
        for success, samples in product((0.01, 0.1, 0.5, 0.99), ((1, 1), (1, 100), (10, 10)))
    ]
    assert np.mean(shares) <= 0.05
    assert max(shares) <= 0.05 + 2 * (0.05 * 0.95 / TRIALS) ** 0.5


@pytest.mark.parametrize(("samples", "better"), [((1, 100), 0.4), ((10, 10), 0.32)])
def test_a_real_gap_is_found(samples, better):
    two = np.full(PUZZLES, 0.2), np.full(PUZZLES, better)
    assert share_called_different(lambda: two, samples, np.random.default_rng(0)) > 0.9


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (9, 0), (3, 12), (7, 7), (40, 25)])
def test_one_sample_against_one_is_mcnemars_exact_test(wins, losses):
    first, second = [1] * wins + [0] * losses + [1], [0] * wins + [1] * losses + [1]
    exact = binomtest(wins, wins + losses).pvalue
    assert paired_p_value(first, second) == pytest.approx(exact)
    assert paired_p_value(np.multiply(first, 1 - 1e-10), second) == pytest.approx(exact)


def test_the_p_value_is_that_of_random_weights():
    differences = np.array([0.9, 0.1, 0.5, 0.5, -0.2, 1, 0, -0.05, 0.3])
    weights = np.random.default_rng(0).dirichlet(np.ones(10), 200_000)
    drawn = 2 * np.mean(weights @ [*differences, -1] <= 0)
    assert paired_p_value(differences, np.zeros(9)) == pytest.approx(drawn, abs=0.005)
    assert paired_p_value([0.5, 0.2], [0.5, 0.2]) == 1


def test_none_of_100_is_no_worse_than_2_percent(shared):
    _, once = rows_of(shared / "cases/one_sample_against_ten.jsonl")
    assert once["p_against_first"] > 0.2


def test_many_samples_of_a_puzzle_are_not_independent():
    assert interval([1] * 95 + [0] * 5, 100) == pytest.approx((0.888, 0.978), abs=1e-3)
    assert interval([1, 0] * 5, 1000) == pytest.approx(interval([1, 0] * 5, 10))
