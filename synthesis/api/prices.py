"""What a million tokens cost."""

import re

from checker import Game24Error
from game24_records.usage import Price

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


def parse_price(text: str) -> Price:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,9}, ?\d{0,9}\.?\d{1,9}", text):
        raise Game24Error("--price takes two numbers, for input and output, such as 2.5,10")
    return Price(*map(float, text.split(",")))
