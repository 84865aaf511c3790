"""The computing teacher: a search from both ends that calculates each value (docs/search.md)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from checker.puzzle import Puzzle
from synthesis.programs.checks import Check, as_equation
from synthesis.programs.terms import (
    Term,
    larger_first,
    results,
    solved_for_target,
    up_to_match,
    written_pair,
)

LETTERS, TARGET = "abcde", "t"
NEED = "need "
GIVING_UP = "Answer: no solution found"


@dataclass(frozen=True)
class Plan:
    """How to search.

    `tries` are in order, for each size of hand. `tc=abd` lists what the target needs if it is
    combined with c, then looks there for what a and b make with d.
    """

    tries: Mapping[int, str]
    check: Check = as_equation
    labelled: bool = False  # whether the search notes each step that its check will need

    def skipping(self, count: int) -> "Plan":
        later = {size: " ".join(tries.split()[count:]) for size, tries in self.tries.items()}
        return replace(self, tries=later)


@dataclass(frozen=True)
class Slip:
    """A student's mistake: on a line, one result is `written`, and looked up as `taken_for`."""

    line: int
    operator: str
    written: int
    taken_for: int


@dataclass(frozen=True)
class Trace:
    lines: tuple[str, ...]
    pairs: Mapping[int, tuple[Term, Term]]  # by the line that combines them
    tries: int
    failed_checks: int
    solved: bool

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def opening(self) -> int:
        """How many lines it takes to name both sides of the first try."""
        return next(i + 1 for i, line in enumerate(self.lines) if i > 1 and line[0] in LETTERS)

    def split(self, given: int) -> tuple[str, str]:
        """So many lines for a prompt to end with, and the rest."""
        return "".join(f"{line}\n" for line in self.lines[:given]), "\n".join(self.lines[given:])


def _worked_out(term: Term, lines: list[str], check: Check) -> Term | None:
    """Write a term's steps, calculated afresh. None if one of them is not whole."""
    if not term.operands:
        return term
    if not (left := _worked_out(term.operands[0], lines, check)):
        return None
    if not (right := _worked_out(term.operands[1], lines, check)):
        return None
    if term.operator in "+*":
        left, right = larger_first(left, right)
    line, value = check(left.value, term.operator, right.value)
    lines.append(line)
    return None if value is None else Term.of(left, term.operator, right, value)


def _deep_parts(term: Term) -> Iterator[Term]:
    """Parts of more than one step, inner ones first. Written out, they leave only copying to do."""
    for part in term.operands:
        if any(operand.operands for operand in part.operands):
            yield from _deep_parts(part)
            yield part


class _Search:
    def __init__(self, puzzle: Puzzle, plan: Plan, slip: Slip | None) -> None:
        self._named = dict(zip(LETTERS, map(Term, puzzle.numbers), strict=False))
        self._named[TARGET] = Term(puzzle.target, holds_target=True)
        self._plan, self._slip = plan, slip
        self._lines = [" ".join(f"{name}={term.value}" for name, term in self._named.items())]
        self._pairs: dict[int, tuple[Term, Term]] = {}

    def _line(
        self, lead: str, first: Term, second: Term, needed: Mapping[int, Term], *, lists: bool
    ) -> list[Term]:
        """Write what two terms make, up to a value that is needed, and return the exact values."""
        index, slip = len(self._lines), self._slip
        high, low = self._pairs[index] = larger_first(first, second)
        shown = taken = results(high, low)
        if slip and slip.line == index:
            shown, taken = (
                [
                    Term.of(high, t.operator, low, v) if t.operator == slip.operator else t
                    for t in shown
                ]
                for v in (slip.written, slip.taken_for)
            )
        taken, match = up_to_match(taken, needed)
        shown = shown[: len(taken)]
        line = written_pair(high, low, shown, match, labelled=self._plan.labelled, lists=lists)
        self._lines.append(lead + line)
        return [term for term in taken if term.exact]

    def _side(self, lead: str, letters: str, needed: Mapping[int, Term]) -> list[Term]:
        """What a pair makes, alone or with a third number. A match ends the list."""
        first, second, *third = (self._named[letter] for letter in letters)
        heading, lists = f"{lead}{letters[:2]} ", lead == NEED
        if not third:
            return self._line(heading, first, second, needed, lists=lists)
        of_pair = self._line(heading, first, second, {}, lists=False)
        self._lines[-1] += f" {letters[2]}={third[0].value}"
        made: list[Term] = []
        for term in of_pair:
            origin = f"{term.operator} " if self._plan.labelled else ""
            made += self._line(origin, term, third[0], needed, lists=lists)
            if made[-1].value in needed:
                break
        return made

    def _check(self, solution: Term) -> bool:
        """Work forwards through a solution, and answer with it if it holds."""
        answer = _worked_out(solution, self._lines, self._plan.check)
        if not answer or answer.value != self._named[TARGET].value:
            self._lines[-1] += " no"
            return False
        self._lines[-1] += " ok"
        self._lines += [f"{part.value} is {part.expression}" for part in _deep_parts(answer)]
        self._lines.append(f"Answer: {answer.expression}")
        return True

    def run(self, tries: list[str]) -> Trace:
        listed, failed = "", 0
        for count, attempt in enumerate(tries, 1):
            need, _, make = attempt.partition("=")
            if need != listed:
                listed, needed = need, {t.value: t for t in reversed(self._side(NEED, need, {}))}
            last = self._side("", make, needed)[-1]
            if last.value in needed:
                if self._check(solved_for_target(needed[last.value], last)):
                    return Trace(tuple(self._lines), self._pairs, count, failed, solved=True)
                failed += 1
        return Trace((*self._lines, GIVING_UP), self._pairs, len(tries), failed, solved=False)


def search(puzzle: Puzzle, plan: Plan, slip: Slip | None = None) -> Trace:
    """The search as a student writes it, to a checked answer or to the end of the plan."""
    return _Search(puzzle, plan, slip).run(plan.tries[puzzle.size].split())
