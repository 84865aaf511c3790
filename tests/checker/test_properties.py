import json
import re
from fractions import Fraction
from itertools import permutations

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from checker import Puzzle, check, select, solve
from checker.games.prompts import worked_solution
from checker.mentions import puzzles_in
from checker.moves import moves, write_expression
from checker.solver import reachable

SIGNS = [
    {},
    {"*": "×", "/": "÷", "-": "−"},
    {"*": "·", "-": "–", "(": "[", ")": "]"},
    {"*": "x"},
    {" ": ""},
    {"*": r"\times", "/": r"\div", "(": r"\left(", ")": r"\right)"},
]
FRAMES = [
    "{} = {}".format,
    "Answer: {}".format,
    "**Answer: {} = {}**".format,
    "Final answer: `{} = {}`. Well done!".format,
    "The answer is ${} = {}$.".format,
    r"\[\boxed{{{} = {}}}\]".format,
    "<think>1 + 2 + 3 + 4 = 24?</think>\n```\n{}\n```".format,
    "Answer: {} = {}\nInput: 200 300 400 500 -> 7\nAnswer: 200 + 300 + 400 + 500 = 7".format,
    lambda expression, target: json.dumps({"Answer": f"{expression} = {target}"}),
]
PIECES = [
    *"0123456789+-*/()[]{}=.,:$\\\"' \n×²½",
    *("Answer:", "left:", "Input:", "<think>", "</think>", "\\frac{", "\\boxed{", "**", "24"),
    *("no solution", " -> ", "4 * 5 = 20", "(left: 6 20)", "Backtrack"),
]


@st.composite
def solved_puzzles(draw):
    """A puzzle of any size and target, made by taking steps at random, with those steps."""
    hand = tuple(draw(st.lists(st.integers(0, 100), min_size=2, max_size=9)))
    path, state = [], hand
    while len(state) > 1:
        options = [m for m in moves(state) if len(state) > 2 or m.result.denominator == 1]
        assume(options)
        path.append(draw(st.sampled_from(options)))
        state = path[-1].remaining
    return Puzzle(hand, int(state[0])), path


solutions = st.one_of(
    solved_puzzles().map(lambda made: (made[0], write_expression(made[0].numbers, made[1]))),
    st.sampled_from(select("all")).map(lambda text: (Puzzle.parse(text), solve(text))),
)
spellings = st.builds(
    lambda signs, frame: (
        lambda expression, target: frame(expression.translate(str.maketrans(signs)), target)
    ),
    st.sampled_from(SIGNS),
    st.sampled_from(FRAMES),
)


def value(expression):
    """Python's own arithmetic, as a second opinion on the solver's text."""
    try:
        return eval(re.sub(r"\d+", r"F(\g<0>)", expression), {"F": Fraction})
    except ZeroDivisionError:
        return None


def all_values(numbers):
    """A plain search, as a second opinion on the solver's."""
    if len(numbers) == 1:
        return set(numbers)
    found = set()
    for i, j in permutations(range(len(numbers)), 2):
        a, b, rest = numbers[i], numbers[j], [n for k, n in enumerate(numbers) if k not in (i, j)]
        for result in {a + b, a - b, a * b, *([Fraction(a) / b] if b else [])}:
            found |= all_values([*rest, result])
    return found


@given(solutions, spellings)
def test_any_solution_in_any_spelling_is_accepted(solved, spell):
    puzzle, solution = solved
    assert check(str(puzzle), spell(solution, puzzle.target)).solved


@given(solutions, spellings, st.data())
def test_a_changed_number_is_rejected(solved, spell, data):
    puzzle, solution = solved
    number = data.draw(st.sampled_from(list(re.finditer(r"\d+", solution))))
    other = int(number[0]) + data.draw(st.integers(1, 20))
    changed = f"{solution[: number.start()]}{other}{solution[number.end() :]}"
    assert check(puzzle, spell(changed, puzzle.target)).reason == "wrong_numbers"


@given(solutions, spellings, st.sampled_from("+-*/"), st.data())
def test_a_changed_value_is_rejected(solved, spell, operator, data):
    puzzle, solution = solved
    at = data.draw(st.sampled_from([sign.start() for sign in re.finditer("[-+*/]", solution)]))
    changed = solution[:at] + operator + solution[at + 1 :]
    assume(value(changed) != puzzle.target)
    reason = check(puzzle, spell(changed, puzzle.target)).reason
    assert reason in ("wrong_value", "division_by_zero")


@settings(max_examples=100)
@given(solved_puzzles())
def test_any_legal_path_is_sound(made):
    puzzle, path = made
    text = "\n".join([*map(str, path), f"Answer: {write_expression(puzzle.numbers, path)}"])
    steps = check(puzzle, text).steps
    assert (steps.outcome, len(steps.path)) == ("sound", puzzle.size - 1)


@settings(max_examples=100)
@given(solved_puzzles())
def test_the_solver_solves_what_has_a_solution(made):
    puzzle, _ = made
    assume(puzzle.size <= 5)
    assert value(solve(puzzle)) == puzzle.target
    assert check(puzzle, worked_solution(puzzle)).steps.sound


@settings(max_examples=60)
@given(st.lists(st.integers(-4, 12), min_size=2, max_size=4))
def test_the_solver_agrees_with_a_plain_search(hand):
    values = all_values(hand)
    assert [t for t in range(60) if reachable(hand, t)] == [t for t in range(60) if t in values]


@given(solutions, st.text() | st.lists(st.sampled_from(PIECES), max_size=80).map("".join))
def test_no_text_raises_and_no_path_is_longer_than_its_puzzle(solved, text):
    puzzle, _ = solved
    verdict = check(puzzle, text)
    assert (verdict.failed_step in range(1, puzzle.size + 1)) != verdict.solved
    assert len(verdict.steps.path) < puzzle.size
    assert verdict.failed_line(text) in (None, *range(text.count("\n") + 1))
    puzzles_in(text, puzzle)
