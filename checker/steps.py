"""Read steps such as `4 + 8 = 12 (left: 4 6 12)`, and judge one against a state."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from checker.equations import equations
from checker.solver import Move, Number, calculate

Fault = Literal["wrong_arithmetic", "number_not_available", "wrong_left"]

_VALUE = r"-?\d{1,12}(?:\.\d{1,20})?(?:/[1-9]\d{0,11})?"
_OPERAND = rf"\(*({_VALUE})\)*"
_OPERATION = re.compile(rf"{_OPERAND} ?([-+*/]) ?{_OPERAND}")
_RESULT = re.compile(rf"{_OPERAND}(?: [-(].*|!| \d.*)?")
_LEFT = re.compile(
    r"(?:left|remaining|numbers are)(?: numbers)?(?: with| are)? ?[:=]? ?[\[{]?"
    rf"((?:\(?{_VALUE}\)?(?:\.\.\.)?(?:,? and |[,;] ?| )?){{1,9}})",
    re.IGNORECASE,
)
_REMARK_LENGTH = 160


class Written(NamedTuple):
    """A number as a model wrote it. A decimal may be rounded or cut at its last place."""

    value: Number
    slack: Number
    text: str

    @classmethod
    def read(cls, text: str) -> "Written":
        top, _, bottom = text.partition("/")
        places = len(top.partition(".")[2])
        value = calculate(Fraction(top) if places else int(top), "/", int(bottom or 1))
        return cls(value, Fraction(1, 10**places) if places and not bottom else 0, text)

    def means(self, exact: Number) -> bool:
        return self.value == exact or -self.slack < self.value - exact < self.slack


@dataclass(frozen=True)
class Step:
    first: Written
    operator: str
    second: Written
    result: Written
    left: tuple[Written, ...] | None
    text: str
    start: int
    end: int


def read_steps(text: str) -> list[Step]:
    """Every equation of one operation in normalised text, with the `left:` that follows it."""
    found = []
    for equation in equations(text, 0, len(text)):
        if len(equation.sides) > 1:
            operation = _OPERATION.fullmatch(equation.sides[0])
            result = _RESULT.fullmatch(equation.sides[1])
            if operation and result:
                found.append((equation, operation, result))
    steps = []
    starts = [equation.start for equation, _, _ in found[1:]] + [len(text)]
    for (equation, operation, result), next_start in zip(found, starts, strict=False):
        left = _LEFT.search(text, equation.end, min(next_start, equation.end + _REMARK_LENGTH))
        values = re.findall(_VALUE, left[1]) if left else None
        steps.append(
            Step(
                first=Written.read(operation[1]),
                operator=operation[2],
                second=Written.read(operation[3]),
                result=Written.read(result[1]),
                left=tuple(map(Written.read, values)) if values else None,
                text=f"{operation[1]} {operation[2]} {operation[3]} = {result[1]}"
                + (f" (left: {' '.join(values)})" if values else ""),
                start=equation.start,
                end=left.end() if left else equation.end,
            )
        )
    return steps


def _take(pool: list[Number], number: Written) -> Number | None:
    if number.value in pool:
        return pool.pop(pool.index(number.value))
    index = next((i for i, exact in enumerate(pool) if number.means(exact)), None)
    return None if index is None else pool.pop(index)


def apply_step(state: tuple[Number, ...], step: Step) -> Move | Fault:
    """The exact move that a step makes from a state, or why it is illegal there."""
    rest = list(state)
    first, second = _take(rest, step.first), _take(rest, step.second)
    if first is None or second is None:
        return "number_not_available"
    try:
        exact = calculate(first, step.operator, second)
        from_rounded = calculate(step.first.value, step.operator, step.second.value)
    except ZeroDivisionError:
        return "wrong_arithmetic"
    if not (step.result.means(exact) or step.result.means(from_rounded)):
        return "wrong_arithmetic"
    if step.left is not None and not any(
        _lists(step.left, [*rest, result]) for result in (exact, step.result.value)
    ):
        return "wrong_left"
    return Move(first, step.operator, second, (*rest, exact))


def _lists(written: tuple[Written, ...], pool: list[Number]) -> bool:
    return len(written) == len(pool) and all(_take(pool, one) is not None for one in written)
