import pytest

from checker import check

FIRST = "4 * 5 = 20 (left: 6 10 20)\n"
REST = "10 - 6 = 4 (left: 4 20)\n4 + 20 = 24 (left: 24)\n"
ANSWER = "Answer: 4 * 5 + 10 - 6 = 24"


@pytest.mark.parametrize(
    ("puzzle", "response"),
    [
        ("4 5 6 10", FIRST + REST + ANSWER),
        (
            "4 5 6 10",
            "1. 4 × 5 = 20 (left: 6, 10, 20)\n2) 10 - 6 = 4 (left: 4, 20)\nStep 3: 4+20=24",
        ),
        ("4 5 6 10", f"4 + 5 = 9 (left: 6 9 10)\n6 + 9 = 16 (left: 16)\nBacktrack.\n{FIRST}{REST}"),
        ("4 5 6 10", f"{FIRST}6 + 10 = 16 (left: 16 20)\nDead end.\n{REST}{ANSWER}"),
        ("3 3 8 8", "8 / 3 = 2.67 (left: 2.67 3 8)\n3 - 2.67 = 0.33 (left: 0.33 8)\n8 / 0.33 = 24"),
        ("3 3 8 8", "8 / 3 = 8/3 (left: 8/3 3 8)\n3 - 8/3 = 1/3 (left: 1/3 8)\n8 / (1/3) = 24"),
    ],
)
def test_sound_paths(puzzle, response):
    assert check(puzzle, response).steps.sound


@pytest.mark.parametrize(
    ("response", "step", "reason"),
    [
        ("4 * 5 = 21 (left: 6 10 21)", 1, "wrong_arithmetic"),
        ("4 * 5 = 20 (left: 6 20)", 1, "wrong_left"),
        ("4 * 5 = 9 (left: 6 9 10)\n9 + 7 = 16 (left: 16 16 16)", 1, "wrong_arithmetic"),
        (FIRST + "20 + 7 = 27 (left: 10 27)", 2, "number_not_available"),
    ],
)
def test_illegal_steps(response, step, reason):
    verdict = check("4 5 6 10", response)
    assert (verdict.steps.illegal_step, verdict.steps.illegal_reason) == (step, reason)
    assert verdict.failed_step == step


def test_a_legal_step_can_put_24_out_of_reach():
    steps = check("4 5 6 10", FIRST + "6 + 10 = 16 (left: 16 20)\n16 + 20 = 36 (left: 36)").steps
    assert (steps.illegal_step, steps.out_of_reach_step, steps.sound) == (None, 2, False)


def test_sound_steps_with_a_wrong_answer_fail_at_the_answer_line():
    assert check("4 5 6 10", FIRST + REST + "Answer: 4 * 5 + 4 = 24").failed_step == 4


def test_a_step_marked_no_is_abandoned():
    steps = check("1 1 12 12", "12+1=13: no\n12-1=11\n12+1=13\n13+11=24\nAnswer: 12+1+12-1").steps
    assert steps.path == ("12 - 1 = 11", "12 + 1 = 13", "13 + 11 = 24")


def test_abandoned_steps_do_not_join_the_real_ones():
    response = "Try 10 - 6 = 4. Or 4 + 5 = 9.\nSo 4 * 5 = 20. Also 24 - 20 = 4. Then 20 + 4 = 24.\n"
    steps = check("4 5 6 10", response + ANSWER).steps
    assert (steps.outcome, steps.path) == ("sound", ("10 - 6 = 4", "4 * 5 = 20", "20 + 4 = 24"))


def test_a_path_has_no_more_steps_than_its_puzzle():
    response = FIRST + "6 + 10 = 16 (left: 16 20)\n16 + 20 = 36 (left: 36)\n36 - 12 = 24 (left: 24)"
    assert len(check("4 5 6 10", response).steps.path) == 3


@pytest.mark.parametrize("answer", ["86 + 28 + 13 - 31", "86 + 28 + 13 + 31"])
def test_whole_expressions_are_attempts_and_no_path(answer):
    response = (
        "96 - 86 = 10, so I need 10 from the remaining numbers.\n86 + 28 = 114\n"
        f"86 + 31 - 28 + 13 = 102 (too big)\n86 + 31 - 28 - 13 = 76\n<answer>{answer}</answer>"
    )
    steps = check("86 28 13 31 -> 96", response).steps
    assert (steps.outcome, steps.attempts, steps.illegal_step) == ("no_path", 2, None)


def test_a_slip_on_the_way_to_a_right_answer_is_illegal():
    assert check("4 5 6 10", f"4 * 5 = 21\n{ANSWER}").steps.outcome == "illegal_step"


def test_past_the_solvers_size_steps_are_still_judged_legal_or_not():
    verdict = check("1 2 3 4 5 6 7 8 9 -> 99991", "9 * 8 = 72\n72 * 7 = 505")
    assert (verdict.steps.illegal_step, verdict.steps.out_of_reach_step) == (2, None)


def test_the_failed_line_is_that_of_the_response_as_written():
    slip = "<think>\n4 * 5 = 21\n</think>\n**Steps:**\n1. 4 × 5 = 21\n(left: 6 10 21)\n21 + 3 = 24"
    assert check("4 5 6 10", slip).failed_line(slip) == 4
