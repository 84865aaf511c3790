"""Figures that others report. They are not rescored, and so are never ranked with ours."""

from collections.abc import Iterable
from typing import NamedTuple

from checker.games import COUNTDOWN, GAME24, Game


class Published(NamedTuple):
    model: str
    method: str
    percent: float
    source: str
    game: Game = GAME24
    puzzles: str = "test"


_YAO = "Yao et al. 2023, arXiv:2305.10601"
_PAPER = "Renduchintala et al., Babysitting a Small Language Model"
_YE = "Ye et al., Beyond Autoregression"
_PAN = "Pan et al., Learning Adaptive Parallel Reasoning"
_GANDHI = "Gandhi et al., Stream of Search"


def _countdown(model: str, method: str, source: str, by_set: dict[str, float]) -> list[Published]:
    return [Published(model, method, p, source, COUNTDOWN, name) for name, p in by_set.items()]


PUBLISHED = (
    Published("GPT-4o", "multi-step ToT, b=5", 82, _PAPER),
    Published("GPT-4", "multi-step ToT, b=5", 74, _YAO),
    Published("GPT-4o", "multi-step ToT, b=3", 68, _PAPER),
    Published("GPT-4o", "one-step ToT", 19, _PAPER),
    Published("SmolLM-360M, distilled", "one-step ToT", 9, _PAPER),
    Published("GPT-4", "CoT-SC, k=100", 9, _YAO),
    Published("GPT-4", "IO", 7.3, _YAO),
    Published("GPT-4o", "CoT", 7, _PAPER),
    Published("GPT-4o", "multi-step ToT, b=1", 4, _PAPER),
    Published("GPT-4", "CoT", 4, _YAO),
    Published("SmolLM-360M", "one-step ToT", 1, _PAPER),
    *_countdown("MGDM, 303M", "diffusion", _YE, {"cd3": 99.9, "cd4": 95.6}),
    *_countdown("MGDM, 85M", "diffusion", _YE, {"cd3": 99.5, "cd4": 91.5, "cd5": 46.6}),
    *_countdown("LLaMA 13B", "tuned, no search", _YE, {"cd3": 96.5, "cd4": 51.1, "cd5": 7.4}),
    *_countdown("APR, 293M", "parallel search, RL", _PAN, {"its own four-number set": 83.4}),
    *_countdown("Stream of Search, 250M", "search, RL", _GANDHI, {"its own set": 54.2}),
)
PUBLISHED_COLUMNS = ("Model", "Success %", "Method", "Puzzles", "Source")


def published_for(games: Iterable[Game]) -> dict[Game, list[Published]]:
    return {game: [figure for figure in PUBLISHED if figure.game is game] for game in games}


def published_cells(figure: Published) -> tuple[str, ...]:
    return figure.model, f"{figure.percent:g}", figure.method, figure.puzzles, figure.source
