"""Choose the sets of puzzles that get a board, and the entries that stand on each."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from checker import Puzzle, rank_of
from checker.games import GAME24, GAMES, Game
from checker.games.game import Split
from game24.report.entries import Entry

_FEWEST_IN_A_STANDARD_SET = 100
_LEAST_SHARE_LISTED = 1 / 3  # of a board's puzzles, for an entry to be listed beneath its ranking

Asked = frozenset[Puzzle]


@dataclass(frozen=True, eq=False)
class PuzzleSet:
    game: Game
    title: str
    listed: Mapping[Puzzle, int]  # how often it lists each. Empty for a file that we cannot read
    size: int
    name: str | None = None  # of a standard set
    split: Split = "other"


@cache
def _standard(game: Game, name: str) -> PuzzleSet:
    listed = Counter(puzzle.identity for puzzle in game.select(name))
    title = f"{name.capitalize() if name.isalpha() else name}: {listed.total():,} puzzles"
    return PuzzleSet(game, title, listed, listed.total(), name, game.standard_sets[name])


def _covered(game: Game, asked: Asked) -> Iterator[PuzzleSet]:
    if sum(map(game.admits, asked)) < _FEWEST_IN_A_STANDARD_SET:
        return
    # A validation set may have to be drawn, which takes seconds.
    validation = cache(lambda: sum(map(game.is_validation, asked)))
    for name, split in game.standard_sets.items():
        if split == "validation" and validation() < _FEWEST_IN_A_STANDARD_SET:
            continue
        if (standard := _standard(game, name)).listed.keys() <= asked:
            yield standard
            if len(standard.listed) == len(asked):
                return


def _own_set(entry: Entry, asked: Asked) -> PuzzleSet:
    run = entry.runs[0]
    game, stated = run.game, run.stated
    if stated and not asked:
        return PuzzleSet(game, f"{stated.count:,} puzzles of {stated.selection}", {}, stated.count)
    given = stated.puzzles if stated else (response.puzzle for response in run.responses)
    listed = Counter(puzzle.identity for puzzle in given)
    if not run.by_document:
        listed = Counter(listed.keys())
    title = f"{listed.total():,} puzzle{'s' * (listed.total() > 1)}"
    split: Split = "other"
    if all(map(game.is_test, asked)):
        split = "test"
    elif all(map(game.is_validation, asked)):
        split = "validation"
    if game is GAME24 and all(ranks := [rank_of(puzzle) or 0 for puzzle in asked]):
        title += f" of ranks {min(ranks)}-{max(ranks)}"
    elif split == "test":
        tests = (_standard(game, name) for name, its in game.standard_sets.items() if its == split)
        title += next((f" of {one.name}" for one in tests if asked <= one.listed.keys()), "")
    return PuzzleSet(game, title, listed, listed.total(), split=split)


def _stands_on(entry: Entry, asked: Asked, puzzles: PuzzleSet) -> bool:
    run, listed = entry.runs[0], puzzles.listed.keys()
    if run.by_document and run.game is not puzzles.game:
        return False
    if run.stated:  # its figures cannot be taken apart
        return asked == listed and (bool(asked) or _own_set(entry, asked).title == puzzles.title)
    shared = len(asked & listed)
    if not shared or (shared < len(asked) and not puzzles.name):
        return False
    return shared >= _LEAST_SHARE_LISTED * len(listed)


def arrange(asked_by: Mapping[Entry, Asked]) -> dict[PuzzleSet, list[Entry]]:
    """Every test set that an entry covers, and whatever else it takes to show every response."""
    sets: dict[PuzzleSet, None] = {}
    for entry, asked in sorted(asked_by.items(), key=lambda pair: -len(pair[1])):
        run = entry.runs[0]
        # A log does not say which game it was asked as.
        games = [run.game] if run.by_document else dict.fromkeys([GAME24, run.game])
        covered = [one for game in games for one in _covered(game, asked)]
        for standard in covered:
            whole = len(standard.listed) == len(asked)
            if whole or (standard.split == "test" and not run.stated):
                sets[standard] = None
        homes = [one for one in sets if _stands_on(entry, asked, one)]
        if not homes or asked.difference(*(home.listed for home in homes)):
            sets[_own_set(entry, asked)] = None
    members: dict[PuzzleSet, list[Entry]] = {puzzles: [] for puzzles in sets}
    for entry, asked in asked_by.items():
        unshown = set(asked)
        homes = [puzzles for puzzles in sets if _stands_on(entry, asked, puzzles)]
        # With a part of a set, it is listed only on a test set, or to show those responses.
        for home in sorted(homes, key=lambda home: len(home.listed.keys() - asked)):
            wanted = home.listed.keys() <= asked or (home.name and home.split == "test")
            if wanted or not unshown.isdisjoint(home.listed):
                members[home].append(entry)
                unshown.difference_update(home.listed)

    def order(puzzles: PuzzleSet) -> tuple[object, ...]:
        names = [*puzzles.game.standard_sets, None]
        return (
            list(GAMES).index(puzzles.game.name),
            names.index(puzzles.name),
            -len(members[puzzles]),
        )

    return {puzzles: members[puzzles] for puzzles in sorted(sets, key=order) if members[puzzles]}
