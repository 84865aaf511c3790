"""What a model has been taught, through every model that it descends from."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from checker import Puzzle
from game24_records.files import PathLike, read_json, write_json
from game24_records.manifests import Manifest, identities, read_manifest

# Every trainer copies a model's config to its output, so what is noted there is inherited.
_CONFIG_FILE, _CONFIG_KEY = "config.json", "game24_lineage"
_THEN = ", then "


@dataclass(frozen=True)
class Lineage:
    teachers: tuple[str, ...] = ()  # the earliest first
    puzzles: frozenset[Puzzle] = frozenset()

    @staticmethod
    def of_manifest(manifest: Manifest | None) -> "Lineage":
        if manifest is None:
            return Lineage()
        return Lineage(tuple(manifest.teacher.split(_THEN)), manifest.train_puzzles)

    @staticmethod
    def from_dict(stored: dict[str, str]) -> "Lineage":
        puzzles = filter(None, stored["puzzles"].split("; "))
        teachers = filter(None, stored["teacher"].split(_THEN))
        return Lineage(tuple(teachers), identities(map(Puzzle.parse, puzzles)))

    def as_dict(self) -> dict[str, str]:
        return {"teacher": self.teacher or "", "puzzles": "; ".join(map(str, sorted(self.puzzles)))}

    @property
    def teacher(self) -> str | None:
        return _THEN.join(self.teachers) or None

    def then(self, later: "Lineage") -> "Lineage":
        teachers = tuple(dict.fromkeys(self.teachers + later.teachers))
        return Lineage(teachers, self.puzzles | later.puzzles)

    def bearing_on(self, scored: Collection[Puzzle]) -> "Lineage":
        """With only the scored puzzles, and one puzzle for each other size and scored target."""
        targets = {puzzle.target for puzzle in scored}
        alike = {(p.size, p.target): p for p in sorted(self.puzzles) if p.target in targets}
        return replace(self, puzzles=self.puzzles & identities(scored) | set(alike.values()))


def adapter_config(model: PathLike) -> dict[str, Any] | None:
    path = Path(model, "adapter_config.json")
    return read_json(path) if path.is_file() else None


def _folder(model: PathLike) -> Path | None:
    """A model's own folder, or where the Hub's cache holds it."""
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import try_to_load_from_cache  # slow to import

    with suppress(ValueError):  # not the name of a repository
        if isinstance(config := try_to_load_from_cache(str(model), _CONFIG_FILE), str):
            return Path(config).parent
    return None


def _generations(name: PathLike, seen: set[Path]) -> Iterator[Lineage]:
    if (model := _folder(name)) is None or model.resolve() in seen:
        return
    seen.add(model.resolve())
    if base := (adapter_config(model) or {}).get("base_model_name_or_path"):
        yield from _generations(base, seen)
    config = model / _CONFIG_FILE
    if config.is_file() and (noted := read_json(config).get(_CONFIG_KEY)):
        yield Lineage.from_dict(noted)
    if model.name.startswith("checkpoint-"):
        yield Lineage.of_manifest(read_manifest(model.parent))
    yield Lineage.of_manifest(read_manifest(model))


def lineage_of(*models: PathLike) -> Lineage:
    """Of model folders, adapter folders, checkpoints, and Hub models that have been loaded."""
    whole, seen = Lineage(), set[Path]()
    for model in models:
        for generation in _generations(model, seen):
            whole = whole.then(generation)
    return whole


def record_training(model: Path, base: PathLike, data: Manifest) -> None:
    """Note in a model's folder that it is `base`, trained further on a dataset."""
    lineage = lineage_of(base).then(Lineage.of_manifest(data))
    replace(data, teacher=_THEN.join(lineage.teachers), train_puzzles=lineage.puzzles).write(model)
    if (config := model / _CONFIG_FILE).is_file():
        write_json(config, read_json(config) | {_CONFIG_KEY: lineage.as_dict()})
