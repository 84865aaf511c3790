"""Choose a teacher, and give it the options that are its own."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from checker import Game24Error, Puzzle
from checker.games import GAME24, Game
from game24_records.exclusion import Exclusion
from game24_records.fields import Fields
from game24_records.files import PathLike
from game24_records.manifests import Manifest
from game24_records.puzzle_files import load_puzzles
from game24_records.usage import Usage
from synthesis.api.served_model import ServedModel
from synthesis.filtering import STUDENT_CONTEXT, Keep, TraceFilter, dataset_from_file
from synthesis.generated import PROGRAMS, generate_dataset

if TYPE_CHECKING:
    from synthesis.api.jobs import ServedRun
    from synthesis.tot.run import Plan

_PROGRAM_NAMES = tuple(dict.fromkeys(name for some in PROGRAMS.values() for name in some))
_FROM_FILE = "--from"
_FILTERED = {"keep", "context"}
_ASKED = {*_FILTERED, "puzzles", "limit", "served"}
# Beside the game, the seed and the held-out puzzles, which all of them take.
_OPTIONS_OF = {
    **{name: {"rows"} for name in _PROGRAM_NAMES},
    "onestep": {*_ASKED, "samples", "structured"},
    "tot": {*_ASKED, "breadth", "value_samples"},
    _FROM_FILE: {*_FILTERED, "field"},
}
TEACHERS = tuple(name for name in _OPTIONS_OF if name != _FROM_FILE)


class Synthesized(NamedTuple):
    manifest: Manifest
    run: "ServedRun | None" = None  # if a model was asked


@dataclass(frozen=True)
class Synthesis:
    """A dataset to make. An option that its teacher has no use for is refused."""

    teacher: str | None = None
    source: PathLike | None = None  # stored responses, in place of a teacher
    game: Game | None = None
    seed: int | None = None
    hold_out: PathLike | None = None
    rows: int | None = None
    puzzles: PathLike | None = None
    limit: int | None = None
    samples: int | None = None
    structured: bool | None = None
    breadth: int | None = None
    value_samples: int | None = None
    keep: Keep | None = None
    context: int | None = None
    field: Fields | None = None
    served: ServedModel | None = None

    def __post_init__(self) -> None:
        if self.source and self.teacher:
            raise Game24Error("give --teacher or --from, not both")
        if self.teacher and self.teacher not in TEACHERS:
            raise Game24Error(f"no teacher {self.teacher!r}: choose from {', '.join(TEACHERS)}")
        for option in sorted(set().union(*_OPTIONS_OF.values()) - _OPTIONS_OF[self._kind]):
            if getattr(self, option) is not None:
                raise self._misplaced(option)

    @property
    def _kind(self) -> str:
        return _FROM_FILE if self.source else self.teacher or "search"

    def _misplaced(self, option: str) -> Game24Error:
        flag = f"--{option.replace('_', '-')} needs"
        takers = [kind for kind, options in _OPTIONS_OF.items() if option in options]
        named = " or ".join(kind if kind == _FROM_FILE else f"--teacher {kind}" for kind in takers)
        return Game24Error(
            f"{'options for asking a model need' if option == 'served' else flag} {named}"
        )

    @property
    def model(self) -> ServedModel:
        return replace(self.served or ServedModel(), seed=self.seed)

    def _to_ask(self) -> tuple[Game, list[Puzzle], "Plan | None"]:
        # The client's libraries take a second to import, which a program need not wait for.
        from synthesis.collect import teachable
        from synthesis.tot.run import Plan

        game, puzzles = load_puzzles(self.puzzles or (self.game or GAME24).teaching_set, self.game)
        chosen = teachable(puzzles, Exclusion.of(self.hold_out, game))[: self.limit]
        plan = Plan(
            self.breadth or Plan.breadth, "assisted", self.value_samples or Plan.value_samples
        )
        return game, chosen, plan if self.teacher == "tot" else None

    def estimate(self) -> Usage:
        from synthesis.estimate import sampling_usage, tot_usage

        if "served" not in _OPTIONS_OF[self._kind]:
            raise self._misplaced("served")
        game, puzzles, plan = self._to_ask()
        requests = ((game.prompt(puzzle), self.samples or 1) for puzzle in puzzles)
        model = self.model
        return tot_usage(model, game, puzzles, plan) if plan else sampling_usage(model, requests)

    def write(self, out: PathLike) -> Synthesized:
        seed, keep, context = self.seed or 0, self.keep or "right", self.context or STUDENT_CONTEXT
        if self.source:
            kept = TraceFilter(keep, context, Exclusion.of(self.hold_out, self.game), seed)
            return Synthesized(
                dataset_from_file(self.source, out, kept, game=self.game, fields=self.field)
            )
        if self._kind in _PROGRAM_NAMES:
            manifest = generate_dataset(
                out,
                game=self.game or GAME24,
                teacher=self._kind,
                rows=self.rows,
                seed=seed,
                hold_out=self.hold_out,
            )
            return Synthesized(manifest)
        from synthesis.collect import collect

        game, puzzles, plan = self._to_ask()
        run, manifest = collect(
            self.model,
            out,
            puzzles,
            game=game,
            plan=plan,
            samples=self.samples or 1,
            structured=bool(self.structured),
            seed=seed,
            hold_out=self.hold_out,
            keep=keep,
            context=context,
        )
        return Synthesized(manifest, run)
