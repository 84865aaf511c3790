"""A teacher as proposer and evaluator."""

import re
from dataclasses import dataclass, field

from checker.games import Game
from checker.reading.scope import spoken_text, without_other_inputs
from game24_records.usage import Usage
from synthesis.api.client import Client, Request
from synthesis.tot.tree import Node

WEIGHTS = {"sure": 20, "likely": 1, "maybe": 1, "impossible": 0.001, "unlikely": 0.001}
_RATING = re.compile(rf"(\bnot )?\b({'|'.join(WEIGHTS)})\b")


def _weight(reply: str) -> float:
    """That of the last rating in the reply, or 0 if it has none."""
    ratings = _RATING.findall(reply.lower())
    return WEIGHTS[ratings[-1][1]] if ratings and not ratings[-1][0] else 0


@dataclass
class ModelThinker:
    """Make one for each search: `used` is what that search would cost by itself."""

    client: Client
    game: Game
    value_samples: int = 3
    used: Usage = field(default_factory=Usage)
    cut_off: bool = False  # any of its replies

    async def _ask(self, prompt: str, about: Node, count: int = 1) -> list[str]:
        """The replies, without their thinking and any input of their own making."""
        samples = await self.client.sample(Request(prompt, count))
        self.used = sum((sample.usage for sample in samples), self.used)
        self.cut_off |= any(sample.cut_off for sample in samples)
        numbers, target = [number.text for number in about.numbers], about.puzzle.target
        return [without_other_inputs(spoken_text(s.text), numbers, target) for s in samples]

    def _posed(self, node: Node) -> str:
        return self.game.pose(node.state, node.puzzle.target)

    async def propose(self, node: Node) -> str:
        return (await self._ask(self.game.tree_prompt("propose", self._posed(node)), node))[0]

    async def answer(self, node: Node) -> str:
        prompt = f"{self.game.prompt(node.puzzle, 'cot')}Steps:\n{node.text}\n"
        return (await self._ask(prompt, node.lineage[0]))[0]

    async def value(self, node: Node) -> float:
        if node.numbers:
            prompt, about = self.game.tree_prompt("rate_state", self._posed(node)), node
        else:
            answered = f"{self.game.posed(node.puzzle)}\n{node.line}"
            prompt, about = self.game.tree_prompt("rate_answer", answered), node.lineage[0]
        return sum(map(_weight, await self._ask(prompt, about, self.value_samples)))
