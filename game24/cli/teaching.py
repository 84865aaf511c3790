"""`game24 synthesize` and `game24 tot`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from checker import Game24Error, check
from game24.cli.display import plain, print_counts
from game24.cli.options import HoldOut, Limit, Out, Puzzles, Rows
from game24_records.usage import Price, Usage
from synthesis.api.served_model import Teacher
from synthesis.programs.lookup_curriculum import DEFAULT_ROWS

if TYPE_CHECKING:
    from synthesis.api.jobs import TeacherRun

Model = Annotated[str, Option(help="The teacher model. The key comes from OPENAI_API_KEY.")]
BaseUrl = Annotated[str | None, Option(help="An OpenAI-compatible server, with its /v1.")]
Temperature = Annotated[float, Option(min=0)]
MaxTokens = Annotated[int, Option(min=1, help="The longest reply.")]
Concurrency = Annotated[int, Option(min=1, help="The most requests in flight.")]
Timeout = Annotated[float, Option(min=0.01, help="Seconds for one try of a request.")]
MaxCost = Annotated[float | None, Option(min=0, help="Dollars, over all runs in the folder.")]
PriceText = Annotated[str | None, Option(metavar="IN,OUT", help="Dollars per million tokens.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the cost, and ask nothing.")]
ValueSamples = Annotated[int, Option(min=1, help="Ratings of each state.")]


def _teacher(options: dict[str, Any]) -> Teacher:
    """From a command's options, which are named as Teacher's fields."""
    fields = {name: options[name] for name in Teacher.__dataclass_fields__ if name in options}
    fields["price"] = Price.parse(options["price"]) if options["price"] else None
    return Teacher(**fields)


def _print_estimate(usage: Usage, teacher: Teacher) -> None:
    print(f"A rough estimate for a new run: {usage.describe(teacher.known_price)}")


def _print_dataset(manifest: dict[str, Any], out: Path) -> None:
    rows, dropped = manifest["rows"], Counter(manifest.get("dropped", {}))
    kept = sum(rows.values())
    if "dropped" in manifest:
        total = kept + dropped.total()
        print(f"Kept {kept:,} of {total:,} responses ({kept / total:.1%})")
        print_counts("Dropped", dropped)
    print(f"Wrote {rows['train']:,} train and {rows['validation']:,} validation rows to {out}")


def _finish(run: "TeacherRun", teacher: Teacher) -> None:
    print(f"New in this run: {run.used.describe(teacher.known_price)}")
    if run.errors:
        raise Game24Error(
            f"{len(run.errors)} puzzles are missing because a request failed "
            f"({plain(run.errors[0])}). The same command asks again for just those"
        )


def synthesize(
    out: Out,
    teacher: Annotated[
        Literal["search", "solution", "onestep", "tot"] | None,
        Option(help="search (the default) and solution are programs; onestep and tot ask --model."),
    ] = None,
    source: Annotated[Path | None, Option("--from", help="Use these stored responses.")] = None,
    seed: int = 0,
    rows: Rows = DEFAULT_ROWS,
    hold_out: HoldOut = None,
    puzzles: Puzzles = "all",
    limit: Limit = None,
    samples: Annotated[int, Option(min=1, help="onestep: replies per puzzle.")] = 1,
    structured: Annotated[bool, Option("--structured", help="onestep: JSON replies.")] = False,
    breadth: Annotated[int, Option(min=1, help="tot: first steps to try.")] = 5,
    value_samples: ValueSamples = 3,
    model: Model = Teacher.model,
    base_url: BaseUrl = None,
    temperature: Temperature = Teacher.temperature,
    max_tokens: MaxTokens = Teacher.max_tokens,
    concurrency: Concurrency = Teacher.concurrency,
    timeout: Timeout = Teacher.timeout,
    max_cost: MaxCost = None,
    price: PriceText = None,
    dry_run: DryRun = False,
) -> None:
    """Build a dataset of checked traces."""
    asked = _teacher(locals())
    if source and teacher:
        raise Game24Error("give --teacher or --from, not both")
    if teacher is None or teacher == "search" or teacher == "solution":
        if dry_run or asked != Teacher() or (puzzles, limit, samples) != ("all", None, 1):
            raise Game24Error("options for asking a model need --teacher onestep or --teacher tot")
        from synthesis.filtering import dataset_from_file
        from synthesis.generated import generate_dataset

        if source:
            manifest = dataset_from_file(source, out, seed=seed, hold_out=hold_out)
        else:
            program = teacher or "search"
            manifest = generate_dataset(
                out, teacher=program, rows=rows, seed=seed, hold_out=hold_out
            )
        _print_dataset(manifest, out)
        return
    from game24_records.puzzle_files import load_puzzles
    from synthesis.collect import collect, teachable
    from synthesis.estimate import onestep_usage, tot_usage
    from synthesis.tot.run import Plan

    chosen = teachable(load_puzzles(puzzles), hold_out)[:limit]
    plan = Plan(breadth, "assisted", value_samples) if teacher == "tot" else None
    if dry_run:
        count = len(chosen)
        _print_estimate(tot_usage(count, plan) if plan else onestep_usage(count, samples), asked)
        return
    run, manifest = collect(
        asked,
        out,
        chosen,
        plan=plan,
        samples=samples,
        structured=structured,
        seed=seed,
        hold_out=hold_out,
    )
    _print_dataset(manifest, out)
    _finish(run, asked)


def _breadths(texts: list[str]) -> list[int]:
    parts = [part.strip() for text in texts for part in text.split(",")]
    if not all(part.isdecimal() and int(part) for part in parts):
        raise Game24Error("--breadth takes whole numbers above 0, such as 5 or 1,3,5")
    return sorted({int(part) for part in parts})


def _print_searches(method: str, rows: list[dict[str, Any]], teacher: Teacher) -> None:
    top = sum(check(row["puzzle"], row["response"]).solved for row in rows)
    any_kept = sum(any(check(r["puzzle"], text).solved for text in r["finalists"]) for r in rows)
    usages = (Usage(*(row["usage"][name] for name in Usage.__dataclass_fields__)) for row in rows)
    print(
        f"{method}: {top} of {len(rows)} by the top path, {any_kept} by any kept path (oracle)\n"
        f"  {sum(row['nodes'] for row in rows):,} nodes visited, "
        f"{sum(usages, Usage()).describe(teacher.known_price)}"
    )


def tot(
    out: Out,
    model: Model = Teacher.model,
    base_url: BaseUrl = None,
    breadth: Annotated[list[str], Option(help="Paths kept; 1,3,5 sweeps.")] = ["5"],
    strategy: Literal["bfs", "dfs"] = "bfs",
    assisted: Annotated[bool, Option("--assisted", help="Exact arithmetic helps.")] = False,
    value_samples: ValueSamples = 3,
    puzzles: Puzzles = "test",
    limit: Limit = None,
    temperature: Temperature = Teacher.temperature,
    max_tokens: MaxTokens = Teacher.max_tokens,
    concurrency: Concurrency = Teacher.concurrency,
    timeout: Timeout = Teacher.timeout,
    max_cost: MaxCost = None,
    price: PriceText = None,
    dry_run: DryRun = False,
) -> None:
    """Run multi-step Tree of Thoughts on a teacher model."""
    teacher = _teacher(locals())
    from game24_records.puzzle_files import load_puzzles
    from synthesis.estimate import tot_usage
    from synthesis.tot.run import Plan, run_tot

    chosen = load_puzzles(puzzles)[:limit]
    plans = [
        Plan(b, "assisted" if assisted else strategy, value_samples) for b in _breadths(breadth)
    ]
    if dry_run:
        # Narrower searches mostly ask what the widest does.
        _print_estimate(tot_usage(len(chosen), plans[-1]), teacher)
        return
    run = run_tot(teacher, out, chosen, plans)
    for plan in plans:
        rows = [row for row in run.rows if row["method"] == plan.method and "error" not in row]
        _print_searches(plan.method, rows, teacher)
    _finish(run, teacher)
