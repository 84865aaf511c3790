"""`game24 distill`, `game24 tune` and `game24 recipes`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from checker.games import Game
from game24 import library
from game24.cli.display import plain, print_boards
from game24.cli.options import (
    ChosenGame,
    HoldOut,
    Limit,
    MaxTokens,
    Puzzles,
    Rows,
    given,
    parse_settings,
)
from lm_eval_tasks.scoring import Scoring

Recipe = Annotated[str | None, Option(metavar="NAME|FILE", help="See `game24 recipes`.")]
Data = Annotated[Path | None, Option(help="A dataset folder. By default, the search teacher's.")]
Model = Annotated[str | None, Option(help="The base model, in place of the recipe's.")]
Teacher = Annotated[str | None, Option(help="The program that writes the data [search].")]
Chat = Annotated[
    bool | None, Option(help="Go through the chat template. By default, if the model has one.")
]


Overrides = Annotated[
    list[str],
    Option("--set", metavar="KEY=VALUE", help="Any key of the recipe, such as report_to=wandb."),
]


def _overrides(pairs: list[str], model: str | None, seed: int | None = None) -> dict[str, Any]:
    settings = parse_settings(pairs, "--set")
    return settings | given(model_name_or_path=model, seed=seed)


def _name(recipe: str | None, game: Game | None) -> str:
    from trl_recipes import recipes as catalogue

    return Path(recipe or catalogue.default(game)).stem


def distill(
    game: ChosenGame,
    recipe: Recipe = None,
    data: Data = None,
    teacher: Teacher = None,
    out: Annotated[Path | None, Option(help="By default, runs/<recipe>.")] = None,
    model: Model = None,
    overrides: Overrides = [],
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
    out = out or Path("runs", _name(recipe, game))
    report = library.distill(
        out,
        recipe=recipe,
        overrides=_overrides(overrides, model, seed),
        data=data,
        game=game,
        teacher=teacher,
        rows=rows,
        hold_out=hold_out,
        scoring=Scoring(puzzles=puzzles, limit=limit, max_tokens=max_tokens),
        chat=chat,
        score_base=score_base,
    )
    print_boards(report.boards)
    attempts = (a for row in report.rows if row.entry.teacher for a in row.score.attempts)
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
    overrides: Overrides = [],
    rows: Rows = None,
    limit: Limit = None,
    chat: Chat = None,
) -> None:
    """Search a recipe's hyperparameters with Optuna, on validation puzzles."""
    out = out or Path("runs", f"{_name(recipe, game)}-tune")
    best = library.tune(
        out,
        recipe=recipe,
        overrides=_overrides(overrides, model),
        data=data,
        game=game,
        teacher=teacher,
        rows=rows,
        trials=trials,
        storage=storage,
        limit=limit,
        chat=chat,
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
