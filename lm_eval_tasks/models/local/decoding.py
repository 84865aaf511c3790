"""Generate for many prompts at once: the shared prefix runs once, and finished rows leave."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any

import torch
from torch import Tensor

from lm_eval_tasks.models.local.kv_cache import ATTENTION, GROWTH, SharedPrefixCache

_MOST_ROWS = 128
_CPU_SLOTS = 8192  # more is faster, but would take more memory than a stock batch of 8
_PREFILL_TOKENS = 512


@dataclass
class _Row:
    index: int
    prompt: list[int]  # without the shared prefix
    generated: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.prompt) + len(self.generated)


def _cache_slots(model: Any) -> int:
    """How many tokens' keys and values may be held at once."""
    if model.device.type != "cuda":
        return _CPU_SLOTS
    config = model.config
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    values = 2 * config.num_hidden_layers * config.num_key_value_heads * width
    return int(torch.cuda.mem_get_info(model.device)[0] // 2 // (values * model.dtype.itemsize))


class _Decoder:
    def __init__(
        self,
        model: Any,
        prompts: list[list[int]],
        budget: int,
        choose: Callable[[Tensor], Tensor],
        stopped: Callable[[list[int]], bool],
    ) -> None:
        self._model, self._budget, self._choose, self._stopped = model, budget, choose, stopped
        self._prefix = list(commonprefix([prompt[:-1] for prompt in prompts]))
        self._waiting = [_Row(i, prompt[len(self._prefix) :]) for i, prompt in enumerate(prompts)]
        # One row must fit whatever the limit, and all rows at their longest need no more.
        full_row = max(map(len, self._waiting)) + budget + GROWTH
        self._slots = min(max(_cache_slots(model), full_row), full_row * len(prompts))
        self._cache = SharedPrefixCache(model.config.num_hidden_layers, self._slots)

    def run(self) -> Iterator[_Row]:
        if self._prefix:
            self._forward([self._prefix], torch.arange(len(self._prefix))[None])
        while self._waiting:
            yield from self._decode(self._next_rows())

    def _forward(self, tokens: list[list[int]], positions: Tensor) -> Tensor:
        device = self._model.device
        logits: Tensor = self._model(
            input_ids=torch.tensor(tokens, device=device),
            position_ids=positions.to(device),
            shared_cache=self._cache,
            use_cache=False,
            logits_to_keep=1,
        ).logits
        return logits[:, -1]

    def _extend(self, rows: list[_Row], tokens: list[list[int]], *, ahead: int = 0) -> Tensor:
        """Feed each row's `tokens`, which end `ahead` tokens before the row does."""
        count = len(tokens[0])
        ends = torch.tensor([len(self._prefix) + len(row) - ahead for row in rows])
        self._cache.advance(count)
        return self._forward(tokens, (ends[:, None] + torch.arange(-count, 0)).clamp(min=0))

    def _next_rows(self) -> list[_Row]:
        """The shortest waiting rows, as many as have room to grow."""
        self._waiting.sort(key=len)
        count = 1
        while count < min(len(self._waiting), _MOST_ROWS):
            length = len(self._waiting[count])
            too_unlike = length > 2 * len(self._waiting[0]) + 2 * GROWTH
            growth = min(length // 2 + 3 * GROWTH, self._budget)
            if too_unlike or (count + 1) * (length + growth + GROWTH) > self._slots:
                break
            count += 1
        rows, self._waiting = self._waiting[:count], self._waiting[count:]
        return rows

    def _prefill(self, rows: list[_Row]) -> Tensor:
        longest = max(map(len, rows))
        padding = [longest - len(row) for row in rows]
        self._cache.start_rows(torch.tensor(padding, device=self._model.device))
        padded = [[0] * n + r.prompt + r.generated for n, r in zip(padding, rows, strict=True)]
        width = max(1, _PREFILL_TOKENS // len(rows))
        for start in range(0, longest, width):
            chunk = [tokens[start : start + width] for tokens in padded]
            logits = self._extend(rows, chunk, ahead=max(0, longest - start - width))
        return logits

    def _decode(self, rows: list[_Row]) -> Iterator[_Row]:
        started = len(rows)
        logits = self._prefill(rows)
        while True:
            live = []
            for index, token in enumerate(self._choose(logits).tolist()):
                generated = rows[index].generated
                generated.append(token)
                if len(generated) >= self._budget or self._stopped(generated):
                    yield rows[index]
                else:
                    live.append(index)
            # Rows that outgrow the cache wait their turn. So do a few stragglers, which cost
            # less to read again later, together, than to finish in a nearly empty batch.
            room = self._slots // (self._cache.length + GROWTH)
            if self._waiting and len(live) * 8 < started and len(self._waiting[0]) < GROWTH:
                room = 0
            self._waiting += [rows[index] for index in live[room:]]
            if not (live := live[:room]):
                return
            if len(live) < len(rows):
                order = _with_fewest_moves(live)
                self._cache.keep(order)
                rows = [rows[index] for index in order]
            logits = self._extend(rows, [row.generated[-1:] for row in rows])


def _with_fewest_moves(live: list[int]) -> list[int]:
    """Order live rows so that the last fill the gaps and the others stay put."""
    staying, spare = set(live), [index for index in live if index >= len(live)]
    return [index if index in staying else spare.pop() for index in range(len(live))]


@torch.inference_mode()
def generate(
    model: Any,
    prompts: list[list[int]],
    *,
    budget: int,
    choose: Callable[[Tensor], Tensor],
    stopped: Callable[[list[int]], bool],
) -> Iterator[tuple[int, list[int]]]:
    """Yield each prompt's index and new tokens as it finishes. `choose` maps logits to tokens."""
    previous = model.config._attn_implementation
    model.set_attn_implementation(ATTENTION)
    try:
        for row in _Decoder(model, prompts, budget, choose, stopped).run():
            yield row.index, row.generated
    finally:
        model.set_attn_implementation(previous)
