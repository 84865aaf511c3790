"""The puzzles that a user names: a set of one of the games, or a file of their own."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from checker import Game24Error, Puzzle
from checker.games import GAMES, Game, game_of
from checker.games.game24 import HIGHEST_UNRANKED
from checker.puzzle import ARROW
from game24_records.fields import Fields, are_cells, keys_of, two_readings
from game24_records.files import PathLike
from game24_records.tables import NumberedRecord, at_line, read_table

_LABEL = re.compile(r"^[^\W\d][^\d:]*\d{0,6} ?:")
_DATE_OR_RANGE = re.compile(r"\d+(?:[-/:.]\d+)+")


class PuzzleSet(NamedTuple):
    game: Game
    puzzles: list[Puzzle]


def _is_title(line: str) -> bool:
    """Words, with too few numbers among them for a puzzle or a mistyped one."""
    numbers = re.findall(r"\b\d+", _DATE_OR_RANGE.sub("", line))
    worded = re.match(r"\W*[^\W\d]", line) and len(numbers) < 3 and ARROW not in line
    return bool(worded) or not re.search(r"\d", line)


def _from_line(line: str, titles: str, game: Game | None) -> Puzzle:
    text = _LABEL.sub("", line)
    remedy = (
        f"Write each puzzle as '15 44 79 {ARROW} 50', or as rows of a CSV with the columns "
        "`numbers` and `target`"
    )
    if are_cells(text):
        cards = max(map(int, re.findall(r"\d{1,9}", text))) <= HIGHEST_UNRANKED
        if not cards or "target" in titles or (game and game is not game_of([Puzzle.parse(text)])):
            raise two_readings(text, remedy)
    puzzle = Puzzle.parse(text)
    stated = re.search(r"target\D{0,9}(\d{1,18})", titles)
    if stated and int(stated[1]) != puzzle.target and not re.search("[>=→]", text):
        raise Game24Error(f"the title names the target {stated[1]}, and this line none. {remedy}")
    return puzzle


def _from_lines(path: Path, text: str, game: Game | None) -> Iterator[Puzzle]:
    titles, begun = "", False
    for number, written in enumerate(text.split("\n"), 1):
        line = written.partition("#")[0].replace('"', "").strip(" \t\xa0,;|")
        if not begun and _is_title(line):
            titles += f"{line.lower()}\n"
        elif line:
            begun = True
            with at_line(path, number):
                yield _from_line(line, titles, game)


def _from_records(path: Path, records: Iterator[NumberedRecord]) -> Iterator[Puzzle]:
    for line, record in records:
        with at_line(path, line):
            if (puzzle := Fields().puzzle(record)) is None:
                raise Game24Error(
                    f"the row needs a `puzzle`, or `nums` and a `target`. It has {keys_of(record)}"
                )
        yield puzzle


def _read_file(path: Path, game: Game | None) -> PuzzleSet:
    table = read_table(path, Fields().is_column)
    read = _from_lines(path, table, game) if isinstance(table, str) else _from_records(path, table)
    if not (puzzles := list(dict.fromkeys(read))):
        raise Game24Error(f"{path} holds no puzzles")
    return PuzzleSet(game_of(puzzles), puzzles)


def find_puzzles(selection: PathLike, preferred: Game | None = None) -> PuzzleSet:
    """Puzzles of any game. A name such as `test` means the preferred game's set, or the first's."""
    text = str(selection)
    for game in [preferred, *GAMES.values()] if preferred else GAMES.values():
        if game.names(text):
            return PuzzleSet(game, game.select(text))
    path = Path(selection).expanduser()
    if not path.is_file():
        names = ", ".join(name for game in GAMES.values() for name in game.standard_sets)
        raise Game24Error(f"{text!r} is not a puzzle set ({names}), ranks such as 1-100, or a file")
    return _read_file(path, preferred)


def load_puzzles(selection: PathLike, game: Game | None = None) -> PuzzleSet:
    """Puzzles to play under the rules of `game`, or with none given, of the game that they suit."""
    found = find_puzzles(selection, game)
    return PuzzleSet(game_of(found.puzzles, game or found.game), found.puzzles)
