"""A dataset folder: train.jsonl, validation.jsonl and a manifest of what they hold."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from checker import Game24Error, select
from checker.puzzle import identity
from game24_records.examples import Example
from game24_records.folders import read_json, write_json, write_json_lines
from game24_records.puzzle_files import load_puzzles, read_puzzle
from game24_records.tables import at_line, read_rows, read_text

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
SPLIT_NAMES = ("train", "validation")


def excluded_puzzles(hold_out: str | None) -> set[str]:
    """What no dataset holds: the test set, `fresh`, and whatever else the user holds out."""
    held = load_puzzles(hold_out) if hold_out else []
    return {*select("test"), *select("fresh"), *map(identity, held)}


def puzzles_in(examples: Iterable[Example]) -> list[str]:
    return sorted({identity(example.puzzle) for example in examples})


def write_dataset(
    folder: Path, train: list[Example], validation: list[Example], **about: object
) -> dict[str, Any]:
    """Write the folder, the manifest last, and return the manifest."""
    splits = dict(zip(SPLIT_NAMES, (train, validation), strict=True))
    manifest = {
        "format_version": FORMAT_VERSION,
        **about,
        "rows": {name: len(rows) for name, rows in splits.items()},
        "puzzles": {name: puzzles_in(rows) for name, rows in splits.items()},
    }
    for name, rows in splits.items():
        path = folder / f"{name}.jsonl"
        if rows:
            write_json_lines(path, map(asdict, rows))
        else:
            path.unlink(missing_ok=True)  # `datasets` cannot load an empty split
    write_json(folder / MANIFEST_FILE, manifest)
    return manifest


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest of a dataset or of a model trained on one, if the folder has it."""
    path = folder / MANIFEST_FILE
    if not path.is_file():
        return None
    manifest = read_json(path)
    if manifest.get("format_version") != FORMAT_VERSION:
        raise Game24Error(f"{path} is not a manifest of format version {FORMAT_VERSION}")
    return manifest


def read_examples(folder: Path, split: str) -> list[Example]:
    path = folder / f"{split}.jsonl"
    examples = []
    for line, row in read_rows(path, read_text(path)) or ():
        with at_line(path, line):
            if not all(isinstance(row.get(key), str) for key in ("prompt", "completion")):
                raise Game24Error("the row needs a `prompt` and a `completion`, both text")
            puzzle = read_puzzle(row.get("puzzle"))
            examples.append(Example(row["prompt"], row["completion"], puzzle))
    if not examples:
        raise Game24Error(f"{path} holds no rows")
    return examples
