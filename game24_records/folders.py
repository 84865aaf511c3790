"""Output folders that are never overwritten by accident, and never reused for another run."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from checker import Game24Error
from game24_records.files import FINGERPRINT_LENGTH, read_json, write_json

SETTINGS_FILE = "run.json"
_FORMAT_VERSION = 2
_LOCK_FILE = ".lock"
_FINGERPRINT = re.compile(f"[0-9a-f]{{{FINGERPRINT_LENGTH}}}")

Settings = dict[str, Any]


def _is_used(folder: Path) -> bool:
    return any(path.name[0] != "." and path.name != SETTINGS_FILE for path in folder.iterdir())


def begun_with(folder: Path) -> Settings:
    """The settings of the run in a folder, with their `format_version`.

    Empty if there is none, or if it failed before it made anything.
    """
    path = folder / SETTINGS_FILE
    return {"format_version": 1} | read_json(path) if path.is_file() and _is_used(folder) else {}


def _is_foreign(settings_file: Path) -> bool:
    return settings_file.exists() and "command" not in read_json(settings_file)


def _change(key: str, before: object, now: object) -> str:
    if any(_FINGERPRINT.fullmatch(str(value)) for value in (before, now)):
        return f"the {key.replace('_', ' ')} changed"
    return f"{key} was {before!r}, now {now!r}"


def _refuse_foreign(
    folder: Path, settings: Settings, upgrade: Callable[[Settings], Settings] | None
) -> None:
    # Listed first, as another worker may claim the folder between the two looks.
    occupied = _is_used(folder)
    before = begun_with(folder)
    if not before:
        if occupied or _is_foreign(folder / SETTINGS_FILE):
            raise Game24Error(f"{folder} is not empty, and not a run of ours: choose another --out")
        return
    version = before.pop("format_version")
    if version not in (1, _FORMAT_VERSION):
        raise Game24Error(f"{folder} is of format version {version}: it needs a newer release")
    if version == 1 and upgrade and before.get("command") == settings["command"]:
        before = upgrade(before)
    changes = [
        _change(key, before.get(key), settings.get(key))
        for key in settings | before
        if before.get(key) != settings.get(key)
    ]
    if changes:
        raise Game24Error(
            f"{folder} holds a run with other settings ({'; '.join(changes[:3])}): "
            "choose another --out"
        )


@contextmanager
def claim(
    folder: Path,
    settings: Mapping[str, object],
    *,
    wait: bool = False,
    upgrade: Callable[[Settings], Settings] | None = None,
) -> Iterator[None]:
    """Hold a folder that is new, empty, or was begun with these same settings.

    The settings are what decides the run's result, and nothing else: no paths, and no secrets.
    `upgrade` turns those that format version 1 stored into today's.
    """
    plain = json.loads(json.dumps(settings, default=str))
    folder.mkdir(parents=True, exist_ok=True)
    _refuse_foreign(folder, plain, upgrade)  # before the lock file is put into it
    try:
        held = FileLock(folder / _LOCK_FILE).acquire(blocking=wait)
    except Timeout:
        raise Game24Error(f"another process is running in {folder}") from None
    with held:
        _refuse_foreign(folder, plain, upgrade)
        if not _is_used(folder):
            write_json(folder / SETTINGS_FILE, {"format_version": _FORMAT_VERSION} | plain)
        yield
