"""Causal attention over a packed sequence, for training on a CPU.

There, plain matrix products are faster than the fused kernel. They run in blocks that skip the
masked half, and weights are recomputed for the backward pass, so memory grows with the length
and not its square. As a custom operator, it lets torch.compile take a whole layer.

A row of `segments` is (prefix start, prefix end, start, end): the tokens from start to end
attend to that prefix and to each other. Tensors are (key heads, tokens, ..., head width).
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

ATTENTION = "game24_packed"
_BLOCK = 128


def _blocks(query: Tensor, key: Tensor, value: Tensor, segments: Tensor) -> Iterator[Any]:
    """For each block of queries: where it is, what it sees, and its attention weights."""
    group = query.shape[2]
    future = query.new_full((_BLOCK, _BLOCK), -torch.inf).triu_(1).repeat_interleave(group, 0)
    for prefix_start, prefix_end, start, end in segments.tolist():
        prefix = slice(prefix_start, prefix_end)
        for first in range(start, end, _BLOCK):
            last = min(first + _BLOCK, end)
            block, own, size = slice(first, last), slice(start, last), last - first
            keys = torch.cat([key[:, prefix], key[:, own]], dim=1)
            values = torch.cat([value[:, prefix], value[:, own]], dim=1)
            # Heads that share keys are extra rows of one product, so keys are never repeated.
            queries = query[:, block].flatten(1, 2).contiguous()
            scores = queries @ keys.mT
            scores[..., -size:] += future[: size * group, :size]
            yield block, prefix, own, queries, keys, values, scores.softmax(-1)


@torch.library.custom_op("game24::attend", mutates_args=())
def _attend(query: Tensor, key: Tensor, value: Tensor, segments: Tensor) -> Tensor:
    output = torch.empty_like(query)
    for block, *_, values, weights in _blocks(query, key, value, segments):
        output[:, block].flatten(1, 2).copy_(weights @ values)
    return output


@torch.library.custom_op("game24::attend_backward", mutates_args=())
def _attend_backward(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, segments: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    grad_query = torch.empty_like(query)
    grad_key, grad_value = (torch.zeros_like(key, dtype=torch.float32) for _ in range(2))
    for block, prefix, own, queries, keys, values, weights in _blocks(query, key, value, segments):
        grad_output = grad[:, block].flatten(1, 2).contiguous()
        grad_scores = torch.ops.aten._softmax_backward_data(
            grad_output @ values.mT, weights, -1, weights.dtype
        )
        grad_query[:, block].flatten(1, 2).copy_(grad_scores @ keys)
        shared = prefix.stop - prefix.start
        for total, part in (
            (grad_key, (queries.mT @ grad_scores).mT),
            (grad_value, (grad_output.mT @ weights).mT),
        ):
            total[:, prefix] += part[:, :shared]
            total[:, own] += part[:, shared:]
    return grad_query, grad_key.to(key.dtype), grad_value.to(value.dtype)


_attend.register_fake(lambda query, *_: torch.empty_like(query))
_attend_backward.register_fake(lambda _, *inputs: tuple(map(torch.empty_like, inputs[:3])))
_attend.register_autograd(
    lambda ctx, grad: (*_attend_backward(grad, *ctx.saved_tensors), None),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def _packed_attention(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    segments: Tensor,
    **_: Any,
) -> tuple[Tensor, None]:
    grouped = (query[0] * scaling).unflatten(0, (key.shape[1], -1)).transpose(1, 2)
    inputs = (part.to(value.dtype).contiguous() for part in (grouped, key[0], value[0]))
    return _attend(*inputs, segments).transpose(0, 1).flatten(1, 2)[None], None


AttentionInterface.register(ATTENTION, _packed_attention)
