"""`game24 report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from checker import Game24Error
from game24.cli.display import print_boards
from game24.cli.options import NamedFields, Out


def _names(pairs: list[str]) -> dict[str, str]:
    names = {}
    for pair in pairs:
        # Either side may hold a `=`, so the path ends where one exists.
        ends = [index for index, sign in enumerate(pair) if sign == "=" and index]
        end = next((end for end in ends if Path(pair[:end]).exists()), None)
        if end is None or not pair[end + 1 :].strip():
            raise Game24Error(f"--name takes PATH=NAME with a path that exists, not {pair!r}")
        names[pair[:end]] = pair[end + 1 :].strip()
    return names


def report(
    paths: Annotated[list[Path], Argument(help="Run folders, lm-eval output, or response logs.")],
    out: Out,
    fields: NamedFields,
    name: Annotated[
        list[str], Option(metavar="PATH=NAME", help="A name for the rows from this path.")
    ] = [],
    compare: Annotated[
        tuple[int, int] | None, Option(metavar="ROW ROW", help="A paired test of two rows.")
    ] = None,
) -> None:
    """Build a leaderboard, with figures, from any mix of runs."""
    from game24.report import boards, write_report

    written = write_report(paths, out, fields=fields, names=_names(name))
    for reason in written.skipped:
        print(f"Skipped: {reason}", file=sys.stderr)
    print_boards(written.boards)
    print(f"\nReport: {written.page}")
    if compare:
        if not all(1 <= number <= len(written.rows) for number in compare):
            raise Game24Error(f"--compare takes row numbers from 1 to {len(written.rows)}")
        first, second = compare
        found = boards.compare(written.rows[first - 1], written.rows[second - 1])
        print(
            f"Row {first} minus row {second}: {100 * found.difference:+.1f} points, "
            f"paired p = {found.p_value:.2g}, on the {found.puzzles:,} puzzles that they share"
        )
