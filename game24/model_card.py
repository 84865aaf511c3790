"""The README of a student's folder, which the Hugging Face Hub shows as its model card."""

from importlib.metadata import version
from pathlib import Path

import yaml

from checker.games import Game
from checker.games.prompts import RESPONSE_BUDGET
from game24.report.boards import BoardRow
from game24_records.files import write_text
from game24_records.lineage import lineage_of
from lm_eval_tasks.scoring import Scoring

_CARD = """\
---
{header}---

# {base_name}, distilled for {game.title}

This is {base}, tuned by game24-distill {version} to make a target from some numbers with
`+ - * /`. Its teacher was `{teacher}`.

## Scores

Each is from one greedy pass with no help, of up to {budget:,} tokens.

| Puzzles | Solved | 95% interval |
| --- | --- | --- |
{scores}

## Prompt

Give it this text{chat}, with your puzzle in the place of `{{input}}`, such as `{example}`.

```text
{prompt}```

## Limits

- It was trained on {puzzles:,} puzzles, of {sizes} numbers from {numbers} and with the target
  {targets}. Expect it to fail more often outside those.
- It can give a wrong expression as its answer. Check it with `game24.check`.
- Tuning on one game costs a model some of its other skills.
"""


def _span(values: set[int]) -> str:
    return " to ".join(map(str, sorted({min(values, default=0), max(values, default=0)})))


def write_model_card(
    model: Path, base: str, game: Game, scoring: Scoring, rows: list[BoardRow]
) -> None:
    """`rows` are the model's latest scores."""
    lineage, is_local = lineage_of(model), Path(base).exists()
    header = {"library_name": "transformers", "pipeline_tag": "text-generation"}
    scores = (
        f"| {row.puzzles.title} | {row.score.solved:,} of {row.score.samples:,} | "
        f"{interval[0]:.1%} to {interval[1]:.1%} |"
        for row in rows
        if (interval := row.score.interval)
    )
    card = _CARD.format(
        header=yaml.safe_dump(header | ({} if is_local else {"base_model": base})),
        base="a local model" if is_local else base,  # its path is nobody else's business
        base_name=Path(base).name,
        game=game,
        version=version("game24-distill"),
        teacher=lineage.teacher,
        budget=scoring.max_tokens or RESPONSE_BUDGET,
        scores="\n".join(scores),
        chat=" as one user message under its chat template" * scoring.chat,
        example=game.posed(game.demonstrations[0]),
        prompt=game.template(),
        puzzles=len(lineage.puzzles),
        sizes=_span({puzzle.size for puzzle in lineage.puzzles}),
        numbers=_span({number for puzzle in lineage.puzzles for number in puzzle.numbers}),
        targets=_span({puzzle.target for puzzle in lineage.puzzles}),
    )
    write_text(model / "README.md", card)
