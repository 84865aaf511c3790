"""Find what there is to report on: lm-eval output, response logs and training histories."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from checker import Game24Error, select
from checker.games import GAMES
from game24_records.fields import Fields
from game24_records.files import read_json
from game24_records.lineage import Lineage, lineage_of
from game24_records.logs import NotResponses, read_responses
from game24_records.responses import Response

_DATE = r"\d{4}-\d\d-\d\dT[\d.-]+"
_RESULTS = re.compile(rf".*_({_DATE})\.json")
_SAMPLES = re.compile(rf"samples_(.+)_({_DATE})\.jsonl")
_LOG_SUFFIXES = {".jsonl", ".csv", ".tsv"}
_NOT_LOGS = {"train.jsonl", "validation.jsonl", "leaderboard.csv"}
_HISTORY = "trainer_state.json"


@dataclass(frozen=True)
class Run:
    """One model under one method. With no raw text, `stated` holds lm-eval's own figures."""

    model: str
    method: str
    source: Path
    responses: list[Response] = field(default_factory=list)
    lineage: Lineage = field(default_factory=Lineage)
    marks: tuple[str, ...] = ()
    stated: dict[str, Any] | None = None


@dataclass
class Sources:
    runs: list[Run] = field(default_factory=list)
    losses: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def _short(model: str) -> str:
    path = Path(model)
    return "/".join(path.parts[-2:]) if path.is_absolute() else model


def _lm_eval_run(results_file: Path, results: dict[str, Any], task: str) -> Run:
    config = results["configs"][task]
    metadata = config.get("metadata") or {}
    model = str(results.get("model_name") or results_file.parent.name)
    marks = {
        "oracle": any(one["name"] == "oracle" for one in config.get("filter_list") or ()),
        "shuffled": metadata.get("shuffle"),
        "own prompt": metadata.get("template"),
        "chat": results.get("chat_template_sha") or results["config"].get("chat"),
    }
    repeats = config.get("repeats", 1)
    return Run(
        model=_short(model),
        method=task.partition("_")[2] + (f" (k={repeats})" if repeats > 1 else ""),
        source=results_file,
        lineage=Lineage.from_dict(metadata["lineage"])
        if "lineage" in metadata
        else lineage_of(results_file.parent, model),
        marks=tuple(mark for mark, applies in marks.items() if applies),
    )


def _stated(results: dict[str, Any], task: str) -> dict[str, Any]:
    metrics = {key.partition(",")[0]: value for key, value in results["results"][task].items()}
    count = results["n-samples"][task]["effective"]
    selection = str((results["configs"][task].get("metadata") or {}).get("puzzles", "test"))
    try:
        puzzles = select(selection, task.partition("_")[0])[:count]
    except Game24Error:  # a user's file, which may have changed since
        puzzles = [f"{selection} #{number}" for number in range(count)]
    return {"success": metrics["success"], "sound": metrics["sound_steps"], "puzzles": puzzles}


def _lm_eval_runs(path: Path, date: str, only_task: str | None = None) -> Iterator[Run]:
    results = read_json(path)
    try:
        tasks = [task for task in results["configs"] if task.partition("_")[0] in GAMES]
        if not tasks:
            raise NotResponses(f"{path} holds none of our tasks")
        for task in [only_task] if only_task else tasks:
            run = _lm_eval_run(path, results, task)
            samples = path.with_name(f"samples_{task}_{date}.jsonl")
            if samples.exists():
                yield replace(run, source=samples, responses=read_responses(samples))
            else:
                marks = (*run.marks, "not rescored")
                yield replace(run, marks=marks, stated=_stated(results, task))
    except (KeyError, TypeError, AttributeError):
        raise NotResponses(f"{path} is not an lm-eval results file for our tasks") from None


def _log_runs(path: Path, fields: Fields | None, method: str = "unknown") -> Iterator[Run]:
    groups: dict[tuple[str, str], list[Response]] = defaultdict(list)
    for response in read_responses(path, fields):
        groups[response.model or path.stem, response.method or method].append(response)
    for (model, name), responses in groups.items():
        marks = tuple(mark for mark in ("assisted", "oracle") if getattr(responses[0], mark))
        yield Run(model, name, path, responses, marks=marks)


def _runs(path: Path, fields: Fields | None) -> Iterator[Run]:
    if match := _RESULTS.fullmatch(path.name):
        return _lm_eval_runs(path, match[1])
    if match := _SAMPLES.fullmatch(path.name):
        if results := next(path.parent.glob(f"*_{match[2]}.json"), None):
            return _lm_eval_runs(results, match[2], only_task=match[1])
        return _log_runs(path, fields, match[1].partition("_")[2])
    return _log_runs(path, fields)


def _candidates(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _NOT_LOGS:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _candidates(path)
        elif path.suffix.lower() in _LOG_SUFFIXES or path.name == _HISTORY:
            yield path
        elif _RESULTS.fullmatch(path.name) and not any(
            folder.glob(f"samples_*_{path.stem[-26:]}*")
        ):
            yield path  # else its sample logs speak for it


def _add_losses(sources: Sources, path: Path) -> None:
    run = path.parent.parent if path.parent.name.startswith("checkpoint-") else path.parent
    run = run.resolve().parent if run.name == "training" else run
    log = read_json(path).get("log_history", [])
    curve = [(entry["step"], entry["loss"]) for entry in log if "loss" in entry]
    if len(curve) > len(sources.losses.get(run.name, [])):
        sources.losses[run.name] = curve


def find_sources(paths: Sequence[Path], fields: Fields | None = None) -> Sources:
    """A foreign file is an error if it was named, and is noted if it only lies in a folder."""
    sources, seen = Sources(), set[Path]()
    for given in paths:
        if not given.exists():
            raise Game24Error(f"{given} does not exist")
        useful = False
        for path in _candidates(given) if given.is_dir() else [given]:
            try:
                if path.name == _HISTORY:
                    _add_losses(sources, path)
                else:
                    new = [run for run in _runs(path, fields) if run.source.resolve() not in seen]
                    seen.update(run.source.resolve() for run in new)
                    sources.runs += new
                useful = True
            except NotResponses as error:
                if path == given:
                    raise
                sources.skipped.append(str(error))
        if not useful:
            causes = f" ({sources.skipped[-1]})" if sources.skipped else ""
            raise Game24Error(f"{given} holds no results or response logs{causes}")
    return sources
