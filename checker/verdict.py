"""The verdict on a response."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from checker.puzzle import TARGET, Hand, parse_hand
from checker.reading.answer import final_answer
from checker.reading.expression import MAX_CHARACTERS, Unreadable, evaluate, numbers, parse
from checker.reading.scope import own_text
from checker.steps.path import ANSWER_STEP, StepsVerdict, judge_steps

Reason = Literal[
    "no_answer",
    "malformed",
    "forbidden_operation",
    "wrong_numbers",
    "wrong_value",
    "division_by_zero",
]


@dataclass(frozen=True)
class Verdict:
    """`answer` is the final answer as read. `reason` is None exactly when it is right."""

    answer: str | None
    reason: Reason | None
    _hand: Hand = field(repr=False)
    _text: str = field(repr=False)
    _answer_end: int = field(repr=False)

    @property
    def solved(self) -> bool:
        return self.reason is None

    @cached_property
    def steps(self) -> StepsVerdict:
        """Worked out on first use, as it costs several times the answer's verdict."""
        return judge_steps(self._text, self._hand, answer_end=self._answer_end, solved=self.solved)

    @property
    def failed_step(self) -> int | None:
        """Where an unsolved response went wrong: step 1 to 3, or 4 for the answer line.

        One that stops while 24 is still in reach fails at the step that it did not take.
        """
        if self.solved:
            return None
        steps = self.steps
        if not steps.path and self.answer is not None:
            return ANSWER_STEP
        return steps.out_of_reach_step or steps.illegal_step or len(steps.path) + 1

    def as_dict(self) -> dict[str, Any]:
        return {
            "solved": self.solved,
            "answer": self.answer,
            "reason": self.reason,
            "failed_step": self.failed_step,
            "steps": dict(vars(self.steps)),
        }


def _reason(expression: str | None, hand: Hand) -> Reason | None:
    if expression is None:
        return "no_answer"
    try:
        tree = parse(expression)
        if sorted(numbers(tree)) != sorted(hand):
            return "wrong_numbers"
        return None if evaluate(tree) == TARGET else "wrong_value"
    except Unreadable as error:
        return error.reason
    except ZeroDivisionError:
        return "division_by_zero"


def check(puzzle: str | Iterable[int], response: str) -> Verdict:
    """Judge a response. No text makes this raise; a bad puzzle raises Game24Error."""
    hand = parse_hand(puzzle)
    text = own_text(response, hand)
    expression, end = final_answer(text)
    shown = expression and expression[:MAX_CHARACTERS]
    return Verdict(shown, _reason(expression, hand), hand, text, end)
