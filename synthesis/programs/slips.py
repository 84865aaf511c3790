"""Searches with a student's mistake in them, so that it sees a check fail and goes on."""

from random import Random
from typing import Literal

from checker.puzzle import Puzzle
from synthesis.programs.computing import Plan, Slip, Trace, search
from synthesis.programs.terms import MATCH, results

# A match that is none, a wrong value, or a rounded quotient taken for exact.
Kind = Literal["match", "value", "quotient"]

_ATTEMPTS = 30


def _look_alike(value: int, rng: Random) -> int:
    """A number that is a digit away."""
    digits = str(value)
    near = [value + step for step in (1, -1, 2, -2, 10, -10, 10, -10, 20, -20, 100, -100)]
    near += [int(digits[:-1] or 0), int(digits[1:] or 0), int(digits[::-1])]
    return rng.choice([other for other in near if 0 <= other != value])


def _slip(kind: Kind, trace: Trace, rng: Random) -> Slip | None:
    line = rng.choice(list(trace.pairs))
    made = results(*trace.pairs[line])
    if kind == "quotient":
        return None if made[0].exact else Slip(line, "/", made[0].value, made[0].value)
    made = [term for term in made if term.exact]
    (term,) = rng.choices(made, [1 if term.operator in "+-" else 3 for term in made])
    wrong = _look_alike(term.value, rng)
    if kind == "value":
        return Slip(line, term.operator, wrong, wrong)
    return Slip(line, term.operator, term.value, wrong)


def slipped(puzzle: Puzzle, plan: Plan, kind: Kind, rng: Random) -> tuple[Trace, int] | None:
    """A search with a slip that leads to a false match, and how many lines it takes to slip."""
    right = search(puzzle, plan)
    for _ in range(_ATTEMPTS):
        if not (slip := _slip(kind, right, rng)):
            continue
        trace = search(puzzle, plan, slip)
        # A false match shows on its own line, or the lines after it would use a hidden value.
        shown = slip.written == slip.taken_for or MATCH in trace.lines[slip.line]
        if shown and trace.solved and trace.failed_checks > right.failed_checks:
            return trace, slip.line + 1
    return None
