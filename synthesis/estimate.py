"""What a run on a served model would use, without asking anything."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from checker import Puzzle
from checker.games import Game
from game24_records.examples import estimate_tokens
from game24_records.usage import Usage
from synthesis.api.served_model import ServedModel

if TYPE_CHECKING:  # it imports the client, which scoring a local model can do without
    from synthesis.tot.run import Plan

# Typical of GPT-4 and GPT-4o in the two papers' runs.
_ONE_PASS_REPLY, _PROPOSAL, _RATING = 500, 180, 60
_FIRST_STEPS, _LATER_STEPS = 12, 5


def _asking(model: ServedModel, prompt: str, samples: int, reply: int) -> Usage:
    calls = 1 if model.seed is None else samples
    tokens = estimate_tokens(f"{model.system or ''}{prompt}")
    return Usage(calls, calls * tokens, samples * min(reply, model.budget))


def _times(count: int, usage: Usage) -> Usage:
    return sum([usage] * count, Usage())


def sampling_usage(model: ServedModel, requests: Iterable[tuple[str, int]]) -> Usage:
    """For prompts, each with its number of samples."""
    return sum((_asking(model, *request, _ONE_PASS_REPLY) for request in requests), Usage())


def tot_usage(model: ServedModel, game: Game, puzzles: Iterable[Puzzle], plan: "Plan") -> Usage:
    proposal = _asking(model, game.tree_prompt("propose", ""), 1, _PROPOSAL)
    rating = _asking(model, game.tree_prompt("rate_state", ""), plan.value_samples, _RATING)
    total = Usage()
    for puzzle in puzzles:
        # Arithmetic spares an assisted search its last level of proposals, and two of ratings.
        assisted = plan.strategy == "assisted"
        proposing = max(0, puzzle.size - 2 - assisted) * plan.breadth
        rated = max(0, puzzle.size - 2 - 2 * assisted) * plan.breadth
        total += _times(1 + proposing, proposal)
        total += _times(_FIRST_STEPS + rated * _LATER_STEPS, rating)
    return total
