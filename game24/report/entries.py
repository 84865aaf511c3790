"""Turn runs into the entries of a report: each once, with seeds together, under its own label."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

from checker import Puzzle
from checker.games.prompts import SHOTS
from checker.vote import SELECTORS, oracle
from game24.report.runs import Method, Run
from game24_records.lineage import Lineage
from game24_records.responses import Response

_LONGEST_VALUE = 32
# Worth showing whenever they are otherwise. The prompt's other settings are among a row's notes.
_USUAL = {"shots": SHOTS, "system": None, "refused": None}
# These differ between models as a matter of course, and so are shown only within one model.
_COMPARED_ACROSS_MODELS = ("temperature", "max_tokens", "top_p", "top_k", "reasoning_effort")


@dataclass(frozen=True, eq=False)
class Entry:
    """A run, or several that differ only in their seeds."""

    runs: tuple[Run, ...]
    variant: tuple[str, ...] = ()  # what tells it from other entries of this model and method
    unlike_others: tuple[str, ...] = ()  # further settings that bear on a comparison

    @property
    def model(self) -> str:
        return self.runs[0].model

    @property
    def method(self) -> Method:
        return self.runs[0].method

    @property
    def lineage(self) -> Lineage:
        return reduce(Lineage.then, (run.lineage for run in self.runs))

    @property
    def teacher(self) -> str | None:
        return self.runs[0].lineage.teacher

    @property
    def settings(self) -> dict[str, Any]:
        """With a list for the seed, if there are several."""
        settings = dict(self.runs[0].settings)
        if len(self.runs) > 1:
            settings["seed"] = [run.settings.get("seed") for run in self.runs]
        return settings

    @property
    def apart(self) -> str:
        return ", ".join(self.variant + self.unlike_others)

    @property
    def label(self) -> str:
        return ", ".join((self.model, str(self.method), *self.variant))


def _repicked(run: Run, method: Method, pick: Callable[[Response], str | None]) -> Run:
    def anew(response: Response) -> Response:
        text = pick(response)
        return response if text == response.text else replace(response, text=text, finish=None)

    return replace(run, method=method, responses=list(map(anew, run.responses)))


def _best_path(response: Response) -> str | None:
    text = response.text
    return text if text is None else oracle(response.puzzle, (text, *response.finalists))


def _pick_by(choose: Callable[[Puzzle, Sequence[str]], str]) -> Callable[[Response], str | None]:
    return lambda one: choose(one.puzzle, one.samples) if one.samples else one.text


def _other_picks(run: Run) -> Iterator[Run]:
    """What the same samples, or the same search, score when the answer is picked another way."""
    if any(len(response.finalists) > 1 for response in run.responses):
        yield _repicked(run, replace(run.method, picker="any_path", oracle=True), _best_path)
    if run.method.picker == "vote" and run.responses:
        method = replace(run.method, picker="oracle", oracle=True)
        yield _repicked(run, method, _pick_by(SELECTORS["oracle"]))
    if run.method.picker == "oracle" and run.responses:
        method = replace(run.method, picker="vote", oracle=False)
        yield _repicked(run, method, _pick_by(SELECTORS["vote"]))


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _setup(run: Run) -> tuple[object, ...]:
    """All that the seeds of one setting have in common."""
    settings = {name: value for name, value in run.settings.items() if name != "seed"}
    stated = run.stated and (run.stated.selection, run.stated.count)
    puzzles = frozenset(response.puzzle for response in run.responses)
    model = run.model if run.named else run.origin
    return model, run.method, run.game, run.lineage.teacher, _text(settings), stated, puzzles


def _seed(run: Run) -> tuple[str, str]:
    """Models that were given one name are students trained from different seeds."""
    return run.origin, _text(run.settings.get("seed"))


def _replies(run: Run) -> object:
    return run.stated or [response.samples or response.text for response in run.responses]


def _grouped(runs: Sequence[Run]) -> Iterator[Entry]:
    alike: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        others = alike[_setup(run)]
        if not any(_seed(run) == _seed(o) and _replies(run) == _replies(o) for o in others):
            others.append(run)
    for some in alike.values():
        if len(set(map(_seed, some))) == len(some):
            yield Entry(tuple(some))
        else:  # something that was not recorded sets them apart
            yield from (Entry((run,)) for run in some)


def _described(name: str, value: object) -> str:
    words = name.replace("_", " ")
    if value is None or isinstance(value, bool):
        return words if value else f"no {words}"
    text = ", ".join(map(str, value)) if isinstance(value, list) else " ".join(str(value).split())
    if len(text) > _LONGEST_VALUE:
        text = f"{text[: _LONGEST_VALUE // 2]}…{text[-_LONGEST_VALUE // 2 :]}"
    return f"{words} “{text}”" if name == "system" else f"{words} {text}"


def _differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    names = dict.fromkeys(name for one in settings for name in one)
    return [name for name in names if len({_text(one.get(name)) for one in settings}) > 1]


def _sources(entries: Sequence[Entry]) -> list[str]:
    """The least that tells their files apart: the first part of each path that differs."""
    paths = [entry.runs[0].source.resolve().parts for entry in entries]
    start = next((n for n, ps in enumerate(zip(*paths, strict=False)) if len(set(ps)) > 1), -1)
    for end in range(start + 1, max(map(len, paths)) + 1):
        if len({parts[start:end] for parts in paths}) == len(set(paths)) and start >= 0:
            return [str(Path(*parts[start:end])) for parts in paths]
    return [parts[-1] for parts in paths]


def _told_apart(namesakes: Sequence[Entry]) -> Iterator[Entry]:
    names = _differing([entry.settings for entry in namesakes])
    by_variant: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in namesakes:
        recorded = names if entry.settings else ()
        by_variant[tuple(_described(n, entry.settings.get(n)) for n in recorded)].append(entry)
    for variant, some in by_variant.items():
        sources = [(f"from {source}",) for source in _sources(some)] if len(some) > 1 else [()]
        for entry, source in zip(some, sources, strict=True):
            yield replace(entry, variant=variant + source)


def _unlike_others(entry: Entry, entries: Sequence[Entry]) -> Entry:
    settings = entry.settings
    peers = [other.settings for other in entries if other.method == entry.method]
    unusual = [name for name, usual in _USUAL.items() if settings.get(name, usual) != usual]
    for name in _COMPARED_ACROSS_MODELS:
        optional = name not in ("temperature", "max_tokens")
        if name in settings and _differing(
            [{name: p.get(name)} for p in peers if optional or name in p]
        ):
            unusual.append(name)
    described = (_described(name, settings[name]) for name in unusual)
    return replace(entry, unlike_others=tuple(d for d in described if d not in entry.variant))


def entries_of(runs: Sequence[Run]) -> list[Entry]:
    """A sampled run gives a vote and an oracle, and a tree search its best kept path too."""
    return list(_grouped([*runs, *(other for run in runs for other in _other_picks(run))]))


def labelled(boards: Sequence[Sequence[Entry]]) -> Iterator[list[Entry]]:
    """Each board's entries, with what sets them apart. An entry has one label on all boards."""
    told: dict[tuple[Run, ...], Entry] = {}
    for entries in boards:
        namesakes: dict[object, list[Entry]] = defaultdict(list)
        for entry in entries:
            namesakes[entry.model, entry.method, entry.teacher].append(entry)
        for one in (one for some in namesakes.values() for one in _told_apart(some)):
            earlier = told.get(one.runs, one).variant
            told[one.runs] = replace(one, variant=tuple(dict.fromkeys(earlier + one.variant)))
    for entries in boards:
        yield [_unlike_others(told[entry.runs], entries) for entry in entries]
