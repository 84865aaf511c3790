"""The columns of a board, as the terminal, the Markdown and the page show them."""

from collections.abc import Callable
from statistics import stdev
from typing import NamedTuple

from game24.report.boards import Board, BoardRow


class Cell(NamedTuple):
    text: str = ""
    order: float | None = None  # what a numeric column sorts by


class Column(NamedTuple):
    key: str
    heading: str
    cell: Callable[[BoardRow], Cell]
    meaning: str = ""
    numeric: bool = True


def _number(value: float | None, form: str) -> Cell:
    return Cell() if value is None else Cell(format(value, form), value)


def percent(share: float | None) -> Cell:
    return _number(None if share is None else 100 * share, ".1f")


def seed_spread(row: BoardRow) -> float | None:
    return stdev(row.score.by_seed) if len(row.score.by_seed) > 1 else None


def _interval(row: BoardRow) -> Cell:
    if not row.score.interval:
        return Cell()
    low, high = map(percent, row.score.interval)
    return Cell(f"{low.text}-{high.text}", low.order)


def _seeds(row: BoardRow) -> Cell:
    spread = percent(seed_spread(row))
    return spread._replace(text=spread.text and f"±{spread.text} over {len(row.score.by_seed)}")


def _solved(row: BoardRow) -> Cell:
    score = row.score
    return Cell(f"{score.solved}/{score.samples}", score.solved) if score.samples else Cell()


def _measure(name: str, form: str) -> Callable[[BoardRow], Cell]:
    return lambda row: _number(row.score.measures.get(name), form)


def _words(key: str, heading: str, text: Callable[[BoardRow], object]) -> Column:
    return Column(key, heading, lambda row: Cell(str(text(row) or "")), numeric=False)


COLUMNS = (
    Column("number", "#", lambda row: _number(row.number, "d")),
    _words("model", "Model", lambda row: row.entry.model),
    _words("method", "Method", lambda row: row.entry.method),
    _words("teacher", "Teacher", lambda row: row.entry.teacher),
    Column(
        "success",
        "Success %",
        lambda row: percent(row.score.success),
        "How often the final answer uses exactly the puzzle's numbers and equals the target, "
        "averaged over puzzles.",
    ),
    Column(
        "interval",
        "95% interval",
        _interval,
        "Where the success on other puzzles like these would lie. It counts puzzles, not samples.",
    ),
    Column("seeds", "Seeds", _seeds, "The standard deviation of success, over so many seeds."),
    Column("solved", "Solved", _solved, "Right responses, out of all responses."),
    Column(
        "missing",
        "Missing",
        lambda row: _number(row.missing or None, ",d"),
        "Puzzles of this set that the row has no response to. Its success is on the others.",
    ),
    Column(
        "sound",
        "Sound steps %",
        lambda row: percent(row.score.sound),
        "How often legal steps, written one by one, lead to the target.",
    ),
    Column(
        "false_claims",
        "False claims",
        lambda row: _number(row.score.false_claims, ",d"),
        "Responses that give a wrong expression as their answer.",
    ),
    Column(
        "cut_off",
        "Cut off",
        lambda row: _number(row.score.cut_off, ",d"),
        "Responses that ran out of tokens before an answer. They count as failures.",
    ),
    Column("calls", "Calls", _measure("calls", ".3g"), "Model calls for one puzzle."),
    Column(
        "tokens", "Tokens", _measure("tokens", ",.0f"), "Prompt and response tokens for one puzzle."
    ),
    Column("cost", "Cost $", _measure("cost", ".4f"), "US dollars for one puzzle."),
    Column(
        "p",
        "p vs first",
        lambda row: _number(row.p_against_first, ".2g"),
        "A paired test against the top row, on the puzzles that both answer. Under 0.05, the gap "
        "is unlikely to be chance.",
    ),
    _words("settings", "Settings", lambda row: row.entry.apart),
    _words("notes", "Notes", lambda row: "; ".join(row.marks.values())),
)


def filled_columns(board: Board) -> list[Column]:
    return [column for column in COLUMNS if any(column.cell(row).text for row in board.rows)]
