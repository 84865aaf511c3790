"""The computing teacher, and the datasets that it writes."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest

from checker import Puzzle, check
from checker.games import COUNTDOWN, GAME24, countdown, game24
from checker.games.prompts import RESPONSE_BUDGET
from game24_records.examples import estimate_tokens
from game24_records.exclusion import Exclusion
from synthesis.generated import Generated
from synthesis.programs.checks import as_pair
from synthesis.programs.computing import GIVING_UP, Plan, Slip, search
from synthesis.programs.courses import COUNTDOWN_COURSE, COUNTDOWN_REVIEW, GAME24_COURSE
from tests.commands import read_lines, run
from trl_recipes import recipes

PLAN = COUNTDOWN_COURSE.plan
COURSES = {
    (COUNTDOWN, "search"): COUNTDOWN_COURSE,
    (COUNTDOWN, "review"): COUNTDOWN_REVIEW,
    (GAME24, "search"): GAME24_COURSE,
}
NAMES = ["countdown", "review", "game24"]
each_program = pytest.mark.parametrize(("game", "teacher"), list(COURSES), ids=NAMES)


@cache
def rows_of(game, teacher):
    return Generated(game, teacher, rows=240).splits.train


@pytest.mark.parametrize(
    "plan",
    [PLAN, COUNTDOWN_REVIEW.plan, replace(GAME24_COURSE.plan, tries=PLAN.tries)],
    ids=NAMES,
)
@pytest.mark.parametrize(("size", "reach"), [(3, 0.9), (4, 0.85), (5, 0.45)])
def test_a_search_is_right_and_sound_or_says_that_it_found_nothing(size, reach, plan):
    rng, solved = Random(size), 0
    for _ in range(100):
        puzzle = countdown.draw(rng, size)
        trace = search(puzzle, plan)
        verdict = check(puzzle, trace.text)
        if trace.solved:
            assert verdict.solved, trace.text
            assert verdict.steps.sound, trace.text
        else:
            assert verdict.answer is None, trace.text
        solved += trace.solved
    assert solved >= 100 * reach


def test_only_fractions_are_out_of_reach_in_the_game_of_24():
    traces = [search(puzzle, GAME24_COURSE.plan) for puzzle in GAME24.select("train")]
    assert sum(not trace.solved for trace in traces) == 16
    assert max(estimate_tokens(trace.text) for trace in traces if trace.solved) < RESPONSE_BUDGET


@pytest.mark.parametrize("puzzle", ["5 5 7 7 -> 31", "0 0 0 0 -> 3", "1 1 1 1"])
def test_a_product_of_zero_proves_nothing(puzzle):
    assert search(Puzzle.parse(puzzle), PLAN).lines[-1] == GIVING_UP


@pytest.mark.parametrize(
    ("slip", "failed"),
    [
        (Slip(line=3, operator="-", written=104, taken_for=77), "104-7=97 no"),
        (Slip(line=4, operator="-", written=63, taken_for=63), "10+7=17 no"),
        (Slip(line=3, operator="/", written=10, taken_for=10), "126/22=5r16 no"),
    ],
)
def test_a_check_catches_a_slip_and_the_search_goes_on(slip, failed):
    puzzle = Puzzle.parse("69 57 22 7 -> 70")
    trace = search(puzzle, Plan({4: "td=abc td=abc"}), slip)
    assert failed in trace.lines
    assert check(puzzle, trace.text).solved


def test_a_rounded_quotient_fails_when_it_is_multiplied_back():
    slip = Slip(line=3, operator="/", written=10, taken_for=10)
    trace = search(Puzzle.parse("69 57 22 7 -> 70"), COUNTDOWN_REVIEW.plan, slip)
    assert "126/22=6; 22*6 is 132 no" in trace.lines


@pytest.mark.parametrize(
    ("step", "line", "value"),
    [
        ((12, "+", 9), "12,9 +21 so 12+9=21", 21),
        ((12, "/", 4), "12,4 /3; 4,3 *12 so 12/4=3", 3),
        ((68, "/", 3), "68,3 /23; 23,3 *69", None),
        ((3, "-", 5), "3,5 -", None),
        ((3, "/", 0), "3,0 /", None),
    ],
)
def test_a_check_in_the_form_of_the_search(step, line, value):
    assert as_pair(*step) == (line, value)


def test_the_word_that_a_match_copies_is_the_last_step_of_the_answer():
    signs = {"plus": "+", "minus": "-", "from": "-", "times": "*", "over": "/", "into": "/"}
    plan, seen = replace(GAME24_COURSE.plan, tries={4: "td=abc ta=bcd"}), set()
    for puzzle in [*GAME24.select("1-300"), *GAME24.select("upto50")]:
        if (trace := search(puzzle, plan)).solved:
            word = re.findall(r"yes (\w+)", trace.text)[-1]
            assert signs[word] == re.search(r"(\D)\d+=24 ok", trace.text)[1], trace.text
            seen.add(word)
    assert seen == set(signs)


@each_program
def test_no_row_teaches_a_wrong_value_or_a_wrong_answer(game, teacher):
    for row in rows_of(game, teacher):
        # A check multiplies a quotient back, and gives it no mark.
        text = re.sub(r" (plus|minus|from|times|over|into)| /\d+;", "", row.completion)
        for high, low, made in re.findall(r"(\d+),(\d+)((?: [-+*/]\d+~?)*)", text):
            x, y = int(high), int(low)
            right = {f"+{x + y}", f"-{x - y}", f"*{x * y}"}
            right |= {f"/{int(x / y + 0.5)}{'~' if x % y else ''}"} if y else set()
            assert set(made.split()) <= right, row.text
        if row.puzzle and not row.completion.endswith(GIVING_UP):
            assert check(row.puzzle, row.completion).solved, row.text


@each_program
def test_a_student_sees_checks_fail_and_requests_in_many_words(game, teacher):
    rows = [row for row in rows_of(game, teacher) if row.puzzle]
    assert sum(" no\n" in row.completion for row in rows) >= 5
    assert len({re.sub(r"\d+", "", row.prompt)[:20] for row in rows}) >= 20


@pytest.mark.parametrize(("game", "teacher"), [(COUNTDOWN, "search"), (GAME24, "search")])
def test_a_first_course_shows_the_whole_prompt(game, teacher):
    rows = [row for row in rows_of(game, teacher) if row.puzzle]
    assert any(row.prompt.startswith(game.prompt(row.puzzle)) for row in rows)


@each_program
def test_a_student_is_never_taught_to_skip_a_try(game, teacher):
    plan = COURSES[game, teacher].plan
    for row in rows_of(game, teacher):
        if row.puzzle and "\nneed" not in row.prompt:
            assert row.completion.lstrip() == search(row.puzzle, plan).text


@each_program
def test_nothing_held_out_is_trained_on(game, teacher):
    held_out_targets = set().union(*countdown.HELD_OUT_TARGETS.values())
    for row in rows_of(game, teacher):
        assert not Exclusion().barred_in(row), row.text
        if row.puzzle:
            assert not game.is_validation(row.puzzle)
            assert not game24.is_probe(row.puzzle)
            assert game is GAME24 or row.puzzle.target not in held_out_targets


def test_hold_out_bars_a_puzzle_that_would_have_been_drawn():
    drawn = frozenset(row.puzzle.identity for row in rows_of(GAME24, "search") if row.puzzle)
    rows = Generated(GAME24, "search", rows=240, exclusion=Exclusion(drawn)).splits.train
    assert not drawn & {row.puzzle.identity for row in rows if row.puzzle}


def test_the_command_writes_the_same_rows_and_has_a_recipe_for_them():
    run("game24", "synthesize", "--game", "countdown", "--rows", 240, "--out", "data")
    assert read_lines("data/train.jsonl") == [row.as_dict() for row in rows_of(COUNTDOWN, "search")]
    first, second = map(recipes.load, (recipes.default(COUNTDOWN), "countdown-135m-review"))
    assert first["per_device_train_batch_size"] == COUNTDOWN_COURSE.batch
    assert second["per_device_train_batch_size"] == COUNTDOWN_REVIEW.batch
    assert second["model_name_or_path"] == f"{first['output_dir']}/model"


@pytest.mark.parametrize(
    ("course", "posed"), [(COUNTDOWN_COURSE, "69 57 7 22 -> 70"), (GAME24_COURSE, "4 5 7 11")]
)
def test_the_manual_shows_a_real_trace(course, posed):
    manual = (Path(__file__).parents[2] / "docs/search.md").read_text()
    puzzle = Puzzle.parse(posed)
    assert f"{course.game.input_line(puzzle)}{search(puzzle, course.plan).text}\n" in manual
