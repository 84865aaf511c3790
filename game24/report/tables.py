"""The leaderboard as Markdown, CSV and JSON. Names stay text in each."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from game24.report.boards import Board, BoardRow
from game24.report.columns import COLUMNS, seed_spread
from game24.report.matrix import MatrixCell, matrix_of, note_letters
from game24.report.published import PUBLISHED_COLUMNS, published_cells, published_for
from game24_records.responses import MEASURES

FORMAT_VERSION = 1
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|<>&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[=+@-]")


def title_of(boards: Sequence[Board]) -> str:
    return " and ".join(dict.fromkeys(b.puzzles.game.title for b in boards)) + " leaderboard"


def _escaped(value: object) -> str:
    # Character references stay text in every Markdown dialect; backslashes do not.
    return _MARKDOWN_SIGNS.sub(lambda sign: f"&#{ord(sign[0])};", " ".join(str(value).split()))


def _markdown_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header = [name if name in ("#", "Cost $") else _escaped(name) for name in header]
    lines = [header, ["---"] * len(header), *([*map(_escaped, row)] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _matrix_text(cell: MatrixCell | None) -> str:
    if cell is None:
        return ""
    notes = ", ".join(map(note_letters, cell.notes))
    return cell.success + (cell.spread and f" ± {cell.spread}") + (notes and f" ({notes})")


def _markdown_board(board: Board) -> Iterator[str]:
    yield f"## {_escaped(board.heading)}\n"
    texts = ([column.cell(row).text for column in COLUMNS] for row in board.rows)
    yield _markdown_table((column.heading for column in COLUMNS), texts)
    matrix = matrix_of(board)
    if len(matrix.methods) > 1:
        lines = ([name, *map(_matrix_text, cells)] for name, cells in matrix.lines)
        yield _markdown_table(["Success %", *matrix.methods], lines)
        notes = (f"({note_letters(n)}) {_escaped(note)}." for n, note in enumerate(matrix.notes, 1))
        yield " ".join(notes) + "\n"


def as_markdown(boards: Sequence[Board]) -> str:
    parts = [f"# {title_of(boards)}\n", *(p for board in boards for p in _markdown_board(board))]
    parts += ["Calls, tokens and cost are per puzzle. An empty cell is unknown.\n"]
    for game, figures in published_for(board.puzzles.game for board in boards).items():
        parts += [f"## {game.title}. Reported by others, not rescored\n"]
        parts += [_markdown_table(PUBLISHED_COLUMNS, map(published_cells, figures))]
    return "\n".join(parts)


def record_of(row: BoardRow) -> dict[str, Any]:
    entry, score, puzzles = row.entry, row.score, row.puzzles
    low, high = score.interval or (None, None)
    stages = sorted(score.stages.items(), key=lambda pair: str(pair[0]))
    return {
        "row": row.number,
        "board": puzzles.title,
        "model": entry.model,
        "method": str(entry.method),
        "teacher": entry.teacher,
        "puzzles": score.puzzles,
        "samples": score.samples,
        "solved": score.solved,
        "success": score.success,
        "low": low,
        "high": high,
        "sound_steps": score.sound,
        **{name: score.measures.get(name) for name in MEASURES},
        "p_against_first": row.p_against_first,
        "notes": "; ".join(row.marks.values()),
        "label": entry.label,
        "game": puzzles.game.name,
        "set": puzzles.name,
        "split": puzzles.split,
        "ranked": row.ranked,
        "missing": row.missing,
        "failed_requests": score.failed_requests,
        "false_claims": score.false_claims,
        "cut_off": score.cut_off,
        "failures": {f"step_{s}" if isinstance(s, int) else s: count for s, count in stages},
        "pass_at_k": dict(score.pass_at),
        "success_by_seed": list(score.by_seed),
        "seed_spread": seed_spread(row),
        "oracle": entry.method.oracle,
        "assisted": entry.method.assisted,
        "trained_on": row.trained_on,
        "trained_on_targets": list(row.trained_on_targets),
        "backend": entry.settings.get("backend"),
        "settings": entry.settings,
        "source": "; ".join(str(run.source) for run in entry.runs),
        "date": max(run.date for run in entry.runs).isoformat(timespec="seconds"),
        "run_version": "; ".join(sorted({r.version for r in entry.runs if r.version})) or None,
        "version": _our_version(),
    }


@cache
def _our_version() -> str:
    return version("game24-distill")


def _records(boards: Sequence[Board]) -> list[dict[str, Any]]:
    return [record_of(row) for board in boards for row in board.rows]


def as_json(boards: Sequence[Board]) -> dict[str, Any]:
    reported = [
        figure._asdict() | {"game": game.name}
        for game, figures in published_for(board.puzzles.game for board in boards).items()
        for figure in figures
    ]
    return {"format_version": FORMAT_VERSION, "rows": _records(boards), "reported": reported}


def as_csv(boards: Sequence[Board]) -> str:
    def inert(value: object) -> object:
        if isinstance(value, dict | list):
            return json.dumps(value) if value else None
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    records, text = _records(boards), io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([list(records[0]), *(map(inert, record.values()) for record in records)])
    return text.getvalue()
