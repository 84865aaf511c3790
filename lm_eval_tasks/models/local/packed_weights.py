"""Lay a model's weights out once for the CPU's matrix products.

Left to itself, the matrix library does that on every call, which for a few rows takes as long as
the product.
"""

from collections import Counter
from typing import Any

import torch
from torch import Tensor, nn

from lm_eval_tasks.models.local.architectures import has_plain_attention
from lm_eval_tasks.models.local.hardware import discard_pages, has_packed_products

_TYPICAL_ROWS = 32


class _PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear, *, tied: bool) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, _TYPICAL_ROWS)
        self._bias = layer.bias
        if not tied:  # the embedding still reads a tied weight
            discard_pages(layer.weight)

    def forward(self, rows: Tensor) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise.default
        output: Tensor = product(rows, self._weight, self._bias, "none", [], "")
        return output


def pack_weights(model: Any) -> None:
    """Afterwards the model can generate, but cannot be trained or saved."""
    on_cpu = all(weight.is_cpu for weight in model.parameters())
    if not (on_cpu and has_packed_products(model.dtype) and has_plain_attention(model.config)):
        return
    uses = Counter(weight for _, weight in model.named_parameters(remove_duplicate=False))
    for parent in list(model.modules()):
        # An adapter's layer reads the weights of the layers inside it.
        if not hasattr(parent, "base_layer") and not isinstance(parent, nn.ModuleDict):
            for name, layer in list(parent.named_children()):
                if type(layer) is nn.Linear:
                    setattr(parent, name, _PackedLinear(layer, tied=uses[layer.weight] > 1))
