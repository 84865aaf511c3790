"""The verdict on a response."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from checker.puzzle import Puzzle, PuzzleLike
from checker.reading.answer import Answer, final_answer
from checker.reading.expression import MAX_CHARACTERS, Unreadable, evaluate, numbers, parse
from checker.reading.scope import own_text
from checker.reading.thinking import is_thinking
from checker.solver import MOST_SOLVED, reachable
from checker.steps.verdict import StepsVerdict, judge_steps

Reason = Literal[
    "no_answer",
    "cut_off",
    "unverifiable",
    "malformed",
    "forbidden_operation",
    "wrong_numbers",
    "wrong_value",
    "division_by_zero",
]


@dataclass(frozen=True)
class Verdict:
    """`answer` is the final answer as read. `reason` is None exactly when it is right."""

    puzzle: Puzzle
    answer: str | None
    reason: Reason | None
    says_no_solution: bool
    _answer_end: int = field(repr=False)
    _judge_steps: Callable[[], StepsVerdict] = field(repr=False, compare=False)

    @property
    def solved(self) -> bool:
        return self.reason is None

    @property
    def false_claim(self) -> bool:
        """Whether a wrong expression was given as the answer."""
        return self.answer is not None and self.reason not in (None, "cut_off")

    @cached_property
    def steps(self) -> StepsVerdict:
        """Worked out on first use, as it costs several times the answer's verdict."""
        return self._judge_steps()

    @property
    def answer_step(self) -> int:
        """The answer line counts as the step after the last."""
        return self.puzzle.size

    @property
    def failed_step(self) -> int | None:
        """Where an unsolved response went wrong, from step 1 to `answer_step`.

        One that stops while the target is still in reach fails at the step that it did not take.
        """
        if self.solved:
            return None
        steps = self.steps
        if not steps.path and self.answer is not None:
            return self.answer_step
        return steps.out_of_reach_step or steps.illegal_step or len(steps.path) + 1

    def failed_line(self, response: str) -> int | None:
        """Which line of the judged response holds the failed step, counting from 0."""
        step, starts = self.failed_step, self.steps.starts
        at_answer = step == self.answer_step and self.answer is not None
        if step is None or not (at_answer or step <= len(starts)):
            return None
        # Reading moves text about, so find the first line by which that much has been read.
        offset = self._answer_end if at_answer else starts[step - 1] + 2  # a space may lead
        read = own_text(response, self.puzzle)[:offset]
        wanted, lines = "".join(read.split()), response.split("\n")

        def has_it(last: int) -> bool:
            so_far = own_text("\n".join(lines[: last + 1]), self.puzzle)
            return "".join(so_far.split()).startswith(wanted)

        # Mostly it keeps the lines, and each look reads the text again.
        likely = read.count("\n")
        if likely < len(lines) and has_it(likely) and not (likely and has_it(likely - 1)):
            return likely
        return min(bisect_left(range(len(lines)), True, key=has_it), len(lines) - 1)

    def as_dict(self) -> dict[str, Any]:
        steps = {name: value for name, value in vars(self.steps).items() if name != "starts"}
        return {
            "solved": self.solved,
            "answer": self.answer,
            "reason": self.reason,
            "says_no_solution": self.says_no_solution,
            "failed_step": self.failed_step,
            "steps": {"sound": self.steps.sound} | steps,
        }

    def __getstate__(self) -> dict[str, Any]:
        """A verdict travels between processes with its steps judged, and without its text."""
        return vars(self) | {"steps": self.steps, "_judge_steps": None}


def _reason(answer: Answer, puzzle: Puzzle) -> Reason | None:
    if answer.says_no_solution:
        if puzzle.size > MOST_SOLVED:
            return "unverifiable"
        return "no_answer" if reachable(puzzle.numbers, puzzle.target) else None
    if answer.expression is None:
        return "no_answer"
    try:
        tree = parse(answer.expression)
        if sorted(numbers(tree)) != sorted(puzzle.numbers):
            return "wrong_numbers"
        return None if evaluate(tree) == puzzle.target else "wrong_value"
    except Unreadable as error:
        return error.reason
    except ZeroDivisionError:
        return "division_by_zero"


def check(puzzle: PuzzleLike, response: str, *, cut_off: bool = False) -> Verdict:
    """Judge a response. No text makes this raise; a bad puzzle raises Game24Error.

    `cut_off` says that it reached its token budget. One that ends while thinking did so too.
    """
    parsed = Puzzle.parse(puzzle)
    text = own_text(response, parsed)
    answer = final_answer(text, parsed)
    reason = _reason(answer, parsed)
    # A budget that only ends what follows a stated answer has changed nothing.
    answered = answer.marked and "\n" in text[answer.end :]
    cut_off = reason is not None and not answered and (cut_off or is_thinking(response))
    return Verdict(
        parsed,
        answer.expression and answer.expression[:MAX_CHARACTERS],
        "cut_off" if cut_off else reason,
        answer.says_no_solution,
        answer.end,
        partial(judge_steps, text, parsed, answer, solved=reason is None, cut_off=cut_off),
    )
