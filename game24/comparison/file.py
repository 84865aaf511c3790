"""Read a comparison file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from checker import Game24Error
from game24_records.files import PathLike
from game24_records.tables import read_text
from synthesis.filtering import Keep
from synthesis.tot.run import Plan

TASK_METHODS = ("io", "cot", "onestep_tot", "cot_sc")

_Texts = Annotated[
    list[str],
    BeforeValidator(lambda value: list(map(str, value if isinstance(value, list) else [value]))),
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())


class Schooling(_Strict):
    """How a student is trained before it is scored."""

    teacher: str  # a served model of the file, or a program such as `search`
    recipe: str
    puzzles: str | None = None
    samples: PositiveInt | None = None
    structured: bool | None = None
    keep: Keep | None = None
    context: PositiveInt | None = None
    rows: PositiveInt | None = None


class Entrant(_Strict):
    model: str
    name: str = Field(default_factory=lambda given: given.get("model", ""))
    methods: _Texts = []
    student_of: Schooling | None = None
    # For a served model
    served: bool = False
    base_url: str | None = None
    price: tuple[float, float] | None = None
    concurrency: PositiveInt | None = None
    # As the options of `game24 eval`
    seeds: list[NonNegativeInt] = []
    samples: PositiveInt | None = None
    shots: NonNegativeInt | None = None
    system: str | None = None
    chat: bool = False
    max_tokens: PositiveInt | None = None
    temperature: float | None = None
    gen_kwargs: dict[str, Any] = {}
    model_args: dict[str, Any] = {}

    @property
    def is_served(self) -> bool:
        return self.served or bool(self.base_url)


def folder_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-").lower() or "unnamed"


class Comparison(_Strict):
    models: list[Entrant] = Field(min_length=1)
    methods: _Texts = ["onestep_tot"]
    puzzles: _Texts = ["test"]

    def methods_of(self, entrant: Entrant) -> list[str]:
        return list(dict.fromkeys(entrant.methods or self.methods))

    def teacher_of(self, schooling: Schooling) -> Entrant | None:
        return next((entrant for entrant in self.models if entrant.name == schooling.teacher), None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for names in ([entrant.name for entrant in self.models], self.puzzles):
            if len(set(map(folder_name, names))) < len(names):
                raise ValueError(f"these need names of their own: {', '.join(names)}")
        for entrant in self.models:
            for method in set(self.methods_of(entrant)) - set(TASK_METHODS):
                if not Plan.named(method):
                    raise ValueError(
                        f"no method {method!r}: choose from {', '.join(TASK_METHODS)}, or a tree "
                        "search such as tot_bfs_b5"
                    )
                if not entrant.is_served:
                    raise ValueError(f"{method} needs a served model, and {entrant.name} is not")
            teacher = entrant.student_of and self.teacher_of(entrant.student_of)
            if entrant.student_of and (entrant.is_served or (teacher and not teacher.is_served)):
                raise ValueError(f"{entrant.name} must be a local model, and its teacher served")
        return self


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def read_comparison(file: PathLike, replacing: Mapping[str, str] | None = None) -> Comparison:
    """`replacing` maps a `model` of the file to the one that is to stand in for it."""
    path = built_in().get(str(file), Path(file))
    try:
        comparison = Comparison.model_validate(yaml.safe_load(read_text(path)))
    except (yaml.YAMLError, RecursionError) as error:
        raise Game24Error(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"{step}: " for step in first["loc"])
        raise Game24Error(f"{path}: {place}{first['msg'].removeprefix('Value error, ')}") from None
    stand_ins = replacing or {}
    if unknown := stand_ins.keys() - {entrant.model for entrant in comparison.models}:
        raise Game24Error(f"{path} has no model {min(unknown)!r} to replace")
    models = [
        entrant.model_copy(update={"model": stand_ins.get(entrant.model, entrant.model)})
        for entrant in comparison.models
    ]
    return comparison.model_copy(update={"models": models})
