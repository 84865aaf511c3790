"""Rewards for `trl grpo`."""

from typing import Any

from checker import check


def solved(completions: list[Any], puzzle: list[str], **_: Any) -> list[float]:
    """1 for a right final answer and 0 for anything else: partial credit would pay for bluffs."""
    texts = (c if isinstance(c, str) else c[-1]["content"] for c in completions)
    return [float(check(hand, text).solved) for hand, text in zip(puzzle, texts, strict=True)]
