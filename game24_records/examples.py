"""One row of a dataset."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(r" ?[A-Za-z]{1,6}| ?[!-/:-@\[-`{-~]{1,2}|.", re.DOTALL)


def estimate_tokens(text: str) -> int:
    """About the length of a text for SmolLM, which spends a token on each digit."""
    return len(_TOKEN.findall(text)) + len(text.encode(errors="replace")) - len(text)


@dataclass(frozen=True)
class Example:
    prompt: str
    completion: str
    puzzle: str
