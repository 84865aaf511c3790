"""Lay a model's weights out once for the CPU's matrix products.

Left to itself, the matrix library does that on every call, which for a few rows takes as long as
the product.
"""

from collections import Counter
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from lm_eval_tasks.models.local.architectures import has_plain_attention
from lm_eval_tasks.models.local.hardware import discard_pages, has_packed_products

ATTENTION_INPUTS = ("q_proj", "k_proj", "v_proj")
_TYPICAL_ROWS = 32


class PackedLinear(nn.Module):
    """One product for layers that read the same input. Their outputs lie side by side."""

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        weight = torch.cat([layer.weight.data for layer in layers])
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
        biased = layers[0].bias is not None
        self._bias = torch.cat([layer.bias.data for layer in layers]) if biased else None
        self._product = torch.ops.mkldnn._linear_pointwise

    def forward(self, rows: Tensor, activation: str = "none") -> Tensor:
        output: Tensor = self._product.default(rows, self._weight, self._bias, activation, [], "")
        return output

    def combined(self, rows: Tensor, operation: str, other: Tensor) -> Tensor:
        """The product after an `add` or a `mul`, which then costs no pass of its own."""
        output: Tensor = self._product.binary(rows, other, self._weight, self._bias, operation)
        return output


class _Part(nn.Module):
    """Stands in for one of the joined layers when transformers itself runs the model."""

    def __init__(self, joined: PackedLinear, start: int, end: int) -> None:
        super().__init__()
        self._joined, self._columns = joined, slice(start, end)

    def forward(self, rows: Tensor) -> Tensor:
        output: Tensor = self._joined(rows)[..., self._columns].contiguous()
        return output


def _pack_children(parent: Any) -> list[nn.Linear]:
    """Returns the layers that it replaced."""
    plain = {name: layer for name, layer in parent.named_children() if type(layer) is nn.Linear}
    packed: dict[str, nn.Module] = {}
    if plain.keys() >= set(ATTENTION_INPUTS):
        inputs = [plain[name] for name in ATTENTION_INPUTS]
        parent.qkv_proj = PackedLinear(*inputs)
        ends = list(accumulate((layer.out_features for layer in inputs), initial=0))
        for n, name in enumerate(ATTENTION_INPUTS):
            packed[name] = _Part(parent.qkv_proj, ends[n], ends[n + 1])
    for name, layer in plain.items():
        setattr(parent, name, packed.get(name) or PackedLinear(layer))
    return list(plain.values())


def pack_weights(model: Any) -> None:
    """Afterwards the model can generate, but cannot be trained or saved."""
    on_cpu = all(weight.is_cpu for weight in model.parameters())
    if not (on_cpu and has_packed_products(model.dtype) and has_plain_attention(model.config)):
        return
    uses = Counter(id(weight) for _, weight in model.named_parameters(remove_duplicate=False))
    # An adapter's layer reads the weights of the layers inside it.
    parents = [m for m in model.modules() if not isinstance(m, nn.Linear | nn.ModuleDict)]
    for parent in parents:
        for layer in [] if hasattr(parent, "base_layer") else _pack_children(parent):
            if uses[id(layer.weight)] == 1:  # the embedding still reads a tied weight
                discard_pages(layer.weight)
