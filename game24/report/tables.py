"""The leaderboard as Markdown, CSV and JSON. Names stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from game24.report.published import PUBLISHED
from game24.report.rows import Board, Row
from game24_records.responses import MEASURES

FORMAT_VERSION = 1
COLUMNS = (
    *("#", "Model", "Method", "Teacher", "Success %", "95% interval", "Solved"),
    *("Sound steps %", "Calls", "Tokens", "Cost $", "p vs first", "Notes"),
)
PUBLISHED_COLUMNS = ("Model", "Method", "Success %", "Source")
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|<>&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[=+@-]")


class Cell(NamedTuple):
    text: str
    order: float | None = None  # what a numeric column sorts by


def _number(value: float | None, form: str) -> Cell:
    return Cell("", -1) if value is None else Cell(format(value, form), value)


def cells(row: Row) -> list[Cell]:
    low, high = row.interval
    return [
        _number(row.number, "d"),
        *(Cell(text or "") for text in (row.model, row.method, row.teacher)),
        _number(100 * row.success, ".1f"),
        Cell(f"{100 * low:.1f}-{100 * high:.1f}", low),
        Cell(f"{row.solved}/{row.samples}", row.solved),
        _number(100 * row.sound, ".1f"),
        _number(row.measures.get("calls"), ".3g"),
        _number(row.measures.get("tokens"), ",.0f"),
        _number(row.measures.get("cost"), ".4f"),
        _number(row.p_against_first, ".2g"),
        Cell("; ".join(row.marks)),
    ]


def _markdown_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    def escaped(value: object) -> str:
        # Character references stay text in every Markdown dialect; backslashes do not.
        return _MARKDOWN_SIGNS.sub(lambda sign: f"&#{ord(sign[0])};", " ".join(str(value).split()))

    lines = [header, ["---"] * len(header), *([*map(escaped, row)] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_markdown(boards: Sequence[Board]) -> str:
    parts = ["# Game of 24 leaderboard\n"]
    for board in boards:
        texts = ([cell.text for cell in cells(row)] for row in board.rows)
        parts += [f"## {board.title}\n", _markdown_table(COLUMNS, texts)]
    parts += ["Calls, tokens and cost are per puzzle. An empty cell is unknown.\n"]
    parts += [
        "## Reported by others, not rescored\n",
        _markdown_table(PUBLISHED_COLUMNS, PUBLISHED),
    ]
    return "\n".join(parts)


def _records(boards: Sequence[Board]) -> list[dict[str, Any]]:
    return [
        {
            "row": row.number,
            "board": board.title,
            "model": row.model,
            "method": row.method,
            "teacher": row.teacher,
            "puzzles": len(row.rates),
            "samples": row.samples,
            "solved": row.solved,
            "success": row.success,
            **dict(zip(("low", "high"), row.interval, strict=True)),
            "sound_steps": row.sound,
            **{name: row.measures.get(name) for name in MEASURES},
            "p_against_first": row.p_against_first,
            "notes": "; ".join(row.marks),
        }
        for board in boards
        for row in board.rows
    ]


def as_json(boards: Sequence[Board]) -> dict[str, Any]:
    reported = [figure._asdict() for figure in PUBLISHED]
    return {"format_version": FORMAT_VERSION, "rows": _records(boards), "reported": reported}


def as_csv(boards: Sequence[Board]) -> str:
    def inert(value: object) -> object:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    records, text = _records(boards), io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([list(records[0]), *(map(inert, record.values()) for record in records)])
    return text.getvalue()
