"""A model's forward pass over a flat list of tokens, in as few operations as it takes.

With few tokens, transformers' own pass spends more time on calls than on arithmetic.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lm_eval_tasks.models.local.kv_cache import SharedPrefixCache
from lm_eval_tasks.models.local.packed_weights import ATTENTION_INPUTS, PackedLinear

_Map = Callable[[Tensor], Tensor]


def _normaliser(norm: Any) -> _Map:
    """RMS normalisation. On a CPU, torch's own takes twice as many passes."""
    exact = torch.promote_types(norm.weight.dtype, torch.float32)
    width = len(norm.weight)
    weight = norm.weight.to(exact) * width**0.5
    floor = weight.new_tensor(width * norm.variance_epsilon).sqrt()

    def normalise(rows: Tensor) -> Tensor:
        wide = rows.to(exact, copy=True)
        length = torch.linalg.vector_norm(wide, dim=-1, keepdim=True).hypot_(floor)
        return wide.div_(length).mul_(weight).to(rows.dtype)

    return normalise


def _combined(layer: Any, rows: Tensor, operation: str, other: Tensor) -> Tensor:
    if isinstance(layer, PackedLinear):
        return layer.combined(rows, operation, other)
    output: Tensor = getattr(layer(rows), operation)(other)
    return output


def _attention_inputs(attention: Any) -> _Map:
    if hasattr(attention, "qkv_proj"):
        joined: _Map = attention.qkv_proj.forward
        return joined
    parts = [getattr(attention, name) for name in ATTENTION_INPUTS]
    return lambda rows: torch.cat([part(rows) for part in parts], -1)


def _gate(mlp: Any) -> _Map:
    layer, activation = mlp.gate_proj, mlp.act_fn
    if isinstance(layer, PackedLinear) and mlp.config.hidden_act == "silu":
        return lambda rows: layer.forward(rows, "swish")
    return lambda rows: activation(layer(rows))


class _Layer:
    def __init__(self, layer: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self._index, self._width = attention.layer_idx, attention.head_dim
        self._heads = attention.config.num_attention_heads, attention.config.num_key_value_heads
        self._before_attention = _normaliser(layer.input_layernorm)
        self._inputs, self._output = _attention_inputs(attention), attention.o_proj
        names = ("q_norm", "k_norm") if hasattr(attention, "q_norm") else ()  # Qwen3 has them
        self._head_norms = [_normaliser(getattr(attention, name)) for name in names]
        self._rotates = getattr(attention, "use_rope", True)  # SmolLM3 leaves some layers out
        self._before_mlp = _normaliser(layer.post_attention_layernorm)
        self._gate, self._up, self._down = _gate(mlp), mlp.up_proj, mlp.down_proj

    def __call__(self, rows: Tensor, cos: Tensor, sin: Tensor, cache: SharedPrefixCache) -> Tensor:
        heads = self._inputs(self._before_attention(rows)).view(len(rows), -1, self._width)
        both, value = heads.split_with_sizes((sum(self._heads), self._heads[1]), 1)
        if self._head_norms:
            parts = zip(self._head_norms, both.split_with_sizes(self._heads, 1), strict=True)
            both = torch.cat([normalise(part) for normalise, part in parts], 1)
        if self._rotates:
            both = both.roll(self._width // 2, -1).mul_(sin).addcmul_(both, cos)
        query, key = both.split_with_sizes(self._heads, 1)
        rows = _combined(self._output, cache.attend(self._index, query, key, value), "add", rows)
        normal = self._before_mlp(rows)
        inner = _combined(self._up, normal, "mul", self._gate(normal))
        return _combined(self._down, inner, "add", rows)


class Layers:
    def __init__(self, model: Any) -> None:
        decoder = model.get_decoder()
        self._device, self._head = model.device, model.get_output_embeddings()
        self._embed, self._angles = model.get_input_embeddings(), decoder.rotary_emb
        self._layers = list(map(_Layer, decoder.layers))
        self._last_norm = _normaliser(decoder.norm)

    def logits(
        self, tokens: list[int], positions: list[int], wanted: list[int], cache: SharedPrefixCache
    ) -> Tensor:
        """Read the tokens into the cache, and give the logits that follow those at `wanted`."""
        ids, places = torch.tensor([tokens, positions], device=self._device)
        rows = self._embed(ids)
        cos, sin = (part[0, :, None] for part in self._angles(rows, places[None]))
        sin[..., : sin.shape[-1] // 2].neg_()  # so that a roll can stand in for the half turn
        for layer in self._layers:
            rows = layer(rows, cos, sin, cache)
        logits: Tensor = self._head(self._last_norm(rows[wanted]))
        return logits
