"""Find the stretches of arithmetic in normalised text, each taken whole."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from checker.reading.expression import FORBIDDEN_WORDS

# Responses say the same few things over and over, so pieces of text are read once.
REPEATED_PIECES = 1 << 15

# Forbidden and unknown signs belong to the run, so that no valid part is cut out of it.
_RUN = re.compile(
    r"(?:[-+*/=≠^!%&√∛⌊⌋⌈⌉¤()\[\]{} \d]++|(?<![a-zA-Z.])\.(?=\d)|(?<=\d),(?=\d)|<<|>>"
    rf"|{FORBIDDEN_WORDS}(?= ?[\d(=]| of )|(?<=[\d)] ){FORBIDDEN_WORDS}"
    r"|(?<=[\d)])[a-zA-Z](?![a-zA-Z])|\b[b-z](?= ?[-+*/] ?[\d(])|(?<=[-+*/] )[b-z]\b)++"
)
_NUMBER = re.compile(r"\d++(?:\.\d+)?")
_OPERATION = re.compile(r"[\d)\]}] ?(?:[-+*/^!%&(\[{]|<<|[a-z]{2})|[)\]}] ?\d|√|[a-z] ?\(")
_OPENED_REMARK = re.compile(r"(?<=[\d)\]]) ?[(\[][^()\[\]]*$")
_DASH_BEFORE_WORD = re.compile(r" -+ $")
_BEFORE_A_STATE = ("left:", "Left:", "remaining:", "Remaining:")
_EMPTY_BRACKETS = re.compile(r" ?\( ?\)")


class Equation(NamedTuple):
    """A chain such as `3 * 8 = 24`, or a bare expression."""

    sides: tuple[str, ...]
    expression: str  # the side with the most numbers: the others only evaluate it
    size: int
    start: int
    end: int

    def claims(self, target: int) -> bool:
        return any(side.strip(" !()").replace(",", "") == str(target) for side in self.sides)


def _sides(run: str, *, after_word: bool, before_word: bool) -> list[str]:
    """Split at equals signs, and shed the punctuation of the sentence around."""
    if before_word:
        run = _DASH_BEFORE_WORD.sub("", run)
    run = _EMPTY_BRACKETS.sub("", run).strip().lstrip("! ")
    if after_word:
        run = run.removeprefix("- ")
    sides = [side.strip() for side in run.split("=")]
    bracketed = len(sides) > 1 and run[0] + run[-1] in ("()", "[]", "{}")
    if bracketed and sides[0].count(run[0]) > sides[0].count(run[-1]):
        sides[0], sides[-1] = sides[0][1:], sides[-1][:-1]
    return [_without_remark(side) for side in sides]


def _without_remark(side: str) -> str:
    remark = _OPENED_REMARK.search(side)
    return side[: remark.start()] if remark and remark[0][0] == " " else side


@lru_cache(maxsize=REPEATED_PIECES)
def _read(run: str, after_word: bool, before_word: bool) -> tuple[tuple[str, ...], str, int]:
    """A run's sides, the one with the most numbers, and how many those are."""
    if "≠" in run or not _OPERATION.search(run):
        return (), "", 0
    sides = _sides(run, after_word=after_word, before_word=before_word)
    sizes = [len(_NUMBER.findall(side)) if _OPERATION.search(side) else 0 for side in sides]
    return tuple(sides), sides[sizes.index(max(sizes))], max(sizes)


def equations(text: str, start: int, end: int) -> Iterator[Equation]:
    """Each run in text[start:end] that calculates something, unless it is denied with ≠."""
    for match in _RUN.finditer(text, start, end):
        run = match[0]
        if len(run) < 3:
            continue
        first, last = match.span()
        if "=" not in run and text.endswith(_BEFORE_A_STATE, 0, first):
            continue  # a list of numbers, perhaps with fractions
        beside = text[first - 1 : first].isalpha(), text[last : last + 1].isalpha()
        sides, expression, size = _read(run, *beside)
        if size > 1:
            yield Equation(sides, expression, size, first, last)
