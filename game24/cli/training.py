"""`game24 distill`, `game24 tune` and `game24 recipes`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from game24.cli.display import plain, print_boards
from game24.cli.options import HoldOut, Limit, Puzzles, Rows
from synthesis.programs.lookup_curriculum import DEFAULT_ROWS

Recipe = Annotated[
    str | None, Option(metavar="NAME|FILE", help="By default, the one for this hardware.")
]
Data = Annotated[Path | None, Option(help="A dataset folder. By default, the search teacher's.")]
Model = Annotated[str | None, Option(help="The base model, in place of the recipe's.")]


def _load(recipe: str | None, model: str | None, seed: int | None) -> tuple[str, dict[str, Any]]:
    from trl_recipes import recipes as catalogue

    name = recipe or catalogue.default()
    overrides = {"model_name_or_path": model, "seed": seed}
    given = {key: value for key, value in overrides.items() if value is not None}
    return Path(name).stem, catalogue.load(name) | given


def distill(
    recipe: Recipe = None,
    data: Data = None,
    out: Annotated[Path | None, Option(help="By default, runs/<recipe>.")] = None,
    model: Model = None,
    seed: Annotated[int | None, Option(min=0, help="For the data and the training.")] = None,
    rows: Rows = DEFAULT_ROWS,
    hold_out: HoldOut = None,
    puzzles: Puzzles = "test",
    limit: Limit = None,
) -> None:
    """Make data, train a student, and score it before and after."""
    name, settings = _load(recipe, model, seed)
    from game24 import pipeline
    from game24.data import DataSource
    from lm_eval_tasks.evaluation import Scoring

    out = out or Path("runs", name)
    source = DataSource(data, rows, settings.get("seed", 0), hold_out)
    report = pipeline.distill(settings, source, out, scoring=Scoring(puzzles=puzzles, limit=limit))
    print_boards(report.boards)
    attempts = (
        a for row in report.rows if row.teacher for some in row.attempts.values() for a in some
    )
    if example := next((response for response, verdict in attempts if verdict["solved"]), None):
        print(f"\nThe student on {example.puzzle}:\n{plain(example.text or '')}")
    print(f"\nModel: {out / 'model'}\nReport: {report.page}")


def tune(
    recipe: Recipe = None,
    data: Data = None,
    trials: Annotated[int, Option(min=1, help="Trials in all, over every worker.")] = 20,
    out: Annotated[Path | None, Option(help="By default, runs/<recipe>-tune.")] = None,
    storage: Annotated[str | None, Option(help="An Optuna URL that workers share.")] = None,
    model: Model = None,
    rows: Rows = DEFAULT_ROWS,
    limit: Limit = None,
) -> None:
    """Search a recipe's hyperparameters with Optuna, on validation puzzles."""
    name, settings = _load(recipe, model, None)
    from game24 import pipeline
    from game24.data import DataSource

    out = out or Path("runs", f"{name}-tune")
    source = DataSource(data, rows, settings.get("seed", 0))
    best = pipeline.tune(settings, source, out, trials=trials, storage=storage, limit=limit)
    print(f"Trial {best.number} solved {best.value:.0%} of the validation puzzles: {best.params}")
    print(f"Recipe: {out / 'best.yaml'}")


def recipes(name: Annotated[str | None, Argument(help="Print this recipe's path.")] = None) -> None:
    """List the recipes, or print the path of one."""
    from trl_recipes import recipes as catalogue

    if name:
        print(catalogue.find(name))
        return
    for known, path in catalogue.built_in().items():
        print(f"{known:20}{catalogue.summary(path)}")
