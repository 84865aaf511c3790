"""Read steps such as `4 + 8 = 12 (left: 4 6 12)`, and judge one against a state."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from checker.moves import Move, Number, State, calculate
from checker.reading.equations import REPEATED_PIECES, Equation, equations

Fault = Literal["wrong_arithmetic", "number_not_available", "wrong_left"]

_VALUE = r"-?\d{1,20}(?:\.\d{1,20})?(?:/[1-9]\d{0,19})?"
_OPERAND = rf"\(*({_VALUE})\)*"
_OPERATION = re.compile(rf"{_OPERAND} ?([-+*/]) ?{_OPERAND}")
_RESULT = re.compile(rf"{_OPERAND}(?: [-(].*|!| \d.*)?")
_LEFT = re.compile(
    r"(?:left|remaining|numbers are)(?: numbers)?(?: with| are)? ?[:=]? ?[\[{]?"
    rf"((?:\(?{_VALUE}\)?(?:\.\.\.)?(?:,? and |[,;] ?| )?){{1,9}})",
    re.IGNORECASE,
)
# What may stand between a step and its list: no sentence that has numbers of its own.
_BESIDE = re.compile(r"[^\n.!?]*+(?:\.\d[^\n.!?]*+)*+\D{0,32}")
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


class Step(NamedTuple):
    first: Written
    operator: str
    second: Written
    result: Written
    left: tuple[Written, ...] | None
    text: str
    start: int
    end: int

    @property
    def operands(self) -> list[Number]:
        return [self.first.value, self.second.value]


@lru_cache(maxsize=REPEATED_PIECES)
def _calculation(sides: tuple[str, ...]) -> tuple[Written, str, Written, Written, str] | None:
    """An equation of one operation: its operands, operator and result, and its plain text."""
    operation = _OPERATION.fullmatch(sides[0])
    result = _RESULT.fullmatch(sides[1]) if len(sides) > 1 else None
    if not (operation and result):
        return None
    first, operator, second = operation.groups()
    text = f"{first} {operator} {second} = {result[1]}"
    return Written.read(first), operator, Written.read(second), Written.read(result[1]), text


@lru_cache(maxsize=REPEATED_PIECES)
def _state(listed: str) -> tuple[tuple[Written, ...], str]:
    values = re.findall(_VALUE, listed)
    return tuple(map(Written.read, values)), f" (left: {' '.join(values)})"


def read_steps(text: str, written: Iterable[Equation] | None = None) -> list[Step]:
    """Every equation of one operation in normalised text, with the `left:` that follows it.

    `written` is the text's equations, where the caller has them already.
    """
    found = [
        (equation, calculation)
        for equation in (equations(text, 0, len(text)) if written is None else written)
        if (calculation := _calculation(equation.sides))
    ]
    steps = []
    starts = [equation.start for equation, _ in found[1:]] + [len(text)]
    for (equation, calculation), next_start in zip(found, starts, strict=False):
        listed = _LEFT.search(text, equation.end, min(next_start, equation.end + _REMARK_LENGTH))
        if listed and not _BESIDE.fullmatch(text, equation.end, listed.start()):
            listed = None
        left, remark = _state(listed[1]) if listed else (None, "")
        end = listed.end() if listed else equation.end
        steps.append(Step(*calculation[:4], left, calculation[4] + remark, equation.start, end))
    return steps


def implied_state(step: Step) -> State:
    """The state that a step must have started from, going by its `left:`."""
    left = [number.value for number in step.left or ()]
    if step.result.value not in left:
        return ()
    left.remove(step.result.value)
    return tuple(sorted([*left, *step.operands]))


def _take(pool: list[Number], number: Written) -> Number | None:
    if number.value in pool:
        return pool.pop(pool.index(number.value))
    rounded = (i for i, exact in enumerate(pool) if number.means(exact)) if number.slack else ()
    return next((pool.pop(index) for index in rounded), None)


def apply_step(state: State, step: Step) -> Move | Fault:
    """The exact move that a step makes from a state, or why it is illegal there."""
    rest = list(state)
    first, second = _take(rest, step.first), _take(rest, step.second)
    if first is None or second is None:
        return "number_not_available"
    try:
        exact = calculate(first, step.operator, second)
        right = step.result.means(exact) or step.result.means(
            calculate(step.first.value, step.operator, step.second.value)  # from rounded operands
        )
    except ZeroDivisionError:
        right = False
    if not right:
        return "wrong_arithmetic"
    if step.left and not (
        _lists(step.left, [*rest, exact]) or _lists(step.left, [*rest, step.result.value])
    ):
        return "wrong_left"
    return Move(first, step.operator, second, (*rest, exact))


def _lists(written: tuple[Written, ...], pool: list[Number]) -> bool:
    return len(written) == len(pool) and None not in [_take(pool, one) for one in written]
