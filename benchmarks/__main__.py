import math
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument, Option

from benchmarks import game, scoring, served, teachers, training
from benchmarks.timing import Setup
from checker.games.prompts import RESPONSE_BUDGET

_FEATURES = {
    feature.__name__.replace("_", "-"): feature
    for feature in (
        *(game.start_up, game.check, game.solve, game.solve_countdown, game.countdown_log),
        *(teachers.synthesize, teachers.tot, served.eval_served, served.rate_limit, game.report),
        *(scoring.eval_student, scoring.eval_countdown, scoring.eval_long, scoring.eval_base),
        *(scoring.solve_model, scoring.decoding_steps),
        *(training.training, training.training_steps, training.tune, training.grpo),
    )
}
_QUICK_SCALE, _QUICK_TOKENS = 0.1, 120

Given = Annotated[Path | None, Option(exists=True, resolve_path=True)]


def main(
    features: Annotated[list[str] | None, Argument(help=", ".join(_FEATURES))] = None,
    scale: Annotated[list[float], Option(min=0.01, help="Times the usual size.")] = [1, 10],
    quick: Annotated[
        bool, Option("--quick", help="A tenth of the size, short responses, and one setting.")
    ] = False,
    student: Given = None,
    countdown_student: Given = None,
    responses: Annotated[list[Path], Option(exists=True, help="Response logs for check.")] = [],
    llama_cpp: Annotated[
        Path | None, Option(exists=True, resolve_path=True, help="Its source tree, once built.")
    ] = None,
    slots: Annotated[list[int], Option(min=1, help="Those that llama.cpp tries.")] = [32, 16, 64],
    batch_size: Annotated[
        list[int], Option(min=0, help="Those that stock lm-eval tries, or 0 to leave it out.")
    ] = [16, 8, 32],
    patience: Annotated[
        float, Option(min=1, help="Stop either of those two at so many times our time.")
    ] = math.inf,
    keep: Annotated[Path | None, Option(exists=True, help="A folder to keep output in.")] = None,
) -> None:
    """Print a Markdown table of timings. Run it on idle cores.

    A feature that needs a student is left out unless one is given.
    """
    if unknown := set(features or ()) - _FEATURES.keys():
        raise typer.BadParameter(f"no feature {min(unknown)}")
    if quick:
        scale, slots, batch_size = [_QUICK_SCALE], slots[:1], batch_size[:1]
    most_tokens = _QUICK_TOKENS if quick else RESPONSE_BUDGET
    students = [path and str(path) for path in (student, countdown_student)]
    logs = [path.resolve() for path in responses]
    print("| Case | Ours | Baseline | Its time | Ratio |\n| --- | --- | --- | --- | --- |")
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, chdir(keep or scratch):
        for name in features or _FEATURES:
            for times in scale:
                setup = Setup(
                    times, *students, logs, llama_cpp, batch_size, slots, patience, most_tokens
                )
                for result in _FEATURES[name](setup):
                    print(result, flush=True)


typer.run(main)
