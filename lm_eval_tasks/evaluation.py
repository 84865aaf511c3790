"""Score a model with lm-eval's own evaluator, and write lm-eval's own result files."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lm_eval import simple_evaluate
from lm_eval.api.instance import Instance
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from checker import Game24Error
from checker.games.prompts import prompt
from game24_records.datasets import MANIFEST_FILE
from game24_records.folders import claim, fingerprint
from lm_eval_tasks import INCLUDE_PATH
from lm_eval_tasks.models.local.loading import (
    load_model,
    local_arguments,
    model_arguments,
    require_model,
)
from lm_eval_tasks.models.local.model import FastLM

DEFAULT_TASK = "game24_onestep_tot"


@dataclass(frozen=True)
class Scoring:
    """What to score. `backend` is any lm-eval model type, or None for our fast local one."""

    tasks: Sequence[str] = (DEFAULT_TASK,)
    puzzles: str = "test"
    shuffle: bool = False
    template: str | None = None
    limit: int | None = None
    samples: int | None = None
    max_tokens: int | None = None
    chat: bool = False
    backend: str | None = None
    model_args: dict[str, Any] = field(default_factory=dict)
    seed: int = 0


def _tasks(scoring: Scoring) -> tuple[TaskManager, list[Any]]:
    # Its warning that a dataset is custom says nothing to our users.
    logging.getLogger("lm_eval.api.task").setLevel(logging.ERROR)
    metadata = {
        "puzzles": scoring.puzzles,
        "shuffle": scoring.shuffle,
        "template": scoring.template,
    }
    manager = TaskManager(include_defaults=False, include_path=INCLUDE_PATH, metadata=metadata)
    if unknown := set(scoring.tasks) - set(manager.all_tasks):
        raise Game24Error(f"no task {min(unknown)!r}: choose from {', '.join(manager.all_tasks)}")
    tasks = list(manager.load(list(scoring.tasks))["tasks"].values())
    sampled = [task for task in tasks if task.config.repeats > 1]
    if scoring.samples and not sampled:
        raise Game24Error("--samples needs a task that samples, such as game24_cot_sc")
    for task in sampled:
        task.set_config("repeats", scoring.samples or task.config.repeats)
    return manager, tasks


def _evaluate(
    model: Any, scoring: Scoring, loaded: tuple[TaskManager, list[Any]], **options: Any
) -> dict[str, Any]:
    results: dict[str, Any] = simple_evaluate(
        model,
        task_manager=loaded[0],
        tasks=loaded[1],
        limit=scoring.limit,
        gen_kwargs={"max_gen_toks": scoring.max_tokens} if scoring.max_tokens else None,
        # Chat APIs take nothing but messages.
        apply_chat_template=scoring.chat or "chat" in (scoring.backend or ""),
        torch_random_seed=scoring.seed,
        **options,
    )
    return results


def success_rate(model: Any, tokenizer: Any, scoring: Scoring) -> float:
    """The share that a model already in memory solves, on the first of the tasks."""
    fast = load_model({"pretrained": model.eval(), "tokenizer": tokenizer})
    results = _evaluate(fast, scoring, _tasks(scoring), log_samples=False, bootstrap_iters=0)
    return float(results["results"][scoring.tasks[0]]["success,none"])


def _backend_arguments(model: str, scoring: Scoring) -> dict[str, Any]:
    if scoring.backend is None:
        return local_arguments(model, scoring.model_args)
    if secret := {"api_key", "auth_token", "token", "header"} & scoring.model_args.keys():
        raise Game24Error(f"lm-eval would write {min(secret)} to its results: use the environment")
    served = "completions" in scoring.backend
    return ({"model": model} if served else model_arguments(model)) | scoring.model_args


def _usage(model: FastLM, sample: dict[str, Any]) -> dict[str, int]:
    (context, _), responses = sample["arguments"][0], sample["resps"][0]
    return {
        "prompt_tokens": len(model.tok_encode(context)),
        "completion_tokens": sum(len(model.tok_encode(text)) for text in responses),
    }


def _weights_stamp(model: str) -> list[int]:
    """Tells a folder's weights from those that may replace them."""
    return sorted(int(path.stat().st_mtime) for path in Path(model).glob("*.safetensors"))


def evaluate(model: str, out: Path, scoring: Scoring) -> None:
    """Write results and sample logs to `out`. If they are there already, leave them be."""
    loaded = _tasks(scoring)
    arguments = _backend_arguments(model, scoring)
    documents = [[document["prompt"] for document in task.eval_docs] for task in loaded[1]]
    settings = asdict(scoring) | {
        "weights": _weights_stamp(model),
        "prompts": fingerprint(documents),
    }
    if scoring.backend is None:
        require_model(arguments)
    with claim(out, {"command": "eval", "model": model, **settings}):
        if (out / "results").exists():
            return
        # Written beside its place and then moved, so that results are whole or absent.
        partial = out / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        tracker = EvaluationTracker(output_path=str(partial))
        scored = scoring.backend or load_model(arguments)
        results = _evaluate(
            scored, scoring, loaded, model_args=arguments, evaluation_tracker=tracker
        )
        samples = results.pop("samples")
        tracker.save_results_aggregated(results=results, samples=samples)
        for task, rows in samples.items():
            if not isinstance(scored, str):
                rows = [row | {"usage": _usage(scored, row)} for row in rows]
            tracker.save_results_samples(task_name=task, samples=rows)
        if len(list(partial.glob("*/*.json*"))) <= len(samples):  # lm-eval only logs such errors
            raise Game24Error(f"lm-eval could not write its results to {out}")
        (written,) = partial.iterdir()
        if (manifest := Path(model) / MANIFEST_FILE).is_file():
            shutil.copy(manifest, written)
        written.rename(out / "results")
        partial.rmdir()


def respond(model: str, puzzle: str, *, chat: bool = False) -> str:
    """A local model's greedy response under the benchmark's prompt."""
    _, (task,) = _tasks(Scoring())
    fast, text = load_model(local_arguments(model, {})), prompt(puzzle)
    if chat:
        text = fast.apply_chat_template([{"role": "user", "content": text}])
    request = Instance("generate_until", {}, (text, task.config.generation_kwargs), 0)
    return fast.generate_until([request], disable_tqdm=True)[0]
