"""Read responses from our logs, other tools' logs, datasets and lm-eval's sample logs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from checker import Game24Error, Puzzle
from checker.mentions import posed_puzzle
from checker.vote import SELECTORS
from game24_records.examples import read_turns, split_conversation, text_of
from game24_records.fields import Fields, keys_of
from game24_records.files import PathLike
from game24_records.responses import (
    CUT_OFF,
    FAILED_FINISHES,
    LOG_VERSION,
    Response,
    TreeNode,
    merged,
    write_log,
)
from game24_records.tables import Record, at_line, read_table
from game24_records.usage import Usage

_DEEPEST_TREE = 32


class NotResponses(Game24Error):
    """The file is something else, rather than a damaged log."""


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise Game24Error(f"the response is {type(value).__name__}, not text")
    return value


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) < math.inf else None


def _flag(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def _with_usage(response: Response, record: Record, calls: int = 0) -> Response:
    stated = record | record["usage"] if isinstance(record.get("usage"), dict) else record
    usage = replace(Usage.read(stated), calls=_number(stated.get("calls")) or calls)
    if usage.tokens is None and (tokens := _number(stated.get("tokens"))) is not None:
        usage = Usage(usage.calls, 0, tokens)
    known = usage if usage.calls or usage.tokens is not None else None
    cost, nodes = (_number(stated.get(name)) for name in ("cost", "nodes"))
    return replace(response, usage=known, cost=cost, nodes=nodes)


def _from_lm_eval(record: Record, line: int) -> Response:
    document, requests = record.get("doc"), record["resps"]
    puzzle = Fields().puzzle(document) if isinstance(document, dict) else None
    if puzzle is None:
        raise Game24Error("the row's `doc` has no `puzzle`")
    if not (isinstance(requests, list) and requests and isinstance(requests[0], list)):
        raise Game24Error("`resps` is not a list of lists of responses")
    samples = [_text(sample) for sample in requests[0]] or [""]
    choose = SELECTORS.get(str(record.get("filter")))
    response = Response(
        puzzle,
        choose(puzzle, samples) if choose else samples[0],
        finish=(CUT_OFF if record["cut_off"] else "stop") if "cut_off" in record else None,
        oracle=record.get("filter") == "oracle",
        samples=tuple(samples) if len(samples) > 1 else (),
        line=line,
    )
    return _with_usage(response, record, len(samples))


def _from_levels(record: Record) -> Record:
    """A breadth-first search recorded level by level, as in Yao et al.'s logs."""
    try:
        children: dict[str, list[Any]] = defaultdict(list)
        for level in record["levels"]:
            for path, value in dict(zip(level["candidates"], level["values"], strict=True)).items():
                parent, _, line = (key := path.strip()).rpartition("\n")
                node = {"line": line, "value": value, "kept": path in level["kept"]}
                children[parent].append(node | {"children": children[key] if key else []})
        finalists = record["levels"][-1]["kept"]
        return record | {
            "method": f"tot_bfs_b{max(len(level['kept']) for level in record['levels'])}",
            "response": finalists[0],
            "finalists": finalists,
            "nodes": sum(len(level["candidates"]) for level in record["levels"]),
            "tree": children[""],
        }
    except (KeyError, IndexError, TypeError, ValueError, AttributeError):
        raise Game24Error("each of `levels` needs `candidates`, `values` and `kept`") from None


def _tree(nodes: object, depth: int = 0) -> tuple[TreeNode, ...]:
    if depth > _DEEPEST_TREE:
        raise Game24Error(f"the `tree` is over {_DEEPEST_TREE} levels deep")
    return tuple(
        TreeNode(
            str(node.get("line", "")),
            _number(node.get("value")),
            bool(node.get("kept")),
            _tree(node.get("children"), depth + 1),
        )
        for node in (nodes if isinstance(nodes, list) else ())
        if isinstance(node, dict)
    )


def _missing(what: str, record: Record) -> NotResponses:
    return NotResponses(
        f"the row has no `{what}`. Its keys are {keys_of(record)}: name the right one with "
        f"--field {what}=KEY"
    )


def _puzzle_and_text(record: Record, fields: Fields) -> tuple[Puzzle, str | None]:
    prompt: Any = fields.get(record, "prompt") or fields.get(record, "input")
    text = None
    if fields.has(record, "response"):
        reply = fields.get(record, "response")
        text = "" if reply is None else text_of(read_turns(reply))
    elif fields.has(record, "messages"):
        prompt, text = map(text_of, split_conversation(fields.get(record, "messages")))
    elif not record.get("error"):
        raise _missing("response", record)
    puzzle = fields.puzzle(record)
    if puzzle is None and prompt and (puzzle := posed_puzzle(text_of(read_turns(prompt)))):
        puzzle = fields.puzzle(record | {"puzzle": puzzle.with_target})  # any target must agree
    if puzzle is None:
        raise _missing("puzzle", record)
    return puzzle, text


def _from_log(record: Record, line: int, fields: Fields) -> Response:
    if isinstance(version := record.get("format_version"), int) and version > LOG_VERSION:
        raise Game24Error(f"format version {version} needs a newer game24-distill")
    puzzle, text = _puzzle_and_text(record, fields)
    model, method, finish, reasoning = (
        str(value).strip() if (value := fields.get(record, name)) else None
        for name in ("model", "method", "finish", "reasoning")
    )
    error = finish if finish in FAILED_FINISHES else None if text else record.get("error")
    finalists, settings = record.get("finalists"), record.get("settings")
    # Version 1 had no field for this.
    was_assisted = version == 1 and str(method).startswith("tot_assisted")
    response = Response(
        puzzle=puzzle,
        text=None if error else text or "",
        error=str(error) if error else None,
        reasoning=reasoning or "",
        finish=finish,
        model=model,
        method=method,
        settings=settings if isinstance(settings, dict) else {},
        assisted=was_assisted or _flag(record.get("assisted")),
        oracle=_flag(record.get("oracle")),
        finalists=tuple(map(_text, finalists)) if isinstance(finalists, list) else (),
        tree=_tree(record["tree"]) if isinstance(record.get("tree"), list) else None,
        line=line,
    )
    return _with_usage(response, record)


def _response(record: Record, line: int, fields: Fields) -> Response:
    if "resps" in record and not fields.named:
        if not (isinstance(record.get("doc"), dict) and record["doc"].keys() & {"puzzle", "nums"}):
            raise NotResponses("these lm-eval samples are of another task")
        return _from_lm_eval(record, line)
    return _from_log(_from_levels(record) if "levels" in record else record, line, fields)


def _responses(path: Path, fields: Fields) -> Iterator[Response]:
    table = read_table(path, fields.is_column)
    if isinstance(table, str):
        if first := table.strip().partition("\n")[0]:
            raise NotResponses(
                f"{path} is neither JSON Lines nor a table with a `puzzle` and a `response` "
                f"column. It begins {first[:80]!r}: name its columns with --field"
            )
        return
    begun = False
    for line, record in table:
        if record.get("puzzle", "") is None and "completion" in record:
            continue  # a dataset's drill
        try:
            with at_line(path, line):
                response = _response(record, line, fields)
        except NotResponses as error:
            raise (Game24Error(error) if begun else error) from None
        begun = True
        yield response


def stream_responses(path: PathLike, fields: Fields | None = None) -> Iterator[Response]:
    """Each row of the file in turn. A bad one raises Game24Error with its line number."""
    responses = _responses(Path(path), fields or Fields())
    if (first := next(responses, None)) is None:
        raise NotResponses(f"{path} holds no responses")
    yield first
    yield from responses


def read_responses(path: PathLike, fields: Fields | None = None) -> list[Response]:
    return list(stream_responses(path, fields))


def extend_log(path: Path, responses: list[Response]) -> list[Response]:
    """Write a run's responses beside what earlier runs put in the log, and return them all."""
    whole = merged(read_responses(path) if path.exists() else [], responses)
    if whole:
        write_log(path, whole)
    return whole
