"""Which part of a response speaks for the puzzle: not its thinking, not other puzzles."""

import re
from collections.abc import Iterable

from checker.puzzle import MOST_NUMBERS, Puzzle
from checker.reading.spelling import normalise
from checker.reading.thinking import without_thinking

_END_OF_TURN = re.compile(r"<\|(?:endoftext|im_end|eot_id|end_of_text)\|>|<end_of_turn>")
_CONTROL_TOKEN = re.compile(r"<\|(\w{1,20})\|>")
_BOXES = {"begin_of_box": "⟦", "end_of_box": "⟧"}

_NUMBER = r"\d{1,6}+(?:[./]\d{1,20}+)?+"
# Normalised text has `=` for an arrow.
LIST_OF_NUMBERS = (
    rf"(?<![\d.])(?P<numbers>{_NUMBER}(?:(?:,? and |, ?| )-?{_NUMBER}){{1,{MOST_NUMBERS}}}+)"
    r"(?! ?[\d+*/])(?:[\])]? ?= ?(?P<target>\d{1,18}))?"
)
_HEADING = re.compile(
    r"(?:\binput ?:|^(?:next |new |another )?(?:puzzle|question|problem|example|user|human|q)\b"
    rf"(?: \d\d?[:.])?)[^\d\n]{{0,60}}(?:\d{{1,18}}[^\d\n]{{3,40}})??{LIST_OF_NUMBERS}",
    re.IGNORECASE | re.MULTILINE,
)
_MENTION = re.compile(LIST_OF_NUMBERS)
_LISTED = re.compile(_NUMBER)


def without_other_inputs(
    text: str, numbers: Iterable[object], target: int, *, fewest: int = 0
) -> str:
    """Normalised text, less what stands under a heading that poses other numbers.

    A heading with under `fewest` numbers and no other target only names a state on the way.
    """
    headings = [
        heading
        for heading in _HEADING.finditer(text)
        if int(heading["target"] or target) != target
        or len(_LISTED.findall(heading["numbers"])) >= fewest
    ]
    if not headings:
        return text
    ours = sorted(str(number).lstrip("-") for number in numbers)
    with_target = sorted([*ours, str(target)])

    def is_ours(match: re.Match[str]) -> bool:
        listed = sorted(_LISTED.findall(match["numbers"]))
        return listed in (ours, with_target) and int(match["target"] or target) == target

    kept = [text[: headings[0].start()]]
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=True):
        mentions = _MENTION.finditer(text, heading.end(), end)
        start = heading if is_ours(heading) else next(filter(is_ours, mentions), None)
        if start:
            kept.append(text[start.end() : end])
    return "\n".join(kept)


def own_turn(response: str) -> str:
    return _END_OF_TURN.split(response, maxsplit=1)[0]


def spoken_text(response: str) -> str:
    """What a response says in its own turn and outside its thinking, in plain spelling."""
    if "<" in response or "[" in response or "◁" in response:
        response = without_thinking(own_turn(response))
        response = _CONTROL_TOKEN.sub(lambda token: _BOXES.get(token[1], "\n"), response)
    return normalise(response)


def own_text(response: str, puzzle: Puzzle) -> str:
    """What the response says about this puzzle."""
    spoken = spoken_text(response)
    return without_other_inputs(spoken, puzzle.numbers, puzzle.target, fewest=puzzle.size)


def runs_on(response: str, puzzle: Puzzle) -> bool:
    """Whether a response also takes up another puzzle."""
    spoken = spoken_text(response)
    own = without_other_inputs(spoken, puzzle.numbers, puzzle.target, fewest=puzzle.size)
    return own != spoken and _HEADING.sub("", spoken).split() != own.split()
