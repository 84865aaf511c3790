"""The data that a training run uses: the search teacher's, or a checked copy of the user's."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from checker import Game24Error, select
from checker.puzzle import identity
from game24_records.datasets import (
    SPLIT_NAMES,
    excluded_puzzles,
    puzzles_in,
    read_examples,
    read_manifest,
    write_dataset,
)
from game24_records.examples import Example
from game24_records.folders import fingerprint
from synthesis.generated import generate_dataset
from synthesis.programs.lookup_curriculum import DEFAULT_ROWS


@dataclass(frozen=True)
class DataSource:
    folder: Path | None = None
    rows: int = DEFAULT_ROWS
    seed: int = 0
    hold_out: str | None = None

    def _splits(self, folder: Path) -> list[list[Example]]:
        present = [n for n in SPLIT_NAMES if n == "train" or (folder / f"{n}.jsonl").exists()]
        splits = [read_examples(folder, name) if name in present else [] for name in SPLIT_NAMES]
        if leaked := set(puzzles_in(splits[0])) & set(select("test")):
            raise Game24Error(
                f"{folder} would train on {len(leaked)} test puzzles, such as {min(leaked)}: "
                "remove their rows"
            )
        excluded = excluded_puzzles(self.hold_out) if self.hold_out else set()
        return [[row for row in rows if identity(row.puzzle) not in excluded] for rows in splits]

    def settings(self) -> dict[str, Any]:
        """What tells this data from other data. Raises Game24Error if it is unfit."""
        excluded = fingerprint(sorted(excluded_puzzles(self.hold_out)))
        if self.folder is None:
            return {"data": "search", "rows": self.rows, "seed": self.seed, "held_out": excluded}
        rows = [[asdict(row) for row in rows] for rows in self._splits(self.folder)]
        return {"data": fingerprint(rows), "held_out": excluded}

    def write(self, out: Path) -> dict[str, Any]:
        """Put the dataset in `out`, unless it is there, and return its manifest."""
        if manifest := read_manifest(out):
            return manifest
        if self.folder is None:
            return generate_dataset(out, rows=self.rows, seed=self.seed, hold_out=self.hold_out)
        about = read_manifest(self.folder) or {"teacher": "unknown"}
        out.mkdir(parents=True, exist_ok=True)
        about["hold_out"] = self.hold_out or about.get("hold_out")
        return write_dataset(out, *self._splits(self.folder), **about)
