"""`game24 eval`, `game24 report` and `game24 include-path`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from checker import Game24Error
from game24.cli.display import print_boards
from game24.cli.options import Chat, Limit, Out, Puzzles
from lm_eval_tasks import INCLUDE_PATH


def evaluate(
    model: Annotated[str, Argument(help="A Hugging Face name, or a model or adapter folder.")],
    out: Out,
    tasks: Annotated[list[str], Option(help="Task names, separated by commas.")] = [
        "game24_onestep_tot"
    ],
    puzzles: Puzzles = "test",
    shuffle: Annotated[bool, Option("--shuffle", help="Give the numbers out of order.")] = False,
    template: Annotated[str | None, Option(help="A prompt file, with {input} in it.")] = None,
    limit: Limit = None,
    samples: Annotated[int | None, Option(min=2, help="k for tasks that sample [100].")] = None,
    max_tokens: Annotated[int | None, Option(min=1, help="Response budget [1480].")] = None,
    chat: Chat = False,
    backend: Annotated[
        str | None, Option(help="An lm-eval model type, such as vllm or local-chat-completions.")
    ] = None,
    model_args: Annotated[str, Option(help="As for lm_eval, such as dtype=float32.")] = "",
    seed: int = 0,
) -> None:
    """Score a model through lm-eval, with fast local generation."""
    from lm_eval.utils import simple_parse_args_string

    from game24.report.rows import rank
    from game24.report.sources import find_sources
    from lm_eval_tasks import evaluation

    scoring = evaluation.Scoring(
        tasks=[name.strip() for names in tasks for name in names.split(",")],
        puzzles=puzzles,
        shuffle=shuffle,
        template=template,
        limit=limit,
        samples=samples,
        max_tokens=max_tokens,
        chat=chat,
        backend=backend,
        model_args=simple_parse_args_string(model_args),
        seed=seed,
    )
    evaluation.evaluate(model, out, scoring)
    print_boards(rank(find_sources([out]).runs))


def report(
    paths: Annotated[list[Path], Argument(help="Run folders, lm-eval output, or response logs.")],
    out: Out,
    compare: Annotated[
        tuple[int, int] | None, Option(metavar="ROW ROW", help="A paired test of two rows.")
    ] = None,
) -> None:
    """Build a leaderboard, with figures, from any mix of runs."""
    from game24.report import rows, write_report

    written = write_report(paths, out)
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


def include_path() -> None:
    """Print the --include_path for an lm_eval that does not see our tasks."""
    print(INCLUDE_PATH)
