from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument, Option

from benchmarks import game, models, served, teachers
from benchmarks.timing import Setup

_FEATURES = {
    feature.__name__.replace("_", "-"): feature
    for feature in (
        *(game.start_up, game.check, game.solve, teachers.synthesize, teachers.tot, game.report),
        *(game.solve_countdown, served.eval_served, served.rate_limit),
        *(models.eval_student, models.eval_base, models.training),
    )
}


def main(
    features: Annotated[list[str] | None, Argument(help=", ".join(_FEATURES))] = None,
    scale: Annotated[list[int], Option(help="Times the usual size.")] = [1, 10],
    student: Annotated[Path | None, Option(exists=True, help="For eval-student.")] = None,
    responses: Annotated[list[Path], Option(exists=True, help="Response logs for check.")] = [],
    batch_size: Annotated[list[int], Option(help="Those that stock lm-eval tries.")] = [16, 8, 32],
    keep: Annotated[Path | None, Option(exists=True, help="A folder to keep output in.")] = None,
) -> None:
    """Print a Markdown table of timings. Run it on idle cores."""
    if unknown := set(features or ()) - _FEATURES.keys():
        raise typer.BadParameter(f"no feature {min(unknown)}")
    model, logs = student and str(student.resolve()), [path.resolve() for path in responses]
    print("| Case | Ours | Baseline | Its time | Ratio |\n| --- | --- | --- | --- | --- |")
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, chdir(keep or scratch):
        for name in features or _FEATURES:
            for times in scale:
                for result in _FEATURES[name](Setup(times, model, logs, batch_size)):
                    print(result, flush=True)


typer.run(main)
