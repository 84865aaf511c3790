"""What a dataset that `trl` has loaded would teach a model."""

from dataclasses import replace
from typing import Any

from datasets import Dataset

from checker import Game24Error, Puzzle
from game24_records.exclusion import is_test
from game24_records.manifests import Manifest, identities


def taught_by(rows: Any, about: Manifest) -> Manifest:
    """The rows count for more than their manifest, as they may have been edited since."""
    if isinstance(rows, Dataset) and "puzzle" in rows.column_names:
        puzzles = identities(map(Puzzle.parse, filter(None, rows["puzzle"])))
        about = replace(about, train_rows=len(rows), train_puzzles=puzzles)
    if leaked := min(filter(is_test, about.train_puzzles), default=None):
        raise Game24Error(f"the dataset would train on test puzzles, such as {leaked}")
    return about
