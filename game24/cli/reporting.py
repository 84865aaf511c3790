"""`game24 report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from checker import Game24Error
from game24.cli.display import print_boards
from game24.cli.options import NamedFields, Out


def report(
    paths: Annotated[list[Path], Argument(help="Run folders, lm-eval output, or response logs.")],
    out: Out,
    fields: NamedFields,
    compare: Annotated[
        tuple[int, int] | None, Option(metavar="ROW ROW", help="A paired test of two rows.")
    ] = None,
) -> None:
    """Build a leaderboard, with figures, from any mix of runs."""
    from game24.report import rows, write_report

    written = write_report(paths, out, fields=fields)
    for reason in written.skipped:
        print(f"Skipped: {reason}", file=sys.stderr)
    print_boards(written.boards)
    print(f"\nReport: {written.page}")
    if compare:
        if not all(1 <= number <= len(written.rows) for number in compare):
            raise Game24Error(f"--compare takes row numbers from 1 to {len(written.rows)}")
        first, second = (written.rows[number - 1] for number in compare)
        print(
            f"Row {first.number} minus row {second.number}: "
            f"{100 * (first.success - second.success):+.1f} points, "
            f"paired p = {rows.compare(first, second):.2g}"
        )
