"""`game24 distill`, `game24 tune` and `game24 recipes`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from game24.cli.display import plain, print_boards
from game24.cli.options import ChosenGame, HoldOut, Limit, MaxTokens, Puzzles, Rows
from lm_eval_tasks.scoring import Scoring

Recipe = Annotated[
    str | None, Option(metavar="NAME|FILE", help="By default, the one for this hardware.")
]
Data = Annotated[Path | None, Option(help="A dataset folder. By default, the search teacher's.")]
Model = Annotated[str | None, Option(help="The base model, in place of the recipe's.")]
Teacher = Annotated[str | None, Option(help="The program that writes the data [search].")]
Chat = Annotated[
    bool | None, Option(help="Go through the chat template. By default, if the model has one.")
]


def _load(recipe: str | None, model: str | None, seed: int | None) -> tuple[str, dict[str, Any]]:
    from trl_recipes import recipes as catalogue

    name = recipe or catalogue.default()
    overrides = {"model_name_or_path": model, "seed": seed}
    given = {key: value for key, value in overrides.items() if value is not None}
    return Path(name).stem, catalogue.load(name) | given


def distill(
    game: ChosenGame,
    recipe: Recipe = None,
    data: Data = None,
    teacher: Teacher = None,
    out: Annotated[Path | None, Option(help="By default, runs/<recipe>.")] = None,
    model: Model = None,
    seed: Annotated[int | None, Option(min=0, help="For the data and the training.")] = None,
    rows: Rows = None,
    hold_out: HoldOut = None,
    puzzles: Puzzles = "test",
    max_tokens: MaxTokens = None,
    score_base: Annotated[bool, Option(help="Score the base model too.")] = True,
    limit: Limit = None,
    chat: Chat = None,
) -> None:
    """Make data, train a student, and score it before and after."""
    name, settings = _load(recipe, model, seed)
    from game24 import pipeline
    from game24.data import training_data

    out = out or Path("runs", name)
    source = training_data(
        data, game=game, teacher=teacher, rows=rows, seed=settings.get("seed", 0), hold_out=hold_out
    )
    scoring = Scoring(puzzles=puzzles, limit=limit, max_tokens=max_tokens)
    report = pipeline.distill(
        settings, source, out, scoring=scoring, chat=chat, score_base=score_base
    )
    print_boards(report.boards)
    attempts = (
        a for row in report.rows if row.teacher for some in row.attempts.values() for a in some
    )
    if example := next((response for response, verdict in attempts if verdict.solved), None):
        print(f"\nThe student on {example.puzzle}:\n{plain(example.text or '')}")
    print(f"\nModel: {out / 'model'}\nReport: {report.page}")


def tune(
    game: ChosenGame,
    recipe: Recipe = None,
    data: Data = None,
    teacher: Teacher = None,
    trials: Annotated[int, Option(min=1, help="Trials in all, over every worker.")] = 20,
    out: Annotated[Path | None, Option(help="By default, runs/<recipe>-tune.")] = None,
    storage: Annotated[str | None, Option(help="An Optuna URL that workers share.")] = None,
    model: Model = None,
    rows: Rows = None,
    limit: Limit = None,
    chat: Chat = None,
) -> None:
    """Search a recipe's hyperparameters with Optuna, on validation puzzles."""
    name, settings = _load(recipe, model, None)
    from game24 import pipeline
    from game24.data import training_data

    out = out or Path("runs", f"{name}-tune")
    source = training_data(
        data, game=game, teacher=teacher, rows=rows, seed=settings.get("seed", 0)
    )
    best = pipeline.tune(
        settings, source, out, trials=trials, storage=storage, limit=limit, chat=chat
    )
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
