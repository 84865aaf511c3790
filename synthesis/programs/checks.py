"""Ways to write one step of a check. Each gives the line, and the result if it is whole."""

from collections.abc import Callable

from checker.moves import calculate
from synthesis.programs.terms import nearest_quotient

Check = Callable[[int, str, int], tuple[str, int | None]]


def as_equation(left: int, operator: str, right: int) -> tuple[str, int | None]:
    """Such as `126/22=5r16`."""
    formula = f"{left}{operator}{right}"
    if operator == "/" and right == 0:
        return formula, None
    if operator == "/" and left % right:
        return "{}={}r{}".format(formula, *divmod(left, right)), None
    value = int(calculate(left, operator, right))
    return f"{formula}={value}", value if value >= 0 else None


def _multiplied_back(dividend: int, divisor: int, form: str) -> tuple[str, int | None]:
    quotient = nearest_quotient(dividend, divisor)
    product = quotient * divisor
    line = form.format(quotient, max(divisor, quotient), min(divisor, quotient), product)
    return line, quotient if product == dividend else None


def multiplying_back(left: int, operator: str, right: int) -> tuple[str, int | None]:
    """Such as `126/22=6; 22*6 is 132`. Dividing again would repeat the slip."""
    if operator == "/" and right:
        return _multiplied_back(left, right, f"{left}/{right}=" + "{}; {}*{} is {}")
    return as_equation(left, operator, right)


def as_pair(left: int, operator: str, right: int) -> tuple[str, int | None]:
    """Such as `12,4 /3; 4,3 *12 so 12/4=3`.

    After `=` a student writes the value that it hopes for. In the search's own form, it calculates.
    """
    equation, value = as_equation(left, operator, right)
    line = f"{left},{right} {operator}"
    if operator == "/" and right:
        line, value = _multiplied_back(left, right, line + "{}; {},{} *{}")
    elif value is not None:
        line += str(value)
    return line if value is None else f"{line} so {equation}", value
