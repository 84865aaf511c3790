"""A run, as it is read from disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from checker import Puzzle
from checker.games import Game
from game24_records.lineage import Lineage
from game24_records.responses import Response

# How one answer is picked among a puzzle's samples, or among a search's kept paths.
Picker = Literal["vote", "oracle", "any_path"]
UNKNOWN_METHOD = "unknown"


@dataclass(frozen=True)
class Method:
    prompting: str  # such as `cot` or `tot_bfs_b5`
    picker: Picker | None = None
    samples: int = 1  # that the answer is picked from
    assisted: bool = False
    oracle: bool = False

    def __str__(self) -> str:
        endings = {"vote": "_sc", "oracle": "_best_of_k_oracle", "any_path": ", any kept path"}
        ending = endings[self.picker] if self.picker else ""
        return self.prompting + ending + (f" (k={self.samples})" if self.samples > 1 else "")


@dataclass(frozen=True)
class StatedScore:
    """lm-eval's own figures, for a run that kept no text."""

    selection: str
    count: int
    puzzles: tuple[Puzzle, ...]  # none for a user's file, which may have changed since
    metrics: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Run:
    """One model, under one method and one set of settings."""

    model: str
    method: Method
    game: Game
    source: Path
    date: datetime
    responses: Sequence[Response] = ()
    stated: StatedScore | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # as far as they are recorded
    origin: str = ""  # the model's name in full, where `model` is shortened or given
    named: bool = False  # by the user
    by_document: bool = False  # lm-eval counts a puzzle each time that its set lists it
    lineage: Lineage = field(default_factory=Lineage)
    version: str | None = None  # of ours that made it


def last_written(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
