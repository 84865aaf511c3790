"""The games, an exact solver, and the verdict on a response."""

from checker.errors import Game24Error
from checker.games import select
from checker.games.game24 import rank_of
from checker.puzzle import Puzzle
from checker.solver import solve
from checker.steps.verdict import StepsVerdict
from checker.verdict import Reason, Verdict, check
from checker.vote import majority

__all__ = [
    "Game24Error",
    "Puzzle",
    "Reason",
    "StepsVerdict",
    "Verdict",
    "check",
    "majority",
    "rank_of",
    "select",
    "solve",
]
