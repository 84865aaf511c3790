import json
import re
from fractions import Fraction

from hypothesis import assume, given
from hypothesis import strategies as st

from checker import check, select, solve

SIGNS = [
    {},
    {"*": "×", "/": "÷", "-": "−"},
    {"*": "·", "-": "–", "(": "[", ")": "]"},
    {"*": "x"},
    {" ": ""},
    {"*": r"\times", "/": r"\div", "(": r"\left(", ")": r"\right)"},
]
FRAMES = [
    "{} = 24".format,
    "Answer: {}".format,
    "**Answer: {} = 24**".format,
    "Final answer: `{} = 24`. Well done!".format,
    "The answer is ${} = 24$.".format,
    r"\[\boxed{{{} = 24}}\]".format,
    "<think>1 + 2 + 3 + 4 = 24?</think>\n```\n{}\n```".format,
    "Answer: {} = 24\nInput: 20 30 40 50\nAnswer: 20 + 30 + 40 + 50 = 24".format,
    lambda expression: json.dumps({"Answer": f"{expression} = 24"}),
]
PIECES = [
    *"0123456789+-*/()[]{}=.,:$\\\"' \n×²½",
    *("Answer:", "left:", "Input:", "<think>", "</think>", "\\frac{", "\\boxed{", "**", "24"),
]

puzzles = st.sampled_from(select("all"))
spellings = st.builds(
    lambda signs, frame: lambda expression: frame(expression.translate(str.maketrans(signs))),
    st.sampled_from(SIGNS),
    st.sampled_from(FRAMES),
)


def value(expression):
    """Python's own arithmetic, as a second opinion on the solver's text."""
    try:
        return eval(re.sub(r"\d+", r"F(\g<0>)", expression), {"F": Fraction})
    except ZeroDivisionError:
        return None


@given(puzzles, spellings)
def test_any_solution_in_any_spelling_is_accepted(puzzle, spell):
    assert check(puzzle, spell(solve(puzzle))).solved


@given(puzzles, spellings, st.data())
def test_a_changed_number_is_rejected(puzzle, spell, data):
    solution = solve(puzzle)
    number = data.draw(st.sampled_from(list(re.finditer(r"\d+", solution))))
    other = int(number[0]) + data.draw(st.integers(1, 20))
    changed = f"{solution[: number.start()]}{other}{solution[number.end() :]}"
    assert check(puzzle, spell(changed)).reason == "wrong_numbers"


@given(puzzles, spellings, st.sampled_from("+-*/"), st.data())
def test_a_changed_value_is_rejected(puzzle, spell, operator, data):
    solution = solve(puzzle)
    at = data.draw(st.sampled_from([sign.start() for sign in re.finditer("[-+*/]", solution)]))
    changed = solution[:at] + operator + solution[at + 1 :]
    assume(value(changed) != 24)
    assert check(puzzle, spell(changed)).reason in ("wrong_value", "division_by_zero")


@given(puzzles, st.text() | st.lists(st.sampled_from(PIECES), max_size=80).map("".join))
def test_no_text_raises(puzzle, text):
    verdict = check(puzzle, text).as_dict()
    assert (verdict["failed_step"] in (1, 2, 3, 4)) != verdict["solved"]
