"""From logits to the next token: greedy or sampled, with a penalty on repeats."""

import random
from typing import Any

import torch
from torch import Tensor

from lm_eval_tasks.models.local.decoding import Chooser, Draft

SETTINGS = frozenset({"do_sample", "temperature", "top_k", "top_p", "repetition_penalty"})


def _penalised(logits: Tensor, seen: list[list[int]], penalty: float) -> Tensor:
    longest = max(map(len, seen))
    padded = [tokens + tokens[:1] * (longest - len(tokens)) for tokens in seen]
    places = torch.tensor(padded, device=logits.device)
    logits = logits.float()
    scores = logits.gather(-1, places)
    return logits.scatter(-1, places, torch.where(scores < 0, scores * penalty, scores / penalty))


def _draw(chances: Tensor, points: Tensor) -> Tensor:
    """The place in each row at which its running total passes the share `points` of the whole."""
    totals = chances.cumsum(-1)
    return torch.searchsorted(totals, (1 - points) * totals[:, -1:])


def _sample(logits: Tensor, points: Tensor, top_k: int, top_p: float) -> Tensor:
    vocabulary = logits.shape[-1]
    if 0 < top_k < vocabulary:
        top = logits.topk(top_k)
        return top.indices.gather(-1, _sample(top.values, points, 0, top_p))
    chances = logits.softmax(-1)
    if top_p >= 1:
        return _draw(chances, points)
    # Sorting the whole vocabulary is slow, and these others cannot hold 1 - top_p between them.
    top = chances.topk(int((chances >= (1 - top_p) / vocabulary).sum(-1).max()))
    needed = top.values.cumsum(-1) - top.values <= top_p
    return top.indices.gather(-1, _draw(top.values * needed, points))


def chooser(settings: dict[str, Any], prompts: list[list[int]], seeds: list[int]) -> Chooser:
    """A draw depends only on its row's seed and its place there, never on the other rows."""
    penalty = settings.get("repetition_penalty") or 1.0

    def choose(logits: Tensor, drafts: list[Draft]) -> Tensor:
        if penalty != 1.0:
            seen = [list({*prompts[index], *tokens}) for index, tokens in drafts]
            logits = _penalised(logits, seen, penalty)
        if not settings["do_sample"]:
            return logits.max(-1).indices
        points = [[random.Random(f"{seeds[i]} {len(tokens)}").random()] for i, tokens in drafts]
        return _sample(
            logits.float() / settings["temperature"],
            torch.tensor(points, device=logits.device).clamp(max=1 - 2**-24),
            settings["top_k"],
            settings.get("top_p", 1.0),
        )[:, 0]

    return choose
