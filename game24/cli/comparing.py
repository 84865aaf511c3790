"""`game24 compare`."""

from typing import Annotated

from typer import Argument, Option

from game24 import library
from game24.cli.display import print_boards
from game24.cli.options import DryRun, Limit, Out, parse_settings


def compare(
    file: Annotated[str, Argument(help="A YAML file of models, methods and puzzles, or `paper`.")],
    out: Out,
    base_url: Annotated[str | None, Option(help="For served models that name no server.")] = None,
    replace: Annotated[
        list[str], Option(metavar="MODEL=OTHER", help="Use another model for one of the file's.")
    ] = [],
    limit: Limit = None,
    max_cost: Annotated[float | None, Option(help="Dollars, over the whole comparison.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Run a whole comparison, and end with its report."""
    stand_ins = {k: str(v) for k, v in parse_settings(replace, "--replace").items()}
    planned = library.comparison(
        file, out, base_url=base_url, replace=stand_ins, limit=limit, max_cost=max_cost
    )
    if dry_run:
        print(planned.estimate())
        return
    report = planned.run()
    print_boards(report.boards)
    print(f"\nReport: {report.page}")
