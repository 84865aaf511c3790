"""Which puzzles a text poses or solves, whatever its row is labelled as."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from checker.moves import Number, calculate
from checker.puzzle import FEWEST_NUMBERS, MOST_NUMBERS, Puzzle, implied_target
from checker.reading.equations import Equation, equations
from checker.reading.expression import Unreadable, evaluate, numbers, parse
from checker.reading.scope import LIST_OF_NUMBERS
from checker.reading.spelling import normalise
from checker.steps.dead_ends import REJECTS_STEP
from checker.steps.derivation import inputs_of
from checker.steps.step import Step, implied_state, read_steps

_LIST = re.compile(LIST_OF_NUMBERS)
_WORKING = re.compile(r"\d\)* ?[-+*/] ?\(*\d|\b(?:left|remaining)\b", re.IGNORECASE)
_NAMED_TARGET = re.compile(
    r"(?:\b(?:mak|reach|get|obtain|equal|target|result|into|total|goal|form|giv|evaluat)[a-z]*+"
    r"[^\d\n.,]{0,24}|[a-z]{2} = )(\d{1,18}+)(?! ?(?:numbers|cards|steps)|,? (?:and )?\d)",
    re.IGNORECASE,
)
_NEARBY = 200


def _puzzle(values: Iterable[Number], target: Number | None) -> Iterator[Puzzle]:
    hand = list(values)
    whole = all(value.denominator == 1 and value >= 0 for value in hand)
    sized = FEWEST_NUMBERS <= len(hand) <= MOST_NUMBERS
    if whole and sized and target is not None and target.denominator == 1 and target >= 0:
        yield Puzzle(tuple(map(int, hand)), int(target))


def _readings(text: str) -> Iterator[list[Puzzle]]:
    """For each list of numbers that is not part of some working, the puzzles that it may pose."""
    for match in _LIST.finditer(text):
        before = text[max(0, match.start() - _NEARBY) : match.start()]
        lead_in = before.rpartition("\n")[2] + match[0][0]
        if _WORKING.search(lead_in) or re.search("[./-]", match["numbers"]):
            continue
        hand = [int(number) for number in re.findall(r"\d+", match["numbers"])]
        nearby = f"{before}\n{text[match.end() : match.end() + _NEARBY]}"
        named = [match["target"]] if match["target"] else _NAMED_TARGET.findall(nearby)
        targets: set[int | None] = {*map(int, named)} or {implied_target(len(hand))}
        if readings := [puzzle for target in targets for puzzle in _puzzle(hand, target)]:
            yield readings


def posed_puzzle(prompt: str) -> Puzzle | None:
    """The last puzzle that a prompt poses, if there is just one way to read it."""
    *_, last = [[], *_readings(normalise(prompt))]
    return last[0] if len(last) == 1 else None


def _is_right(step: Step) -> bool:
    with suppress(ZeroDivisionError):
        return step.result.means(calculate(step.first.value, step.operator, step.second.value))
    return False


def _solved(text: str, written: list[Equation], steps: list[Step]) -> Iterator[Puzzle]:
    for expression in {equation.expression for equation in written if equation.size > 2}:
        with suppress(Unreadable, ZeroDivisionError):
            tree = parse(expression)
            yield from _puzzle(numbers(tree), evaluate(tree))
    run: list[Step] = []
    for step in steps:
        if REJECTS_STEP.match(text, step.end) or not _is_right(step):
            run = []
            continue
        run = [*run, step][1 - MOST_NUMBERS :]
        for start in range(len(run) - 1):
            yield from _puzzle(inputs_of(run[start:]) or (), step.result.value)


def puzzles_in(text: str, own: Puzzle | None = None) -> set[Puzzle]:
    """The identities of the puzzles that a text poses or solves, in its thinking too.

    What has fewer numbers than the text's `own` puzzle is a state of its search, and is left out.
    """
    plain = normalise(text)
    written = list(equations(plain, 0, len(plain)))
    steps = read_steps(plain, written)
    begun = map(implied_state, steps)
    found = [
        *(puzzle for readings in _readings(plain) for puzzle in readings),
        *(puzzle for state in begun for puzzle in _puzzle(state, own.target if own else None)),
        *_solved(plain, written, steps),
    ]
    return {puzzle.identity for puzzle in found if not own or puzzle.size >= own.size}
