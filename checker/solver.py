"""The exact solver.

Each operation's inverse is one of the four, so a search can work back from the target. It splits
the numbers in two, and asks the larger part for what each value of the smaller part leaves to make.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, compress
from math import gcd

from checker.errors import Game24Error
from checker.moves import Move, Number, State, moves, write_expression
from checker.puzzle import Puzzle, PuzzleLike

# Showing that eight numbers have no solution would take ten seconds, and nine take minutes.
MOST_SOLVED = 7

# A fraction in its lowest terms, as Fraction is ten times slower.
_Ratio = tuple[int, int]
_Ratios = tuple[_Ratio, ...]
_Combine = Callable[[_Ratio, _Ratio], list[_Ratio]]


def _any_results(first: _Ratio, second: _Ratio) -> list[_Ratio]:
    """All but the negative difference, which no solution from numbers of no sign needs."""
    (a, b), (c, d) = first, second
    ad, cb, bd = a * d, c * b, b * d
    return [
        (top // (common := gcd(top, bottom)), bottom // common)
        for top, bottom in ((ad + cb, bd), (abs(ad - cb), bd), (a * c, bd), (ad, cb), (cb, ad))
        if bottom
    ]


def _signed_results(first: _Ratio, second: _Ratio) -> list[_Ratio]:
    """For a state with a negative number, which only a model's own steps lead to."""
    a, b = Fraction(*first), Fraction(*second)
    results = [a + b, a - b, b - a, a * b, *([a / b] if b else []), *([b / a] if a else [])]
    return [result.as_integer_ratio() for result in results]


def _whole_results(first: _Ratio, second: _Ratio) -> list[_Ratio]:
    low, high = sorted((first[0], second[0]))
    results = [(high + low, 1), (high - low, 1), (high * low, 1)]
    return [*results, (high // low, 1)] if low and high % low == 0 else results


@cache
def _partings(count: int) -> list[tuple[list[bool], list[bool]]]:
    """Each way to part so many places in two, the smaller part first."""
    places = range(count)
    return [
        ([i in part for i in places], [i not in part for i in places])
        for size in range(1, count // 2 + 1)
        for part in combinations(places, size)
        if 2 * size < count or 0 in part
    ]


@lru_cache(maxsize=1 << 10)
def _splits(numbers: _Ratios) -> set[tuple[_Ratios, _Ratios]]:
    return {
        (tuple(compress(numbers, few)), tuple(compress(numbers, many)))
        for few, many in _partings(len(numbers))
    }


@lru_cache(maxsize=1 << 10)
def _values(numbers: _Ratios, combine: _Combine) -> set[_Ratio]:
    """All that these numbers can make."""
    if len(numbers) == 1:
        return set(numbers)
    return {
        result
        for few, many in _splits(numbers)
        for first in _values(few, combine)
        for second in _values(many, combine)
        for result in combine(first, second)
    }


def _makes(numbers: _Ratios, target: _Ratio, listed: int, combine: _Combine) -> bool:
    """`listed` is the most numbers whose values are worth listing in full."""
    if len(numbers) <= listed:
        return target in _values(numbers, combine)
    for few, many in _splits(numbers):
        known = _values(many, combine) if len(many) <= listed else None
        for value in _values(few, combine):
            if not value[0] and not target[0]:
                return True  # zero times whatever the rest makes
            for needed in combine(target, value):
                if not needed[0] and not value[0]:
                    continue  # a product or quotient with zero cannot be undone
                if _makes(many, needed, listed, combine) if known is None else needed in known:
                    return True
    return False


@lru_cache(maxsize=1 << 16)
def _reachable(numbers: _Ratios, target: int, combine: _Combine) -> bool:
    return _makes(numbers, (target, 1), (len(numbers) + 1) // 2, combine)


def reachable(state: Iterable[Number], target: int, *, fractions: bool = True) -> bool:
    """Whether these numbers, each used once, can make the target."""
    ratios = tuple(sorted(number.as_integer_ratio() for number in state))
    if len(ratios) > MOST_SOLVED:
        raise Game24Error(f"the solver takes at most {MOST_SOLVED} numbers, not {len(ratios)}")
    unsigned = _any_results if fractions else _whole_results
    return _reachable(ratios, target, _signed_results if ratios[0][0] < 0 else unsigned)


def solving_moves(state: State, target: int) -> list[Move] | None:
    """Steps that lead from a state to the target, or None if there are none."""
    if not reachable(state, target):
        return None
    path = []
    while len(state) > 1:
        path.append(next(move for move in moves(state) if reachable(move.remaining, target)))
        state = path[-1].remaining
    return path


def solve(puzzle: PuzzleLike) -> str | None:
    """An expression that makes the target, or None if there is none."""
    parsed = Puzzle.parse(puzzle)
    path = solving_moves(parsed.numbers, parsed.target)
    return None if path is None else write_expression(parsed.numbers, path)
