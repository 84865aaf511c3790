"""Attention for many rows that continue one prefix, whose keys and values are stored once.

A row's own keys and values lie in pages, so rows of any lengths share a step, and nothing is
padded or moved. Both products over them are weighted sums of table rows, which `embedding_bag`
computes in place at nearly the speed of memory.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION = "game24_shared_prefix"
PAGE = 64  # tokens


@dataclass(frozen=True)
class _Plan:
    """What one step reads in every layer. A read is of one page, by one head of one token."""

    written: Tensor  # each token's own page and slot
    queries: Tensor  # whose each read is; a query's reads are adjacent
    firsts: Tensor  # each query's first read
    key_rows: Tensor
    value_rows: Tensor
    unseen: Tensor  # minus infinity for the slots after the token's own


def _head_width(config: Any) -> int:
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


def _score_type(model: Any) -> torch.dtype:
    """Scores run into the hundreds in some models, where 16 bits leave too few digits."""
    return torch.promote_types(model.dtype, torch.float32)


def page_bytes(model: Any) -> int:
    config = model.config
    numbers = PAGE * config.num_hidden_layers * config.num_key_value_heads * _head_width(config)
    return int(numbers * (_score_type(model).itemsize + model.dtype.itemsize))


class SharedPrefixCache:
    """Keys and values by layer. A forward pass before any `plan` is that of the prefix."""

    def __init__(self, model: Any, pages: int) -> None:
        config, width = model.config, _head_width(model.config)
        shape = (config.num_hidden_layers, pages, config.num_key_value_heads)
        self._group = config.num_attention_heads // config.num_key_value_heads
        # Memory is taken only as pages are first used.
        self._keys = torch.empty(*shape, width, PAGE, dtype=_score_type(model), device=model.device)
        self._values = self._keys.new_empty(*shape, PAGE, width, dtype=model.dtype)
        self._prefix: dict[int, tuple[Tensor, Tensor]] = {}
        self._plan: _Plan | None = None
        self.free = list(reversed(range(pages)))

    def take_page(self) -> int:
        page = self.free.pop()
        # Unseen slots get no weight, but must not hold a NaN.
        self._keys[:, page] = self._values[:, page] = 0
        return page

    def plan(self, places: Sequence[tuple[list[int], int]]) -> None:
        """Call before a forward pass, with each token's row's pages and its place in that row."""
        _, _, heads, width, _ = self._keys.shape
        with self._keys.device:
            written = torch.tensor([(own[at // PAGE], at % PAGE) for own, at in places]).T
            pages = torch.tensor([page for own, at in places for page in own[: at // PAGE + 1]])
            ends = torch.tensor([at for _, at in places])
            counts = ends // PAGE + 1
            # Queries go by key head, then by token, so that those that read a page are adjacent.
            tokens = torch.arange(len(places)).repeat_interleave(self._group).repeat(heads)
            queries = torch.repeat_interleave(counts[tokens])
            firsts = counts[tokens].cumsum(0) - counts[tokens]
            token, nth = tokens[queries], torch.arange(len(queries)) - firsts[queries]
            page = pages[(counts.cumsum(0) - counts)[token] + nth]
            blocks = (page * heads + queries // (len(places) * self._group)).int()[:, None]
            slots = torch.arange(PAGE, dtype=torch.int32)
            masks = self._keys.new_full((PAGE, PAGE), -torch.inf).triu(1)
            self._plan = _Plan(
                written,
                queries,
                firsts.int(),
                key_rows=blocks * width + torch.arange(width, dtype=torch.int32),
                value_rows=(blocks * PAGE + slots).flatten(),
                unseen=masks.index_select(0, (ends[token] - nth * PAGE).clamp(max=PAGE - 1)),
            )

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Takes tensors of (1, heads, tokens, width), and gives (1, tokens, heads, width)."""
        keys, values, plan = self._keys[layer], self._values[layer], self._plan
        if plan is None:
            self._prefix[layer] = key[0].mT.to(keys.dtype).contiguous(), value[0].contiguous()
            return scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=scale, enable_gqa=True
            ).transpose(1, 2)
        _, heads, tokens, width = key.shape
        pages, slots = plan.written
        keys[pages, :, :, slots] = key[0].transpose(0, 1).to(keys.dtype)
        values[pages, :, slots] = value[0].transpose(0, 1)
        grouped = query.view(heads, -1, tokens, width).transpose(1, 2).reshape(-1, width)
        grouped = grouped.to(keys.dtype) * (scale / math.log(2))  # exp2 is faster than exp
        scores = embedding_bag(
            plan.key_rows,
            keys.view(-1, PAGE),
            mode="sum",
            per_sample_weights=grouped.index_select(0, plan.queries),
        ).add_(plan.unseen)
        # One softmax spans a query's pages and the prefix. It is divided by its total last.
        if prefix := self._prefix.get(layer):
            shared = (grouped.view(heads, -1, width) @ prefix[0]).flatten(0, 1)
        top = shared.amax(-1) if prefix else grouped.new_full((len(grouped),), -torch.inf)
        top.scatter_reduce_(0, plan.queries, scores.amax(-1), "amax")
        weights = scores.sub_(top.index_select(0, plan.queries)[:, None]).exp2_()
        total = torch.zeros_like(top).index_add_(0, plan.queries, weights.sum(-1))
        output = embedding_bag(
            plan.value_rows,
            values.view(-1, width),
            plan.firsts * PAGE,
            mode="sum",
            per_sample_weights=weights.to(values.dtype).view(-1),
        ).to(keys.dtype)
        if prefix:
            total += shared.sub_(top[:, None]).exp2_().sum(-1)
            shared = shared.to(values.dtype).view(heads, -1, shared.shape[-1])
            output += (shared @ prefix[1]).view(-1, width)
        output = output.div_(total[:, None]).to(values.dtype)
        return output.view(heads, tokens, -1, width).transpose(0, 1).reshape(1, tokens, -1, width)


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    shared_cache: SharedPrefixCache,
    **_: Any,
) -> tuple[Tensor, None]:
    return shared_cache.attend(module.layer_idx, query, key, value, scaling), None


AttentionInterface.register(ATTENTION, _attention)
