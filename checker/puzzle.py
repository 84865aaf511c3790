"""A puzzle: some whole numbers, and the target that they must make."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from checker.errors import Game24Error

FEWEST_NUMBERS, MOST_NUMBERS = 2, 9
ARROW = "->"

# The text form leaves the target out for four numbers that make 24.
_IMPLIED_SIZE, _IMPLIED_TARGET = 4, 24
_NUMBER = re.compile(r"(\d{1,6})(?:\.0+)?")
_TARGET = re.compile(r"(\d{1,18})(?:\.0+)?")
_SEPARATOR = re.compile(r"[\s,;|]+")
_ARROWS = re.compile(r"[-=]?>|[→=]")


@dataclass(frozen=True, order=True, slots=True)
class Puzzle:
    """The numbers keep their order. Compare `identity` to tell whether two are the same."""

    numbers: tuple[int, ...]
    target: int

    @staticmethod
    def parse(puzzle: "PuzzleLike", target: object = None) -> "Puzzle":
        """Read `86 28 13 31 -> 96`, `4,5,6,10` or `[4, 5, 6, 10]`. `target` may come apart."""
        if isinstance(puzzle, Puzzle) and target is None:
            return puzzle
        text = str(puzzle) if isinstance(puzzle, str | Puzzle) else format_numbers(puzzle)
        return _parse(text, None if target is None else str(target))

    @property
    def identity(self) -> "Puzzle":
        return Puzzle(tuple(sorted(self.numbers)), self.target)

    @property
    def size(self) -> int:
        return len(self.numbers)

    @property
    def with_target(self) -> str:
        return f"{format_numbers(self.numbers)} {ARROW} {self.target}"

    def __str__(self) -> str:
        implied = (self.size, self.target) == (_IMPLIED_SIZE, _IMPLIED_TARGET)
        return format_numbers(self.numbers) if implied else self.with_target


PuzzleLike = Puzzle | str | Iterable[int]


def format_numbers(numbers: Iterable[object]) -> str:
    return " ".join(map(str, numbers))


def implied_target(size: int) -> int | None:
    """The target of so many numbers where none is stated."""
    return _IMPLIED_TARGET if size == _IMPLIED_SIZE else None


@lru_cache(maxsize=4096)
def _parse(text: str, given_target: str | None) -> Puzzle:
    def refusal(cause: str) -> Game24Error:
        return Game24Error(f"{text[:60]!r} is not a puzzle: {cause}")

    listed, *stated = _ARROWS.split(text, maxsplit=1)
    parts = _SEPARATOR.split(listed.strip().strip("[]()").strip(), maxsplit=MOST_NUMBERS)
    numbers = tuple(int(match[1]) for match in map(_NUMBER.fullmatch, parts) if match)
    if not FEWEST_NUMBERS <= len(numbers) == len(parts) <= MOST_NUMBERS:
        raise refusal(
            f"expected {FEWEST_NUMBERS} to {MOST_NUMBERS} whole numbers from 0 to 999999, "
            "such as '4 5 6 10' or '86 28 13 31 -> 96'"
        )
    targets = set()
    for written in stated if given_target is None else [*stated, given_target]:
        if not (match := _TARGET.fullmatch(written.strip())):
            raise refusal(f"its target {written.strip()[:30]!r} is no whole number from 0 up")
        targets.add(int(match[1]))
    if len(targets) > 1:
        raise refusal(f"it has two targets, {min(targets)} and {max(targets)}")
    target = targets.pop() if targets else implied_target(len(numbers))
    if target is None:
        raise refusal(f"{len(numbers)} numbers need a target, as in '15 44 79 -> 50'")
    return Puzzle(numbers, target)
