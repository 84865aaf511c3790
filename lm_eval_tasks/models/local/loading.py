"""Load a local model, or an adapter on its base, for generation."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig

from game24_records.lineage import adapter_config
from lm_eval_tasks.models.local.contents import looking_up
from lm_eval_tasks.models.local.hardware import (
    best_device,
    has_fast_bfloat16,
    keep_few_kernels,
    keep_freed_memory,
)
from lm_eval_tasks.models.local.model import FastLM
from lm_eval_tasks.models.local.packed_weights import pack_weights

_LOOK_UP = ("trust_remote_code", "subfolder", "gguf_file")


def model_arguments(model: str) -> dict[str, Any]:
    """lm-eval's `--model_args` for a model name, a model folder or an adapter folder."""
    if (adapter := adapter_config(model)) is not None:
        return {"pretrained": adapter["base_model_name_or_path"], "peft": model}
    return {"pretrained": model}


def require_model(arguments: dict[str, Any]) -> None:
    """Stop now if the model that lm-eval's `--model_args` name cannot be found."""
    options = {key: arguments[key] for key in _LOOK_UP if key in arguments}
    with looking_up(arguments["pretrained"], arguments):
        AutoConfig.from_pretrained(
            arguments["pretrained"],
            revision=str(arguments.get("revision") or "main"),
            **{"trust_remote_code": False} | options,
        )


def local_arguments(model: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """Those arguments, with the device and precision that suit this machine."""
    device = overrides.get("device", best_device())
    dtype = "bfloat16" if has_fast_bfloat16(str(device)) else "float32"
    return model_arguments(model) | {"device": device, "dtype": dtype} | overrides


def load_model(arguments: dict[str, Any], *, journal: Path | None = None) -> FastLM:
    """`pretrained` may also be a model in memory, which is left as it is."""
    keep_freed_memory()
    keep_few_kernels()
    if not isinstance(arguments["pretrained"], str):
        return FastLM(journal=journal, **arguments)
    with looking_up(arguments["pretrained"], arguments):
        loaded = FastLM(journal=journal, **arguments)
    if loaded.mixed_precision_dtype is None:  # autocast cannot convert a packed weight
        pack_weights(loaded.model)
    return loaded
