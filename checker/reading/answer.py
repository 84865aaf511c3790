"""Which expression is the final answer. Whether it is right plays no part in the choice."""

import re
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from checker.puzzle import Puzzle
from checker.reading.equations import Equation, equations
from checker.reading.remarks import (
    RETRACTION,
    closing_denial,
    denies_a_solution,
    disowns,
    text_before,
)

_MARKER = re.compile(
    r"(?P<box>⟦)|(?:\banswer|答案)(?: (?:for|to) [^:\n]{1,40}| ?\([^()\n]{1,20}\))?"
    r"(?:['\"]? ?[:=|]| -+ |(?P<heading> ?$)|(?P<prose> (?:is|would be|should be)\b(?!:))| is:)",
    re.IGNORECASE | re.MULTILINE,
)
_ONLY_MENTIONED = re.compile(
    r"(?:check|verif|confirm|expla|test|prove|previous|wrong|incorrect|invalid|mistaken|tempting"
    r"|common|naive)[a-z]* "
    r"(?:of )?(?:the |this |that |my |our )?(?:final )?$",
    re.IGNORECASE,
)
_HEADING_START = re.compile(r"(?:\A|\n)\W{0,4}(?:\w+ ){0,2}\Z")
_GIVES_UP = re.compile(
    r"\b(?:none|null|no|not|cannot|impossible|unable|unsolvable|n/a)\b|n't", re.IGNORECASE
)
_RESTATEMENT = re.compile(
    r"(?:(?:final|correct|corrected|right|revised) (?:solution|expression|equation|one)"
    r"(?: is)?|should be|correction|i meant?):?\s*$",
    re.IGNORECASE,
)
_BARE_NUMBER = re.compile(r"\W{0,9}(\d{1,20})\W{0,9}")
_BOX_END = re.compile("[⟧⟦]")


class Answer(NamedTuple):
    expression: str | None  # None where the response gives up
    end: int
    marked: bool = True
    says_no_solution: bool = False


def _last_whole(found: Iterable[Equation], puzzle: Puzzle) -> Equation | None:
    """The last with enough numbers to be an answer rather than a step."""
    last = deque((equation for equation in found if equation.size >= puzzle.size), maxlen=1)
    return last[0] if last else None


def _markers(text: str) -> list[re.Match[str]]:
    def counts(marker: re.Match[str]) -> bool:
        before = text_before(text, marker.start())
        if marker["heading"] is not None:
            return bool(_HEADING_START.search(before))
        return not (before.endswith(" ") and _ONLY_MENTIONED.search(before))

    return list(filter(counts, _MARKER.finditer(text)))


def _labelled(text: str, start: int, end: int, puzzle: Puzzle) -> Answer | None:
    """The answer that follows a label: on its line, or below any lead-in and working."""
    working: Equation | None = None
    while start < end:
        line_end = text.find("\n", start, end)
        line_end = end if line_end < 0 else line_end
        found = list(equations(text, start, line_end))
        opening = text[start : found[0].start if found else line_end]
        solution = any(equation.claims(puzzle.target) for equation in found)
        if not (working or solution) and denies_a_solution(opening):
            return Answer(None, line_end, says_no_solution=True)
        owned = found[:1] + [equation for equation in found[1:] if not disowns(text, equation)]
        chosen = _last_whole(owned, puzzle)
        if found and not chosen and not working:
            working = found[0]
            if working.claims(puzzle.target) or len(working.sides) == 1:
                chosen = working
        if chosen:
            return Answer(chosen.expression, chosen.end)
        if not working and _GIVES_UP.search(text, start, line_end):
            return Answer(None, line_end)
        start = line_end + 1
    return Answer(working.expression, working.end) if working else None


def _stated(text: str, marker: re.Match[str], end: int, puzzle: Puzzle) -> Answer | None:
    """What one marker states, or None if it states no answer of its own."""
    start = marker.end()
    if marker["box"]:
        closing = _BOX_END.search(text, start, end)
        return _labelled(text, start, closing.start() if closing else end, puzzle)
    if marker["prose"]:
        first = next(equations(text, start, end), None)
        if not first or text[start : first.start].strip(" \n\"'"):
            return None
    return _labelled(text, start, end, puzzle)


def _corrected(text: str, answer: Answer, puzzle: Puzzle) -> Answer:
    """A later whole expression replaces the answer only where the response says that it does."""
    retraction = RETRACTION.search(text, answer.end)

    def replaces(equation: Equation) -> bool:
        retracted = retraction and retraction.start() < equation.start
        restated = _RESTATEMENT.search(text_before(text, equation.start))
        offered = (retracted and equation.claims(puzzle.target)) or restated
        return bool(offered) and not disowns(text, equation)

    correction = _last_whole(filter(replaces, equations(text, answer.end, len(text))), puzzle)
    return Answer(correction.expression, correction.end) if correction else answer


def _concluded(text: str, answer: Answer, *, offered: bool) -> Answer:
    """The answer, unless the response ends by saying that there is no solution.

    An expression that was `offered` as a solution must be retracted first.
    """
    denial = closing_denial(text, answer.end if offered else 0)
    if not denial or (offered and not RETRACTION.search(text, answer.end, denial.start())):
        return answer
    return Answer(None, len(text), marked=False, says_no_solution=True)


def final_answer(text: str, puzzle: Puzzle) -> Answer:
    """The last answer stated in normalised text; with no marker, its last whole expression."""
    end = len(text)
    unanswered: Answer | None = None
    for marker in reversed(_markers(text)):
        if stated := _stated(text, marker, end, puzzle):
            answer = _corrected(text, stated, puzzle)
            return _concluded(text, answer, offered=True) if answer.expression else answer
        if not marker["box"] and not marker["prose"]:
            # `Answer: 24` or a cut-off `Answer:` leaves an earlier stated answer standing.
            number = _BARE_NUMBER.fullmatch(text, marker.end(), end)
            unanswered = Answer(number[1] if number else None, end)
            if number and int(number[1]) != puzzle.target:
                break
        if not marker["box"]:
            end = marker.start()
    if unanswered:
        return unanswered
    last = _last_whole(equations(text, 0, len(text)), puzzle)
    answer = Answer(
        last.expression if last else None, last.end if last else len(text), marked=False
    )
    offered = last is not None and (len(last.sides) == 1 or last.claims(puzzle.target))
    return _concluded(text, answer, offered=offered)
