"""Find what there is to report on: lm-eval output, response logs and training histories."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from checker import Game24Error
from checker.games import game_of
from game24.report.lm_eval_runs import lm_eval_runs
from game24.report.runs import UNKNOWN_METHOD, Method, Run, last_written
from game24_records.fields import Fields
from game24_records.files import PathLike, read_json
from game24_records.logs import NotResponses, read_responses
from game24_records.responses import Response
from game24_records.secrets import without_secrets

_DATE = r"\d{4}-\d\d-\d\dT[\d.-]+"
_RESULTS = re.compile(rf".*_({_DATE})\.json")
_SAMPLES = re.compile(rf"samples_(.+)_({_DATE})\.jsonl")
_LOG_SUFFIXES = {".jsonl", ".csv", ".tsv"}
_NOT_LOGS = {"train.jsonl", "validation.jsonl", "leaderboard.csv"}
_HISTORY = "trainer_state.json"


Names = Mapping[str, str] | Mapping[Path, str]
LossCurves = dict[str, list[tuple[int, float]]]


@dataclass
class Sources:
    runs: list[Run] = field(default_factory=list)
    losses: LossCurves = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat = without_secrets(settings)
    further = flat.pop("generation") if isinstance(flat.get("generation"), dict) else {}
    return {name: value for name, value in (flat | further).items() if value is not None}


def _log_runs(path: Path, fields: Fields | None, method: str = UNKNOWN_METHOD) -> Iterator[Run]:
    groups: dict[object, list[Response]] = defaultdict(list)
    for one in read_responses(path, fields):
        settings = repr(sorted(one.settings.items()))
        groups[one.model, one.method, settings].append(one)
    for responses in groups.values():
        first = responses[0]
        yield Run(
            model=first.model or path.stem,
            origin=first.model or path.stem,
            method=Method(
                first.method or method,
                assisted=any(response.assisted for response in responses),
                oracle=any(response.oracle for response in responses),
            ),
            game=game_of(response.puzzle for response in responses),
            source=path,
            date=last_written(path),
            responses=responses,
            settings=_flat(first.settings),
        )


def _runs(path: Path, fields: Fields | None) -> Iterator[Run]:
    if match := _RESULTS.fullmatch(path.name):
        return lm_eval_runs(path, match[1])
    if match := _SAMPLES.fullmatch(path.name):
        if results := next(path.parent.glob(f"*_{match[2]}.json"), None):
            return lm_eval_runs(results, match[2], only_task=match[1])
        runs = _log_runs(path, fields, match[1].partition("_")[2])
        return (replace(run, by_document=True) for run in runs)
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


def _with_names(runs: list[Run], names: Names) -> list[Run]:
    """Where a path holds several models, each keeps its own name after the given one."""
    by_path = {Path(path).resolve(): name for path, name in names.items()}
    holders = {}
    for run in runs:
        source = run.source.resolve()
        holders[run] = next((path for path in (source, *source.parents) if path in by_path), None)
    for path, name in by_path.items():
        if path not in holders.values():
            raise Game24Error(f"no run in this report comes from {path}, so none is named {name!r}")

    def named(run: Run) -> Run:
        if not (path := holders[run]):
            return run
        alone = all(other.origin == run.origin for other in runs if holders[other] == path)
        name = by_path[path] if alone else f"{by_path[path]} ({run.model})"
        return replace(run, model=name, named=True)

    return list(map(named, runs))


def find_sources(
    paths: Sequence[PathLike], fields: Fields | None = None, names: Names | None = None
) -> Sources:
    """A foreign file is an error if it was named, and is noted if it only lies in a folder."""
    sources, seen = Sources(), set[Path]()
    for given in map(Path, paths):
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
    return replace(sources, runs=_with_names(sources.runs, names or {}))
