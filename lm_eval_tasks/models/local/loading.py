"""Load a local model, or an adapter on its base, for generation."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig

from checker import Game24Error
from game24_records.files import read_json
from lm_eval_tasks.models.local.hardware import (
    has_fast_bfloat16,
    has_gpu,
    keep_few_kernels,
    keep_freed_memory,
)
from lm_eval_tasks.models.local.model import FastLM
from lm_eval_tasks.models.local.packed_weights import pack_weights


def model_arguments(model: str) -> dict[str, Any]:
    """lm-eval's `--model_args` for a model name, a model folder or an adapter folder."""
    adapter = Path(model) / "adapter_config.json"
    if adapter.is_file():
        return {"pretrained": read_json(adapter)["base_model_name_or_path"], "peft": model}
    return {"pretrained": model}


def require_model(name: str) -> None:
    try:
        AutoConfig.from_pretrained(name)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise Game24Error(f"cannot load the model {name}: {cause}") from None


def local_arguments(model: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """Those arguments, with the device and precision that suit this machine."""
    device = overrides.get("device", "cuda" if has_gpu() else "cpu")
    dtype = "bfloat16" if has_fast_bfloat16(on_cpu=device == "cpu") else "float32"
    return model_arguments(model) | {"device": device, "dtype": dtype} | overrides


def load_model(arguments: dict[str, Any]) -> FastLM:
    """`pretrained` may also be a model in memory, which is left as it is."""
    keep_freed_memory()
    keep_few_kernels()
    if not isinstance(arguments["pretrained"], str):
        return FastLM(**arguments)
    require_model(arguments["pretrained"])
    loaded = FastLM(**arguments)
    if loaded.mixed_precision_dtype is None:  # autocast cannot convert a packed weight
        pack_weights(loaded.model)
    return loaded
