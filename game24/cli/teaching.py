"""`game24 synthesize` and `game24 tot`."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from checker import Game24Error, check
from game24 import library
from game24.cli.display import print_counts, print_cut_offs, print_estimate, print_new_usage
from game24.cli.options import (
    PUZZLES_HELP,
    ChosenGame,
    DryRun,
    HoldOut,
    Limit,
    NamedFields,
    Out,
    Puzzles,
    Rows,
    Seed,
    Served,
)
from game24_records.manifests import Manifest
from game24_records.puzzle_files import load_puzzles
from game24_records.responses import LOG_FILE, Response
from game24_records.usage import Usage
from synthesis.api.served_model import ServedModel
from synthesis.filtering import Keep
from synthesis.teachers import TEACHERS, Synthesis

if TYPE_CHECKING:
    from synthesis.tot.run import Strategy


def _print_dataset(manifest: Manifest, out: Path) -> None:
    train, validation = manifest.train_rows, manifest.validation_rows
    if manifest.dropped is not None:
        kept, dropped = train + validation, Counter(manifest.dropped)
        total = kept + dropped.total()
        print(f"Kept {kept:,} of {total:,} responses ({kept / total:.1%})")
        print_counts("Dropped", dropped)
        print_cut_offs(dropped["cut_off"])
    print(f"Wrote {train:,} train and {validation:,} validation rows to {out}")


def synthesize(
    *,
    out: Out,
    game: ChosenGame,
    teacher: Annotated[
        str | None,
        Option(metavar="|".join(TEACHERS), help="[search] onestep and tot ask --model."),
    ] = None,
    source: Annotated[Path | None, Option("--from", help="Use these stored responses.")] = None,
    fields: NamedFields,
    seed: Seed = None,
    rows: Rows = None,
    hold_out: HoldOut = None,
    puzzles: Annotated[str | None, Option(help=PUZZLES_HELP)] = None,
    limit: Limit = None,
    samples: Annotated[int | None, Option(min=1, help="onestep: replies a puzzle [1].")] = None,
    structured: Annotated[
        bool | None, Option("--structured", help="onestep: JSON replies.")
    ] = None,
    breadth: Annotated[int | None, Option(min=1, help="tot: steps to go on from [5].")] = None,
    value_samples: Annotated[int | None, Option(min=1, help="tot: ratings a state [3].")] = None,
    keep: Annotated[
        Keep | None, Option(help="[right] Or, as in the paper, only those with sound steps.")
    ] = None,
    context: Annotated[int | None, Option(min=1, help="The student's, in tokens [8192].")] = None,
    served: Served,
    dry_run: DryRun = False,
) -> None:
    """Build a dataset of checked traces."""
    options = {name: value for name, value in locals().items() if name not in ("out", "dry_run")}
    synthesis = Synthesis(field=options.pop("fields"), **options)
    if dry_run:
        print_estimate(synthesis.model, synthesis.estimate())
        return
    manifest, run = synthesis.write(out)
    _print_dataset(manifest, out)
    if run:
        print_new_usage(run.used, synthesis.model.known_price)
        run.raise_if_incomplete(out / LOG_FILE)


def _breadths(texts: list[str]) -> list[int]:
    parts = [part.strip() for text in texts for part in text.split(",")]
    if not all(part.isdecimal() and int(part) for part in parts):
        raise Game24Error("--breadth takes whole numbers above 0, such as 5 or 1,3,5")
    return sorted({int(part) for part in parts})


def _print_searches(method: str, searches: list[Response], model: ServedModel) -> None:
    top = sum(search.verdict().solved for search in searches)
    any_kept = sum(any(check(s.puzzle, text).solved for text in s.finalists) for s in searches)
    used = sum((search.usage or Usage() for search in searches), Usage())
    print(
        f"{method}: {top} of {len(searches)} by the top path, {any_kept} by any kept path "
        f"(oracle)\n  {sum(search.nodes or 0 for search in searches):,} nodes visited, "
        f"{used.describe(model.known_price)}"
    )
    print_cut_offs(sum(search.cut_off for search in searches))


def tot(
    *,
    out: Out,
    game: ChosenGame,
    breadth: Annotated[list[str], Option(help="Paths kept; 1,3,5 sweeps.")] = ["5"],
    strategy: Literal["bfs", "dfs"] = "bfs",
    assisted: Annotated[bool, Option("--assisted", help="Exact arithmetic helps.")] = False,
    value_samples: Annotated[int, Option(min=1, help="Ratings of each state.")] = 3,
    puzzles: Puzzles = "test",
    limit: Limit = None,
    seed: Seed = None,
    served: Served,
    dry_run: DryRun = False,
) -> None:
    """Run multi-step Tree of Thoughts on a served model."""
    model, breadths = replace(served or ServedModel(), seed=seed), _breadths(breadth)
    way: Strategy = "assisted" if assisted else strategy
    if dry_run:
        from synthesis.estimate import tot_usage
        from synthesis.tot.run import Plan

        # Narrower searches mostly ask what the widest does.
        found, widest = load_puzzles(puzzles, game), Plan(breadths[-1], way, value_samples)
        print_estimate(model, tot_usage(model, found.game, found.puzzles[:limit], widest))
        return
    run = library.tot(
        model,
        out,
        puzzles,
        game=game,
        limit=limit,
        breadths=breadths,
        strategy=way,
        value_samples=value_samples,
    )
    for method, searches in groupby(run.responses, key=lambda search: str(search.method)):
        _print_searches(method, [search for search in searches if not search.error], model)
    print_new_usage(run.used, model.known_price)
    run.raise_if_incomplete(out)
