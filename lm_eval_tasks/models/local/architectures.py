"""Which models our own attention code can stand in for."""

from typing import Any

_PLAIN_ATTENTION = {"llama", "qwen2", "qwen3", "smollm3"}


def has_plain_attention(config: Any) -> bool:
    """Whether every layer is causal softmax attention over the whole context, and no more."""
    return (
        config.model_type in _PLAIN_ATTENTION
        and not getattr(config, "sliding_window", None)
        and not config.attention_dropout
    )


def adapts_layers_alone(model: Any) -> bool:
    """Whether the model's adapters, if any, work without their own forward pass, as LoRA does."""
    adapters = getattr(model, "peft_config", {}).values()
    return all(a.peft_type == "LORA" and not a.alora_invocation_tokens for a in adapters)
