"""lm-eval's other model classes, given the right arguments and a journal."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.registry import get_model
from lm_eval.models.api_models import TemplateAPI
from lm_eval.models.openai_completions import LocalChatCompletion

from checker import Game24Error
from game24_records.files import fingerprint
from game24_records.lineage import adapter_config
from game24_records.secrets import without_credentials
from game24_records.usage import Usage
from lm_eval_tasks.models.generating import GeneratingLM, require_room, sample_numbers
from synthesis.api.journal import Choice, Journal
from synthesis.api.served_model import ServedModel, require_url, seed_of_sample

_CHAT_SERVERS = ("local-chat-completions", "openai-chat-completions")
_CLIENT_FIELDS = {
    **{"model": "model", "base_url": "base_url", "seed": "seed", "timeout": "timeout"},
    **{"num_concurrent": "concurrency", "max_retries": "retries", "max_gen_toks": "max_tokens"},
}
_OF_NO_USE_TO_THE_CLIENT = ("tokenizer", "tokenized_requests", "max_length", "eos_string", "batch")
_VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
# So that lm-eval cuts no prompt. A server refuses what is too long for it, and says so.
_UNBOUNDED_CONTEXT = 1 << 30
_ENGINE_CHUNK = 512


def is_chat_server(backend: str | None) -> bool:
    return backend in _CHAT_SERVERS


def with_backend_arguments(model: ServedModel, arguments: Mapping[str, Any]) -> ServedModel:
    """lm-eval's `--model_args` for a chat server, as our client's settings."""
    for name in arguments.keys() - _CLIENT_FIELDS.keys():
        if not name.startswith(_OF_NO_USE_TO_THE_CLIENT):
            raise Game24Error(
                f"a served model takes no {name} in --model-args. Its key comes from "
                "OPENAI_API_KEY, and generation settings from --gen-kwargs"
            )
    known = {_CLIENT_FIELDS[name]: arguments[name] for name in arguments.keys() & _CLIENT_FIELDS}
    return replace(model, **known)


def _model_class(backend: str) -> Any:
    try:
        return get_model(backend)
    except (KeyError, ValueError):
        raise Game24Error(
            f"lm-eval has no back end {backend!r}: try hf, vllm or local-completions"
        ) from None
    except ImportError as error:
        raise Game24Error(f"the {backend} back end is not installed: {error}") from None


def is_remote(backend: str) -> bool:
    return issubclass(_model_class(backend), TemplateAPI)


def takes_only_messages(backend: str) -> bool:
    return issubclass(_model_class(backend), LocalChatCompletion)


def backend_arguments(
    backend: str, model: str, given: Mapping[str, Any], seed: int | None
) -> dict[str, Any]:
    """The `--model_args` with which a back end loads this model, or this adapter on its base."""
    if "base_url" in given:
        require_url(str(given["base_url"]))
    if backend == "local-completions" and "base_url" not in given:
        raise Game24Error("local-completions needs --model-args base_url=URL")
    arguments: dict[str, Any] = {"pretrained": model}
    seeded = {} if seed is None else {"seed": seed}
    adapter = adapter_config(model)
    if backend == "vllm":
        arguments |= seeded
        if adapter:
            rank = max([adapter["r"], *(adapter.get("rank_pattern") or {}).values()])
            fitting = next((size for size in _VLLM_RANKS if size >= rank), rank)
            arguments |= {"lora_local_path": model, "max_lora_rank": fitting}
    elif is_remote(backend):
        return {"model": model, "max_length": _UNBOUNDED_CONTEXT} | seeded | dict(given)
    elif adapter:
        arguments["peft"] = model
    base = {"pretrained": adapter["base_model_name_or_path"]} if adapter else {}
    return arguments | base | dict(given)


class BackendLM(GeneratingLM):
    """Resumes after a kill, and lets two tasks that make the same request share its samples."""

    def __init__(self, backend: str, arguments: dict[str, Any], folder: Path) -> None:
        super().__init__()
        self._backend, self._journal = backend, Journal(folder)
        remote = is_remote(backend)
        self._seed = arguments.get("seed") if remote else None
        # A failure loses its whole chunk, so a server's is no more than it has in flight.
        in_flight = (
            arguments.get("num_concurrent", 1) * arguments.get("batch_size", 1) if remote else 0
        )
        self._chunk = in_flight or _ENGINE_CHUNK
        self._inner = self._guarded(_model_class(backend).create_from_arg_obj, arguments, {})
        self.apply_chat_template = self._inner.apply_chat_template
        self.chat_template = self._inner.chat_template

    @property
    def tokenizer_name(self) -> str:
        return str(self._inner.tokenizer_name)

    def _guarded(self, call: Any, *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except Exception as error:  # each back end has errors of its own
            cause = without_credentials(" ".join(str(error).split()))[:300]
            raise Game24Error(f"the {self._backend} back end failed: {cause}") from None

    def _require_room(self, requests: list[Instance]) -> None:
        """lm-eval would cut the prompt instead."""
        inner = self._inner
        if getattr(inner, "tokenizer", None) and hasattr(inner, "max_length"):
            prompt, settings = max((r.args for r in requests), key=lambda args: len(args[0]))
            require_room(len(inner.tok_encode(prompt)), settings["max_gen_toks"], inner.max_length)

    def _seeded(self, request: Instance, number: int) -> Instance:
        prompt, settings = request.args
        seeded = {} if self._seed is None else {"seed": seed_of_sample(self._seed, number)}
        return replace(request, arguments=(prompt, settings | seeded))

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        self._require_room(requests)
        numbered = list(zip(requests, sample_numbers(requests), strict=True))
        keys = [fingerprint([request.args, number]) for request, number in numbered]
        stored, by_key = self._journal.samples, dict(zip(keys, numbered, strict=True))
        missing = [key for key in by_key if not stored[key]]
        for start in range(0, len(missing), self._chunk):
            chunk = missing[start : start + self._chunk]
            asked = [self._seeded(*by_key[key]) for key in chunk]
            texts = self._guarded(self._inner.generate_until, asked)
            for key, text in zip(chunk, texts, strict=True):
                self._journal.add(key, [Choice(text or "", "unknown")], Usage(1, None, None))
        return [stored[key][0].text for key in keys]
