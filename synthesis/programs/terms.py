"""The values that a search writes down, and the expressions behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

# Larger products are not written: a student can learn the table up to here by heart.
LARGEST_PRODUCT = 200
MATCH = " yes"

_INVERSE = {"+": "-", "-": "+", "*": "/", "/": "*"}
_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "over"}
_WORDS_IF_SWAPPED = {"-": "from", "/": "into"}


@dataclass(frozen=True, slots=True)
class Term:
    """One of the puzzle's numbers, its target, or what two terms make."""

    value: int
    operator: str = ""
    operands: tuple["Term", ...] = ()
    holds_target: bool = False
    exact: bool = True  # a rounded quotient is written, and then passed over

    @staticmethod
    def of(left: "Term", operator: str, right: "Term", value: int) -> "Term":
        return Term(value, operator, (left, right), left.holds_target or right.holds_target)

    @property
    def expression(self) -> str:
        parts = (f"({o.expression})" if o.operands else o.expression for o in self.operands)
        return self.operator.join(parts) or str(self.value)


def larger_first(first: Term, second: Term) -> tuple[Term, Term]:
    return (second, first) if second.value > first.value else (first, second)


def nearest_quotient(dividend: int, divisor: int) -> int:
    """A half is rounded up."""
    return (2 * dividend + divisor) // (2 * divisor)


def results(high: Term, low: Term) -> list[Term]:
    """The quotient to the nearest whole number, the product if it is small, sum and difference.

    A student cannot tell that a quotient is whole before it has written it, so it writes each
    that might be.
    """
    x, y = high.value, low.value
    made = [Term.of(high, "+", low, x + y), Term.of(high, "-", low, x - y)]
    if x * y <= LARGEST_PRODUCT:
        made.insert(0, Term.of(high, "*", low, x * y))
    if y > 1 and ((nearest := nearest_quotient(x, y)) > 1 or x == y):
        made.insert(0, replace(Term.of(high, "/", low, nearest), exact=x % y == 0))
    return made


def up_to_match(made: list[Term], needed: Mapping[int, Term]) -> tuple[list[Term], Term | None]:
    """The terms as far as the first that is needed, and the needed term that it matches."""
    for count, term in enumerate(made, 1):
        if term.exact and term.value in needed:
            return made[:count], needed[term.value]
    return made, None


def _word(term: Term) -> str:
    """The step that a solution takes here: back to the target, or else the term's own."""
    if term.operands[1].holds_target and term.operator in _WORDS_IF_SWAPPED:
        return _WORDS_IF_SWAPPED[term.operator]
    return _WORDS[_INVERSE[term.operator] if term.holds_target else term.operator]


def written_pair(
    high: Term, low: Term, made: list[Term], match: Term | None, *, labelled: bool, lists: bool
) -> str:
    """Such as `13,4 /3~ *52 +17 yes`.

    A student is quick to copy what follows a value, and slow to recall the sign before it. So a
    `labelled` line that `lists` needed values has each one's step after it, for a match to copy.
    """
    line = f"{high.value},{low.value}"
    for term in made:
        label = f" {_word(term)}" if labelled and lists else ""
        line += f" {term.operator}{term.value}{label if term.exact else '~'}"
    if match:
        line += f"{MATCH} {_word(match)}" if labelled else MATCH
    return line


def solved_for_target(first: Term, second: Term) -> Term:
    """Two terms are equal, and one holds the target. What does that make the target?"""
    unknown, known = (first, second) if first.holds_target else (second, first)
    while unknown.operands:
        operator, (left, right) = unknown.operator, unknown.operands
        unknown, other = (left, right) if left.holds_target else (right, left)
        if unknown is right and operator in "-/":
            known = Term.of(other, operator, known, unknown.value)
        else:
            known = Term.of(known, _INVERSE[operator], other, unknown.value)
    return known
