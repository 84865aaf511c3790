"""Score a model with lm-eval's own evaluator."""

import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lm_eval import evaluator
from lm_eval.api.instance import Instance
from lm_eval.loggers import EvaluationTracker

from checker import Game24Error, Puzzle
from checker.games import game_of
from checker.games.prompts import RESPONSE_BUDGET
from game24_records.files import PathLike, fingerprint
from game24_records.folders import SETTINGS_FILE, Settings, claim
from game24_records.lineage import adapter_config
from game24_records.usage import Usage
from lm_eval_tasks.candidates import Candidate, candidate, is_served
from lm_eval_tasks.models.arguments import deciding
from lm_eval_tasks.models.backends import is_chat_server
from lm_eval_tasks.models.reply import Reply
from lm_eval_tasks.results import has_results, write_results
from lm_eval_tasks.scoring import Scoring
from lm_eval_tasks.task import PuzzleTask
from synthesis.api.served_model import ServedModel
from synthesis.estimate import sampling_usage

_RECORDED_VERSIONS = ("game24-distill", "lm_eval", "transformers", "torch")


def _run(model: Any, tasks: list[PuzzleTask], scoring: Scoring) -> dict[str, Any]:
    results: dict[str, Any] = evaluator.evaluate(
        model,
        {"tasks": {task.task_name: task for task in tasks}, "groups": {}},
        limit=scoring.limit,
        system_instruction=scoring.system,
        apply_chat_template=scoring.chat,
    )
    return results


def success_rate(model: Any, tokenizer: Any, scoring: Scoring) -> float:
    """The share that a model already in memory solves, on the first of the tasks."""
    from lm_eval_tasks.models.local.loading import load_model  # imports torch

    fast = load_model({"pretrained": model.eval(), "tokenizer": tokenizer})
    task, *_ = scoring.load_tasks()
    return float(_run(fast, [task], scoring)["results"][task.task_name]["success,none"])


def _settings(scored: Candidate, tasks: list[PuzzleTask]) -> Settings:
    scoring = scored.scoring
    return {
        "command": "eval",
        "model": scored.contents,
        "tasks": [task.task_name for task in tasks],
        "prompts": fingerprint([list(task.eval_docs["prompt"]) for task in tasks]),
        "limit": scoring.limit,
        "samples": max(task.config.repeats for task in tasks),
        "max_tokens": tasks[0].config.generation_kwargs["max_gen_toks"],
        "chat": scoring.chat,
        "system": scoring.system,
        "temperature": scoring.temperature,
        "generation": scoring.generation,
        "seed": scoring.seed or 0,
        "backend": scoring.backend,
        "model_args": deciding(scoring.model_args),
    }


def _upgraded(old: Settings, now: Settings, model: str, out: Path) -> Settings:
    """Version 1 knew a model by its name, so it is the same if no file of it is newer."""
    folders = model, (adapter_config(model) or {}).get("base_model_name_or_path", model)
    files = (path for name in folders for path in Path(name).glob("*") if path.is_file())
    begun = (out / SETTINGS_FILE).stat().st_mtime
    same = old["model"] == model and all(path.stat().st_mtime <= begun for path in files)
    served = is_chat_server(old["backend"])
    return {key: old.get(key) for key in now} | {
        "model": now["model"] if same else old["model"],
        "tasks": now["tasks"],  # it stored groups unexpanded, and the prompts tell tasks apart
        "samples": old["samples"] or (1 if now["samples"] == 1 else 100),
        "max_tokens": old["max_tokens"] or (now["max_tokens"] if served else RESPONSE_BUDGET),
        "chat": old["chat"] or "chat" in (old["backend"] or ""),
        "generation": {},
        "seed": now["seed"] if served else old["seed"],  # it sent a server none of ours
        "backend": None if served else old["backend"],
        "model_args": {} if served else deciding(old["model_args"]),
    }


def _score(scored: Candidate, tasks: list[PuzzleTask], out: Path) -> Usage | None:
    scoring, tracker, began = scored.scoring, EvaluationTracker(), time.time()
    model = scored.load(tasks)
    source = scoring.backend or ("served" if scored.served else "hf")
    tracker.general_config_tracker.log_experiment_args(
        model_source=source,
        model_args=scored.arguments,
        system_instruction=scoring.system,
        chat_template=model.chat_template(True) if scoring.chat else None,
        fewshot_as_multiturn=False,
    )
    results = _run(model, tasks, scoring)
    results["config"] = {
        "model": source,
        "model_args": scored.arguments,
        **(model.get_model_info() if hasattr(model, "get_model_info") else {}),
        "limit": scoring.limit,
        "chat": scoring.chat,
        "seed": scoring.seed if scored.served else scoring.seed or 0,
    }
    versions = {f"{name.replace('-', '_')}_version": version(name) for name in _RECORDED_VERSIONS}
    write_results(out, results | {"date": began} | versions, tracker, scored.price)
    return model.run.used if scored.served and model.run else None


def evaluate(model: PathLike | ServedModel, out: PathLike, scoring: Scoring) -> Usage | None:
    """Write results and sample logs to `out`, going on from whatever this same run left there.

    Returns what was newly asked of a served model.
    """
    name, folder = model.model if isinstance(model, ServedModel) else str(model), Path(out)
    scored = candidate(model, scoring, folder)
    tasks = scored.scoring.load_tasks(None if scored.served else scored.arguments)
    settings = _settings(scored, tasks)
    with claim(folder, settings, upgrade=lambda old: _upgraded(old, settings, name, folder)):
        if has_results(folder):
            return Usage() if scored.served else None
        return _score(scored, tasks, folder)


def estimate(
    model: PathLike | ServedModel, out: PathLike, scoring: Scoring
) -> tuple[ServedModel, Usage]:
    """The served model as it would be asked, and what scoring it would use."""
    if not is_served(model, scoring):
        raise Game24Error("--dry-run needs a served model: add --base-url")
    scored = candidate(model, scoring, Path(out))
    assert scored.served
    requests = {
        (prompt, task.config.repeats)
        for task in scored.scoring.load_tasks()
        for prompt in task.eval_docs["prompt"][: scoring.limit]
    }
    return scored.served, sampling_usage(scored.served, requests)


def respond(model: str, puzzle: Puzzle, scoring: Scoring) -> Reply:
    """A local model's greedy response under the benchmark's prompt."""
    from lm_eval_tasks.models.local.loading import load_model, local_arguments  # imports torch

    game, fast = game_of([puzzle], scoring.game), load_model(local_arguments(model, {}))
    text, stops = game.prompt(puzzle), list(game.run_on_signs)
    if scoring.chat:
        text, stops = fast.apply_chat_template([{"role": "user", "content": text}]), []
    settings = {"until": stops, "max_gen_toks": scoring.max_tokens or RESPONSE_BUDGET}
    request = Instance("generate_until", {}, (text, settings | {"do_sample": False}), 0)
    return fast.generate_until([request], disable_tqdm=True)[0]
