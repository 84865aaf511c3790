"""A dataset folder: train.jsonl, validation.jsonl and a manifest of what they hold."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from checker import Game24Error, Puzzle
from checker.mentions import posed_puzzle
from checker.puzzle import ARROW
from game24_records.examples import Example, read_turns, split_conversation, text_of
from game24_records.fields import Fields, keys_of
from game24_records.files import fingerprint_of_text, write_json_lines
from game24_records.manifests import Manifest
from game24_records.tables import Record, at_line, read_table

_SPLITS = ("train", "validation")

# The train and validation rows, each to be gone through once.
Streams = tuple[Iterable[Example], Iterable[Example]]


def _as_one_list(splits: Iterable[Iterable[str]]) -> Iterator[str]:
    """The JSON of a list of the splits, in pieces, from that of their rows."""
    for number, rows in enumerate(splits):
        yield "], [" if number else "[["
        yield from (f", {row}" if index else row for index, row in enumerate(rows))
    yield "]]"


class Splits(NamedTuple):
    train: list[Example]
    validation: list[Example]

    @property
    def contents(self) -> str:
        written = ((json.dumps(row.as_dict()) for row in rows) for rows in self)
        return fingerprint_of_text(_as_one_list(written))


def written_contents(folder: Path) -> str:
    """The `contents` of the splits that `write_dataset` has put in a folder."""

    def lines(path: Path) -> Iterator[str]:
        if path.exists():
            with path.open(encoding="utf-8") as file:
                yield from map(str.rstrip, file)

    return fingerprint_of_text(_as_one_list(lines(folder / f"{name}.jsonl") for name in _SPLITS))


def _write_split(path: Path, rows: Iterable[Example]) -> Counter[Puzzle | None]:
    """Returns how many rows each puzzle has."""
    counts: Counter[Puzzle | None] = Counter()

    def counted(row: Example) -> Record:
        counts[row.puzzle and row.puzzle.identity] += 1
        return row.as_dict()

    write_json_lines(path, map(counted, rows))
    if not counts:
        path.unlink()  # `datasets` cannot load an empty split
    return counts


def write_dataset(folder: Path, splits: Streams, about: Manifest) -> Manifest:
    """Write the folder, the manifest last, and return the manifest with its counts filled in."""
    train, validation = map(_write_split, (folder / f"{name}.jsonl" for name in _SPLITS), splits)
    manifest = replace(
        about,
        train_rows=train.total(),
        validation_rows=validation.total(),
        train_puzzles=frozenset(filter(None, train)),
        validation_puzzles=frozenset(filter(None, validation)),
    )
    manifest.write(folder)
    return manifest


def _example(record: Record) -> Example:
    if {"prompt", "completion"} <= record.keys():
        prompt, completion = read_turns(record["prompt"]), read_turns(record["completion"])
    elif "messages" in record:
        prompt, completion = split_conversation(record["messages"])
    else:
        raise Game24Error(
            f"the row needs a `prompt` and a `completion`, or `messages`. It has {keys_of(record)}"
        )
    if isinstance(prompt, str) != isinstance(completion, str):
        raise Game24Error("the `prompt` and `completion` must both be text, or both be messages")
    if record.get("puzzle", "") is None:  # this says that the row poses none
        return Example(prompt, completion, None)
    return Example(prompt, completion, _asked(text_of(prompt), Fields().puzzle(record)))


def _asked(prompt: str, label: Puzzle | None) -> Puzzle | None:
    """What the model is asked counts for more than a label that the prompt does not bear out."""
    # After the last `Input:` line, a response may have begun.
    lead_in, heading, rest = prompt.rpartition("Input:")
    question = rest.partition("\n")[0] if heading else rest
    posed = posed_puzzle(f"{lead_in}{heading}{question}")
    if label and Counter(label.numbers) <= _numbers_in(question):
        has_target = label.target in _numbers_in(question if ARROW in question else prompt)
        if has_target or not posed:
            return label
    return posed or label


def _numbers_in(text: str) -> Counter[int]:
    return Counter(map(int, re.findall(r"\d{1,18}", text)))


def read_examples(folder: Path, split: str) -> list[Example]:
    path = folder / f"{split}.jsonl"
    table = read_table(path, Fields().is_column)
    examples: list[Example] = []
    for line, record in () if isinstance(table, str) else table:
        with at_line(path, line):
            examples.append(_example(record))
            if examples[-1].conversational != examples[0].conversational:
                raise Game24Error("the file mixes plain rows with conversations")
    if not examples:
        raise Game24Error(f"{path} holds no rows")
    return examples


def read_splits(folder: Path) -> Splits:
    validated = (folder / "validation.jsonl").exists()
    return Splits(
        read_examples(folder, "train"), read_examples(folder, "validation") if validated else []
    )
