"""`game24 eval` and `game24 include-path`."""

from typing import Annotated

from typer import Argument, Option

from checker import Game24Error
from game24 import library
from game24.cli.display import print_boards, print_estimate, print_new_usage
from game24.cli.options import (
    Chat,
    ChosenGame,
    DryRun,
    Generation,
    Limit,
    Out,
    Puzzles,
    Seed,
    Server,
    parse_settings,
)
from lm_eval_tasks import INCLUDE_PATH
from lm_eval_tasks.scoring import Scoring
from synthesis.api.served_model import ServedModel


def evaluate(
    *,
    model: Annotated[
        str, Argument(help="A Hugging Face name, a model or adapter folder, or a served model.")
    ],
    out: Out,
    tasks: Annotated[list[str], Option(help="Names, with commas [<game>_onestep_tot].")] = [],
    game: ChosenGame,
    puzzles: Puzzles = "test",
    shuffle: Annotated[bool, Option("--shuffle", help="Give the numbers out of order.")] = False,
    template: Annotated[str | None, Option(help="A prompt file, with {input} in it.")] = None,
    limit: Limit = None,
    samples: Annotated[int | None, Option(min=2, help="k for tasks that sample [100].")] = None,
    shots: Annotated[int | None, Option(min=0, help="Demonstrations in the prompt [5].")] = None,
    chat: Chat = False,
    generation: Generation,
    seed: Seed = None,
    backend: Annotated[str | None, Option(help="Another lm-eval model type, such as vllm.")] = None,
    model_args: Annotated[str, Option(help="As for lm_eval, such as dtype=float32.")] = "",
    server: Server,
    dry_run: DryRun = False,
) -> None:
    """Score a local or served model through lm-eval."""
    scoring = Scoring(
        tasks=[name.strip() for names in tasks for name in names.split(",")],
        puzzles=puzzles,
        game=game,
        shuffle=shuffle,
        template=template,
        limit=limit,
        samples=samples,
        shots=shots,
        chat=chat,
        seed=seed,
        backend=backend,
        model_args=parse_settings(model_args, "--model-args"),
        **generation,
    )
    if server and not (server.get("base_url") or backend):
        raise Game24Error("options for a served model need --base-url")
    scored = ServedModel(model, **server) if server else model
    if dry_run:
        from lm_eval_tasks.evaluation import estimate

        print_estimate(*estimate(scored, out, scoring))
        return
    boards, used = library.evaluate(scored, out, scoring)
    print_boards(boards)
    if used:
        print_new_usage(used, ServedModel(model, **server).known_price)


def include_path() -> None:
    """Print the --include_path for an lm_eval that does not see our tasks."""
    print(INCLUDE_PATH)
