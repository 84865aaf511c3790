"""Figures that others report. They are not rescored, and so are never ranked with ours."""

from typing import NamedTuple


class Published(NamedTuple):
    model: str
    method: str
    percent: float
    source: str


_YAO = "Yao et al. 2023, arXiv:2305.10601"
_PAPER = "Renduchintala et al., Babysitting a Small Language Model"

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
)
