"""What the commands print."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from game24_records.usage import Price, Usage
from synthesis.api.served_model import ServedModel

if TYPE_CHECKING:
    from game24.report.boards import Board

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    """Model text, without the characters that would command a terminal."""
    return _CONTROL.sub("?", text)


def print_counts(title: str, counts: Counter[str]) -> None:
    if counts:
        print(f"{title}:")
    for name, count in counts.most_common():
        print(f"{count:8,}  {name.replace('_', ' ')}")


def print_cut_offs(count: int) -> None:
    if count:
        print(f"{count:,} failed where a reply was cut off: a larger --max-tokens lets them finish")


def print_estimate(model: ServedModel, usage: Usage) -> None:
    print(f"A rough estimate for a new run: {usage.describe(model.known_price)}")
    print(f"A reasoning model writes more, up to {model.budget:,} tokens a reply.")


def print_new_usage(used: Usage, price: Price | None) -> None:
    print(f"New in this run: {used.describe(price)}")


def print_boards(boards: "list[Board]") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from game24.report.columns import filled_columns

    # No figure is ever cut to fit: a narrow terminal wraps the line instead.
    console = Console(width=400)
    for board in boards:
        columns = filled_columns(board)
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
        for column in columns:
            table.add_column(column.heading, justify="right" if column.numeric else "left")
        for row in board.rows:
            table.add_row(*(Text(plain(column.cell(row).text)) for column in columns))
        print(f"\n{board.heading}")
        console.print(table)
    # One response may stand behind several rows.
    cut_off = {
        id(response)
        for board in boards
        for row in board.rows
        if row.score.cut_off
        for response, verdict in row.score.attempts
        if verdict.reason == "cut_off"
    }
    print_cut_offs(len(cut_off))
