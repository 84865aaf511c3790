"""Tell local models apart by the files that decide their output. Needs no torch."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from checker import Game24Error
from game24_records.files import fingerprint, read_json

_SETTINGS = [
    *("config.json", "generation_config.json", "adapter_config.json"),
    *("tokenizer*", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt"),
    *("*.model", "*.tiktoken", "chat_template.*", "additional_chat_templates/*"),
]
# In the order in which transformers prefers them.
_WEIGHTS = [
    ["model*.safetensors*", "adapter_model.safetensors"],
    ["pytorch_model*.bin*", "adapter_model.bin"],
    ["*.safetensors"],
]


@contextmanager
def looking_up(name: str, arguments: dict[str, Any]) -> Iterator[None]:
    """Use the arguments' `token` for every Hub request, and make a failure one clear message.

    lm-eval would pass the token on for the weights, but not for the config or the tokenizer.
    """
    token, before = arguments.get("token"), os.environ.get("HF_TOKEN")
    if isinstance(token, str):
        os.environ["HF_TOKEN"] = token
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise Game24Error(f"cannot load the model {name}: {cause}") from None
    finally:
        os.environ.pop("HF_TOKEN", None)
        os.environ.update({} if before is None else {"HF_TOKEN": before})


def _files(name: str, patterns: list[str], subfolder: str, revision: str) -> dict[str, Path]:
    """A Hub model's files are fetched first, so that they are the same before and after a run."""
    folder = Path(name)
    if not folder.is_dir():
        wanted = [(Path(subfolder) / pattern).as_posix() for pattern in patterns]
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    found = (path for pattern in patterns for path in (folder / subfolder).glob(pattern))
    return {path.name: path for path in found if path.is_file()}


def _digest(path: Path) -> str:
    if path.name == "adapter_config.json":  # the base counts by its contents, not by its place
        return fingerprint(read_json(path) | {"base_model_name_or_path": None})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digests(part: str, arguments: dict[str, Any]) -> list[tuple[str, str]]:
    name, revision = arguments[part], str(arguments.get("revision") or "main")
    subfolder = arguments.get("subfolder", "") if part in ("pretrained", "tokenizer") else ""
    code = ["*.py"] if arguments.get("trust_remote_code") else []
    kinds = [[arguments["gguf_file"]]] if arguments.get("gguf_file") else _WEIGHTS
    with looking_up(name, arguments):
        files = _files(name, _SETTINGS + code, subfolder, revision)
        for kind in kinds if part != "tokenizer" else []:
            weights = _files(name, kind, subfolder, revision)
            files |= weights
            if weights and not Path(name).is_dir():
                break  # transformers would fetch no second kind either
        return sorted((file, _digest(path)) for file, path in files.items())


def model_contents(arguments: dict[str, Any]) -> str:
    """A fingerprint of the weights, settings and tokenizer that lm-eval's `--model_args` name."""
    parts = [part for part in ("pretrained", "peft", "delta", "tokenizer") if arguments.get(part)]
    return fingerprint({part: _digests(part, arguments) for part in parts})
