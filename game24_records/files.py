"""Files that are never half there."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from checker import Game24Error

PathLike = str | os.PathLike[str]
FINGERPRINT_LENGTH = 16


def _write(path: Path, pieces: Iterable[str]) -> None:
    """Replace a file all at once."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(pieces)
        partial.replace(path)
    except OSError as error:
        raise Game24Error(f"cannot write {path} ({error.strerror})") from None
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    _write(path, [text])


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def write_json_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    _write(path, (json.dumps(row) + "\n" for row in rows))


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
    return fingerprint_of_text([json.dumps(content, default=str)])


def fingerprint_of_text(pieces: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece.encode())
    return digest.hexdigest()[:FINGERPRINT_LENGTH]
