import json
import sys
import tracemalloc
from pathlib import Path

import pytest

from game24 import judging
from game24_records import tables
from tests.commands import game24, refused, run, running

RIGHT, WRONG = "Answer: 4 × 5 + 10 - 6", "Answer: 4 + 5 + 6 + 10"
CLEAN = f'Puzzle,Response\n4 5 6 10,"Steps:\n{RIGHT}"\n4 5 6 10,{WRONG}\n'
ROWS = [{"puzzle": "4 5 6 10", "response": text} for text in (RIGHT, WRONG)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        f"My results\n\n{CLEAN.upper()},\n\n".replace(",", "\t").encode(),
        "\n\n".join(map(json.dumps, ROWS)).encode(),
        json.dumps(ROWS, indent=2).encode(),
    ],
    ids=["clean", "bom", "utf-16", "cp1252", "semicolons", "title", "lines", "list"],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    Path("file").write_bytes(content)
    verdicts = map(json.loads, run("game24", "check", "file", "--json").splitlines())
    assert [verdict["reason"] for verdict in verdicts] == [None, "wrong_value"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "4 5 6,x\n", "line 5: '4 5 6' is not a puzzle"),
        (CLEAN + "4 5 6 10,a, b\n", "line 5: more cells"),
        (json.dumps(ROWS[0]) + '\n{"puzzle": "4 5', "line 2: not valid JSON"),
        (json.dumps(ROWS[0]) + '\n{"puzzle": "4 5 6 10"}', "line 2: the row has no `response`"),
        ("", "holds no responses"),
        ("\0\0\1", "not a text file"),
    ],
)
def test_a_bad_row_is_named(content, cause):
    Path("file").write_text(content)
    assert cause in refused("game24", "check", "file")


def test_solve():
    assert run("game24", "solve", 3, 3, 8, 8) == "8 / (3 - (8 / 3)) = 24\n"
    with running("game24", "solve", 1, 1, 1, 1) as process:
        assert (process.communicate()[0], process.returncode) == ("1 1 1 1 has no solution\n", 1)
    assert run("game24", "solve", 15, 44, 79, "--target", 50) == "79 - (44 - 15) = 50\n"
    assert "not a puzzle" in refused("game24", "solve", 1, 2, 3)


def test_the_command_line_starts_without_the_heavy_libraries():
    loaded = run(sys.executable, "-c", "import sys, game24.cli; print(*sys.modules)").split()
    assert not {"torch", "openai", "numpy", "lm_eval", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_log_is_checked_without_being_held(monkeypatch, indent):
    monkeypatch.setattr(tables, "_BLOCK", 1000)
    monkeypatch.setattr(judging, "_CHARACTERS_HELD", 20_000)
    rows = [row | {"reasoning": "so " * 2000} for row in ROWS] * 500
    Path("log").write_text("\n# more\n".join(json.dumps(row, indent=indent) for row in rows))
    tracemalloc.start()
    summary = game24("check", "log")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "Solved: 500 of 1000" in summary
    assert peak < Path("log").stat().st_size / 2
    last = json.loads(game24("check", "log", "--json").splitlines()[-1])
    assert (last["line"], last["reason"]) == (999 * (6 if indent else 2) + 1, "wrong_value")
