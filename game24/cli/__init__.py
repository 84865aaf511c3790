"""The `game24` command. Heavy libraries are imported inside the commands that need them."""

import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from checker import Game24Error
from game24.cli import comparing, puzzles, reporting, scoring, teaching, training
from game24.cli.display import plain
from game24.cli.groups import with_groups

app = typer.Typer(
    help="Benchmark reasoning on the Game of 24 and Countdown, and distil it into small models.",
    no_args_is_help=True,
    add_completion=False,
    # Rich help triples the start-up time, and rich tracebacks could print a key.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "distill": training.distill,
    "synthesize": teaching.synthesize,
    "tot": teaching.tot,
    "eval": scoring.evaluate,
    "compare": comparing.compare,
    "tune": training.tune,
    "check": puzzles.check_file,
    "solve": puzzles.solve_puzzle,
    "report": reporting.report,
    "recipes": training.recipes,
    "include-path": scoring.include_path,
}
for name, command in _COMMANDS.items():
    app.command(name)(with_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"game24-distill {version('game24-distill')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(100_000)  # or a tenth of importing torch and lm-eval goes on collecting
    try:
        app()
    except (Game24Error, OSError) as error:
        sys.exit(f"Error: {plain(str(error))}")
