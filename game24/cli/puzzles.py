"""`game24 check` and `game24 solve`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from checker import check, solve
from checker.puzzle import format_hand, parse_hand
from game24.cli.display import plain, print_counts
from game24.cli.options import Chat


def check_file(
    file: Annotated[Path, Argument(help="A response log, a CSV or an lm-eval sample log.")],
    as_json: Annotated[
        bool, Option("--json", help="Print a verdict per row, as JSON Lines.")
    ] = False,
) -> None:
    """Rescore stored responses, with no model."""
    from game24.judging import judge_all
    from game24_records.responses import read_responses

    responses = read_responses(file)
    keys = [(r.puzzle, r.text) for r in responses if r.text is not None]
    judged = judge_all(keys)
    if as_json:
        for response in responses:
            failed = {"solved": None, "error": "request failed"}
            verdict = failed if response.text is None else judged[response.puzzle, response.text]
            print(json.dumps({"line": response.line, "puzzle": response.puzzle} | verdict))
        return
    verdicts = [judged[key] for key in keys]
    unsolved = [verdict for verdict in verdicts if not verdict["solved"]]
    solved = len(verdicts) - len(unsolved)
    print(f"Solved: {solved} of {len(verdicts)} ({solved / (len(verdicts) or 1):.1%})")
    print(f"Sound steps: {sum(verdict['steps']['sound'] for verdict in verdicts)}")
    print(f"False claims: {sum(verdict['reason'] != 'no_answer' for verdict in unsolved)}")
    if len(keys) < len(responses):
        print(f"Failed requests, not scored: {len(responses) - len(keys)}")
    print_counts("Why responses failed", Counter(verdict["reason"] for verdict in unsolved))
    print_counts(
        "Where (4 is the answer line)", Counter(f"step {v['failed_step']}" for v in unsolved)
    )


def solve_puzzle(
    numbers: Annotated[list[str], Argument(help="Four whole numbers.")],
    model: Annotated[str | None, Option(help="Ask this local model, not the solver.")] = None,
    chat: Chat = False,
) -> None:
    """Solve one puzzle. Exits with 1 if it ends unsolved."""
    puzzle = format_hand(parse_hand(" ".join(numbers)))
    if model is None:
        expression = solve(puzzle)
        print(f"{expression} = 24" if expression else f"{puzzle} has no solution")
        raise Exit(0 if expression else 1)
    from lm_eval_tasks.evaluation import respond

    response = respond(model, puzzle, chat=chat)
    print(plain(response))
    reason = check(puzzle, response).reason
    print(f"Not solved: {reason.replace('_', ' ')}" if reason else "Solved")
    raise Exit(1 if reason else 0)
