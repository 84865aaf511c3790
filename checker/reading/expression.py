"""The one parser of arithmetic. Nothing is executed, and nothing is rounded."""

import re
from fractions import Fraction
from typing import Literal, NamedTuple

from checker.moves import Number, calculate

MAX_CHARACTERS = 400
MAX_NESTING = 50
MAX_DIGITS = 20

FORBIDDEN_WORDS = (
    r"\b(?:sqrt|mod|modulo|squared|cubed|factorial|to the power|log|ln|abs|floor|ceil|round|xor"
    r"|pow|int|max|min)\b"
)
_FORBIDDEN = re.compile(rf"\*\*|//|<<|>>|[\^!%&√∛⌊⌋⌈⌉]|{FORBIDDEN_WORDS}", re.IGNORECASE)
_TOKEN = re.compile(r"[0-9]+(?:\.[0-9]+)?|\S")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


class Operation(NamedTuple):
    left: "Tree"
    operator: str
    right: "Tree"


class Negation(NamedTuple):
    operand: "Tree"


Tree = Number | Operation | Negation


class Unreadable(Exception):
    def __init__(self, reason: Literal["malformed", "forbidden_operation"] = "malformed") -> None:
        self.reason = reason


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.previous = ""

    def take(self) -> str:
        if len(self.tokens) == 1:
            raise Unreadable
        self.previous = self.tokens.pop()
        return self.previous

    def sum(self, depth: int) -> Tree:
        tree = self.product(depth)
        while self.tokens[-1] in ("+", "-"):
            tree = Operation(tree, self.take(), self.product(depth))
        return tree

    def product(self, depth: int) -> Tree:
        tree = self.factor(depth)
        while True:
            ahead = self.tokens[-1]
            if ahead in ("*", "/"):
                tree = Operation(tree, self.take(), self.factor(depth))
            elif ahead in _BRACKETS or (ahead[:1].isdigit() and self.previous in ")]}"):
                tree = Operation(tree, "*", self.factor(depth))
            else:
                return tree

    def factor(self, depth: int) -> Tree:
        token = self.take()
        if depth > MAX_NESTING or len(token) > MAX_DIGITS:
            raise Unreadable
        if token == "-":
            return Negation(self.factor(depth + 1))
        if token in _BRACKETS:
            tree = self.sum(depth + 1)
            if self.take() != _BRACKETS[token]:
                raise Unreadable
            return tree
        if not "0" <= token[0] <= "9":
            raise Unreadable
        return Fraction(token) if "." in token else int(token)


def parse(text: str) -> Tree:
    """Parse all of `text`, or raise Unreadable."""
    if len(text) > MAX_CHARACTERS:
        raise Unreadable
    if _FORBIDDEN.search(text):
        raise Unreadable("forbidden_operation")
    parser = _Parser(text)
    tree = parser.sum(0)
    if parser.tokens[-1]:
        raise Unreadable
    return tree


def numbers(tree: Tree) -> list[Number]:
    if isinstance(tree, Operation):
        return numbers(tree.left) + numbers(tree.right)
    return numbers(tree.operand) if isinstance(tree, Negation) else [tree]


def evaluate(tree: Tree) -> Number:
    """The exact value. Raises ZeroDivisionError."""
    if isinstance(tree, Operation):
        return calculate(evaluate(tree.left), tree.operator, evaluate(tree.right))
    return -evaluate(tree.operand) if isinstance(tree, Negation) else tree
