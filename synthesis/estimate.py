"""What a teacher run would use, without asking anything."""

from checker.games.prompts import TEMPLATES
from game24_records.examples import estimate_tokens
from game24_records.usage import Usage
from synthesis.tot.model import PROPOSE, RATE_STATE
from synthesis.tot.run import Plan

# Typical of GPT-4 and GPT-4o in the two papers' runs.
_ONESTEP_REPLY, _PROPOSAL, _RATING = 500, 180, 60
_FIRST_STEPS, _LATER_STEPS = 12, 5


def onestep_usage(puzzles: int, samples: int) -> Usage:
    prompt = estimate_tokens(TEMPLATES["onestep_tot"])
    return Usage(puzzles, puzzles * prompt, puzzles * samples * _ONESTEP_REPLY)


def tot_usage(puzzles: int, plan: Plan) -> Usage:
    later = 0 if plan.strategy == "assisted" else 2 * plan.breadth
    proposals = puzzles * (1 + (later or plan.breadth))
    ratings = puzzles * (_FIRST_STEPS + later * _LATER_STEPS)
    return Usage(
        proposals + ratings,
        proposals * estimate_tokens(PROPOSE) + ratings * estimate_tokens(RATE_STATE),
        proposals * _PROPOSAL + ratings * plan.value_samples * _RATING,
    )
