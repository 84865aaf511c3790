"""Which part of a response speaks for the puzzle: not its thinking, not other puzzles."""

import re
from functools import partial

from checker.puzzle import Hand
from checker.reading.spelling import normalise

_THINKING = re.compile(
    r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>|\[(/?)THINK\]"
    r"|<\|channel\|>(?:analysis|(final))",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(r"<\|(?:endoftext|im_end|eot_id|end_of_text)\|>|<end_of_turn>")
_CONTROL_TOKEN = re.compile(r"<\|\w{1,20}\|>")

_GAP = r"(?:,? and |, ?| )"
_FOUR_NUMBERS = rf"(\d{{1,6}}){_GAP}(\d{{1,6}}){_GAP}(\d{{1,6}}){_GAP}(\d{{1,6}})(?! ?[\d+*/])"
_HEADING = re.compile(
    r"(?:\binput ?:|^(?:next |new |another )?(?:puzzle|question|problem|example|user|human|q)\b"
    rf"(?: \d\d?[:.])?)[^\d\n]{{0,60}}(?:24[^\d\n]{{1,40}})?{_FOUR_NUMBERS}",
    re.IGNORECASE | re.MULTILINE,
)
_MENTION = re.compile(rf"(?<!\d){_FOUR_NUMBERS}")


def _without_thinking(text: str) -> str:
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THINKING.finditer(text):
        closes = any(tag.groups())
        if closes and not thinking:
            kept.clear()  # a chat template opened the block in the prompt
        elif not thinking:
            kept.append(text[position : tag.start()])
        position, thinking = tag.end(), not closes
    return "\n".join(kept if thinking else [*kept, text[position:]])


def _names(hand: Hand, match: re.Match[str]) -> bool:
    return sorted(map(int, match.groups())) == sorted(hand)


def names_other_puzzles(response: str, hand: Hand) -> bool:
    return not all(_names(hand, heading) for heading in _HEADING.finditer(normalise(response)))


def _without_other_puzzles(text: str, hand: Hand) -> str:
    is_ours = partial(_names, hand)
    headings = list(_HEADING.finditer(text))
    if not headings:
        return text
    kept = [text[: headings[0].start()]]
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=True):
        mentions = _MENTION.finditer(text, heading.end(), end)
        start = heading if is_ours(heading) else next(filter(is_ours, mentions), None)
        if start:
            kept.append(text[start.end() : end])
    return "\n".join(kept)


def own_text(response: str, hand: Hand) -> str:
    """What the response says about this hand, in plain spelling."""
    if "<" in response or "[" in response:
        response = _END_OF_TURN.split(response, maxsplit=1)[0]
        response = _CONTROL_TOKEN.sub("\n", _without_thinking(response))
    return _without_other_puzzles(normalise(response), hand)
