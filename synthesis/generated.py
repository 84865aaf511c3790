"""Datasets from the teachers that are programs, and so need no key."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from checker import Game24Error
from checker.games import GAME24, Game
from game24_records.datasets import Splits, Streams, read_splits, write_dataset, written_contents
from game24_records.exclusion import Exclusion
from game24_records.files import PathLike
from game24_records.folders import Settings, claim
from game24_records.manifests import Manifest, read_manifest
from synthesis.programs.courses import COUNTDOWN_COURSE, COUNTDOWN_REVIEW, GAME24_COURSE
from synthesis.programs.curriculum import Course, course_rows
from synthesis.programs.solutions import solution_rows

MAX_ROWS = 1_000_000


class Program(NamedTuple):
    write: Callable[[Game, Exclusion, int, int], Streams]  # with the rows and the seed
    rows: int  # by default


def _computing(course: Course) -> Program:
    return Program(lambda _, *choices: course_rows(course, *choices), course.rows)


# By game, and then by the name that `--teacher` takes. `solution` is the control, with no search.
PROGRAMS: dict[str, dict[str, Program]] = {
    "game24": {
        "search": _computing(GAME24_COURSE),
        "solution": Program(solution_rows, 1400),
    },
    "countdown": {
        "search": _computing(COUNTDOWN_COURSE),
        "review": _computing(COUNTDOWN_REVIEW),
        "solution": Program(solution_rows, 1400),
    },
}


@dataclass(frozen=True)
class Generated:
    """One program's dataset."""

    game: Game = GAME24
    teacher: str = "search"
    rows: int | None = None
    seed: int = 0
    exclusion: Exclusion = field(default_factory=Exclusion)

    @cached_property
    def splits(self) -> Splits:
        return Splits(*map(list, self.streams()))

    def streams(self) -> Streams:
        programs = PROGRAMS[self.game.name]
        if self.teacher not in programs:
            names = ", ".join(programs)
            raise Game24Error(f"{self.game.title} has no program {self.teacher!r}, only {names}")
        program = programs[self.teacher]
        rows = program.rows if self.rows is None else self.rows
        if not 1 <= rows <= MAX_ROWS:
            raise Game24Error(f"--rows must be from 1 to {MAX_ROWS:,}")
        return program.write(self.game, self.exclusion, rows, self.seed)

    @property
    def about(self) -> Manifest:
        return Manifest(self.teacher, self.seed, self.exclusion.selection)


def generate_dataset(
    out: PathLike,
    *,
    game: Game = GAME24,
    teacher: str = "search",
    rows: int | None = None,
    seed: int = 0,
    hold_out: PathLike | None = None,
) -> Manifest:
    """Write a dataset, unless these very rows were written there, and return its manifest."""
    folder, data = Path(out), Generated(game, teacher, rows, seed, Exclusion.of(hold_out, game))
    # The rows are what identifies a dataset, and may be too many to hold in memory.
    with TemporaryDirectory() as scratch:
        manifest = write_dataset(Path(scratch), data.streams(), data.about)
        contents = written_contents(Path(scratch))
        settings = {
            "command": "synthesize",
            "teacher": teacher,
            "rows": manifest.train_rows,
            "seed": seed,
            "traces_or_held_out_puzzles": contents,
        }

        def upgrade(old: Settings) -> Settings:
            written = read_splits(folder).contents if read_manifest(folder) else contents
            return {key: old.get(key) for key in settings} | {"traces_or_held_out_puzzles": written}

        with claim(folder, settings, upgrade=upgrade):
            if finished := read_manifest(folder):
                return finished
            for split in Path(scratch).glob("*.jsonl"):
                shutil.move(split, folder / split.name)
            manifest.write(folder)
            return manifest
