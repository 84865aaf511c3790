import random
import re
from pathlib import Path

from checker import Puzzle, check, select
from checker.games.game24 import practice_puzzles
from checker.games.prompts import RESPONSE_BUDGET
from game24_records.examples import estimate_tokens
from synthesis.programs.lookup import search_trace

NEED_FRACTIONS = 16


def test_every_trace_is_solved_sound_and_within_budget_in_any_order():
    rng, missed = random.Random(0), set()
    for puzzle in select("train") + practice_puzzles():
        hand = Puzzle.parse(puzzle).numbers
        for trace in map(search_trace, (hand, tuple(rng.sample(hand, 4)))):
            if trace is None:
                missed.add(puzzle)
                continue
            verdict = check(puzzle, trace)
            assert verdict.solved, trace
            assert verdict.steps.sound, trace
            assert estimate_tokens(trace) < RESPONSE_BUDGET
    assert len(missed & set(select("train"))) == NEED_FRACTIONS


def test_each_needed_number_makes_24():
    for puzzle in random.Random(0).sample(select("train"), 200):
        trace = search_trace(Puzzle.parse(puzzle).numbers) or ""
        for needed, way in re.findall(r"^(\d+): (.*)", trace, re.MULTILINE):
            expression = way.replace("n", needed)
            numbers = " ".join(re.findall(r"\d+", expression))
            assert check(f"{numbers} 0", f"Answer: {expression}+0").solved, expression


def test_the_manual_shows_a_real_trace():
    manual = (Path(__file__).parents[2] / "docs/search.md").read_text()
    assert f"Input: 5 7 11 13\n{search_trace((5, 7, 11, 13))}\n" in manual
