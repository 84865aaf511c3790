"""Train on the part of the vocabulary that the data uses, then put the rest back.

A fifth of SmolLM2-135M's weights are embeddings, and a search trace uses a few dozen of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from game24_records.files import read_json, write_json
from trl_recipes.cpu.packing import IGNORED

_NEIGHBOURS = 12


def _tokens_to_keep(trainer: Any) -> list[int]:
    """The tokens in use and their look-alikes.

    The look-alikes stay so that training pushes them down: left out, they would score as high
    as their twins once restored.
    """
    datasets = filter(None, (trainer.train_dataset, trainer.eval_dataset))
    used = {token for rows in datasets for ids in rows["input_ids"] for token in ids}
    head = trainer.model.get_output_embeddings().weight.detach().float()
    directions = torch.nn.functional.normalize(head - head.mean(0), dim=1)
    alike = (directions[sorted(used)] @ directions.T).topk(_NEIGHBOURS).indices
    return sorted({*used, *alike.flatten().tolist(), trainer.processing_class.pad_token_id})


def _weights(model: Any) -> list[torch.nn.Parameter]:
    """Each tensor with a row per token. A tied one is listed once."""
    layers = (model.get_input_embeddings(), model.get_output_embeddings())
    return list(dict.fromkeys(weight for layer in layers for weight in layer.parameters()))


@contextmanager
def narrowed(trainer: Any) -> Iterator[None]:
    """Inside, the trainer's model and batches know token `kept[i]` as token `i`."""
    # Checkpoints hold the narrow model, so a resumed run must keep the very same tokens.
    record = Path(trainer.args.output_dir) / "vocabulary.json"
    if not record.exists():
        write_json(record, {"kept": _tokens_to_keep(trainer)})
    kept = read_json(record)["kept"]
    model, collate = trainer.model, trainer.data_collator
    whole = {weight: weight.data for weight in _weights(model)}
    embedding = model.get_input_embeddings()
    padding = embedding.padding_idx
    new_ids = torch.zeros(len(embedding.weight), dtype=torch.long)
    new_ids[kept] = torch.arange(len(kept))

    def collate_narrow(rows: list[dict[str, Any]]) -> dict[str, Any]:
        batch: dict[str, Any] = collate(rows)
        labels = batch["labels"]
        batch["labels"] = labels.where(labels == IGNORED, new_ids[labels.clamp(min=0)])
        batch["input_ids"] = new_ids[batch["input_ids"]]
        return batch

    for weight, rows in whole.items():
        weight.data = rows[kept]
    trainer.data_collator, embedding.padding_idx = collate_narrow, None
    yield
    trainer.data_collator, embedding.padding_idx = collate, padding
    for weight, rows in whole.items():
        rows[kept] = weight.data
        weight.data = rows
