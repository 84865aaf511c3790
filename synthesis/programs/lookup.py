"""The look-up teacher: a search from both ends, written out as text (see docs/search.md)."""

from dataclasses import dataclass
from functools import cache
from itertools import product

from checker.games.game24 import HIGHEST_UNRANKED, TARGET
from checker.moves import calculate, moves
from checker.steps.dead_ends import NO

Hand = tuple[int, ...]

LETTERS = "abcd"
UNKNOWN = "n"

# The pair that is kept. Each solves the most sorted train puzzles left by those before it.
KEPT_PAIRS = ("bd", "ab", "ad", "cd", "bc", "ac")

# Ways to reach 24 from a kept pair, p >= q, and one more number. Other ways add no train or
# practice puzzle: another pair finds the same solution.
_FORMS = (
    *("(p+q)+n", "(q-n)+p", "(p*q)+n", "(p*q)-n", "(p*q)/n", "(p+q)*n", "(p-q)*n"),
    *("(n+p)*q", "(n-p)*q", "(p-n)*q", "(n+q)*p", "(n-q)*p", "(q-n)*p"),
    *("(n*q)+p", "(n*q)-p", "(n*p)+q", "(n*p)-q", "(n*p)/q", "(n/p)*q"),
    *("(n/q)+p", "(n/p)+q", "(n/p)-q", "(n+p)/q", "(n-p)/q", "(n+q)/p", "(n-q)/p"),
)
_PRIMES = (2, 3, 5, 7, 11, 13)


@dataclass(frozen=True)
class Step:
    left: int
    operator: str
    right: int
    result: int

    @property
    def formula(self) -> str:
        return f"{self.left}{self.operator}{self.right}"

    def __str__(self) -> str:
        return f"{self.formula}={self.result}"


@dataclass(frozen=True)
class Ending:
    """The last two steps of a solution, and their expression with the unknown in it."""

    expression: str
    second: Step
    last: Step


@dataclass(frozen=True)
class Branch:
    """All that is written under one kept pair."""

    kept: tuple[int, int]
    text: str
    solved: bool = False


@cache
def _step(left: int, operator: str, right: int) -> Step | None:
    """The step, if its result is whole and not negative."""
    if operator == "/" and (right == 0 or left % right):
        return None
    result = int(calculate(left, operator, right))
    return Step(left, operator, right, result) if result >= 0 else None


def _steps(first: int, second: int) -> list[Step]:
    made = ((int(m.left), m.operator, int(m.right)) for m in moves((first, second)))
    return [step for operation in made if (step := _step(*operation))]


@cache
def _pair_results() -> list[int]:
    pairs = product(range(1, HIGHEST_UNRANKED + 1), repeat=2)
    return sorted({step.result for pair in pairs for step in _steps(*pair)})


def _found_by_dividing_first(step: Step) -> bool:
    """A prime that divides a product divides one of its factors, as another pair will show."""
    only_a_product = step.left > 2 * HIGHEST_UNRANKED
    return step.operator == "/" and only_a_product and step.right in _PRIMES


@cache
def _needs(low: int, high: int) -> dict[int, Ending]:
    """Each number that a pair can make and that makes 24 with these two, and how."""
    endings: dict[int, Ending] = {}
    for form, needed in product(_FORMS, _pair_results()):
        _, left, inner, right, _, outer, spare = tuple(form)
        numbers = {"p": high, "q": low, UNKNOWN: needed}
        second = _step(numbers[left], inner, numbers[right])
        last = second and _step(second.result, outer, numbers[spare])
        if second and last and last.result == TARGET and not _found_by_dividing_first(second):
            expression = form.replace("p", str(high)).replace("q", str(low))
            endings.setdefault(needed, Ending(expression, second, last))
    return endings


def _branch(hand: Hand, pair: str) -> Branch:
    numbers = dict(zip(LETTERS, hand, strict=True))
    others = [letter for letter in LETTERS if letter not in pair]
    low, high = sorted(numbers[letter] for letter in pair)
    needs = _needs(low, high)
    lines = [
        f"{_named(hand, pair)} need",
        # Each line cues the next. With no cue for the first, a student guesses it off by one.
        f"{high}+{low} is {high + low}",
        *(f"{needed}: {ending.expression}" for needed, ending in needs.items()),
        f"{_named(hand, ''.join(others))} make",
    ]
    for first in _steps(*(numbers[letter] for letter in others)):
        if ending := needs.get(first.result):
            answer = ending.expression.replace(UNKNOWN, f"({first.formula})")
            lines += [f"{first}: {ending.expression}", str(ending.second), str(ending.last)]
            return Branch((low, high), "\n".join([*lines, f"Answer: {answer}"]), solved=True)
        lines.append(f"{first}: {NO}")
    return Branch((low, high), "\n".join(lines))


def _named(hand: Hand, letters: str) -> str:
    return " ".join(f"{letter}={hand[LETTERS.index(letter)]}" for letter in letters)


@cache
def search(hand: Hand) -> tuple[Branch, ...]:
    """The branches up to the first that solves the hand. Empty if none does."""
    branches = []
    for pair in KEPT_PAIRS:
        branches.append(_branch(hand, pair))
        if branches[-1].solved:
            return tuple(branches)
    return ()


def search_trace(hand: Hand) -> str | None:
    """The search as the student writes it. None if it finds no solution."""
    branches = search(hand)
    return "\n".join([_named(hand, LETTERS), *(b.text for b in branches)]) if branches else None
