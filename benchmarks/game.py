"""Start-up, the checker, the solver and the report."""

import json
import random
import sys
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement
from pathlib import Path

import checker
from benchmarks import baselines
from benchmarks.timing import Result, Setup, call, new_folder, process
from checker.games import COUNTDOWN
from checker.moves import moves, write_expression
from synthesis.programs.computing import search
from synthesis.programs.courses import COUNTDOWN_COURSE
from tests.commands import read_lines, write_lines

_DEGENERATE = (
    "(",
    "9",
    " ",
    "Answer: ",
    "1 + ",
    "**",
    r"\frac{",
    '": "',
    "4 * 5 = 20\n",
    "<think>",
)


def _attempt(puzzle: str, rng: random.Random) -> str:
    """Three legal steps at random, in the form that a model would write them."""
    hand, path = checker.Puzzle.parse(puzzle).numbers, []
    for _ in range(3):
        path.append(rng.choice(list(moves(path[-1].remaining if path else hand))))
    return "\n".join(["Steps:", *map(str, path), f"Answer: {write_expression(hand, path)} = 24"])


def _made_up_log(count: int) -> list[dict[str, str]]:
    rng, puzzles = random.Random(0), checker.select("all")[: min(count, 1000)]
    return [
        {"puzzle": puzzle, "response": _attempt(puzzle, rng), "model": f"model {n // 10_000}"}
        for n, puzzle in enumerate(puzzles * (count // len(puzzles)))
    ]


def start_up(setup: Setup) -> Iterator[Result]:
    if setup.scale <= 1:
        log = write_lines("one.jsonl", _made_up_log(1))
        for command in ("--help", f"check {log}", "solve 4 5 6 10"):
            runs = sorted(process("game24", *command.split()) for _ in range(5))
            yield Result(f"`game24 {command}`, median of 5", runs[2])


def check(setup: Setup) -> Iterator[Result]:
    given = [row for path in setup.responses for row in read_lines(path)]
    rows = given if given and setup.scale == 1 else _made_up_log(setup.size(10_000))
    pairs = [(row["puzzle"], row["response"]) for row in rows]
    size = f"{len(rows):,} {'given' if rows is given else 'made-up'} responses"
    yield Result(
        f"`check().solved`, {size}",
        call(lambda: [checker.check(*pair).solved for pair in pairs]),
        call(lambda: [baselines.sympy_check(*pair) for pair in pairs]),
        "digits, then sympy",
    )
    log = write_lines("log.jsonl", rows)
    yield Result(
        f"`game24 check` with steps, {size}",
        process("game24", "check", log),
        process(sys.executable, baselines.__file__, log),
        "the same, without steps",
    )
    length = setup.size(50_000)
    texts = [f"Answer: {piece * (length // len(piece))}" for piece in _DEGENERATE]
    timings = [call(lambda text: checker.check("4 5 6 10", text).steps, text) for text in texts]
    case = f"`check().steps`, slowest of {len(texts)} degenerate texts of {length // 1000} kB"
    yield Result(case, max(timings))


def solve(setup: Setup) -> Iterator[Result]:
    hands = list(combinations_with_replacement(range(1, 14), 4))
    if setup.scale > 1:
        rng = random.Random(0)
        hands = [tuple(rng.choices(range(1, 25), k=4)) for _ in range(setup.size(1820))]
    yield Result(
        f"`solve()`, {len(hands):,} hands",
        call(lambda: list(map(checker.solve, hands))),
        call(lambda: [baselines.brute_force(list(map(Fraction, hand))) for hand in hands]),
        "search on fractions",
    )


def solve_countdown(setup: Setup) -> Iterator[Result]:
    count = setup.size(1000)
    puzzles = COUNTDOWN.select("cd5" if setup.scale <= 1 else f"cd5-train:{count}")[:count]
    yield Result(
        f"`solve()`, {len(puzzles):,} `cd5` puzzles",
        call(lambda: list(map(checker.solve, puzzles))),
        call(
            lambda: [baselines.brute_force([*map(Fraction, p.numbers)], p.target) for p in puzzles]
        ),
        "search on fractions",
    )
    rng = random.Random(0)
    for size in (6, 7):  # the larger targets are mostly out of reach, which takes longest to show
        hands = [tuple(rng.choices(range(1, 101), k=size)) for _ in range(setup.size(24))]
        drawn = [checker.Puzzle(h, rng.randrange(10 ** (2 + n % 8))) for n, h in enumerate(hands)]
        slowest = max(call(checker.solve, puzzle) for puzzle in drawn)
        yield Result(f"`solve()`, slowest of {len(drawn)} puzzles of {size} numbers", slowest)


def countdown_log(setup: Setup) -> Iterator[Result]:
    """The computing teacher's searches stand in for a student's."""
    count, log = setup.size(10_000), new_folder() / "log.jsonl"
    with log.open("w") as file:
        for puzzle in COUNTDOWN.select(f"cd4-train:{count}"):
            row = {"puzzle": str(puzzle), "response": search(puzzle, COUNTDOWN_COURSE.plan).text}
            print(json.dumps(row), file=file)
    size = f"{count:,} Countdown searches, {log.stat().st_size / 1e6:.0f} MB"
    yield Result(f"`game24 check`, {size}", process("game24", "check", log))
    yield Result(
        f"`game24 report`, {size}", process("game24", "report", log, "--out", new_folder())
    )


def report(setup: Setup) -> Iterator[Result]:
    from game24.report import write_report

    count = setup.size(10_000)
    log = Path(write_lines("log.jsonl", _made_up_log(count)))
    command = ("game24", "report", log, "--out", new_folder())
    yield Result(f"`game24 report`, {count:,} responses", process(*command))
    yield Result(f"`write_report()`, {count:,} responses", call(write_report, [log], new_folder()))
