"""Rows from a user's JSON Lines, JSON or CSV file, each with its line number."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from checker import Game24Error

MAX_FILE_BYTES = 1 << 30
_HEADER_WITHIN = 20
_ALIASES = {"puzzles": "puzzle", "numbers": "puzzle", "input": "puzzle", "responses": "response"}

Row = tuple[int, dict[str, Any]]


def read_text(path: Path) -> str:
    if not path.is_file():
        raise Game24Error(f"{path} is not a file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Game24Error(f"{path} is over the limit of 1 GiB: split it")
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(path.read_bytes(), cp_isolation=encodings, threshold=100).best()
    if match is None or "\0" in (text := str(match)):
        raise Game24Error(f"{path} is not a text file: save it as CSV or JSON Lines, in UTF-8")
    return io.StringIO(text.lstrip("\ufeff"), newline=None).read()


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Name the place in any complaint about a row."""
    try:
        yield
    except Game24Error as error:
        raise Game24Error(f"{path}, line {line}: {error}") from None


def _column(name: str) -> str:
    name = name.strip().lower()
    return _ALIASES.get(name, name)


def _record(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"puzzle": value}
    plain = {key.strip().lower(): item for key, item in value.items()}
    return {_column(key): item for key, item in plain.items()} | plain


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    """One JSON value after another, however they are laid out. A list holds rows."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while True:
        start = json.decoder.WHITESPACE.match(text, position).end()  # type: ignore[attr-defined]
        if start == len(text):
            return
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too large")
            raise Game24Error(f"{path}, line {line}: not valid JSON ({cause})") from None
        listed = isinstance(value, list) and not all(isinstance(n, int) for n in value)
        yield from ((line, _record(item)) for item in (value if listed else [value]))
        line += text.count("\n", start, position)


def _csv_rows(path: Path, text: str, skip: int, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text.split("\n", skip)[-1]), delimiter=delimiter, strict=True)
    line = skip + 1
    try:
        names = next(reader)
        header = [_column(name) for name in names]
        if any(header.count(name) > 1 for name in ("puzzle", "response")):
            raise Game24Error(f"{path}, line {line}: two columns could be the puzzle or response")
        line = skip + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise Game24Error(
                    f"{path}, line {line}: more cells than the header has: "
                    f"put quotes round text that holds {delimiter!r}"
                )
            if any(cell.strip() for cell in cells) and cells != names:
                yield line, dict(zip(header, cells, strict=False))
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise Game24Error(f"{path}, line {line}: not valid CSV ({error})") from None


def read_rows(path: Path, text: str) -> Iterator[Row] | None:
    """The file's rows, with lower-case keys. None if it is no JSON and has no `puzzle` column."""
    if text.lstrip().startswith(("{", "[")):
        return _json_rows(path, text)
    csv.field_size_limit(MAX_FILE_BYTES)
    found: tuple[int, int, str] | None = None
    for skip, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for delimiter in "\t,;|":
            names = [_column(name) for name in next(csv.reader([line], delimiter=delimiter), [])]
            # The widest such line: a title may be the one word `Puzzles`.
            width = sum(map(bool, names))
            if "puzzle" in names and (found is None or width > found[0]):
                found = width, skip, delimiter
    return _csv_rows(path, text, found[1], found[2]) if found else None
