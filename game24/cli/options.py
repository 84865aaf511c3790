"""Options that several commands take."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from checker import Game24Error
from checker.games import GAMES, Game, game_named
from game24.cli.groups import Group
from game24_records.fields import Fields
from synthesis.api.prices import parse_price
from synthesis.api.served_model import ServedModel

Out = Annotated[Path, Option(help="Folder for the results.")]
PUZZLES_HELP = (
    "test, validation, train, all, fresh, upto20, upto50, unsolvable, ranks such as 1-100, "
    "cd3, cd4, cd5, or a file."
)
Puzzles = Annotated[str, Option(help=PUZZLES_HELP)]
HoldOut = Annotated[
    str | None, Option(metavar="PUZZLES", help="Further puzzles to keep out, such as 1263-1362.")
]
Limit = Annotated[int | None, Option(min=1, help="Use only the first so many puzzles.")]
Rows = Annotated[int | None, Option(min=1, help="Rows for a program to write.")]
Chat = Annotated[bool, Option("--chat", help="Apply the model's chat template.")]
MaxTokens = Annotated[
    int | None, Option(min=1, help="Response budget [1480, or 16000 for a served model].")
]
Seed = Annotated[int | None, Option(min=0, help="For all that is random, on a server too.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the cost, and ask nothing.")]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def parse_settings(written: str | list[str], flag: str) -> dict[str, Any]:
    """`a=1,b=high`, a JSON object, or a list of pairs, whose values may then hold commas."""
    if isinstance(written, str) and written.lstrip().startswith("{"):
        try:
            return dict(json.loads(written))
        except (ValueError, RecursionError) as error:
            raise Game24Error(f"{flag} is not valid JSON: {error}") from None
    settings: dict[str, Any] = {}
    for pair in filter(None, written.split(",") if isinstance(written, str) else written):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise Game24Error(f"{flag} takes pairs such as name=value")
        settings[name] = {"True": True, "False": False, "None": None}.get(value, value)
        with suppress(ValueError):
            settings[name] = json.loads(value)
    return settings


def _game(
    game: Annotated[
        str | None,
        Option(metavar="|".join(GAMES), help="By default, as the puzzles are, or game24."),
    ] = None,
) -> Game | None:
    return None if game is None else game_named(game)


def _fields(
    field: Annotated[
        list[str], Option(metavar="OURS=YOURS", help="A log's own key, as in response=output.")
    ] = [],
) -> Fields | None:
    return Fields.parse(field) if field else None


def _server(
    base_url: Annotated[str | None, Option(help="An OpenAI-compatible server, with /v1.")] = None,
    concurrency: Annotated[int | None, Option(min=1, help="Most requests in flight [32].")] = None,
    timeout: Annotated[float | None, Option(min=0.01, help="Seconds for one try [900].")] = None,
    max_cost: Annotated[float | None, Option(help="Dollars, over all runs in the folder.")] = None,
    price: Annotated[str | None, Option(metavar="IN,OUT", help="Dollars a million tokens.")] = None,
    allow_cut_offs: Annotated[
        bool | None, Option("--allow-cut-offs", help="Go on though the first replies are cut off.")
    ] = None,
) -> dict[str, Any]:
    return given(
        base_url=base_url,
        concurrency=concurrency,
        timeout=timeout,
        max_cost=max_cost,
        price=price and parse_price(price),
        allow_cut_offs=allow_cut_offs,
    )


def _generation(
    max_tokens: MaxTokens = None,
    temperature: Annotated[float | None, Option(help="[The task's, or 0.7 for a teacher.]")] = None,
    system: Annotated[str | None, Option(help="A system prompt.")] = None,
    reasoning_effort: Annotated[str | None, Option(help="Such as low or high.")] = None,
    gen_kwargs: Annotated[str, Option(help="Further settings, such as top_p=0.9.")] = "",
) -> dict[str, Any]:
    further = parse_settings(gen_kwargs, "--gen-kwargs") | given(reasoning_effort=reasoning_effort)
    return given(
        max_tokens=max_tokens, temperature=temperature, system=system, generation=further or None
    )


ChosenGame = Annotated[Game | None, Group(_game)]
NamedFields = Annotated[Fields | None, Group(_fields)]
Server = Annotated[dict[str, Any], Group(_server)]
Generation = Annotated[dict[str, Any], Group(_generation)]


def _served_model(
    server: Server,
    generation: Generation,
    model: Annotated[
        str | None, Option(help="The teacher model [gpt-4o]. The key comes from OPENAI_API_KEY.")
    ] = None,
) -> ServedModel | None:
    settings = server | generation | given(model=model)
    return ServedModel(**settings) if settings else None


Served = Annotated[ServedModel | None, Group(_served_model)]
