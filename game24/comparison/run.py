"""Run each part of a comparison in a folder of its own, and report on them all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from checker import Game24Error
from game24.comparison.file import TASK_METHODS, Comparison, Entrant, Schooling, folder_name
from game24.data import training_data
from game24.report import Report, write_report
from game24_records.folders import claim
from game24_records.puzzle_files import load_puzzles
from game24_records.responses import LOG_FILE
from game24_records.usage import Price, Usage
from lm_eval_tasks import evaluation
from lm_eval_tasks.scoring import Scoring
from synthesis.api.journal import Journal
from synthesis.api.served_model import ServedModel
from synthesis.estimate import tot_usage
from synthesis.teachers import Synthesis
from synthesis.tot.run import Plan, run_tot


class _Part(NamedTuple):
    """`run` takes the model with the cap that is left to this part."""

    title: str
    folder: Path
    run: Callable[[ServedModel | None], object]
    served: ServedModel | None = None
    estimate: Callable[[], Usage] = Usage
    scores_of: str | None = None  # the entrant's name, if the folder goes into the report

    @property
    def spent(self) -> float:
        return Journal(self.folder).spent(self.served) if self.served else 0


@dataclass(frozen=True)
class ComparisonRun:
    comparison: Comparison
    out: Path
    base_url: str | None = None  # for served models that name none
    limit: int | None = None  # for every set of puzzles, a teacher's too
    max_cost: float | None = None  # over all of the parts

    def _served(self, entrant: Entrant, seed: int | None = None) -> ServedModel:
        return ServedModel(
            entrant.model,
            entrant.base_url or self.base_url,
            ServedModel.temperature if entrant.temperature is None else entrant.temperature,
            entrant.max_tokens,
            entrant.system,
            entrant.gen_kwargs,
            seed,
            entrant.concurrency or ServedModel.concurrency,
            max_cost=self.max_cost,
            price=entrant.price and Price(*entrant.price),
        )

    def _schooling(self, entrant: Entrant, schooling: Schooling, home: Path) -> Iterator[_Part]:
        from game24 import pipeline  # imports torch
        from trl_recipes import recipes

        recipe = recipes.load(schooling.recipe) | {"model_name_or_path": entrant.model}
        teacher, traces = self.comparison.teacher_of(schooling), home / "traces"
        synthesis = Synthesis(
            **schooling.model_dump(exclude={"teacher", "recipe"}),
            teacher="onestep" if teacher else schooling.teacher,
            game=load_puzzles(self.comparison.puzzles[0]).game,
            limit=self.limit if teacher else None,
            served=self._served(teacher) if teacher else None,
        )

        def collect(served: ServedModel | None) -> None:
            if run := replace(synthesis, served=served).write(traces).run:
                run.raise_if_incomplete(traces / LOG_FILE)

        def train(_: object) -> None:
            pipeline.teach(recipe, training_data(traces), home / "student", chat=entrant.chat)

        yield _Part(
            f"{entrant.name}: traces", traces, collect, synthesis.served, synthesis.estimate
        )
        yield _Part(f"{entrant.name}: training", home / "student", train)

    def _one_pass(
        self, entrant: Entrant, model: str, method: str, puzzles: str, seed: int | None, place: Path
    ) -> _Part:
        scoring = Scoring(
            tasks=[f"{load_puzzles(puzzles).game.name}_{method}"],
            puzzles=puzzles,
            limit=self.limit,
            samples=entrant.samples if method == "cot_sc" else None,
            generation=entrant.gen_kwargs,
            seed=seed,
            **entrant.model_dump(
                include={"shots", "system", "chat", "max_tokens", "temperature", "model_args"}
            ),
        )
        folder, served = place / method, self._served(entrant) if entrant.is_served else None
        return _Part(
            f"{entrant.name}: {method} on {puzzles}",
            folder,
            lambda capped: evaluation.evaluate(capped or model, folder, scoring),
            served,
            lambda: evaluation.estimate(served or model, folder, scoring)[1],
            entrant.name,
        )

    def _searches(
        self, entrant: Entrant, plans: Sequence[Plan], puzzles: str, seed: int | None, place: Path
    ) -> _Part:
        """One folder for them all, as they share replies."""
        found, folder, served = load_puzzles(puzzles), place / "tot", self._served(entrant, seed)
        game, chosen = found.game, found.puzzles[: self.limit]
        widest = max(plans, key=lambda plan: plan.breadth)
        return _Part(
            f"{entrant.name}: {', '.join(plan.method for plan in plans)} on {puzzles}",
            folder,
            lambda capped: run_tot(
                capped or served, folder, chosen, plans, game=game
            ).raise_if_incomplete(folder),
            served,
            lambda: tot_usage(served, game, chosen, widest),
            entrant.name,
        )

    def _parts(self) -> Iterator[_Part]:
        for entrant in self.comparison.models:
            home, model = self.out / "runs" / folder_name(entrant.name), entrant.model
            if entrant.student_of:
                yield from self._schooling(entrant, entrant.student_of, home)
                model = str((home / "student" / "model").resolve())
            methods = self.comparison.methods_of(entrant)
            seeds: Sequence[int | None] = entrant.seeds or [None]
            for puzzles, seed in product(self.comparison.puzzles, seeds):
                place = (
                    home
                    / "scores"
                    / folder_name(puzzles)
                    / ("" if seed is None else f"seed-{seed}")
                )
                for method in (method for method in methods if method in TASK_METHODS):
                    yield self._one_pass(entrant, model, method, puzzles, seed, place)
                if plans := list(filter(None, map(Plan.named, methods))):
                    yield self._searches(entrant, plans, puzzles, seed, place)

    def estimate(self) -> str:
        """What a new run would cost, part by part."""
        lines, costs = [], []
        for part in self._parts():
            if part.served:
                usage, price = part.estimate(), part.served.known_price
                costs.append(usage.cost(price))
            lines.append(f"{part.title}: {usage.describe(price) if part.served else 'free'}")
        total = "unknown" if None in costs else f"${sum(filter(None, costs)):,.2f}"
        return "\n".join([*lines, f"A rough estimate for a new run: {total}"])

    def run(self, say: Callable[[str], None] = print) -> Report:
        """Go on from whatever an earlier run left."""
        parts = list(self._parts())
        _require_local_models(self.comparison)
        with claim(self.out, {"command": "compare"}):
            for number, part in enumerate(parts, 1):
                say(f"[{number}/{len(parts)}] {part.title}")
                served = part.served
                if served and self.max_cost is not None:
                    elsewhere = sum(other.spent for other in parts if other is not part)
                    served = replace(served, spent_elsewhere=elsewhere)
                try:
                    part.run(served)
                except Game24Error as error:
                    raise Game24Error(f"{part.title}: {error}") from None
            names = {part.folder: part.scores_of for part in parts if part.scores_of}
            return write_report(list(names), self.out / "report", names=names)


def _require_local_models(comparison: Comparison) -> None:
    """Before anything is paid for."""
    for entrant in comparison.models:
        if not entrant.is_served:
            from lm_eval_tasks.models.local.loading import local_arguments, require_model

            require_model(local_arguments(entrant.model, entrant.model_args))
