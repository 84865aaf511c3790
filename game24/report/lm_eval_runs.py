"""Read the runs of an lm-eval results file, with their sample logs."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from checker import Game24Error, Puzzle
from checker.games import GAME24, Game, game_named
from checker.games.prompts import SHOTS
from game24.report.runs import Method, Picker, Run, StatedScore, last_written
from game24_records.files import read_json
from game24_records.lineage import Lineage, lineage_of
from game24_records.logs import NotResponses, read_responses
from game24_records.secrets import without_secrets
from lm_eval_tasks.models.arguments import deciding

_Json = dict[str, Any]
_PICKERS: tuple[Picker, ...] = ("vote", "oracle")


def _short(model: str) -> str:
    path = Path(model)
    return "/".join(path.parts[-2:]) if path.is_absolute() else model


def _metrics(results: _Json, task: str) -> dict[str, Any]:
    return {key.partition(",")[0]: value for key, value in results["results"][task].items()}


def _model_arguments(config: _Json) -> _Json:
    given = config.get("model_args") or {}
    if isinstance(given, str):
        return {name: value for name, _, value in (p.partition("=") for p in given.split(","))}
    return dict(given)


def _settings(results: _Json, task: _Json) -> _Json:
    """Under the names that our own logs use."""
    config, metadata = results["config"], task["metadata"]
    arguments, generation = _model_arguments(config), dict(task.get("generation_kwargs") or {})
    # Results that name no game say 0 shots for the five-shot prompt.
    shots = (
        task.get("num_fewshot") if "game" in metadata else 0 if metadata.get("template") else SHOTS
    )
    sampled = generation.pop("do_sample", True)
    generation.pop("until", None)
    settings = {
        **{name: value for name, value in deciding(arguments).items() if name != "model"},
        "backend": config.get("model"),
        "host": urlsplit(str(arguments.get("base_url") or "")).hostname,
        "shots": shots,
        "system": results.get("system_instruction"),
        "chat": bool(results.get("chat_template_sha") or config.get("chat")),
        "shuffled": bool(metadata.get("shuffle")),
        "template": metadata.get("template"),
        "max_tokens": generation.pop("max_gen_toks", None),
        **generation,
        "temperature": generation.get("temperature") if sampled else 0.0,
        "seed": config.get("seed", config.get("torch_seed")),
        "refused": config.get("refused_settings") or None,
    }
    for name in settings["refused"] or ():
        settings[name] = None  # the server used its own
    return {name: value for name, value in without_secrets(settings).items() if value is not None}


def _run(path: Path, results: _Json, task: _Json) -> Run:
    metadata, date = task["metadata"], results.get("date")
    model = str(results.get("model_name") or path.parent.name)
    filters = {one["name"] for one in task.get("filter_list") or ()}
    picker = next((name for name in _PICKERS if name in filters), None)
    return Run(
        model=_short(model),
        origin=model,
        method=Method(
            metadata["method"], picker, task.get("repeats", 1), oracle=picker == "oracle"
        ),
        game=game_named(metadata.get("game", GAME24.name)),
        source=path,
        date=datetime.fromtimestamp(date, UTC) if date else last_written(path),
        settings=_settings(results, task),
        by_document=True,
        lineage=Lineage.from_dict(metadata["lineage"])
        if "lineage" in metadata
        else lineage_of(path.parent, model),
        version=results.get("game24_distill_version"),
    )


def _stated(results: _Json, task: str, game: Game) -> StatedScore:
    count = results["n-samples"][task]["effective"]
    selection = str(results["configs"][task]["metadata"].get("puzzles", "test"))
    puzzles: list[Puzzle]
    try:
        puzzles = game.select(selection)[:count]
    except Game24Error:
        puzzles = []
    return StatedScore(selection, count, tuple(puzzles), _metrics(results, task))


def lm_eval_runs(path: Path, date: str, only_task: str | None = None) -> Iterator[Run]:
    """`date` is as it stands in the names of the results file and its sample logs."""
    results = read_json(path)
    try:
        tasks = [task for task in results["configs"] if "sound_steps" in _metrics(results, task)]
        if only_task:
            tasks = [task for task in tasks if task == only_task]
        if not tasks:
            raise NotResponses(f"{path} holds none of our tasks")
        for task in tasks:
            run = _run(path, results, results["configs"][task])
            samples = path.with_name(f"samples_{task}_{date}.jsonl")
            if samples.exists():
                yield replace(run, source=samples, responses=read_responses(samples))
            else:
                yield replace(run, stated=_stated(results, task, run.game))
    except (KeyError, TypeError, AttributeError):
        raise NotResponses(f"{path} is not an lm-eval results file for our tasks") from None
