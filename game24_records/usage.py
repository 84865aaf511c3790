"""Calls, tokens and dollars. What is not known stays unknown: it never counts as zero."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from checker import Game24Error


class Price(NamedTuple):
    """US dollars for a million tokens."""

    prompt: float
    completion: float

    @classmethod
    def parse(cls, text: str) -> "Price":
        if not re.fullmatch(r"\d*\.?\d+, ?\d*\.?\d+", text):
            raise Game24Error("--price takes two numbers, for input and output, such as 2.5,10")
        return cls(*map(float, text.split(",")))


# OpenAI's list prices in 2025. `--price` overrides them.
PRICES = {
    "gpt-4": Price(30, 60),
    "gpt-4o": Price(2.5, 10),
    "gpt-4o-2024-08-06": Price(2.5, 10),
    "gpt-4o-2024-11-20": Price(2.5, 10),
    "gpt-4o-mini": Price(0.15, 0.6),
    "gpt-4.1": Price(2, 8),
    "gpt-4.1-mini": Price(0.4, 1.6),
}


def _sum(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second


@dataclass(frozen=True)
class Usage:
    calls: float = 0
    prompt_tokens: float | None = 0
    completion_tokens: float | None = 0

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
        tokens, cost = _sum(self.prompt_tokens, self.completion_tokens), self.cost(price)
        return (
            f"{self.calls:,.0f} calls, tokens {'unknown' if tokens is None else f'{tokens:,.0f}'}, "
            f"cost {'unknown' if cost is None else f'${cost:,.4f}'}"
        )
