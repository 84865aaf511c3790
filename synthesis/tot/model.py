"""A teacher as proposer and evaluator. The prompts' wording is ours."""

import re
from dataclasses import dataclass, field

from checker.games.prompts import prompt
from game24_records.usage import Usage
from synthesis.api.client import Client
from synthesis.tot.tree import Node

PROPOSE = """\
We are making 24 with + - * /. List possible next steps, one to a line. A step combines two of \
the numbers and says which numbers are then left.
Input: 1 3 5 8
3 - 1 = 2 (left: 2 5 8)
1 + 3 = 4 (left: 4 5 8)
8 - 5 = 3 (left: 1 3 3)
3 * 8 = 24 (left: 1 5 24)
5 + 8 = 13 (left: 1 3 13)
3 * 5 = 15 (left: 1 8 15)
5 - 1 = 4 (left: 3 4 8)
8 / 1 = 8 (left: 3 5 8)
Input: {}
"""

RATE_STATE = """\
Can these numbers make 24 with + - * /, each used once? Try a few ways, then end with one word: \
sure, likely or impossible.
Input: 3 8
3 * 8 = 24
sure
Input: 5 7
5 + 7 = 12, 7 - 5 = 2, 5 * 7 = 35
impossible
Input: 2 6 9
2 * 9 + 6 = 24
sure
Input: 3 7 10
3 + 7 + 10 = 20, 3 * 10 - 7 = 23, which are close
likely
Input: 1 2 2
(1 + 2) * 2 = 6 is the most that they make
impossible
Input: {}
"""

RATE_ANSWER = """\
Does the answer use each input number exactly once, and equal 24? End with one word: sure or \
impossible.
Input: 2 2 4 8
Answer: 4 * (2 + 2) + 8 = 24
sure
Input: 2 2 4 8
Answer: 4 * 8 - 2 - 2 = 24
impossible
Input: 1 2 3 4
Answer: 2 * 3 * 4 = 24
impossible
Input: {}
{}
"""

WEIGHTS = {"sure": 20, "likely": 1, "maybe": 1, "impossible": 0.001, "unlikely": 0.001}
_RATING = re.compile(rf"(\bnot )?\b({'|'.join(WEIGHTS)})\b")
_NEXT_INPUT = re.compile(r"^\W{0,4}Input:(.*)$", re.MULTILINE)


def _about(reply: str, state: str) -> str:
    """The reply up to where it runs on into an input of its own making."""
    for heading in _NEXT_INPUT.finditer(reply):
        if sorted(re.findall(r"\d+", heading[1])) != sorted(re.findall(r"\d+", state)):
            return reply[: heading.start()]
    return reply


def _weight(reply: str) -> float:
    """That of the last rating in the reply, or 0 if it has none."""
    ratings = _RATING.findall(reply.lower())
    return WEIGHTS[ratings[-1][1]] if ratings and not ratings[-1][0] else 0


@dataclass
class ModelThinker:
    """Make one for each search: `used` is what that search would cost by itself."""

    client: Client
    value_samples: int = 3
    used: Usage = field(default_factory=Usage)

    async def _ask(self, text: str, about: str, count: int = 1) -> list[str]:
        samples = await self.client.sample(text, count)
        self.used = sum((sample.usage for sample in samples), self.used)
        return [_about(sample.text, about) for sample in samples]

    async def propose(self, node: Node) -> str:
        return (await self._ask(PROPOSE.format(node.state), node.state))[0]

    async def answer(self, node: Node) -> str:
        text = f"{prompt(node.puzzle, 'cot')}Steps:\n{node.text}\n"
        return (await self._ask(text, node.puzzle))[0]

    async def value(self, node: Node) -> float:
        if node.state:
            text = RATE_STATE.format(node.state)
        else:
            text = RATE_ANSWER.format(node.puzzle, node.line)
        return sum(
            map(_weight, await self._ask(text, node.state or node.puzzle, self.value_samples))
        )
