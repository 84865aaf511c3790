from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from checker import Game24Error
from checker.games import COUNTDOWN, GAME24
from game24_records.puzzle_files import load_puzzles

COUNTDOWNS = ["15 44 79 -> 50", "86 28 13 31 -> 96"]


def load(content, game=None):
    Path("puzzles").write_text(content)
    return list(map(str, load_puzzles("puzzles", game).puzzles))


@pytest.mark.parametrize(
    "content",
    [
        "4 5 6 10\n1 1 4 6",
        "My hands\n\n4,5,6,10\r\n1;1;4;6\n",
        "Rank,Puzzles\n1,4 5 6 10\n2,1 1 4 6",
        "#,Puzzle\n1,4 5 6 10\n# the easiest\n2,1 1 4 6",
        "# ranks 1-2, numbers, easy\n4 5 6 10\n1 1 4 6  # easy",
        "Exported 2026-01-04 12:30, numbers, easy\n4 5 6 10\n1 1 4 6",
        "Input: 4 5 6 10\nPuzzle 2: 1 1 4 6",
        "a,b,c,d\n4,5,6,10\n1,1,4,6",
        '{"input": "4 5 6 10"}\n{"numbers": [1, 1, 4, 6], "target": 24}',
    ],
)
def test_game_of_24_files(content):
    assert load(content) == ["4 5 6 10", "1 1 4 6"]


@pytest.mark.parametrize(
    "content",
    [
        "15 44 79 -> 50\n86, 28, 13, 31 = 96",
        "[15, 44, 79] -> 50\n[86, 28, 13, 31] -> 96",
        '{"nums": [15, 44, 79], "target": 50}\n{"Target": 96.0, "Numbers": "86 28 13 31"}',
        '# two\n```json\n{"puzzle": "15 44 79 -> 50"}\n{"puzzle": "86 28 13 31 -> 96"}\n```',
        'My set\n\nTarget;Nums\n50;"[15, 44, 79]"\n\n96;[86 28 13 31]\n',
        'input,target\n"15,44,79",50\n"86,28,13,31",96',
        'target_last\n"15,44,79,50"\n"86,28,13,31,96"',
        "n1,n2,n3,n4,target\n15,44,79,,50\n86,28,13,31,96",
    ],
)
def test_countdown_files(content):
    assert load(content) == COUNTDOWNS


def test_parquet():
    table = pyarrow.table({"target": [50, 96], "nums": [[15, 44, 79], [86, 28, 13, 31]]})
    pyarrow.parquet.write_table(table, "train.parquet")
    found = load_puzzles("train.parquet")
    assert (found.game, list(map(str, found.puzzles))) == (COUNTDOWN, COUNTDOWNS)


@pytest.mark.parametrize(
    ("content", "game", "cause"),
    [
        ('{"input": "15,44,79,50"}', None, "line 1: .* or 15 44 79 -> 50 .*`target_last`"),
        ('input\n"86,28,13,31,96"', None, "line 2: .* or 86 28 13 31 -> 96"),
        ("15,44,79,50", None, "line 1: .* could be 4 numbers"),
        ("1,2,12,15", COUNTDOWN, "could be 4 numbers"),
        ("Target 96\n86 28 13 31", None, "line 2: the title names the target 96"),
        ("nums,target\n86 28 13 31,\n", None, "line 2: the row's target is empty"),
        ('{"nums": [86, 28, 13, 31], "target": null}', None, "the row's target is empty"),
        ("nums,target\n86 28 13 31,9O\n", None, "line 2: .*its target '9O'"),
        ("puzzle,target\n1 2 -> 3,2\n", None, "two targets"),
        ("Try 4 5 x 10\n1 1 4 6", None, "line 1: .* is not a puzzle"),
        ('{"hand": "4 5 6 10"}', None, "It has `hand`"),
        ("15 44 79 -> 50", GAME24, "no Game of 24 puzzle: use --game countdown"),
    ],
)
def test_what_could_be_misread_is_refused(content, game, cause):
    with pytest.raises(Game24Error, match=cause):
        load(content, game)
