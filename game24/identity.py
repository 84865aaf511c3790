"""What identifies a training run: the contents that decide its result, and nothing else."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from game24.data import TrainingData
from game24_records.datasets import read_splits
from game24_records.folders import Settings
from game24_records.manifests import read_manifest
from lm_eval_tasks.models.local.contents import model_contents
from trl_recipes.shortcuts import Shortcuts

_OF_NO_EFFECT = (
    *("model_name_or_path", "model_revision", "dataset_", "output_dir", "resume_from_checkpoint"),
    *("report_to", "run_name", "project", "trackio_", "logging_", "log_", "disable_tqdm"),
    *("save_steps", "save_strategy", "save_total_limit", "hub_", "push_to_hub"),
    *("dataloader_num_workers", "dataloader_pin_memory", "dataloader_persistent_workers"),
    *("activation_checkpointing", "gradient_checkpointing", "use_cpu", "env"),
)


def base_arguments(recipe: dict[str, Any]) -> dict[str, Any]:
    """How lm-eval is to load a recipe's base model, beyond its name."""
    keys = {"revision": "model_revision", "trust_remote_code": "trust_remote_code"}
    return {name: recipe[key] for name, key in keys.items() if recipe.get(key)}


def _recipe_settings(recipe: dict[str, Any], data: TrainingData) -> Settings:
    deciding = {key: value for key, value in recipe.items() if not key.startswith(_OF_NO_EFFECT)}
    # A token has at least a byte, so a limit above the longest row leaves no row out.
    if max(len(row.text.encode()) for row in data.splits.train) < (recipe.get("max_length") or 0):
        del deciding["max_length"]
    deciding |= asdict(Shortcuts.of(recipe))
    return {f"recipe.{key}": value for key, value in deciding.items()}


def run_settings(
    command: str, recipe: dict[str, Any], data: TrainingData, *, chat: bool
) -> Settings:
    base = {"pretrained": recipe["model_name_or_path"], **base_arguments(recipe)}
    return {
        "command": command,
        **_recipe_settings(recipe, data),
        "base_model": model_contents(base),
        "data": data.splits.contents,
        "chat": chat,
    }


def from_version_1(
    now: Settings, recipe: dict[str, Any], data: TrainingData, out: Path
) -> Callable[[Settings], Settings]:
    """Version 1 knew the base model by its name, and the data by how it was asked for."""

    def upgrade(old: Settings) -> Settings:
        before = {k.removeprefix("recipe."): v for k, v in old.items() if k.startswith("recipe.")}
        base = before["model_name_or_path"]
        written = read_splits(out / "data") if read_manifest(out / "data") else data.splits
        return {
            "command": old["command"],
            **_recipe_settings(before, data),
            "base_model": now["base_model"] if base == recipe["model_name_or_path"] else base,
            "data": written.contents,
            "chat": False,
        }

    return upgrade
