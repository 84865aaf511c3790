"""What to score, and the lm-eval tasks that stand for it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from checker import Game24Error
from checker.games import Game
from game24_records.files import PathLike
from game24_records.puzzle_files import load_puzzles
from lm_eval_tasks import INCLUDE_PATH

if TYPE_CHECKING:
    from lm_eval_tasks.task import PuzzleTask

_DEFAULT_METHOD = "onestep_tot"


@dataclass(frozen=True)
class Scoring:
    """What is None is as the task has it."""

    tasks: Sequence[str] = ()  # by default, one-step ToT on the game that the puzzles are of
    puzzles: PathLike = "test"
    game: Game | None = None
    shuffle: bool = False
    template: PathLike | None = None
    limit: int | None = None
    samples: int | None = None
    shots: int | None = None
    system: str | None = None
    chat: bool = False
    max_tokens: int | None = None
    temperature: float | None = None
    generation: Mapping[str, Any] = field(default_factory=dict)  # further settings, such as top_p
    seed: int | None = None
    backend: str | None = None  # an lm-eval model type, in place of our own
    model_args: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= (self.temperature or 0) < math.inf:
            raise Game24Error("--temperature must be a finite number from 0 up")
        if self.template and self.shots:
            raise Game24Error("a --template is the whole prompt, so it takes no --shots")

    def _generation(self) -> dict[str, Any]:
        settings = dict(self.generation)
        if self.max_tokens:
            settings["max_gen_toks"] = self.max_tokens
        if self.temperature is not None:
            settings["temperature"] = self.temperature
        if "temperature" in settings:
            settings.setdefault("do_sample", settings["temperature"] > 0)
        return settings

    def load_tasks(self, model: Mapping[str, Any] | None = None) -> list["PuzzleTask"]:
        """`model` is the `--model_args` of the model to be scored."""
        from lm_eval.tasks import TaskManager  # slow to import

        names = list(self.tasks) or [
            f"{load_puzzles(self.puzzles, self.game).game.name}_{_DEFAULT_METHOD}"
        ]
        metadata = {
            **(model or {}),
            "puzzles": str(self.puzzles),
            "shuffle": self.shuffle,
            "template": self.template and str(self.template),
        }
        manager = TaskManager(include_defaults=False, include_path=INCLUDE_PATH, metadata=metadata)
        if unknown := set(names) - set(manager.all_tasks):
            raise Game24Error(
                f"no task {min(unknown)!r}: choose from {', '.join(manager.all_tasks)}"
            )
        tasks: list[PuzzleTask] = list(manager.load(names)["tasks"].values())
        if self.samples and all(task.config.repeats == 1 for task in tasks):
            sampling = f"{tasks[0].game.name}_cot_sc"
            raise Game24Error(f"--samples needs a task that samples, such as {sampling}")
        for task in tasks:
            if self.game and task.game is not self.game:
                raise Game24Error(f"{task.task_name} is no task of --game {self.game.name}")
            if self.samples and task.config.repeats > 1:
                task.set_config("repeats", self.samples)
            if self.shots is not None:
                task.set_config("num_fewshot", self.shots)
            task.set_config("generation_kwargs", self._generation(), update=True)
        return tasks
