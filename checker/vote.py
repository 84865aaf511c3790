"""Choose one of many samples: by a vote that is blind to the verdict, or by an oracle."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import comb
from typing import TypeVar

from checker.puzzle import Puzzle, PuzzleLike
from checker.reading.answer import Answer, final_answer
from checker.reading.expression import Negation, Operation, Tree, Unreadable, parse
from checker.reading.scope import own_text
from checker.verdict import check

PASS_AT = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)

Text = TypeVar("Text", bound=str)


def _terms(tree: Tree, family: str, *, inverted: bool = False) -> Iterator[str]:
    """The terms of a sum (family `+-`) or the factors of a product (`*/`), each with its sign."""
    if isinstance(tree, Operation) and tree.operator in family:
        yield from _terms(tree.left, family, inverted=inverted)
        yield from _terms(tree.right, family, inverted=inverted ^ (tree.operator == family[1]))
    elif isinstance(tree, Negation) and family == "+-":
        yield from _terms(tree.operand, family, inverted=not inverted)
    else:
        yield family[inverted] + _canonical(tree)


def _canonical(tree: Tree) -> str:
    """The same text for expressions that differ only in the order and grouping of terms."""
    if not isinstance(tree, Operation | Negation):
        return str(tree)
    family = "*/" if isinstance(tree, Operation) and tree.operator in "*/" else "+-"
    return f"({''.join(sorted(_terms(tree, family)))})"


def _ballot(answer: Answer) -> str | None:
    if answer.expression is None:
        return "no solution" if answer.says_no_solution else None
    try:
        return _canonical(parse(answer.expression))
    except Unreadable:
        return answer.expression


def majority(puzzle: PuzzleLike, responses: Sequence[Text]) -> Text:
    """The first response that gives the commonest answer. Those with no answer do not vote."""
    parsed = Puzzle.parse(puzzle)
    votes: Counter[str] = Counter()
    first: dict[str, Text] = {}
    for response in responses:
        ballot = _ballot(final_answer(own_text(response, parsed), parsed))
        if ballot is None:
            continue
        votes[ballot] += 1
        first.setdefault(ballot, response)
    return first[votes.most_common(1)[0][0]] if votes else responses[0]


def oracle(puzzle: PuzzleLike, responses: Sequence[Text]) -> Text:
    """Best of k: a right response if there is one. It needs the checker, so it is no method."""
    return next((text for text in responses if check(puzzle, text).solved), responses[0])


def pass_at_k(samples: int, right: int, k: int) -> float:
    """The unbiased chance that k samples hold a right one (Chen et al. 2021, arXiv:2107.03374)."""
    return 1 - comb(samples - right, k) / comb(samples, k)


SELECTORS = {"vote": majority, "oracle": oracle}
