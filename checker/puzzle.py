"""A puzzle: four whole numbers, as text and as a tuple."""

import re
from collections.abc import Iterable
from functools import lru_cache

from checker.errors import Game24Error

TARGET = 24
HAND_SIZE = 4

Hand = tuple[int, ...]

_NUMBER = re.compile(r"\d{1,6}(?:\.0+)?")
_SEPARATOR = re.compile(r"[\s,;|]+")


def parse_hand(puzzle: str | Iterable[int]) -> Hand:
    """Read `4 5 6 10`, `4,5,6,10` or `[4, 5, 6, 10]`, keeping the order."""
    return _parse(puzzle if isinstance(puzzle, str) else format_hand(puzzle))


@lru_cache(maxsize=4096)
def _parse(text: str) -> Hand:
    parts = _SEPARATOR.split(text.strip().strip("[]()").strip())
    if len(parts) != HAND_SIZE or not all(map(_NUMBER.fullmatch, parts)):
        raise Game24Error(
            f"{text[:40]!r} is not a puzzle: expected four whole numbers from 0 to 999999, "
            "such as '4 5 6 10'"
        )
    return tuple(int(part.partition(".")[0]) for part in parts)


def format_hand(hand: Iterable[object]) -> str:
    return " ".join(map(str, hand))


def identity(puzzle: str | Iterable[int]) -> str:
    """The puzzle with its numbers sorted: a reordering is the same puzzle."""
    return format_hand(sorted(parse_hand(puzzle)))
