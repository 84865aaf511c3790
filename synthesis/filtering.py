"""Turn a teacher's responses into a dataset, keeping what is right and fit to learn from."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from checker import Game24Error, Puzzle
from checker.games import Game, game_of
from checker.reading.scope import own_turn, runs_on
from game24_records.datasets import Splits, write_dataset
from game24_records.examples import Example, estimate_tokens, text_of
from game24_records.exclusion import Exclusion
from game24_records.fields import Fields
from game24_records.files import PathLike, fingerprint
from game24_records.folders import claim
from game24_records.logs import read_responses
from game24_records.manifests import Manifest, identities
from game24_records.responses import Response

Keep = Literal["right", "sound"]

STUDENT_CONTEXT = 8192  # SmolLM2's
_CHAT_TEMPLATE_TOKENS = 64
_VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class TraceFilter:
    """`keep="sound"` is the paper's filter, which also asks for every step to be written out."""

    keep: Keep = "right"
    context: int = STUDENT_CONTEXT  # in tokens, for the prompt, any thinking and the answer
    exclusion: Exclusion = field(default_factory=Exclusion)
    seed: int = 0  # of the validation split

    def _trace(self, game: Game, response: Response) -> Example | str:
        """The response as a training row, or why it is dropped."""
        if response.text is None:
            return "request_failed"
        verdict, puzzle = response.verdict(), response.puzzle
        if verdict.reason:
            return verdict.reason
        if self.exclusion.bars(puzzle):
            return "right_but_held_out"
        shown_wrong = verdict.steps.outcome in ("illegal_step", "out_of_reach") and verdict.answer
        if shown_wrong or (self.keep == "sound" and not verdict.steps.sound):
            return "right_but_unsound_steps"
        if runs_on(response.text, puzzle):
            return "right_but_runs_on"
        if response.cut_off:
            return "right_but_cut_off"
        example = Example(game.prompt(puzzle), own_turn(response.whole_text).strip(), puzzle)
        if estimate_tokens(example.text) + _CHAT_TEMPLATE_TOKENS > self.context:
            return "right_but_too_long"
        return "right_but_leaks_a_held_out_puzzle" if self.exclusion.barred_in(example) else example

    def _validation_puzzles(self, game: Game, examples: Iterable[Example]) -> set[Puzzle]:
        """The game's validation puzzles. If none has a trace, a seeded tenth of the others."""
        puzzles = sorted(identities(example.puzzle for example in examples), key=str)
        share = round(len(puzzles) * _VALIDATION_SHARE)
        own = set(filter(game.is_validation, puzzles))
        return own or set(random.Random(self.seed).sample(puzzles, share))

    def write(self, out: Path, game: Game, responses: Iterable[Response], teacher: str) -> Manifest:
        """Write the dataset and return its manifest, which counts what was dropped and why."""
        kept: dict[tuple[Puzzle, str], Example] = {}
        dropped: Counter[str] = Counter()
        for response in responses:
            trace = self._trace(game, response)
            if isinstance(trace, str):
                dropped[trace] += 1
                continue
            key = response.puzzle.identity, "".join(text_of(trace.completion).split())
            dropped.update(["right_but_duplicate"] if key in kept else [])
            kept.setdefault(key, trace)
        held, splits = self._validation_puzzles(game, kept.values()), Splits([], [])
        for (puzzle, _), example in kept.items():
            (splits.validation if puzzle in held else splits.train).append(example)
        if not splits.train:
            reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
            hint = ": raise --max-tokens" if "cut_off" in dropped else ""
            raise Game24Error(
                f"no trace is fit to train on ({reasons or 'only validation puzzles'}){hint}"
            )
        about = Manifest(
            teacher, self.seed, self.exclusion.selection, dropped=dict(dropped.most_common())
        )
        return write_dataset(out, splits, about)


def dataset_from_file(
    source: PathLike,
    out: PathLike,
    trace_filter: TraceFilter | None = None,
    *,
    game: Game | None = None,
    fields: Fields | None = None,
) -> Manifest:
    """The folder belongs to these responses. Another filter writes its dataset again."""
    responses, trace_filter = read_responses(source, fields), trace_filter or TraceFilter()
    game = game_of((response.puzzle for response in responses), game)
    teacher = ", ".join(sorted({response.model or Path(source).stem for response in responses}))
    settings = {
        "command": "synthesize",
        "source_responses": fingerprint(
            [(response.puzzle, response.text) for response in responses]
        ),
    }
    with claim(
        Path(out),
        settings,
        upgrade=lambda old: {"command": old["command"], "source_responses": old.get("from")},
    ):
        return trace_filter.write(Path(out), game, responses, teacher)
