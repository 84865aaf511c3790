"""Train on the part of the vocabulary that the data uses, then put the rest back.

A fifth of SmolLM2-135M's weights are embeddings, and a search trace uses a few dozen of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from game24_records.files import read_json, write_json
from trl_recipes.cpu.packing import IGNORED

_NEIGHBOURS = 12
_RECORD = "vocabulary.json"


def _tokens_to_keep(trainer: Any) -> list[int]:
    """The tokens in use and their look-alikes.

    The look-alikes stay so that training pushes them down: left out, they would score as high
    as their twins once restored.
    """
    datasets = filter(None, (trainer.train_dataset, trainer.eval_dataset))
    used = {token for rows in datasets for ids in rows["input_ids"] for token in ids}
    head = trainer.model.get_output_embeddings().weight.detach().float().cpu()
    directions = torch.nn.functional.normalize(head - head.mean(0), dim=1)
    alike = (directions[sorted(used)] @ directions.T).topk(_NEIGHBOURS).indices
    return sorted({*used, *alike.flatten().tolist(), trainer.processing_class.pad_token_id})


def _recorded_tokens(trainer: Any, checkpoint: str | None) -> list[int] | None:
    """The optimizer's state has a row for each, so a run goes on with those it began with.

    None if it began with the whole vocabulary.
    """
    if not checkpoint:
        kept = _tokens_to_keep(trainer)
    elif (record := Path(checkpoint).parent / _RECORD).exists():
        kept = read_json(record)["kept"]
    else:
        return None
    if trainer.args.should_save:
        write_json(Path(trainer.args.output_dir, _RECORD), {"kept": kept})
    return kept


def _weights(model: Any) -> dict[str, torch.nn.Parameter]:
    """Each tensor with a row per token. A tied one has two names."""
    layers = (model.get_input_embeddings(), model.get_output_embeddings())
    own = {weight for layer in layers for weight in layer.parameters()}
    return {name: w for name, w in model.named_parameters(remove_duplicate=False) if w in own}


@contextmanager
def narrowed(trainer: Any, checkpoint: str | None) -> Iterator[None]:
    """Inside, the trainer's model and batches know token `kept[i]` as token `i`.

    The model's `state_dict` stays whole, so a checkpoint is an ordinary model.
    """
    if (kept := _recorded_tokens(trainer, checkpoint)) is None:
        yield
        return
    model, collate = trainer.model, trainer.data_collator
    weights, embedding = _weights(model), model.get_input_embeddings()
    whole = {weight: weight.data for weight in weights.values()}
    padding = embedding.padding_idx
    new_ids = torch.zeros(len(embedding.weight), dtype=torch.long)
    new_ids[kept] = torch.arange(len(kept))

    def collate_narrow(rows: list[dict[str, Any]]) -> dict[str, Any]:
        batch: dict[str, Any] = collate(rows)
        labels = batch["labels"]
        batch["labels"] = labels.where(labels == IGNORED, new_ids[labels.clamp(min=0)])
        batch["input_ids"] = new_ids[batch["input_ids"]]
        return batch

    def widened(weight: torch.nn.Parameter) -> Tensor:
        whole[weight][kept] = weight.data
        return whole[weight]

    def on_saving(_: Any, state: dict[str, Tensor], *__: Any) -> None:
        state.update({name: widened(weight) for name, weight in weights.items()})

    def on_loading(_: Any, state: dict[str, Tensor], *__: Any) -> None:
        for name in weights.keys() & state.keys():
            state[name] = state[name][kept] if len(state[name]) > len(kept) else state[name]

    for weight, rows in whole.items():
        weight.data = rows[kept]
    trainer.data_collator, embedding.padding_idx = collate_narrow, None
    with (
        model.register_state_dict_post_hook(on_saving),
        model.register_load_state_dict_pre_hook(on_loading),
    ):
        yield
    trainer.data_collator, embedding.padding_idx = collate, padding
    for weight in whole:
        weight.data = widened(weight)
