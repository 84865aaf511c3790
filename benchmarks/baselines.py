"""The usual ways to check and to solve. As a script, checks a response log."""

import json
import re
import sys
from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import sympy


def sympy_check(puzzle: str, response: str) -> bool:
    """Compare the digits of the last line, then simplify it."""
    expression = response.strip().rpartition("\n")[2].rpartition(":")[2].partition("=")[0]
    # sympy evaluates its input as Python, so it sees nothing but arithmetic.
    plain = re.fullmatch(r"[-+*/() \d]+", expression) and "**" not in expression
    if not plain or sorted(re.findall(r"\d+", expression)) != sorted(puzzle.split()):
        return False
    try:
        return bool(sympy.simplify(expression) == 24)
    except (sympy.SympifyError, TypeError):
        return False


def brute_force(numbers: Sequence[Fraction], target: int = 24) -> bool:
    if len(numbers) == 1:
        return numbers[0] == target
    for first, second in permutations(range(len(numbers)), 2):
        a, b = numbers[first], numbers[second]
        rest = [number for index, number in enumerate(numbers) if index not in (first, second)]
        results = [a - b, *([a / b] if b else []), *([a + b, a * b] if first < second else [])]
        if any(brute_force([*rest, result], target) for result in results):
            return True
    return False


if __name__ == "__main__":
    rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    print(sum(sympy_check(row["puzzle"], row["response"]) for row in rows))
