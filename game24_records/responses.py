"""Read responses from a response log, a CSV file or an lm-eval sample log."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from checker import Game24Error
from checker.vote import SELECTORS
from game24_records.puzzle_files import read_puzzle
from game24_records.tables import at_line, read_rows, read_text

LOG_VERSION = 1
MEASURES = ("calls", "tokens", "cost", "nodes")


class NotResponses(Game24Error):
    """The file is something else, rather than a damaged log."""


@dataclass(frozen=True)
class Response:
    """`text` is None where the request failed: that is no answer, right or wrong."""

    puzzle: str
    text: str | None
    line: int = 0
    model: str | None = None
    method: str | None = None
    measures: dict[str, float] = field(default_factory=dict)
    finalists: tuple[str, ...] = ()  # of a tree search, best first
    tree: list[Any] | None = None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise Game24Error(f"the response is {type(value).__name__}, not text")
    return value


def _measures(row: dict[str, Any]) -> dict[str, float]:
    usage = row["usage"] if isinstance(row.get("usage"), dict) else {}
    known = {
        name: value
        for name, value in (row | usage).items()
        if isinstance(value, int | float) and abs(value) < math.inf
    }
    if {"prompt_tokens", "completion_tokens"} <= known.keys():
        known["tokens"] = known["prompt_tokens"] + known["completion_tokens"]
    return {name: known[name] for name in MEASURES if name in known}


def _from_lm_eval(row: dict[str, Any], line: int) -> Response:
    document, requests = row.get("doc"), row["resps"]
    puzzle = read_puzzle(document.get("puzzle") if isinstance(document, dict) else None)
    if not (isinstance(requests, list) and requests and isinstance(requests[0], list)):
        raise Game24Error("`resps` is not a list of lists of responses")
    samples = [_text(sample) for sample in requests[0]] or [""]
    choose = SELECTORS.get(str(row.get("filter")))
    text = choose(puzzle, samples) if choose else samples[0]
    return Response(puzzle, text, line, measures={"calls": len(samples)} | _measures(row))


def _as_log_row(row: dict[str, Any]) -> dict[str, Any]:
    """A breadth-first search recorded level by level, as in Yao et al.'s logs."""
    try:
        children: dict[str, list[Any]] = defaultdict(list)
        for level in row["levels"]:
            for path, value in dict(zip(level["candidates"], level["values"], strict=True)).items():
                parent, _, line = (key := path.strip()).rpartition("\n")
                node = {"line": line, "value": value, "kept": path in level["kept"]}
                children[parent].append(node | {"children": children[key] if key else []})
        finalists = row["levels"][-1]["kept"]
        return row | {
            "method": f"tot_bfs_b{max(len(level['kept']) for level in row['levels'])}",
            "response": finalists[0],
            "finalists": finalists,
            "nodes": sum(len(level["candidates"]) for level in row["levels"]),
            "tree": children[""],
        }
    except (KeyError, IndexError, TypeError, ValueError, AttributeError):
        raise Game24Error("each of `levels` needs `candidates`, `values` and `kept`") from None


def _from_log(row: dict[str, Any], line: int) -> Response:
    if isinstance(version := row.get("format_version"), int) and version > LOG_VERSION:
        raise Game24Error(f"format version {version} needs a newer game24-distill")
    puzzle = read_puzzle(row.get("puzzle"))
    failed = bool(row.get("error")) and not row.get("response")
    if "response" not in row and not failed:
        raise Game24Error("the row has no `response`")
    finalists, tree = row.get("finalists"), row.get("tree")
    return Response(
        puzzle=puzzle,
        text=None if failed else _text("" if row["response"] is None else row["response"]),
        line=line,
        model=str(row["model"]).strip() if row.get("model") else None,
        method=str(row["method"]).strip() if row.get("method") else None,
        measures=_measures(row),
        finalists=tuple(map(_text, finalists)) if isinstance(finalists, list) else (),
        tree=tree if isinstance(tree, list) else None,
    )


def _looks_like_a_response(row: dict[str, Any]) -> bool:
    if "resps" in row:
        return isinstance(row.get("doc"), dict) and "puzzle" in row["doc"]
    return bool(row.keys() & {"response", "levels", "error"})


def _responses(path: Path) -> Iterator[Response]:
    text = read_text(path)
    rows = read_rows(path, text)
    if rows is None and text.strip():
        raise NotResponses(f"{path} is neither JSON Lines nor a CSV with a `puzzle` column")
    for index, (line, row) in enumerate(rows or ()):
        if index == 0 and not _looks_like_a_response(row):
            raise NotResponses(f"{path}, line {line}: the row needs a `puzzle` and a `response`")
        with at_line(path, line):
            if "resps" in row:
                yield _from_lm_eval(row, line)
            else:
                yield _from_log(_as_log_row(row) if "levels" in row else row, line)


def read_responses(path: Path) -> list[Response]:
    """Every row of the file. A bad one raises Game24Error with its line number."""
    responses = list(_responses(path))
    if not responses:
        raise NotResponses(f"{path} holds no responses")
    return responses
