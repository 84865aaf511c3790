"""Turn a teacher's responses into a dataset, keeping only what is right and sound."""

import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from checker import Game24Error, check, select
from checker.games.prompts import RESPONSE_BUDGET, prompt
from checker.puzzle import identity, parse_hand
from checker.reading.scope import names_other_puzzles
from game24_records.datasets import excluded_puzzles, puzzles_in, write_dataset
from game24_records.examples import Example, estimate_tokens
from game24_records.folders import claim, fingerprint
from game24_records.responses import Response, read_responses

_VALIDATION_SHARE = 0.1


def _trace(response: Response, excluded: set[str]) -> Example | str:
    """The response as a training row, or why it is dropped."""
    if response.text is None:
        return "request_failed"
    verdict = check(response.puzzle, response.text)
    if verdict.reason:
        return verdict.reason
    if identity(response.puzzle) in excluded:
        return "right_but_held_out"
    if not verdict.steps.sound:
        return "right_but_unsound_steps"
    if names_other_puzzles(response.text, parse_hand(response.puzzle)):
        return "right_but_runs_on"  # perhaps into a test puzzle
    if estimate_tokens(response.text) > RESPONSE_BUDGET:
        return "right_but_too_long"
    return Example(prompt(response.puzzle), response.text.strip(), response.puzzle)


def _validation_puzzles(examples: list[Example], seed: int) -> set[str]:
    """The validation split's puzzles. If none has a trace, a seeded tenth of the others."""
    puzzles = puzzles_in(examples)
    if ranked := set(puzzles) & set(select("validation")):
        return ranked
    return set(random.Random(seed).sample(puzzles, round(len(puzzles) * _VALIDATION_SHARE)))


def write_traces(
    out: Path, responses: Iterable[Response], *, teacher: str, seed: int, hold_out: str | None
) -> dict[str, Any]:
    """Write the dataset and return its manifest, which counts what was dropped and why."""
    excluded = excluded_puzzles(hold_out)
    kept: dict[tuple[str, str], Example] = {}
    dropped: Counter[str] = Counter()
    for response in responses:
        trace = _trace(response, excluded)
        if isinstance(trace, str):
            dropped[trace] += 1
        elif (key := (identity(trace.puzzle), "".join(trace.completion.split()))) in kept:
            dropped["right_but_duplicate"] += 1
        else:
            kept[key] = trace
    examples = list(kept.values())
    held = _validation_puzzles(examples, seed)
    train = [example for example in examples if identity(example.puzzle) not in held]
    if not train:
        reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
        raise Game24Error(f"no trace is fit to train on ({reasons or 'only validation puzzles'})")
    return write_dataset(
        out,
        train,
        [example for example in examples if identity(example.puzzle) in held],
        teacher=teacher,
        seed=seed,
        hold_out=hold_out,
        dropped=dict(dropped.most_common()),
    )


def dataset_from_file(
    source: Path, out: Path, *, seed: int = 0, hold_out: str | None = None
) -> dict[str, Any]:
    responses = read_responses(source)
    teacher = ", ".join(sorted({response.model or source.stem for response in responses}))
    content = fingerprint([(response.puzzle, response.text) for response in responses])
    settings = {"command": "synthesize", "from": content, "seed": seed, "hold_out": hold_out}
    with claim(out, settings):
        return write_traces(out, responses, teacher=teacher, seed=seed, hold_out=hold_out)
