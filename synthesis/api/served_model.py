"""Which model to ask, and how."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from checker import Game24Error
from game24_records.folders import begun_with
from game24_records.usage import Price
from synthesis.api.prices import PRICES

# Enough for a reasoning model to finish in, and within what GPT-4o may be asked for.
SERVED_BUDGET = 16_000
_SET_BY_OPTIONS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_gen_toks"), "use --max-tokens"),
    **{"temperature": "use --temperature", "seed": "use --seed", "n": "use --samples"},
    **dict.fromkeys(("model", "messages", "stream", "do_sample"), "the client sets it"),
    **dict.fromkeys(("stop", "until"), "a stop string could cut a model's thinking"),
}


def seed_of_sample(seed: int, index: int) -> int:
    """The first sample has the seed itself. Runs whose seeds are near share no sample's."""
    return (seed + index * 1_000_003) % 2**31


def require_url(url: str) -> None:
    try:
        address = urlsplit(url)
        sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
        (address.hostname or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise Game24Error(
            "--base-url must start with http:// or https://, and name a host and any port, as "
            "http://localhost:8000/v1 does"
        )


@dataclass(frozen=True)
class ServedModel:
    """A model behind an OpenAI-compatible API. The key comes from OPENAI_API_KEY."""

    model: str = "gpt-4o"
    base_url: str | None = field(default=None, repr=False)  # it may hold a password
    temperature: float = 0.7
    max_tokens: int | None = None  # None for `usual_budget`, which the client may lower
    system: str | None = None
    generation: Mapping[str, Any] = field(default_factory=dict)  # such as `reasoning_effort`
    seed: int | None = None
    concurrency: int = 32
    timeout: float = 900
    retries: int = 5
    max_cost: float | None = None
    spent_elsewhere: float = 0  # by other folders that share `max_cost`
    price: Price | None = None
    allow_cut_offs: bool = False
    usual_budget: int = SERVED_BUDGET

    def __post_init__(self) -> None:
        require_url(self.url)
        for name in ("temperature", "timeout", "max_cost"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise Game24Error(f"--{name.replace('_', '-')} must be a finite number from 0 up")
        if self.max_cost is not None and self.known_price is None:
            raise Game24Error(f"--max-cost needs a price for {self.model}: add --price IN,OUT")
        for name in self.generation.keys() & _SET_BY_OPTIONS:
            raise Game24Error(f"--gen-kwargs cannot set {name}: {_SET_BY_OPTIONS[name]}")

    @property
    def url(self) -> str:
        given = self.base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        return given.rstrip("/").removesuffix("/chat/completions")

    @property
    def known_price(self) -> Price | None:
        return self.price or PRICES.get(self.model)

    @property
    def budget(self) -> int:
        return self.max_tokens or self.usual_budget

    @property
    def identity(self) -> dict[str, object]:
        """What makes replies differ. A local server may come back on another port."""
        optional = {
            "system": self.system,
            "generation": dict(sorted(self.generation.items())) or None,
            "seed": self.seed,
        }
        return {
            "model": self.model,
            "host": urlsplit(self.url).hostname,
            "temperature": self.temperature,
            "max_tokens": self.budget,
        } | {name: value for name, value in optional.items() if value is not None}

    def as_begun_in(self, folder: Path) -> "ServedModel":
        """With the budget of the run in this folder, so that its replies are not bought again."""
        before = begun_with(folder)
        seed = None if before.get("format_version") == 1 else self.seed  # which sent none
        return replace(self, usual_budget=before.get("max_tokens") or self.usual_budget, seed=seed)
