"""Find the puzzle and the other fields in a record, under the names that people give them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from checker import Game24Error, Puzzle
from checker.puzzle import ARROW, format_numbers
from game24_records.tables import Record

# For each of our fields, the names that it may go by, the likeliest first.
_NAMES = {
    "puzzle": ("puzzle", "puzzles", "nums", "numbers"),
    "target": ("target", "targets", "target_number", "goal"),
    "target_last": ("target_last",),
    "input": ("input",),
    "prompt": ("prompt", "question"),
    "response": ("response", "responses", "completion"),
    "messages": ("messages",),
    "reasoning": ("reasoning", "reasoning_content"),
    "finish": ("finish", "finish_reason"),
    "model": ("model",),
    "method": ("method",),
}
_ONE_NUMBER = re.compile(r"[a-i]|(?:n|x|num|number|card)[ _]?\d")
_ONLY_NUMBERS = re.compile(r"[\d\s,;|.\[\]()]*(?:(?:[-=]?>|[→=]).*)?")
_CELLS = re.compile(r"\s*\d+(?:\s*[,;|\t]\s*\d+)+\s*")
_WORKED_ANSWER = re.compile(r"\d\)* ?[-+*/×÷] ?\(*\d")


def _follow(value: Any, path: str) -> Any:
    """`a.0.b` is the key `b` of the first item under `a`."""
    for step in path.split("."):
        if isinstance(value, dict):
            value = next((item for key, item in value.items() if key.lower() == step), None)
        elif isinstance(value, list) and re.fullmatch(r"-?\d{1,6}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return None
    return value


def keys_of(record: Record) -> str:
    return ", ".join(f"`{key[:40]}`" for key in list(record)[:20]) or "none"


def are_cells(text: str) -> bool:
    """Whether numbers are parted as a table's cells are, so that the last may be a target."""
    return bool(_CELLS.fullmatch(text))


def two_readings(text: str, remedy: str) -> Game24Error:
    *numbers, last = re.findall(r"\d+", text[:100])
    return Game24Error(
        f"{text.strip()[:60]!r} could be {len(numbers) + 1} numbers, or "
        f"{format_numbers(numbers)} {ARROW} {last} with the target last. {remedy}"
    )


def _numbers(value: object) -> str:
    return format_numbers(value) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class Fields:
    """`named` maps our names to the user's, which may be paths such as `choices.0.text`."""

    named: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := self.named.keys() - _NAMES.keys():
            raise Game24Error(f"no field {min(unknown)!r}: choose from {', '.join(_NAMES)}")

    @staticmethod
    def parse(options: Iterable[str]) -> "Fields":
        """From texts such as `response=output`."""
        pairs = [option.lower().partition("=") for text in options for option in text.split(",")]
        if not all(name and theirs for name, _, theirs in pairs):
            raise Game24Error("--field takes our name and yours, such as response=output")
        return Fields({name.strip(): theirs.strip() for name, _, theirs in pairs})

    def is_column(self, name: str) -> bool:
        ours = ("puzzle", "target", "target_last", "input", "prompt", "response")
        return name in self.named.values() or any(name in _NAMES[one] for one in ours)

    def has(self, record: Record, name: str) -> bool:
        if name in self.named:
            return self.named[name] in record or self.get(record, name) is not None
        return not record.keys().isdisjoint(_NAMES[name])

    def get(self, record: Record, name: str) -> Any:
        if theirs := self.named.get(name):
            return record[theirs] if theirs in record else _follow(record, theirs)
        for key in _NAMES[name]:
            if key in record and key not in self.named.values():
                return record[key]
        return None

    def _target(self, record: Record) -> object:
        target = self.get(record, "target")
        if target is None or not str(target).strip():
            expected = "target" in self.named or self.has(record, "target")
            if expected and ARROW not in str(self.get(record, "puzzle")):
                raise Game24Error("the row's target is empty")
            return None
        # Some tools keep a reference answer under this name.
        return None if isinstance(target, str) and _WORKED_ANSWER.search(target) else target

    def puzzle(self, record: Record) -> Puzzle | None:
        """The puzzle that the record's columns state, if they state one."""
        target = self._target(record)
        if (listed := self.get(record, "target_last")) is not None:
            *numbers, last = re.split(r"[\s,;|]+", _numbers(listed).strip(" []()"))
            return Puzzle.parse(f"{format_numbers(numbers)} {ARROW} {last}", target)
        if (listed := self.get(record, "puzzle")) is not None:
            return Puzzle.parse(_numbers(listed), target)
        if (listed := self.get(record, "input")) is not None:
            text = _numbers(listed)
            if are_cells(text) and (target is None or re.findall(r"\d+", text)[-1] == str(target)):
                raise two_readings(
                    text,
                    "Name the column `target_last` if it is, or `numbers` if it is not. For a "
                    "response log, --field target_last=input or --field puzzle=input does that",
                )
            return Puzzle.parse(text, target) if _ONLY_NUMBERS.fullmatch(text) else None
        apart = [value for key, value in record.items() if _ONE_NUMBER.fullmatch(key)]
        return Puzzle.parse(format_numbers(filter(str, apart)), target) if len(apart) > 1 else None
