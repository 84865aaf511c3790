"""From a puzzle's responses to its metrics."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from checker import Puzzle, check
from checker.vote import PASS_AT, majority, oracle, pass_at_k
from lm_eval_tasks.models.reply import Reply

Document = dict[str, Any]


class Picked(str):
    """lm-eval scores only what a filter returns, so the picked sample brings the others along."""

    sample: str
    among: list[str]


def _pick(
    choose: Callable[[Puzzle, Sequence[str]], str],
    samples: Iterable[list[str | None]],
    documents: Iterable[Document],
) -> list[str]:
    picks: list[str] = []
    for some, document in zip(samples, documents, strict=True):
        among = ["" if sample is None else sample for sample in some]
        picked = Picked(sample := choose(Puzzle.parse(document["puzzle"]), among))
        picked.sample, picked.among = sample, among
        picks.append(picked)
    return picks


by_vote, by_oracle = partial(_pick, majority), partial(_pick, oracle)


def is_better_higher(metric: str) -> bool:
    return metric in ("success", "sound_steps", "best_of_k_oracle") or metric.startswith("pass@")


def score(puzzle: Puzzle, result: str | None, most_steps: int) -> dict[str, float]:
    """`most_steps` counts the answer line, and is the same for all of a task's puzzles."""
    reply = result.sample if isinstance(result, Picked) else result
    verdict = check(puzzle, reply or "", cut_off=isinstance(reply, Reply) and reply.cut_off)
    failed_step = verdict.failed_step
    metrics: dict[str, float] = {
        "success": verdict.solved,
        "sound_steps": verdict.steps.sound,
        "no_path": verdict.steps.outcome == "no_path",
        "no_answer": verdict.reason == "no_answer",
        "false_claim": verdict.false_claim,
        **{f"fail_step_{n}": failed_step == n for n in range(1, most_steps + 1)},
    }
    if isinstance(reply, Reply):  # lm-eval's own model classes do not say why a response ended
        metrics["cut_off"] = verdict.reason == "cut_off"
    if isinstance(result, Picked):
        count, right = len(result.among), sum(check(puzzle, text).solved for text in result.among)
        metrics["best_of_k_oracle"] = right > 0
        metrics |= {f"pass@{k}": pass_at_k(count, right, k) for k in PASS_AT if k <= count}
    return {name: float(value) for name, value in metrics.items()}
