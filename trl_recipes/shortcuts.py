"""Our own training options. They stand in a recipe's `env`, as TRL refuses other keys of ours."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from checker import Game24Error

PREFIX = "GAME24_"
_MEANINGS = {"1": True, "true": True, "0": False, "false": False}


@dataclass(frozen=True)
class Shortcuts:
    narrow_vocabulary: bool = False
    whiten_gradients: bool = False

    @classmethod
    def of(cls, recipe: Mapping[str, Any]) -> "Shortcuts":
        env = recipe.get("env") or {}
        if not isinstance(env, Mapping):
            raise Game24Error("a recipe's `env` must map names to values")
        chosen = {}
        for name in (name for name in env if str(name).startswith(PREFIX)):
            if name not in NAMES:
                raise Game24Error(f"no option {name}: choose from {', '.join(NAMES)}")
            if (meaning := _MEANINGS.get(str(env[name]).lower())) is None:
                raise Game24Error(f"{name} must be true or false, not {env[name]!r}")
            chosen[NAMES[name]] = meaning
        return cls(**chosen)


NAMES = {PREFIX + option.name.upper(): option.name for option in fields(Shortcuts)}
