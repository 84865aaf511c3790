"""Attention for many rows that continue one prefix, whose keys and values are stored once.

A row's own keys and values lie in pages, so rows of any lengths share a step, and nothing is
moved. Both products over them are weighted sums of table rows, which `embedding_bag` computes in
place.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from lm_eval_tasks.models.local.hardware import prefer_huge_pages

PAGE = 64  # tokens; a table row of keys is this long
STRETCH = 16  # values are read in these parts of a page, so that few unseen ones are


@dataclass(frozen=True)
class _Plan:
    """What one step reads in every layer. A query is one head of one token."""

    pages: Tensor  # where each token is written
    slots: Tensor
    readers: Tensor  # the query of each read of a page of keys
    key_rows: Tensor
    key_bags: Tensor  # each query has as many as the longest row has pages, so some are empty
    unseen: Tensor  # minus infinity for the slots after the token's own
    scores: Tensor  # a line for each query: the prefix, filled up to whole stretches, then its own
    stretches: Tensor  # those of the lines that weigh values in pages
    value_rows: Tensor
    value_bags: Tensor


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)


def _head_width(config: Any) -> int:
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


def _score_type(model: Any) -> torch.dtype:
    """Scores run into the hundreds in some models, where 16 bits leave too few digits."""
    return torch.promote_types(model.dtype, torch.float32)


def page_bytes(model: Any) -> int:
    config = model.config
    numbers = PAGE * config.num_hidden_layers * config.num_key_value_heads * _head_width(config)
    return int(numbers * (_score_type(model).itemsize + model.dtype.itemsize))


def _reads(blocks: Tensor, ends: Tensor, span: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each query's reads of `span` slots at a time, up to its end.

    Gives their queries, their places among a query's reads, and their places in the cache.
    """
    parts = PAGE // span
    seen = torch.arange(blocks.shape[1] * parts) * span <= ends[:, None]
    queries, nth = seen.nonzero().T.contiguous()
    return queries, nth, blocks[queries, nth // parts] * parts + nth % parts


def _table_rows(reads: Tensor, size: int) -> Tensor:
    return (reads.int()[:, None] * size + torch.arange(size, dtype=torch.int32)).flatten()


def _sums(table: Tensor, rows: Tensor, bags: Tensor, weights: Tensor) -> Tensor:
    return torch.embedding_bag(table, rows, bags, per_sample_weights=weights.view(-1))[0]


class SharedPrefixCache:
    """Keys and values by layer. A forward pass before any `plan` is that of the prefix."""

    def __init__(self, model: Any, pages: int) -> None:
        config, width = model.config, _head_width(model.config)
        shape = (config.num_hidden_layers, pages, config.num_key_value_heads)
        self._group = config.num_attention_heads // config.num_key_value_heads
        # Memory is taken only as pages are first used.
        self._keys = torch.empty(*shape, width, PAGE, dtype=_score_type(model), device=model.device)
        self._values = self._keys.new_empty(*shape, PAGE, width, dtype=model.dtype)
        prefer_huge_pages(self._keys)
        prefer_huge_pages(self._values)
        self._prefix: dict[int, tuple[Tensor, Tensor]] = {}
        self._shared = 0  # the prefix's length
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
        most, before = pages_for(max(at for _, at in places) + 1), -(-self._shared // STRETCH)
        line = before + most * PAGE // STRETCH
        with self._keys.device:
            owned = torch.tensor([(own + [0] * most)[:most] for own, _ in places])
            at = torch.tensor([at for _, at in places])
            # Queries go by key head, then by token, so that those that read a page are adjacent.
            shape = (heads, len(places), self._group)
            blocks = owned[:, None] * heads + torch.arange(heads)[:, None, None, None]
            blocks, ends = (
                blocks.expand(*shape, -1).flatten(0, 2),
                at[:, None].expand(shape).flatten(),
            )
            readers, page, keys = _reads(blocks, ends, PAGE)
            weighers, stretch, values = _reads(blocks, ends, STRETCH)
            key_bags = torch.searchsorted(readers * most + page, torch.arange(len(ends) * most))
            later = torch.arange(most * PAGE) > at[:, None, None]
            self._plan = _Plan(
                pages=owned[torch.arange(len(places)), at // PAGE],
                slots=at % PAGE,
                readers=readers,
                key_rows=_table_rows(keys, width),
                key_bags=key_bags.int() * width,
                unseen=self._keys.new_zeros(later.shape).masked_fill_(later, -torch.inf),
                scores=self._keys.new_full((*shape, line * STRETCH), -torch.inf),
                stretches=weighers * line + before + stretch,
                value_rows=_table_rows(values, STRETCH),
                value_bags=torch.searchsorted(weighers, torch.arange(len(ends))).int() * STRETCH,
            )

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Takes tensors of (tokens, heads, width), and gives (tokens, heads * width)."""
        if self._plan:
            return self._attend_as_planned(self._plan, layer, query, key, value)
        self._shared = len(key)
        query, key, value = (part.transpose(0, 1) for part in (query, key, value))
        self._prefix[layer] = key.mT.to(self._keys.dtype).contiguous(), value.contiguous()
        output = scaled_dot_product_attention(
            query[None], key[None], value[None], is_causal=True, enable_gqa=True
        )
        return output[0].transpose(0, 1).flatten(1)

    def _attend_as_planned(
        self, plan: _Plan, layer: int, query: Tensor, key: Tensor, value: Tensor
    ) -> Tensor:
        keys, values, prefix = self._keys[layer], self._values[layer], self._prefix.get(layer)
        tokens, heads, width = key.shape
        keys[plan.pages, :, :, plan.slots] = key.to(keys.dtype)
        values[plan.pages, :, plan.slots] = value
        grouped = keys.new_empty(heads, tokens, self._group, width)
        grouped.copy_(query.view(tokens, heads, -1, width).transpose(0, 1)).mul_(width**-0.5)
        asking = grouped.view(-1, width).index_select(0, plan.readers)
        own = _sums(keys.view(-1, PAGE), plan.key_rows, plan.key_bags, asking)
        own = own.view(heads, tokens, self._group, -1)
        torch.add(own, plan.unseen, out=plan.scores[..., -own.shape[-1] :])
        scores = plan.scores.view(heads, tokens * self._group, -1)
        if prefix:
            scores[..., : self._shared] = grouped.view(heads, -1, width).bmm(prefix[0])
        weights = scores.softmax(-1).to(values.dtype)
        of_reads = weights.view(-1, STRETCH).index_select(0, plan.stretches)
        output = _sums(values.view(-1, width), plan.value_rows, plan.value_bags, of_reads)
        if prefix:
            output.view(heads, -1, width).baddbmm_(weights[..., : self._shared], prefix[1])
        return output.view(heads, tokens, -1).transpose(0, 1).reshape(tokens, -1)
