"""Attention for many rows that continue one prefix, whose keys and values are stored once."""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

ATTENTION = "game24_shared_prefix"
# The cache grows in steps, so that few shapes occur and the matrix library reuses its kernels.
GROWTH = 32


class SharedPrefixCache:
    """Keys and values by layer: of the prefix, and of the rows after it, which share `slots`."""

    def __init__(self, layers: int, slots: int) -> None:
        self._layers, self._slots = layers, slots
        # The rows grow inside this. A new tensor for each size would fragment the heap.
        self._store: Tensor | None = None
        self._prefix: dict[int, tuple[Tensor, Tensor]] = {}
        self._own: dict[int, list[Tensor]] = {}  # each (rows, key heads, capacity, head width)
        self._padding: Tensor | None = None
        self._mask: Tensor | None = None
        self.length = 0

    def start_rows(self, padding: Tensor) -> None:
        """Drop the rows, keep the prefix. Each new row opens with `padding[row]` unseen slots."""
        self._own.clear()
        self._padding, self.length = padding, 0

    def advance(self, tokens: int) -> None:
        """Call before each forward pass that adds `tokens` slots to every row."""
        self.length += tokens
        self._mask = None

    def keep(self, order: list[int]) -> None:
        """Make row `order[i]` the i-th, and drop the others. Only rows that move are copied."""
        assert self._padding is not None
        self._padding = self._padding[order]
        moved = [(new, old) for new, old in enumerate(order) if new != old]
        for pair in self._own.values():
            for index, stored in enumerate(pair):
                for new, old in moved:
                    stored[new] = stored[old]
                pair[index] = stored[: len(order)]

    def _append(self, layer: int, key: Tensor, value: Tensor) -> list[Tensor]:
        if self._store is None:
            self._store = key.new_empty(self._layers, 2, self._slots * key[0, :, 0].numel())
        pair = self._own.setdefault(layer, [key[:, :, :0], value[:, :, :0]])
        for index, new in enumerate((key, value)):
            if (missing := self.length - pair[index].shape[2]) > 0:
                room = missing + -self.length % GROWTH
                grown = torch.nn.functional.pad(pair[index], (0, 0, 0, room))
                place = self._store[layer, index, : grown.numel()].view(grown.shape)
                pair[index] = place.copy_(grown)
            pair[index][:, :, self.length - new.shape[2] : self.length] = new
        return pair

    def _unseen(self, tokens: int, capacity: int) -> Tensor:
        """(rows, 1, 1, tokens, capacity): padding and the future. A slot always sees itself."""
        assert self._padding is not None
        if self._mask is None:
            slots = torch.arange(capacity, device=self._padding.device)
            own = slots[self.length - tokens : self.length, None]
            padded = slots < self._padding[:, None, None, None, None]
            self._mask = (slots > own) | (padded & (slots != own))
        return self._mask

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        if self._padding is None:
            self._prefix[layer] = key[0].mT.contiguous(), value[0].contiguous()
            return torch.nn.functional.scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=scale, enable_gqa=True
            )
        rows, _, tokens, width = query.shape
        keys, values = self._append(layer, key, value)
        key_heads, capacity = keys.shape[1:3]
        # Heads that share keys are extra rows of one product; for the prefix, so are all rows.
        grouped = (query * scale).reshape(rows, key_heads, -1, width)
        scores = grouped @ keys.mT
        scores.view(rows, key_heads, -1, tokens, capacity).masked_fill_(
            self._unseen(tokens, capacity), -torch.inf
        )
        if layer not in self._prefix:
            return (scores.softmax(-1) @ values).view(query.shape)
        prefix_keys, prefix_values = self._prefix[layer]
        weights = torch.cat([scores, _each_row_times(grouped, prefix_keys)], -1).softmax(-1)
        output = weights[..., :capacity].contiguous() @ values
        output += _each_row_times(weights[..., capacity:], prefix_values)
        return output.view(query.shape)


def _each_row_times(rows: Tensor, shared: Tensor) -> Tensor:
    """`rows @ shared`, without the copy of `shared` for each row that broadcasting makes."""
    product = rows.transpose(0, 1).flatten(1, 2).contiguous() @ shared
    return product.view(len(shared), len(rows), -1, shared.shape[-1]).transpose(0, 1)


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
    return shared_cache.attend(module.layer_idx, query, key, value, scaling).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attention)
