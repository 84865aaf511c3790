"""The Game of 24: its puzzles, an exact solver, and the verdict on a response."""

from checker.errors import Game24Error
from checker.games.game24 import rank_of, select
from checker.solver import solve
from checker.steps.path import StepsVerdict
from checker.verdict import Reason, Verdict, check
from checker.vote import majority

__all__ = [
    "Game24Error",
    "Reason",
    "StepsVerdict",
    "Verdict",
    "check",
    "majority",
    "rank_of",
    "select",
    "solve",
]
