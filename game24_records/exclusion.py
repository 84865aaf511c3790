"""The one rule for what no dataset may hold."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from checker import Puzzle
from checker.games import GAMES, Game
from checker.mentions import puzzles_in
from game24_records.examples import Example
from game24_records.files import PathLike, fingerprint
from game24_records.manifests import identities
from game24_records.puzzle_files import find_puzzles


@cache
def _demonstrations() -> re.Pattern[str]:
    """Every prompt shows these, so holding one out cannot bar every row."""
    shown = (
        game.demonstration(puzzle, steps=steps)
        for game in GAMES.values()
        for puzzle in game.demonstrations
        for steps in (True, False)
    )
    return re.compile("|".join(map(re.escape, shown)))


def is_test(puzzle: Puzzle) -> bool:
    return any(game.is_test(puzzle) for game in GAMES.values())


@dataclass(frozen=True)
class Exclusion:
    """Each game's test and reserved puzzles, and whatever else the user holds out."""

    held_out: frozenset[Puzzle] = frozenset()
    selection: str | None = None  # how the user named them

    @staticmethod
    def of(hold_out: PathLike | None, game: Game | None = None) -> "Exclusion":
        if not hold_out:
            return Exclusion()
        return Exclusion(identities(find_puzzles(hold_out, game).puzzles), str(hold_out))

    @property
    def contents(self) -> str:
        return fingerprint(sorted(self.held_out))

    def bars(self, puzzle: Puzzle) -> bool:
        reserved = any(game.is_reserved(puzzle) for game in GAMES.values())
        return reserved or is_test(puzzle) or puzzle.identity in self.held_out

    def allowed(self, puzzles: Iterable[Puzzle]) -> list[Puzzle]:
        return [puzzle for puzzle in puzzles if not self.bars(puzzle)]

    def barred_in(self, example: Example) -> set[Puzzle]:
        """The barred puzzles that a row is labelled with, or that its text poses or solves."""
        own = example.puzzle
        barred = {own.identity} if own and self.bars(own) else set()
        for other in puzzles_in(_demonstrations().sub("", example.text), own):
            # A failed attempt makes some value or other, and teaches no held-out target by that.
            by_the_way = own and other.target != own.target and other not in self.held_out
            if is_test(other) or (not by_the_way and self.bars(other)):
                barred.add(other)
        return barred
