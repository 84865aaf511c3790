"""The functions that the commands are. Each imports its heavy libraries when it is called."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from checker import Verdict
from checker.games import Game
from game24.data import training_data
from game24_records.fields import Fields
from game24_records.files import PathLike
from game24_records.logs import stream_responses
from game24_records.puzzle_files import load_puzzles
from game24_records.responses import Response
from game24_records.usage import Usage
from lm_eval_tasks.scoring import Scoring
from synthesis.api.served_model import ServedModel
from synthesis.teachers import Synthesis, Synthesized

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

    from game24.comparison.run import ComparisonRun
    from game24.report import Report
    from game24.report.boards import Board
    from synthesis.api.jobs import ServedRun
    from synthesis.tot.run import Strategy


class Checked(NamedTuple):
    source: Path
    response: Response
    verdict: Verdict | None  # None where the request failed


class Scores(NamedTuple):
    boards: "list[Board]"
    used: Usage | None  # what was newly asked of a served model


def check_each(path: PathLike, fields: Mapping[str, str] | None = None) -> Iterator[Checked]:
    """The rows of `check_responses` in turn, so that a long log need not fit in memory."""
    from game24.judging import judge_each

    place, named = Path(path), Fields(fields or {})
    logs: list[tuple[Path, Iterable[Response]]]
    if place.is_dir():
        from game24.report.sources import find_sources

        logs = [(run.source, run.responses) for run in find_sources([place], named).runs]
    else:
        logs = [(place, stream_responses(place, named))]
    return (Checked(source, *pair) for source, some in logs for pair in judge_each(some))


def check_responses(path: PathLike, fields: Mapping[str, str] | None = None) -> list[Checked]:
    """Judge each response of a log or a run folder.

    >>> sum(row.verdict.solved for row in check_responses("log.csv", {"response": "output"}))
    """
    return list(check_each(path, fields))


def synthesize(out: PathLike, synthesis: Synthesis | None = None) -> Synthesized:
    """Build a dataset of checked traces.

    >>> synthesize("data", Synthesis(rows=100)).manifest.train_rows
    """
    return (synthesis or Synthesis()).write(out)


def tot(
    model: ServedModel,
    out: PathLike,
    puzzles: PathLike = "test",
    *,
    game: Game | None = None,
    limit: int | None = None,
    breadths: Iterable[int] = (5,),
    strategy: "Strategy" = "bfs",
    value_samples: int = 3,
) -> "ServedRun":
    """Run multi-step Tree of Thoughts on a served model.

    >>> tot(ServedModel("gpt-4o", max_cost=1), "runs/tot", limit=2).responses[0].verdict().solved
    """
    from synthesis.tot.run import Plan, run_tot

    found, plans = load_puzzles(puzzles, game), [Plan(b, strategy, value_samples) for b in breadths]
    return run_tot(model, out, found.puzzles[:limit], plans, game=found.game)


def evaluate(
    model: PathLike | ServedModel, out: PathLike, scoring: Scoring | None = None
) -> Scores:
    """Score a local or served model. The temperature is that of `scoring` or its task.

    >>> evaluate("HuggingFaceTB/SmolLM2-135M", "runs/base", Scoring(limit=4)).boards[0].rows[0]
    """
    from game24.report.boards import rank
    from game24.report.sources import find_sources
    from lm_eval_tasks import evaluation

    used = evaluation.evaluate(model, out, scoring or Scoring())
    return Scores(rank(find_sources([Path(out)]).runs), used)


def _recipe(
    recipe: PathLike | None, overrides: Mapping[str, Any] | None, game: Game | None
) -> dict[str, Any]:
    from trl_recipes import recipes

    return recipes.load(str(recipe or recipes.default(game))) | dict(overrides or {})


def distill(
    out: PathLike,
    *,
    recipe: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    data: PathLike | None = None,
    game: Game | None = None,
    teacher: str | None = None,
    rows: int | None = None,
    hold_out: PathLike | None = None,
    scoring: Scoring | None = None,
    chat: bool | None = None,
    score_base: bool = True,
) -> "Report":
    """Make data, train a student into `out/model`, and score it before and after.

    >>> distill("runs/student", overrides={"learning_rate": 3e-4}).rows[0].success
    """
    settings = _recipe(recipe, overrides, game)
    seed = settings.get("seed", 0)
    made = training_data(data, game=game, teacher=teacher, rows=rows, seed=seed, hold_out=hold_out)
    from game24 import pipeline

    return pipeline.distill(settings, made, out, scoring=scoring, chat=chat, score_base=score_base)


def tune(
    out: PathLike,
    *,
    recipe: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    data: PathLike | None = None,
    game: Game | None = None,
    teacher: str | None = None,
    rows: int | None = None,
    trials: int = 20,
    storage: str | None = None,
    limit: int | None = None,
    chat: bool | None = None,
) -> "FrozenTrial":
    """Search a recipe's hyperparameters on validation puzzles, and write `out/best.yaml`.

    >>> tune("runs/tune", trials=5).params
    """
    settings = _recipe(recipe, overrides, game)
    made = training_data(data, game=game, teacher=teacher, rows=rows, seed=settings.get("seed", 0))
    from game24 import pipeline

    return pipeline.tune(
        settings, made, out, trials=trials, storage=storage, limit=limit, chat=chat
    )


def comparison(
    file: PathLike,
    out: PathLike,
    *,
    base_url: str | None = None,
    replace: Mapping[str, str] | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
) -> "ComparisonRun":
    """A whole comparison, ready to `estimate()` or to `run()`.

    >>> print(comparison("paper", "runs/paper").estimate())
    """
    from game24.comparison.file import read_comparison
    from game24.comparison.run import ComparisonRun

    return ComparisonRun(read_comparison(file, replace), Path(out), base_url, limit, max_cost)


def write_report(
    paths: Sequence[PathLike], out: PathLike, fields: Mapping[str, str] | None = None
) -> "Report":
    """Build a leaderboard from any mix of run folders and response logs.

    >>> write_report(["runs/base", "log.csv"], "runs/leaderboard").page
    """
    from game24 import report

    return report.write_report(list(map(Path, paths)), Path(out), fields=Fields(fields or {}))
