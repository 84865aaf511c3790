"""The search teacher: a depth-first search, written out as text (see docs/teachers.md)."""

from dataclasses import dataclass
from functools import cache

from checker.puzzles import TARGET, Hand, format_hand
from checker.solver import OPERATORS, calculate

LETTERS = "abcd"

# Each move is the one that solves the most train puzzles left by those before it.
FIRST_MOVES = (
    *("d-b", "d+b", "d*b", "d-c", "d-a", "c+a", "d+c", "d*c", "c-b", "c/b", "c*b", "d/c"),
    *("c-a", "b+a", "d+a", "c+b", "b-a", "b*a", "d/b", "d*a", "c*a", "d/a", "c/a", "b/a"),
)

# Larger factors give products that are hard to learn, and that no train puzzle needs.
_LARGEST_FACTOR = 26


@dataclass(frozen=True)
class Step:
    high: int
    operator: str
    low: int
    result: int

    @property
    def formula(self) -> str:
        return f"{self.high}{self.operator}{self.low}"

    def line(self, *left: int) -> str:
        return f"{self.formula}={self.result} (left: {format_hand(left)})\n"


@dataclass(frozen=True)
class Branch:
    """All that is written under one first move. `hit` is the pair that makes 24, if any."""

    text: str
    hit: tuple[int, int] | None = None


@cache
def _steps(first: int, second: int) -> dict[str, Step]:
    """The whole, non-negative results of a pair, by operator."""
    low, high = sorted((first, second))
    return {
        operator: Step(high, operator, low, int(calculate(high, operator, low)))
        for operator in OPERATORS
        if not (operator == "/" and (low == 0 or high % low))
        and not (operator == "*" and high > _LARGEST_FACTOR)
    }


def _winning_step(first: int, second: int) -> Step | None:
    return next((step for step in _steps(first, second).values() if step.result == TARGET), None)


def marked(pairs: list[tuple[int, int]]) -> str:
    """The pairs as a trace writes them, with `yes` after each that makes 24."""
    return " ".join(f"{a}|{b}{' yes' if _winning_step(a, b) else ''}" for a, b in pairs)


def _finish(first: Step, second: Step, spare: int, last: Step, *, chained: bool) -> str:
    """Redo the two steps that were found, then substitute them one at a time."""

    def outline(inner: str, other: str) -> str:
        pair = (f"({inner})", other) if second.result >= spare else (other, f"({inner})")
        return last.operator.join(pair)

    bracketed = f"({first.formula})"
    if not chained:
        answer = outline(second.formula, bracketed)
    elif second.high == first.result:
        answer = outline(f"{bracketed}{second.operator}{second.low}", str(spare))
    else:
        answer = outline(f"{second.high}{second.operator}{bracketed}", str(spare))
    return (
        f"{second.line(second.result, spare)}{last.line(TARGET)}"
        f"{outline(second.formula, str(spare))}, {first.result}={bracketed}\n"
        f"Answer: {answer}"
    )


def _branch(hand: Hand, move: str) -> Branch:
    high, operator, low = hand[LETTERS.index(move[0])], move[1], hand[LETTERS.index(move[2])]
    first = _steps(high, low).get(operator)
    if first is None:
        return Branch(f"{move}: {high}{operator}{low} skip\n")
    x, y = (number for letter, number in zip(LETTERS, hand, strict=True) if letter not in move)
    made = first.result
    text = f"{move}: {first.line(x, y, made)}"
    for one, other, spare, chained in ((x, made, y, True), (y, made, x, True), (x, y, made, False)):
        text += f"{one},{other}:"
        for second in _steps(one, other).values():
            text += f"{second.result}|{spare} "
            if last := _winning_step(second.result, spare):
                ending = _finish(first, second, spare, last, chained=chained)
                return Branch(f"{text}yes\n{ending}", (second.result, spare))
        text = text[:-1] + "\n"
    return Branch(text)


@cache
def branches(hand: Hand) -> tuple[Branch, ...]:
    """The branch under each of FIRST_MOVES, for a sorted hand."""
    return tuple(_branch(hand, move) for move in FIRST_MOVES)


def search_trace(hand: Hand, *, start: int = 0) -> str | None:
    """The search from FIRST_MOVES[start] to the first solution. None if it finds none."""
    ordered = tuple(sorted(hand))
    text = " ".join(f"{letter}={n}" for letter, n in zip(LETTERS, ordered, strict=True)) + "\n"
    for branch in branches(ordered)[start:]:
        text += branch.text
        if branch.hit:
            return text
    return None
