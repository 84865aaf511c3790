"""Keep some of a model's layers. Half as many learn from twice the tokens in the same time."""

from typing import Any

from torch import nn

from checker import Game24Error
from lm_eval_tasks.architectures import has_plain_attention
from trl_recipes.recipes import KEEP_LAYERS


def chosen_layers(recipe: dict[str, Any], config: Any) -> list[int] | None:
    """The layers that the recipe's `env` names, or None for all of them."""
    listed = (recipe.get("env") or {}).get(KEEP_LAYERS)
    if listed is None:
        return None
    known = {str(index): index for index in range(config.num_hidden_layers)}
    names = str(listed).replace(",", " ").split()
    if not names or not set(names) <= known.keys():
        raise Game24Error(f"{KEEP_LAYERS} must list layers from 0 to {len(known) - 1}: {listed}")
    if recipe.get("use_peft") or not has_plain_attention(config):
        raise Game24Error(f"{KEEP_LAYERS} needs a Llama or Qwen model, and no adapter")
    return sorted({known[name] for name in names})


def keep_layers(model: Any, kept: list[int]) -> None:
    """What is left is an ordinary model of the same architecture."""
    decoder, config = model.get_decoder(), model.config
    decoder.layers = nn.ModuleList(decoder.layers[index] for index in kept)
    for index, layer in enumerate(decoder.layers):
        layer.self_attn.layer_idx = index
    config.num_hidden_layers = len(kept)
    for name in ("layer_types", "no_rope_layers"):
        if by_layer := getattr(config, name, None):
            setattr(config, name, [by_layer[index] for index in kept])
