"""The search teacher, and the model teachers against a server with 200 ms of latency."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchmarks.served import LATENCY
from benchmarks.timing import Result, Setup, Timing, call, new_folder, process
from checker import select
from synthesis.api.served_model import ServedModel
from synthesis.collect import collect
from synthesis.generated import PROGRAMS, generate_dataset
from synthesis.tot.run import Plan, run_tot
from tests.fake_teacher import serving


def _concurrently(
    setup: Setup, command: str, function: str, run: Callable[[ServedModel, list[str]], object]
) -> Iterator[Result]:
    puzzles = select("train")[: setup.size(100)]

    def as_process(teacher: ServedModel) -> Timing:
        chosen = ("--puzzles", "train", "--limit", len(puzzles), "--out", new_folder())
        server = ("--base-url", teacher.url, "--concurrency", teacher.concurrency)
        return process(*command.split(), *chosen, *server)

    with serving() as server:
        server.latency = LATENCY
        teacher = ServedModel(base_url=server.url)
        ways = {command: as_process, function: lambda asked: call(run, asked, puzzles)}
        ours = [Result(f"`{n}`, {len(puzzles):,} puzzles", way(teacher)) for n, way in ways.items()]
        if setup.scale > 1:  # one request at a time would take hours
            yield from ours
            return
        with ThreadPoolExecutor() as pool:  # these do little but wait, so they may overlap
            alone = pool.map(lambda way: way(replace(teacher, concurrency=1)), ways.values())
        for result, timing in zip(ours, alone, strict=True):
            yield replace(result, baseline=timing, against="concurrency 1")


def synthesize(setup: Setup) -> Iterator[Result]:
    rows = setup.size(PROGRAMS["game24"]["search"].rows)
    command = ("game24", "synthesize", "--rows", rows, "--out", new_folder())
    yield Result(f"`game24 synthesize`, {rows:,} rows", process(*command))
    timing = call(generate_dataset, new_folder(), rows=rows)
    yield Result(f"`generate_dataset()`, {rows:,} rows", timing)
    yield from _concurrently(
        setup,
        "game24 synthesize --teacher onestep",
        "collect()",
        lambda teacher, puzzles: collect(teacher, new_folder(), puzzles),
    )


def tot(setup: Setup) -> Iterator[Result]:
    return _concurrently(
        setup,
        "game24 tot",
        "run_tot()",
        lambda teacher, puzzles: run_tot(teacher, new_folder(), puzzles, [Plan()]),
    )
