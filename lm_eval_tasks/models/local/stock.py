"""Generation by transformers itself, for the models and settings that ours does not cover."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from lm_eval.models.huggingface import HFLM
from torch import Tensor

from lm_eval_tasks.models.local.decoding import Draft


def _generate_batch(
    lm: HFLM, contexts: dict[int, str], settings: dict[str, Any], stopped: Callable[[Draft], bool]
) -> Iterator[Draft]:
    tokens, mask = lm.tok_batch_encode(list(contexts.values()))
    start = tokens.shape[1] if lm.backend == "causal" else 1
    # Under beam search, rows are candidates, and each context has several.
    indices = list(contexts)

    def have_ended(rows: Tensor, scores: object, **_: object) -> Tensor:
        each = len(rows) // len(indices)
        drafts = [(indices[n // each], row) for n, row in enumerate(rows[:, start:].tolist())]
        return torch.tensor(list(map(stopped, drafts)), device=rows.device)

    precision = lm.mixed_precision_dtype
    with torch.autocast(lm.device.type, precision, enabled=precision is not None):
        rows = lm.model.generate(
            input_ids=tokens.to(lm.device),
            attention_mask=mask.to(lm.device),
            stopping_criteria=[have_ended],
            **{"pad_token_id": lm.tokenizer.pad_token_id, "use_cache": True} | settings,
        )
    for index, row in zip(indices, rows[:, start:].tolist(), strict=True):
        ends = (end for end in range(1, len(row)) if stopped((index, row[:end])))
        yield index, row[: next(ends, None)]  # without the padding


def generate(
    lm: HFLM,
    contexts: list[str],
    seeds: list[int],
    *,
    budget: int,
    settings: dict[str, Any],
    stopped: Callable[[Draft], bool],
) -> Iterator[Draft]:
    """Yield each context's index and new tokens, a batch at a time."""
    size = lm._detect_batch_size() if lm.batch_size == "auto" else lm.batch_size
    unused = () if settings["do_sample"] else ("temperature", "top_k")  # it would warn of them
    settings = {key: value for key, value in settings.items() if key not in unused}
    settings |= {"max_new_tokens": budget, "max_length": None}
    for first in range(0, len(contexts), size):
        torch.manual_seed(seeds[first])
        batch = dict(enumerate(contexts[first : first + size], first))
        yield from _generate_batch(lm, batch, settings, stopped)
