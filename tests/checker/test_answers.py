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
        *(f"recorded/gpt-4_{method}" for method in ("io", "cot")),
        *(f"recorded/gpt-4o_{method}" for method in ("cot", "onestep_tot", "synthesis")),
    ],
)
def test_agrees_with_every_labelled_response(shared, name):
    rows = read_lines(shared / f"{name}.jsonl")
    assert [r for r in rows if check(r["puzzle"], r["response"]).solved != r["solved"]] == []
