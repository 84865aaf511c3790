"""What a dataset holds, and so what a model that was trained on it has seen."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from checker import Game24Error, Puzzle
from game24_records.files import read_json, write_json

MANIFEST_FILE = "manifest.json"
_FORMAT_VERSION = 1


def identities(puzzles: Iterable[Puzzle | None]) -> frozenset[Puzzle]:
    return frozenset(puzzle.identity for puzzle in puzzles if puzzle)


@dataclass(frozen=True)
class Manifest:
    teacher: str = "unknown"
    seed: int | None = None
    hold_out: str | None = None
    train_rows: int = 0
    validation_rows: int = 0
    train_puzzles: frozenset[Puzzle] = frozenset()
    validation_puzzles: frozenset[Puzzle] = frozenset()
    dropped: Mapping[str, int] | None = field(default=None, hash=False)  # responses, by reason

    def as_dict(self) -> dict[str, Any]:
        puzzles = {"train": self.train_puzzles, "validation": self.validation_puzzles}
        return {
            "format_version": _FORMAT_VERSION,
            "teacher": self.teacher,
            "seed": self.seed,
            "hold_out": self.hold_out,
            **({} if self.dropped is None else {"dropped": dict(self.dropped)}),
            "rows": {"train": self.train_rows, "validation": self.validation_rows},
            "puzzles": {split: sorted(map(str, some)) for split, some in puzzles.items()},
        }

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST_FILE, self.as_dict())


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, if it has one of ours. Other tools use the file's name too."""
    path = folder / MANIFEST_FILE
    if not path.is_file() or not all(k in path.read_bytes() for k in (b'"teacher"', b'"puzzles"')):
        return None
    stored = read_json(path)
    if "format_version" not in stored:
        return None
    try:
        if stored["format_version"] != _FORMAT_VERSION:
            raise Game24Error("it needs a newer release")
        rows, puzzles = stored.get("rows", {}), stored["puzzles"]
        return Manifest(
            teacher=str(stored["teacher"]),
            seed=stored.get("seed"),
            hold_out=stored.get("hold_out"),
            train_rows=rows.get("train", 0),
            validation_rows=rows.get("validation", 0),
            train_puzzles=identities(map(Puzzle.parse, puzzles["train"])),
            validation_puzzles=identities(map(Puzzle.parse, puzzles.get("validation", ()))),
            dropped=stored.get("dropped"),
        )
    except (Game24Error, KeyError, TypeError, AttributeError) as error:
        raise Game24Error(f"{path} cannot be read as a manifest: {error}") from None
