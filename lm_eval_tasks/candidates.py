"""The model to be scored: on this machine, on a server, or behind another lm-eval back end."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lm_eval.utils import set_torch_seed

from checker import Game24Error
from game24_records.files import PathLike
from game24_records.secrets import without_secrets
from game24_records.usage import Price
from lm_eval_tasks.models import backends
from lm_eval_tasks.models.local.contents import model_contents
from lm_eval_tasks.scoring import Scoring
from lm_eval_tasks.task import PuzzleTask
from synthesis.api.served_model import ServedModel


@dataclass(frozen=True)
class Candidate:
    scoring: Scoring  # as it applies to this model
    arguments: dict[str, Any]  # the model's, as the results record them
    contents: object  # what tells it from other models
    load: Callable[[list[PuzzleTask]], Any]
    served: ServedModel | None = None

    @property
    def price(self) -> Price | None:
        return self.served.known_price if self.served else None


def _served(server: ServedModel, scoring: Scoring, out: Path) -> Candidate:
    """The model's own generation settings hold where `scoring` has none, bar its temperature."""
    model = replace(
        server,
        max_tokens=scoring.max_tokens or server.max_tokens,
        system=scoring.system or server.system,
        generation={**server.generation, **scoring.generation},
        seed=server.seed if scoring.seed is None else scoring.seed,
    )
    model = backends.with_backend_arguments(model, scoring.model_args).as_begun_in(out)
    if scoring.backend == "local-chat-completions" and not model.base_url:
        raise Game24Error("local-chat-completions needs --base-url")

    def load(tasks: list[PuzzleTask]) -> Any:
        from lm_eval_tasks.models.served import ServedLM  # its client is slow to import

        return ServedLM(model, out, {t.task_name: t.config.metadata["method"] for t in tasks})

    applied = replace(
        scoring,
        chat=True,
        max_tokens=model.budget,
        system=model.system,
        generation=model.generation,
        seed=model.seed,
        backend=None,
        model_args={},
    )
    arguments = without_secrets({"model": model.model, "base_url": model.url})
    return Candidate(applied, arguments, [model.model, model.identity["host"]], load, model)


def _on_backend(name: str, scoring: Scoring, backend: str, out: Path) -> Candidate:
    arguments = backends.backend_arguments(backend, name, scoring.model_args, scoring.seed)
    remote = backends.is_remote(backend)

    def load(_: list[PuzzleTask]) -> backends.BackendLM:
        if not remote:
            set_torch_seed(scoring.seed or 0)
        return backends.BackendLM(backend, arguments, out)

    host = urlsplit(str(arguments.get("base_url", ""))).hostname
    adapter = {"peft": arguments.get("peft") or arguments.get("lora_local_path")}
    contents = [name, host] if remote else model_contents(arguments | adapter)
    applied = replace(scoring, chat=scoring.chat or backends.takes_only_messages(backend))
    return Candidate(applied, without_secrets(arguments), contents, load)


def _local(name: str, scoring: Scoring, out: Path) -> Candidate:
    from lm_eval_tasks.models.local.loading import load_model, local_arguments, require_model

    generation, given = dict(scoring.generation), dict(scoring.model_args)
    if effort := generation.pop("reasoning_effort", None):  # locally, the chat template reads it
        if not scoring.chat:
            raise Game24Error("--reasoning-effort needs --chat, or a served model")
        given["chat_template_args"] = {"reasoning_effort": effort}
    arguments = local_arguments(name, given)
    require_model(arguments)

    def load(_: list[PuzzleTask]) -> Any:
        model = load_model(arguments, journal=out)
        set_torch_seed(scoring.seed or 0)
        return model

    applied = replace(scoring, generation=generation, model_args=given)
    return Candidate(applied, without_secrets(arguments), model_contents(arguments), load)


def is_served(model: PathLike | ServedModel, scoring: Scoring) -> bool:
    """Whether the model is asked through our own client."""
    return isinstance(model, ServedModel) or backends.is_chat_server(scoring.backend)


def candidate(model: PathLike | ServedModel, scoring: Scoring, out: Path) -> Candidate:
    if is_served(model, scoring):
        if scoring.backend and not backends.is_chat_server(scoring.backend):
            raise Game24Error(
                f"options for a served model do not go with --backend {scoring.backend}"
            )
        return _served(
            model if isinstance(model, ServedModel) else ServedModel(str(model)), scoring, out
        )
    if scoring.backend:
        return _on_backend(str(model), scoring, scoring.backend, out)
    return _local(str(model), scoring, out)
