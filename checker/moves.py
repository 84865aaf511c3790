"""Exact arithmetic, and the steps that can be taken from a state."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from checker.puzzle import format_numbers

# Whole values stay ints, which are many times as fast as fractions.
Number = int | Fraction
State = tuple[Number, ...]  # the numbers that are left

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
    remaining: State

    @property
    def result(self) -> Number:
        return self.remaining[-1]

    def __str__(self) -> str:
        # Brackets keep `8 / (1/3)` from reading as two divisions.
        left, right = (
            f"({number})" if number < 0 or number.denominator > 1 else str(number)
            for number in (self.left, self.right)
        )
        state = format_numbers(sorted(self.remaining))
        return f"{left} {self.operator} {right} = {self.result} (left: {state})"


def moves(state: State) -> Iterator[Move]:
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


def write_expression(hand: Iterable[Number], path: Iterable[Move]) -> str:
    """The expression that a complete path of legal steps computes."""
    terms = [(number, str(number)) for number in hand]

    def take(number: Number) -> str:
        return terms.pop([value for value, _ in terms].index(number))[1]

    for move in path:
        terms.append((move.result, f"({take(move.left)} {move.operator} {take(move.right)})"))
    return terms[0][1][1:-1]
