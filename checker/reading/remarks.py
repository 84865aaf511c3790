"""What a response says about its own work: that an expression is wrong, or that none exists."""

import re

from checker.reading.equations import Equation, equations

_LOOK_BACK = 48

RETRACTION = re.compile(
    r"\b(?:wait|oops|actually|sorry|apolog\w+|mistake|incorrect|wrong|correction|instead|no[,.])",
    re.IGNORECASE,
)
# An expression that the response only holds up as a bad example.
_DISOWNED_BEFORE = re.compile(
    r"(?:\b(?:common|typical|frequent|tempting|easy|naive|classic|usual) (?:\w+ )?"
    r"(?:mistake|error|pitfall|trap|attempt|guess|slip|answer)[a-z ]{0,24}"
    r"|\b(?:unlike|instead of|rather than|as opposed to|(?:, |but |\()not|avoid|tempted to \w+"
    r"|(?:do not|don't) (?:use|write|try))"
    r"|\b(?:wrong|incorrect|invalid) (?:\w+ )?(?:would be|such as|like))[:,(\" ]*$",
    re.IGNORECASE,
)
_DISOWNED_AFTER = re.compile(
    r"[ ,;(\"]*(?:[✗✘❌]|(?:(?:but|though|although|however,?) )?(?:(?:which|that|this|it) ?)?"
    r"(?:(?:(?:is|'s|was|would be) )?(?:\w+ly |also )?"
    r"(?:wrong|incorrect|invalid|false|a (?:\w+ )?(?:mistake|error)|not (?:valid|right|correct))"
    r"|(?:does|would|will|is)(?: not|n't)|won't|fails)\b)",
    re.IGNORECASE,
)
_MAKE = r"(?:make|reach|get|obtain|form|achieve|solve|create|arrive)"
_NO_SOLUTION = re.compile(
    r"(?:\bno (?:valid |possible |exact |such )?(?:solution|way|expression|combination|answer)s?"
    r"|(?:\b(?:impossible|unsolvable)|(?:\bnot|n't) (?:be )?(?:possible|solvable|achievable))"
    rf"(?! (?!to {_MAKE}|(?:with|using|from) (?:th|all|only|\d)|given|because|since|for)\w)"
    r"|(?:\bcan ?not|\bcan't) be (?:done|made|solved|reached|formed|obtained|achieved)"
    rf"|\b(?:you|we|one|numbers) (?:can ?not|can't) {_MAKE}"
    r"|(?:\bnot|n't) have (?:a|any) (?:valid )?solution|无解)\b"
    r"(?![^.\n]{0,60}\b(?:other|otherwise|without|simpler|shorter|fewer|else|yet|so far)\b)",
    re.IGNORECASE,
)
_NONE = re.compile(r"\W{0,9}(?:none|null)\W{0,9}", re.IGNORECASE)
_EXPLANATION = re.compile(
    r"\b(?:closest|nearest|largest|highest|maximum|best|at most|since|because)\b", re.IGNORECASE
)
_CONCLUSION_LENGTH = 400


def text_before(text: str, position: int) -> str:
    return text[max(0, position - _LOOK_BACK) : position]


def disowns(text: str, equation: Equation) -> bool:
    after = _DISOWNED_AFTER.match(text, equation.end)
    return bool(after or _DISOWNED_BEFORE.search(text_before(text, equation.start)))


def denies_a_solution(answer: str) -> bool:
    """Whether the words given as an answer say that there is none."""
    return bool(_NO_SOLUTION.search(answer) or _NONE.fullmatch(answer))


def closing_denial(text: str, start: int) -> re.Match[str] | None:
    """Where the text ends by saying that there is no solution, from `start` on."""
    for claim in _NO_SOLUTION.finditer(text, max(start, len(text) - _CONCLUSION_LENGTH)):
        later = next(equations(text, claim.end(), len(text)), None)
        # With more arithmetic to follow, it spoke of one branch, unless that only explains it.
        if not later or _EXPLANATION.search(text, claim.end(), later.start):
            return claim
    return None
