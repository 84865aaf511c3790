"""Which model to ask, and how."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from checker import Game24Error
from game24_records.usage import PRICES, Price


@dataclass(frozen=True)
class Teacher:
    """A model behind an OpenAI-compatible API. The key comes from OPENAI_API_KEY."""

    model: str = "gpt-4o"
    base_url: str | None = None
    temperature: float = 0.7
    max_tokens: int = 1500
    concurrency: int = 32
    timeout: float = 300
    retries: int = 5
    max_cost: float | None = None
    price: Price | None = None

    def __post_init__(self) -> None:
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise Game24Error("--base-url must start with http:// or https:// and name a host")
        if self.max_cost is not None and self.known_price is None:
            raise Game24Error(f"--max-cost needs a price for {self.model}: add --price IN,OUT")

    @property
    def url(self) -> str:
        return self.base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"

    @property
    def known_price(self) -> Price | None:
        return self.price or PRICES.get(self.model)

    @property
    def identity(self) -> dict[str, object]:
        """What makes replies differ. A local server may come back on another port."""
        return {
            "model": self.model,
            "host": urlsplit(self.url).hostname,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
        }
