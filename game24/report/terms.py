"""What the page says of the games, the methods and the marks on a row."""

import re
from typing import NamedTuple

from checker.games.game import GameName
from game24.report.entries import Entry
from game24.report.runs import UNKNOWN_METHOD, Method

RULES: dict[GameName, str] = {
    "game24": "make 24 from four numbers with + − × ÷, using each once.",
    "countdown": "make the target from the given numbers with + − × ÷, using each once.",
}
MARKS = {
    "oracle": "The checker picked the answer among several. It is an upper bound, not a method.",
    "assisted": "Exact arithmetic helped the model during its search.",
    "shuffled": "The numbers were given out of order.",
    "own prompt": "The prompt is not the benchmark's.",
    "chat": "The prompt went through a chat template.",
    "not rescored": "The run kept no responses, so these are lm-eval's own figures.",
    "trained on": "The model's training data held some of these puzzles.",
    "held-out targets": "The model's training data held targets that this set keeps out of it.",
    "failed requests": "A request that got no reply counts as neither right nor wrong.",
    "not ranked": "The row answers under nine in ten of these puzzles.",
}


class Term(NamedTuple):
    title: str
    meaning: str


_PROMPTINGS = {
    "io": Term("IO", "The model writes only the answer."),
    "cot": Term("CoT", "Chain of thought: the model writes its steps, then the answer."),
    "onestep_tot": Term(
        "One-step ToT", "Tree of Thoughts in one prompt, which asks the model to try and backtrack."
    ),
}
_SEARCH = re.compile(r"tot_(bfs|dfs|assisted)_b(\d+)")
_SEARCHES = {"bfs": "ToT", "dfs": "Depth-first ToT", "assisted": "Assisted ToT"}
_OF_A_SEARCH = (
    "Tree of Thoughts: over many calls the model proposes and rates steps, and b are kept."
)
_PICKERS = {
    "vote": Term("-SC, k={}", "Self-consistency: the commonest answer among k samples."),
    "oracle": Term(", best of {}", "Right if any of the samples is right."),
    "any_path": Term(", any path", "Right if any path that the search kept to its end is right."),
}


def method_term(method: Method) -> Term:
    """As the papers name it. One that we do not know keeps its name, and has no meaning."""
    term = _PROMPTINGS.get(method.prompting, Term(method.prompting, ""))
    if search := _SEARCH.fullmatch(method.prompting):
        term = Term(f"{_SEARCHES[search[1]]}, b={search[2]}", _OF_A_SEARCH)
    if not method.picker:
        return term
    ending, meaning = _PICKERS[method.picker]
    return Term(term.title + ending.format(method.samples), meaning)


def how_asked(entry: Entry) -> list[str]:
    """Its method, if that is known, and what tells it from its namesakes."""
    known = entry.method.prompting != UNKNOWN_METHOD
    return [method_term(entry.method).title] * known + list(entry.variant)


def method_order(method: Method) -> tuple[object, ...]:
    """Oracles last, and before them, from the least search to the most."""
    known = [*_PROMPTINGS, method.prompting]
    padded = re.sub(r"\d+", lambda number: number[0].zfill(9), method.prompting)
    return method.oracle, known.index(method.prompting), padded, method.samples, method.assisted
