"""`game24 check` and `game24 solve`."""

import json
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from checker import Puzzle, Verdict, check, solve
from game24 import library
from game24.cli.display import plain, print_counts, print_cut_offs
from game24.cli.options import Chat, ChosenGame, MaxTokens, NamedFields


def _place(verdict: Verdict) -> str:
    at_answer = verdict.failed_step == verdict.answer_step
    if verdict.steps.outcome in ("cut_off", "no_path"):
        return {"cut_off": "cut off", "no_path": "no steps written"}[verdict.steps.outcome]
    return "the answer line" if at_answer else f"step {verdict.failed_step}"


def _print_summary(verdicts: Iterable[Verdict | None]) -> None:
    reasons, places, outcomes = (Counter[str]() for _ in range(3))
    failed_requests = sound = false_claims = 0
    for verdict in verdicts:
        if verdict is None:
            failed_requests += 1
            continue
        outcomes[verdict.steps.outcome] += 1
        sound += verdict.steps.sound
        if not verdict.solved:
            reasons[str(verdict.reason)] += 1
            places[_place(verdict)] += 1
            false_claims += verdict.false_claim
    scored, solved = outcomes.total(), outcomes.total() - reasons.total()
    print(f"Solved: {solved} of {scored} ({solved / (scored or 1):.1%})")
    print(f"Sound steps: {sound}")
    print(f"False claims: {false_claims}")
    if failed_requests:
        print(f"Failed requests, not scored: {failed_requests}")
    print_counts("Why responses failed", reasons)
    print_counts("Where", places)
    print_counts("Steps, of all responses", outcomes)
    print_cut_offs(reasons["cut_off"])


def check_file(
    file: Annotated[Path, Argument(help="A response log, a table or a run folder.")],
    fields: NamedFields,
    as_json: Annotated[
        bool, Option("--json", help="Print a verdict per row, as JSON Lines.")
    ] = False,
) -> None:
    """Rescore stored responses, with no model."""
    checked = library.check_each(file, fields.named if fields else None)
    if as_json:
        for source, response, verdict in checked:
            place = {} if source == file else {"file": str(source)}
            judged = verdict.as_dict() if verdict else {"solved": None, "error": "request failed"}
            print(
                json.dumps(place | {"line": response.line, "puzzle": str(response.puzzle)} | judged)
            )
        return
    for source, rows in groupby(checked, key=lambda row: row.source):
        if source != file:
            print(f"\n{plain(str(source))}")
        _print_summary(row.verdict for row in rows)


def _outcome(verdict: Verdict) -> str:
    if verdict.says_no_solution and verdict.reason in (None, "no_answer"):
        rightly = "Right: there is no solution"
        return (
            rightly
            if verdict.solved
            else "Wrong: it says that there is no solution, but there is one"
        )
    if verdict.reason == "cut_off":
        return "Not solved: cut off. A larger --max-tokens would let it go on"
    return f"Not solved: {verdict.reason.replace('_', ' ')}" if verdict.reason else "Solved"


def solve_puzzle(
    *,
    numbers: Annotated[list[str], Argument(help="Two to nine whole numbers.")],
    target: Annotated[int | None, Option(help="24, for four numbers.")] = None,
    model: Annotated[str | None, Option(help="Ask this local model, not the solver.")] = None,
    game: ChosenGame,
    chat: Chat = False,
    max_tokens: MaxTokens = None,
) -> None:
    """Solve one puzzle. Exits with 1 if the solver finds no solution, or if the model is wrong."""
    puzzle = Puzzle.parse(" ".join(numbers), target)
    if model is None:
        expression = solve(puzzle)
        print(f"{expression} = {puzzle.target}" if expression else f"{puzzle} has no solution")
        raise Exit(0 if expression else 1)
    from lm_eval_tasks.evaluation import respond
    from lm_eval_tasks.scoring import Scoring

    reply = respond(model, puzzle, Scoring(game=game, chat=chat, max_tokens=max_tokens))
    verdict = check(puzzle, reply, cut_off=reply.cut_off)
    print(plain(reply), _outcome(verdict), sep="\n")
    raise Exit(0 if verdict.solved else 1)
