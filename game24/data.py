"""The data that a training run uses: a program's, or a checked copy of the user's."""

from dataclasses import dataclass, replace
from pathlib import Path

from checker import Game24Error
from checker.games import GAME24, Game, game_of
from game24_records.datasets import Splits, read_splits, write_dataset
from game24_records.examples import Example, estimate_tokens, text_of
from game24_records.exclusion import Exclusion, is_test
from game24_records.files import PathLike
from game24_records.manifests import Manifest, read_manifest
from synthesis.generated import Generated


@dataclass(frozen=True)
class TrainingData:
    game: Game
    splits: Splits
    about: Manifest
    left_out: int = 0  # rows that involve a held-out puzzle

    @property
    def conversational(self) -> bool:
        return self.splits.train[0].conversational

    @property
    def longest_response(self) -> int:
        return max(estimate_tokens(text_of(row.completion)) for row in self.splits.train)

    def write(self, out: Path) -> Manifest:
        """Put the dataset in `out`, unless it is there, and return its manifest."""
        out.mkdir(parents=True, exist_ok=True)
        return read_manifest(out) or write_dataset(out, self.splits, self.about)


def _allowed(rows: list[Example], exclusion: Exclusion, trained_in: Path | None) -> list[Example]:
    barred = list(map(exclusion.barred_in, rows))
    if trained_in and (leaked := set(filter(is_test, set().union(*barred)))):
        row = next(number for number, some in enumerate(barred, 1) if min(leaked) in some)
        raise Game24Error(
            f"{trained_in} would train on {len(leaked)} test puzzles, such as {min(leaked)} in "
            f"row {row}: remove their rows"
        )
    return [row for row, some in zip(rows, barred, strict=True) if not some]


def _from_folder(folder: Path, game: Game | None, hold_out: PathLike | None) -> TrainingData:
    given = read_splits(folder)
    game = game_of((row.puzzle for row in given.train if row.puzzle), game)
    exclusion = Exclusion.of(hold_out, game)
    splits = Splits(
        _allowed(given.train, exclusion, folder), _allowed(given.validation, exclusion, None)
    )
    if not splits.train:
        raise Game24Error(f"every row of {folder} involves a held-out puzzle")
    about = read_manifest(folder) or Manifest()
    about = replace(about, hold_out=exclusion.selection or about.hold_out)
    return TrainingData(game, splits, about, sum(map(len, given)) - sum(map(len, splits)))


def training_data(
    folder: PathLike | None = None,
    *,
    game: Game | None = None,
    teacher: str | None = None,
    rows: int | None = None,
    seed: int = 0,
    hold_out: PathLike | None = None,
) -> TrainingData:
    """A dataset folder, or else a program's rows. Raises Game24Error if they are unfit."""
    if folder is not None:
        if rows or teacher:
            raise Game24Error("--rows and --teacher are for a program's data, not for --data")
        return _from_folder(Path(folder), game, hold_out)
    game = game or GAME24
    made = Generated(game, teacher or "search", rows, seed, Exclusion.of(hold_out, game))
    return TrainingData(game, made.splits, made.about)
