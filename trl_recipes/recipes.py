"""Find and read recipes, which are plain TRL YAML."""

import os
from pathlib import Path
from typing import Any

import yaml

from checker import Game24Error
from checker.games import COUNTDOWN, Game
from game24_records.tables import read_text
from trl_recipes import shortcuts

_FOLDER = Path(__file__).parent


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def default(game: Game | None = None) -> str:
    """The same on any hardware, so that the student is too."""
    return "countdown-135m-cpu" if game is COUNTDOWN else "smollm2-135m-cpu"


def find(recipe: str) -> Path:
    path = built_in().get(recipe, Path(recipe))
    if not path.is_file():
        raise Game24Error(f"{recipe!r} is neither a file nor a recipe ({', '.join(built_in())})")
    return path


def summary(path: Path) -> str:
    """A recipe's first line: its hardware and purpose."""
    return read_text(path).partition("\n")[0].removeprefix("# ")


def load(recipe: str) -> dict[str, Any]:
    """The settings of a `trl sft` recipe, with those of our options that have been exported."""
    path = find(recipe)
    try:
        settings = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise Game24Error(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict) or not settings.get("model_name_or_path"):
        raise Game24Error(f"{path} names no `model_name_or_path`")
    if "reward_funcs" in settings:
        raise Game24Error(f"{path} is a GRPO recipe: run it with `trl grpo --config`")
    if path.resolve().parent == _FOLDER.resolve():
        # `trl` refuses bfloat16 on a CPU without this key. Our commands take a GPU if there is one.
        settings.pop("use_cpu", None)
    shortcuts.Shortcuts.of(settings)
    if exported := {name: os.environ[name] for name in shortcuts.NAMES if name in os.environ}:
        settings["env"] = (settings.get("env") or {}) | exported
    return settings
