"""The journal of replies that were paid for. Each is on disk before anything uses it."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from checker import Game24Error
from game24_records.usage import Usage

JOURNAL_FILE = "replies.journal"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Sample:
    text: str
    finish: str  # "stop", "length", "refusal", or whatever else the server said
    usage: Usage  # its share of the call that brought it


class ReplyStore:
    """Samples by request key, in the order that they came."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL_FILE
        self.samples: dict[str, list[Sample]] = defaultdict(list)
        self._whole_bytes = 0
        if self._path.exists():
            with self._path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    if line.endswith(b"\n"):  # the last one is torn if its writer died
                        self._load(line, number)
                        self._whole_bytes += len(line)

    def _load(self, line: bytes, number: int) -> None:
        try:
            record = json.loads(line)
            usage = Usage(**record["usage"]).share(len(record["choices"]))
            samples = [Sample(text, finish, usage) for text, finish in record["choices"]]
            self.samples[record["key"]] += samples
        except (ValueError, KeyError, TypeError, ZeroDivisionError):
            raise Game24Error(
                f"{self._path}, line {number}: damaged. Delete that line to ask for it again"
            ) from None

    def add(self, key: str, choices: list[tuple[str, str]], usage: Usage) -> None:
        record = {"format_version": _FORMAT_VERSION, "key": key, "choices": choices}
        line = json.dumps(record | {"usage": asdict(usage)}).encode() + b"\n"
        try:
            with self._path.open("ab") as file:
                file.truncate(self._whole_bytes)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise Game24Error(
                f"cannot write {self._path} ({error.strerror}). Earlier replies are safe, "
                "and the same command resumes"
            ) from None
        self._whole_bytes += len(line)
        self._load(line, 0)
