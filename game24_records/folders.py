"""Output folders that are never overwritten by accident, and files that are never half there."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from checker import Game24Error

SETTINGS_FILE = "run.json"
_LOCK_FILE = ".lock"


def write_text(path: Path, text: str) -> None:
    """Replace a file all at once."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="backslashreplace")
    partial.replace(path)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def write_json_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Game24Error(f"{path} is not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise Game24Error(f"{path} does not hold a JSON object")
    return value


def fingerprint(content: object) -> str:
    """A short hash of plain data, for settings that are too long to keep."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _refuse_foreign(folder: Path, settings: dict[str, Any]) -> None:
    if (folder / SETTINGS_FILE).exists():
        before = read_json(folder / SETTINGS_FILE)
        changes = [
            f"{key} was {before.get(key)!r}, now {settings.get(key)!r}"
            for key in before | settings
            if before.get(key) != settings.get(key)
        ]
        if changes:
            raise Game24Error(
                f"{folder} holds a run with other settings ({'; '.join(changes[:3])}): "
                "choose another --out"
            )
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise Game24Error(f"{folder} is not empty, and not a run of ours: choose another --out")


@contextmanager
def claim(folder: Path, settings: Mapping[str, object], *, wait: bool = False) -> Iterator[None]:
    """Hold a folder that is new, empty, or was begun with these same settings."""
    plain = json.loads(json.dumps(settings, default=str))
    folder.mkdir(parents=True, exist_ok=True)
    _refuse_foreign(folder, plain)  # before the lock file is put into it
    try:
        held = FileLock(folder / _LOCK_FILE).acquire(blocking=wait)
    except Timeout:
        raise Game24Error(f"another process is running in {folder}") from None
    with held:
        _refuse_foreign(folder, plain)
        if not (folder / SETTINGS_FILE).exists():
            write_json(folder / SETTINGS_FILE, plain)
        yield
