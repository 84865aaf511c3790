"""Calls, tokens and dollars. What is not known stays unknown: it never counts as zero."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Price(NamedTuple):
    """US dollars for a million tokens."""

    prompt: float
    completion: float


def _sum(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second


def _count(stated: object, *names: str) -> float | None:
    values = map(stated.get, names) if isinstance(stated, Mapping) else ()
    return next((v for v in values if isinstance(v, int | float) and 0 <= v < math.inf), None)


@dataclass(frozen=True)
class Usage:
    calls: float = 0
    prompt_tokens: float | None = 0
    completion_tokens: float | None = 0  # reasoning included

    @staticmethod
    def read(stated: Mapping[str, Any]) -> "Usage":
        """One call's usage as a server states it. Some count reasoning apart."""
        prompt = _count(stated, "prompt_tokens", "input_tokens")
        completion = _count(stated, "completion_tokens", "output_tokens")
        total = _count(stated, "total_tokens")
        thought = _count(stated.get("completion_tokens_details", stated), "reasoning_tokens") or 0
        if completion is not None and thought > completion:
            completion += thought
        if total is not None and prompt is not None:
            completion = max(completion or 0, total - prompt)
        return Usage(1, prompt, completion)

    @property
    def tokens(self) -> float | None:
        return _sum(self.prompt_tokens, self.completion_tokens)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            _sum(self.prompt_tokens, other.prompt_tokens),
            _sum(self.completion_tokens, other.completion_tokens),
        )

    def share(self, parts: int) -> "Usage":
        prompt, completion = self.prompt_tokens, self.completion_tokens
        return Usage(
            self.calls / parts, prompt and prompt / parts, completion and completion / parts
        )

    def cost(self, price: Price | None) -> float | None:
        if price is None or self.prompt_tokens is None or self.completion_tokens is None:
            return None
        return (self.prompt_tokens * price.prompt + self.completion_tokens * price.completion) / 1e6

    def describe(self, price: Price | None) -> str:
        tokens, cost = self.tokens, self.cost(price)
        return (
            f"{self.calls:,.0f} calls, tokens {'unknown' if tokens is None else f'{tokens:,.0f}'}, "
            f"cost {'unknown' if cost is None else f'${cost:,.4f}'}"
        )
