"""The exact solver."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

from checker.puzzle import TARGET, format_hand, parse_hand

# Whole values stay ints, which are many times as fast as fractions.
Number = int | Fraction

OPERATORS = "+-*/"


def calculate(left: Number, operator: str, right: Number) -> Number:
    """One exact operation. Raises ZeroDivisionError."""
    if operator == "+":
        return left + right
    if operator == "-":
        return left - right
    if operator == "*":
        return left * right
    return left // right if left % right == 0 else Fraction(left, right)


@dataclass(frozen=True)
class Move:
    """One legal step, and the numbers that it leaves (its result last)."""

    left: Number
    operator: str
    right: Number
    remaining: tuple[Number, ...]

    @property
    def result(self) -> Number:
        return self.remaining[-1]

    def __str__(self) -> str:
        # Brackets keep `8 / (1/3)` from reading as two divisions.
        left, right = (
            f"({number})" if number < 0 or number.denominator > 1 else str(number)
            for number in (self.left, self.right)
        )
        state = format_hand(sorted(self.remaining))
        return f"{left} {self.operator} {right} = {self.result} (left: {state})"


def moves(state: tuple[Number, ...]) -> Iterator[Move]:
    """Every step from a state but those with a negative result, which no solution needs."""
    for first, second in combinations(range(len(state)), 2):
        low, high = sorted((state[first], state[second]))
        rest = state[:first] + state[first + 1 : second] + state[second + 1 :]
        for operator in OPERATORS:
            if operator != "/" or low:
                yield Move(high, operator, low, (*rest, calculate(high, operator, low)))
        if low < 0:  # only a model's own steps lead here
            yield Move(low, "-", high, (*rest, low - high))
        if high and low != high:
            yield Move(low, "/", high, (*rest, calculate(low, "/", high)))


def reachable(state: Iterable[Number]) -> bool:
    """Whether these numbers, each used once, can still make 24."""
    return _reachable(tuple(sorted((number.numerator, number.denominator) for number in state)))


@lru_cache(maxsize=1 << 17)
def _reachable(state: tuple[tuple[int, int], ...]) -> bool:
    """`reachable` on unreduced (numerator, denominator) pairs: Fraction is ten times slower."""
    if len(state) == 1:
        return state[0][0] == TARGET * state[0][1]
    for first, second in combinations(range(len(state)), 2):
        rest = state[:first] + state[first + 1 : second] + state[second + 1 :]
        for value in _results(*state[first], *state[second]):
            if len(rest) == 1:
                for top, bottom in _results(*value, *rest[0]):
                    if top == TARGET * bottom:
                        return True
            elif _reachable(tuple(sorted((*rest, value)))):
                return True
    return False


def _results(a: int, b: int, c: int, d: int) -> list[tuple[int, int]]:
    """All that a/b and c/d can make."""
    ad, cb, bd = a * d, c * b, b * d
    results = [(ad + cb, bd), (ad - cb, bd), (cb - ad, bd), (a * c, bd)]
    if c:
        results.append((ad, cb))
    if a:
        results.append((cb, ad))
    return results


def solving_moves(state: tuple[Number, ...]) -> list[Move] | None:
    """Steps that lead from a state to 24, or None if there are none."""
    if not reachable(state):
        return None
    path = []
    while len(state) > 1:
        path.append(next(move for move in moves(state) if reachable(move.remaining)))
        state = path[-1].remaining
    return path


def write_expression(hand: Iterable[Number], path: Iterable[Move]) -> str:
    """The expression that a complete path of legal steps computes."""
    terms = [(number, str(number)) for number in hand]

    def take(number: Number) -> str:
        return terms.pop([value for value, _ in terms].index(number))[1]

    for move in path:
        terms.append((move.result, f"({take(move.left)} {move.operator} {take(move.right)})"))
    return terms[0][1][1:-1]


def solve(puzzle: str | Iterable[int]) -> str | None:
    """An expression that makes 24, or None if there is none."""
    hand = parse_hand(puzzle)
    path = solving_moves(hand)
    return None if path is None else write_expression(hand, path)
