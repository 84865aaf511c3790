"""The journal of replies that were paid for. Each is on disk before anything uses it."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from checker import Game24Error
from game24_records.responses import CUT_OFF, FAILED_FINISHES
from game24_records.usage import Usage
from synthesis.api.served_model import ServedModel

JOURNAL_FILE = "replies.journal"
_FORMAT_VERSION = 2


class Choice(NamedTuple):
    text: str
    finish: str  # "stop", CUT_OFF, "refusal", or whatever else the server said
    reasoning: str = ""


@dataclass(frozen=True)
class Sample:
    text: str
    finish: str
    reasoning: str
    usage: Usage  # its share of the call that brought it

    @property
    def cut_off(self) -> bool:
        return self.finish == CUT_OFF


class Journal:
    """Samples by request key, in the order that they came."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL_FILE
        self.samples: dict[str, list[Sample]] = defaultdict(list)
        self.charges: list[Usage] = []  # for every call, whether or not it brought a reply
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
            usage, choices = Usage(**record["usage"]), [Choice(*c) for c in record["choices"]]
            self.samples[record["key"]] += [
                Sample(*choice, usage.share(len(choices)))
                for choice in choices
                if choice.finish not in FAILED_FINISHES  # version 1 stored these as replies
            ]
            self.charges.append(Usage(**record.get("charged") or record["usage"]))
        except (ValueError, KeyError, TypeError):
            raise Game24Error(
                f"{self._path}, line {number}: damaged. Delete that line to ask for it again"
            ) from None

    def spent(self, model: ServedModel) -> float:
        """Dollars, at most. Version 1 kept no bound for a call of unknown usage."""
        at_most = Usage(1, model.budget, model.budget)
        charges = (at_most if usage.tokens is None else usage for usage in self.charges)
        return sum(usage.cost(model.known_price) or 0 for usage in charges)

    def add(
        self, key: str, choices: list[Choice], usage: Usage, charged: Usage | None = None
    ) -> None:
        """`charged` is the most that the call can have cost, where its usage is not known."""
        record = {"format_version": _FORMAT_VERSION, "key": key, "choices": choices}
        record |= {"usage": asdict(usage)} | ({"charged": asdict(charged)} if charged else {})
        line = json.dumps(record).encode() + b"\n"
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
