"""Records from a user's JSON Lines, JSON, CSV or Parquet file, each with its line number."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from checker import Game24Error

MAX_FILE_BYTES = 1 << 30
_BLOCK = 1 << 20  # characters read at a time
_HEADER_WITHIN = 20
_DELIMITERS = "\t,;|"
_PARQUET = b"PAR1"
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_COMMENT = re.compile(rf'\s*#(?!"?[{_DELIMITERS}])')  # a column may be named `#`

_ASIDE = re.compile(r"^(?:#|//|```).*", re.MULTILINE)  # no line of JSON begins so
_OPENS_AS_JSON = re.compile(
    rf"(?:\s|{_ASIDE.pattern})*+(?:\{{|\[(?![\d\s,]+\] *[-=→]))", re.MULTILINE
)

Record = dict[str, Any]  # with lower-case keys
NumberedRecord = tuple[int, Record]


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise Game24Error(f"{path} is not a file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Game24Error(f"{path} is over the limit of 1 GiB: split it")


def read_text(path: Path) -> str:
    _require_file(path)
    data = path.read_bytes()
    # Nearly any bytes are valid Windows-1252, which would garble a damaged UTF-8 file in silence.
    encodings = ["utf_8", "utf_16", "utf_32", *([] if _UTF8_CHARACTER.search(data) else ["cp1252"])]
    match = from_bytes(data, cp_isolation=encodings, threshold=100).best()
    if match is None or "\0" in (text := str(match)):
        readable = re.split("[\0\udc80-\udcff]", data.decode(errors="surrogateescape"), maxsplit=1)
        line = readable[0].count("\n") + 1
        raise Game24Error(
            f"{path}, line {line}: a byte is damaged, or this is not a text file. "
            "Save it as CSV or JSON Lines, in UTF-8"
        )
    return io.StringIO(text.lstrip("\ufeff"), newline=None).read()


def _is_utf8(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8") as file:
            return not any("\0" in block for block in iter(lambda: file.read(_BLOCK), ""))
    except UnicodeDecodeError:
        return False


def _lines(path: Path) -> Iterator[str]:
    """UTF-8 is read a little at a time. Telling any other encoding takes the whole file."""
    with path.open(encoding="utf-8") if _is_utf8(path) else io.StringIO(read_text(path)) as file:
        yield file.readline().lstrip("\ufeff")
        yield from file


def _take(lines: Iterator[str], characters: int) -> list[str]:
    """Whole lines, until they hold so many characters."""
    taken = []
    while characters > 0 and (line := next(lines, "")):
        taken.append(line)
        characters -= len(line)
    return taken


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Name the place in any complaint about a record."""
    try:
        yield
    except Game24Error as error:
        raise type(error)(f"{path}, line {line}: {error}") from None


def _record(value: object) -> Record:
    if not isinstance(value, dict):
        return {"puzzle": value}
    return {key.strip().lower(): item for key, item in value.items()}


def _json_records(path: Path, lines: Iterator[str]) -> Iterator[NumberedRecord]:
    """One JSON value after another, however they are laid out. A list holds records."""
    decoder, text, position, line = json.JSONDecoder(), "", 0, 1
    while True:
        start = json.decoder.WHITESPACE.match(text, position).end()  # type: ignore[attr-defined]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            ran_out = getattr(error, "pos", None) == len(text)
            # Growing fourfold keeps a long value from being parsed many times.
            if ran_out and (more := _take(lines, max(_BLOCK, 3 * (len(text) - start)))):
                text, position = text[start:] + _ASIDE.sub("", "".join(more)), 0
                continue
            if start == len(text):
                return
            cause = getattr(error, "msg", "too deep or too large")
            raise Game24Error(f"{path}, line {line}: not valid JSON ({cause})") from None
        listed = isinstance(value, list) and not all(isinstance(n, int) for n in value)
        yield from ((line, _record(item)) for item in (value if listed else [value]))
        line += text.count("\n", start, position)


def _csv_records(
    path: Path, lines: Iterator[str], skip: int, delimiter: str, is_wanted: Callable[[str], bool]
) -> Iterator[NumberedRecord]:
    reader = csv.reader(islice(lines, skip, None), delimiter=delimiter, strict=True)
    line = skip + 1
    try:
        names = next(reader)
        header = [name.strip().lower() for name in names]
        if twice := [name for name in header if is_wanted(name) and header.count(name) > 1]:
            raise Game24Error(f"{path}, line {line}: two columns are named `{twice[0]}`")
        line = skip + reader.line_num + 1
        for cells in reader:
            filled = [cell for cell in cells if cell.strip()]
            comment = len(filled) == 1 and _COMMENT.match(cells[0])
            if any(cell.strip() for cell in cells[len(header) :]):
                raise Game24Error(
                    f"{path}, line {line}: more cells than the header has: "
                    f"put quotes round text that holds {delimiter!r}"
                )
            if filled and cells != names and not comment:
                yield line, dict(zip(header, cells, strict=False))
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise Game24Error(f"{path}, line {line}: not valid CSV ({error})") from None


def _parquet_records(path: Path) -> Iterator[NumberedRecord]:
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches()
        yield from enumerate((_record(row) for batch in batches for row in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise Game24Error(f"{path} is not valid Parquet ({error})") from None


def _find_header(text: str, is_wanted: Callable[[str], bool]) -> tuple[int, str] | None:
    """The line and delimiter that give the most wanted columns: a title may be one such word."""
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    found: dict[tuple[int, str], tuple[int, int]] = {}
    for skip, line in enumerate(lines):
        for delimiter in "" if _COMMENT.match(line) else _DELIMITERS:
            names = [n.strip().lower() for n in next(csv.reader([line], delimiter=delimiter), [])]
            width, below = sum(map(bool, names)), "".join(lines[skip + 1 :])
            is_a_title = width > 1 and below.strip() and delimiter not in below
            if (wanted := sum(map(is_wanted, names))) and not is_a_title:
                found[skip, delimiter] = wanted, width
    return max(found, key=found.__getitem__, default=None)


def read_table(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[NumberedRecord] | str:
    """The file's records. If it is no table with a wanted column, its text instead."""
    _require_file(path)
    with path.open("rb") as file:
        if file.read(len(_PARQUET)) == _PARQUET:
            return _parquet_records(path)
    lines = _lines(path)
    opening = "".join([*islice(lines, _HEADER_WITHIN), *_take(lines, _BLOCK)])
    lines = chain(io.StringIO(opening), lines)
    if _OPENS_AS_JSON.match(opening):
        return _json_records(path, lines)
    header = _find_header(opening, is_wanted)
    return _csv_records(path, lines, *header, is_wanted) if header else "".join(lines)
