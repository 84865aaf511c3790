"""Benchmark reasoning on the Game of 24 and Countdown, and distil it into small models."""

from checker import Game24Error, Puzzle, check, solve
from checker.games import COUNTDOWN, GAME24
from game24.library import (
    check_responses,
    comparison,
    distill,
    evaluate,
    synthesize,
    tot,
    tune,
    write_report,
)
from lm_eval_tasks.scoring import Scoring
from synthesis.api.served_model import ServedModel
from synthesis.teachers import Synthesis

__all__ = [
    "COUNTDOWN",
    "GAME24",
    "Game24Error",
    "Puzzle",
    "Scoring",
    "ServedModel",
    "Synthesis",
    "check",
    "check_responses",
    "comparison",
    "distill",
    "evaluate",
    "solve",
    "synthesize",
    "tot",
    "tune",
    "write_report",
]
