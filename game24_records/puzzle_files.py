"""The puzzles that a user names: a split, ranks, or a file of their own."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from checker import Game24Error, select
from checker.games.game24 import SPLITS
from checker.puzzle import format_hand, parse_hand
from game24_records.tables import Row, at_line, read_rows, read_text

_TITLE = re.compile(r"\W*[^\W\d]{3}|\D*$")


def read_puzzle(value: object) -> str:
    """A cell or JSON value, as `4 5 6 10`."""
    if value is None:
        raise Game24Error("the row has no `puzzle`")
    return format_hand(parse_hand(value if isinstance(value, list) else str(value)))


def _plain_lines(text: str) -> Iterator[Row]:
    lines = (line.replace('"', "").strip(" \t,;|") for line in text.split("\n"))
    for number, line in dropwhile(lambda pair: _TITLE.match(pair[1]), enumerate(lines, 1)):
        if line and not line.startswith("#"):
            yield number, {"puzzle": line}


def load_puzzles(selection: str) -> list[str]:
    if selection.strip().lower() in SPLITS or re.fullmatch(r"[\d\s,-]+", selection):
        return select(selection)
    path = Path(selection).expanduser()
    if not path.is_file():
        raise Game24Error(
            f"{selection!r} is not a split ({', '.join(SPLITS)}), ranks such as 1-100, or a file"
        )
    text = read_text(path)
    puzzles = []
    for line, row in read_rows(path, text) or _plain_lines(text):
        with at_line(path, line):
            puzzles.append(read_puzzle(row.get("puzzle")))
    if not puzzles:
        raise Game24Error(f"{path} holds no puzzles")
    return list(dict.fromkeys(puzzles))
