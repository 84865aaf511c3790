"""The cases here are model-labelled."""

import pytest

from checker import check, majority
from tests.commands import read_lines

PUZZLE = "4 5 6 10"
RIGHT = "(4 * 5) + (10 - 6)"
WRONG = "4 + 5 + 6 + 10"


@pytest.mark.parametrize(
    "response",
    [
        f"Answer: {RIGHT} = 24",
        f"so {RIGHT} = 24. Hope that helps!",
        f"Answer: 24 = {RIGHT}",
        f"Answer: {RIGHT} = 20 + 4 = 24",
        f"**Final answer:** **{RIGHT} = 24**",
        f"### Final Answer\n\n{RIGHT} = 24",
        f"Answer:\n```python\n{RIGHT}\n```",
        f"Answer: *{RIGHT}* = 24",
        f"<answer>{RIGHT}</answer>",
        f"The answer is {RIGHT}, which uses 4, 5, 6 and 10.",
        "Answer: (4 × 5) ＋ (10 − 6) ＝ 24",
        "Answer: 4 x 5 + 10 - 6 = 24",
        "Answer: 4(5) + [10 - 6] = 24",
        "Answer: 4 times 5 plus 10 minus 6 equals 24",
        "Answer: -6 + 10 + 4*5",
        r"\[ \boxed{\left(4 \cdot 5\right) + (10 - 6) = 24} \]",
        r"Answer: $4 \times 5 + 10 - 6$",
        f'{{"steps": ["4 * 5 = 20"], "answer": "{RIGHT} = 24"}}',
        f"<think>Answer: {WRONG}</think>\nAnswer: {RIGHT}",
        f"Answer: {WRONG}</think>{RIGHT} = 24",
        f"Answer: {WRONG} = 24\nThat is wrong.\nAnswer: {RIGHT} = 24",
        f"Answer: {WRONG} = 24\nWait, I mean {RIGHT} = 24",
        f"Answer: {RIGHT} = 24\nInput: 1 2 3 4\nAnswer: 1 * 2 * 3 * 4 = 24",
        f"Input: 10 6 5 4\nAnswer: {RIGHT} = 24",
        f"Answer: {RIGHT} = 24\nCheck: 4 * 5 = 20, 20 + 4 = 24",
        f"Answer: {RIGHT} = 24<|im_end|>Answer: {WRONG}",
        f"◁think▷Answer: {WRONG}◁/think▷{RIGHT} = 24",
        f"<|START_THINKING|>Answer: {WRONG}<|END_THINKING|>{RIGHT} = 24",
        f"<seed:think>Answer: {WRONG}</seed:think>{RIGHT} = 24",
        f"<|begin_of_box|>{RIGHT}<|end_of_box|>, and not {WRONG}",
        f"Answer: {RIGHT} = 24, unlike {WRONG} = 24",
        f"Answer: {RIGHT} = 24\nA tempting mistake is {WRONG} = 24.",
        f"Answer: {RIGHT} = 24\nSorry for the delay. Earlier I had {WRONG} = 24, which is wrong.",
        f"Answer: {RIGHT} = 24\nMy first try was a mistake: {WRONG} = 24 does not hold.",
        f"Answer: {RIGHT} = 24\nA common wrong answer is {WRONG} = 24.",
        f"Answer: {RIGHT} = 24\nActually, there is no solution without a product.",
        f"Answer: It looks impossible at first, but {RIGHT} works.",
        f"So it is {RIGHT}. Wait, is a quotient impossible to use? Yes.",
        f"4 * 5 = 20\nInput: 6 10 20 -> 24\nAnswer: {RIGHT}",
    ],
)
def test_right_answers(response):
    assert check(PUZZLE, response).solved


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("", "no_answer"),
        ("Answer: impossible", "no_answer"),
        ("4 * 5 = 20 (left: 6 10 20)", "no_answer"),
        (f"<think>Answer: {RIGHT} = 24", "cut_off"),
        (f"◁think▷Maybe {RIGHT} = 24", "cut_off"),
        (f"<|begin_of_thought|>Maybe {RIGHT} = 24", "cut_off"),
        (f"Input: 4 5 6 10 -> 25\nAnswer: {RIGHT}", "no_answer"),
        (f"Input: 1 2 3 4\nAnswer: {RIGHT} = 24", "no_answer"),
        (f"Answer: {RIGHT} = 24\nFinal answer: there is no solution", "no_answer"),
        (f"Answer: ({RIGHT} = 24", "malformed"),
        (f"Answer: {RIGHT} + = 24", "malformed"),
        ("Answer: 5 ** (6 - 4) - 10 = 24", "forbidden_operation"),
        ("Answer: 5² - 10 + 6 + 4 = 24", "forbidden_operation"),
        ("Answer: 4! * (6 - 10 + 5) = 24", "forbidden_operation"),
        ("Answer: 4 * 6 + 5 // 10 = 24", "forbidden_operation"),
        ("Answer: 4 * 6 = 24", "wrong_numbers"),
        (f"Answer: {RIGHT} * 1 = 24", "wrong_numbers"),
        ("Answer: 1 * 2 * 3 * 4 = 24", "wrong_numbers"),
        (f"Answer: {WRONG} = 24", "wrong_value"),
        (f"Answer: {RIGHT} = 24\nAnswer: {WRONG} = 24", "wrong_value"),
        (f"{RIGHT} = 24\n{WRONG} = 24", "wrong_value"),
        ("Answer: 5 / (10 - 6 - 4) = 24", "division_by_zero"),
    ],
)
def test_wrong_answers(response, reason):
    assert check(PUZZLE, response).reason == reason


@pytest.mark.parametrize(
    "response",
    [
        "Answer: no solution",
        "Answer: no solution found",
        "<answer>None</answer>",
        r"\boxed{\text{No solution}}",
        "1 + 1 + 1 + 1 = 4 is the most, so this is impossible.",
        "I tried every way. There is no solution.",
        "There is no solution, since the most is (1 + 1) * (1 + 1) = 4.",
        "You can't make 24 from these.",
    ],
)
def test_saying_that_there_is_no_solution_is_right_only_if_there_is_none(response):
    assert check("1 1 1 1", response).solved
    wrongly = check(PUZZLE, response)
    assert (wrongly.reason, wrongly.says_no_solution) == ("no_answer", True)
    assert check("1 1 1 1 1 1 1 1 -> 999", response).reason == "unverifiable"


@pytest.mark.parametrize(
    "response", ["", "Answer: I don't know", "That pair is impossible. Next, 1 + 1 = 2"]
)
def test_giving_up_is_not_saying_that_there_is_no_solution(response):
    assert check("1 1 1 1", response).reason == "no_answer"


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("", "cut_off"),
        (f"Try {WRONG} = 25. Try", "cut_off"),
        ("Answer: (4 * 5", "cut_off"),
        (f"Answer: {WRONG} = 24\nNow for something else", "wrong_value"),
        (f"Answer: {RIGHT} = 24\nNow for something else", None),
    ],
)
def test_a_budget_is_the_reason_only_where_it_cut_off_the_answer(response, reason):
    assert check(PUZZLE, response, cut_off=True).reason == reason


def test_arithmetic_is_exact():
    assert check("3 3 8 8", r"Answer: \frac{8}{3 - \frac{8}{3}}").solved


@pytest.mark.parametrize(
    "expression",
    ["(" * 60 + RIGHT + ")" * 60, "9" * 5000 + " + 5 + 6 + 10", " + ".join("1" * 5000)],
    ids=["nesting", "digits", "length"],
)
def test_past_the_limits_is_malformed(expression):
    assert check(PUZZLE, f"Answer: {expression} = 24").reason == "malformed"


def test_the_vote_joins_equivalent_answers_and_is_blind_to_the_verdict():
    texts = [f"Answer: {e}" for e in (RIGHT, WRONG, "(10 + 6) + (5 + 4)", "?", "?", "?")]
    assert majority(PUZZLE, texts) == texts[1]


@pytest.mark.parametrize(
    "name",
    [
        "checker_cases",
        "cases/verdicts",
        *(f"recorded/gpt-4_{method}" for method in ("io", "cot")),
        *(f"recorded/gpt-4o_{method}" for method in ("cot", "onestep_tot", "synthesis")),
    ],
)
def test_agrees_with_every_labelled_response(shared, name):
    rows = read_lines(shared / f"{name}.jsonl")
    assert [r for r in rows if check(r["puzzle"], r["response"]).solved != r["solved"]] == []
