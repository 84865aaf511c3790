"""What the commands print."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from game24_records.usage import Price, Usage
from synthesis.api.served_model import ServedModel

if TYPE_CHECKING:
    from game24.report.rows import Board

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

    from game24.report.tables import COLUMNS, cells

    # No figure is ever cut to fit: a narrow terminal wraps the line instead.
    console = Console(width=400)
    for board in boards:
        rows = [cells(row) for row in board.rows]
        filled = [i for i in range(len(COLUMNS)) if any(row[i].text for row in rows)]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
        for index in filled:
            table.add_column(
                COLUMNS[index], justify="left" if rows[0][index].order is None else "right"
            )
        for row in rows:
            table.add_row(*(Text(plain(row[index].text)) for index in filled))
        print(f"\n{board.title}")
        console.print(table)
    print_cut_offs(sum(row.cut_off for board in boards for row in board.rows))
