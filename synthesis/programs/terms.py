"""The values that a search writes down, and the expressions behind them."""

from collections.abc import Container
from dataclasses import dataclass, replace

# Larger products are not written: a student can learn the table up to here by heart.
LARGEST_PRODUCT = 200
MATCH = " yes"

_INVERSE = {"+": "-", "-": "+", "*": "/", "/": "*"}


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


def up_to_match(made: list[Term], needed: Container[int]) -> tuple[list[Term], bool]:
    """The terms as far as the first that is needed, and whether there is one."""
    for count, term in enumerate(made, 1):
        if term.exact and term.value in needed:
            return made[:count], True
    return made, False


def written_pair(high: Term, low: Term, made: list[Term], *, matched: bool = False) -> str:
    """Such as `13,4 /3~ *52 +17 yes`."""
    values = (f" {term.operator}{term.value}{'' if term.exact else '~'}" for term in made)
    return f"{high.value},{low.value}{''.join(values)}{MATCH if matched else ''}"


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
