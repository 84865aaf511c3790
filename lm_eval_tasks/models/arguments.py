"""Which of lm-eval's `--model_args` decide a result."""

from typing import Any

from game24_records.secrets import without_secrets

_NAMING = ("pretrained", "peft", "lora_local_path", "delta", "tokenizer", "base_url")
_OF_NO_EFFECT = (
    *("batch_size", "max_batch_size", "cache_dir", "offload_folder", "gpu_memory_utilization"),
    *("num_concurrent", "max_retries", "timeout"),
)


def deciding(arguments: Any) -> dict[str, Any]:
    """Those model arguments that bear on the result, other than through the model's files."""
    ignored = (*_NAMING, *_OF_NO_EFFECT)
    return {key: value for key, value in without_secrets(arguments).items() if key not in ignored}
