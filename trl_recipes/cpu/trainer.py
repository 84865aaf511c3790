"""TRL's SFTTrainer, with the work that a CPU can be spared left out."""

import logging
from collections.abc import Iterator
from typing import Any

import torch
from trl import SFTTrainer

from trl_recipes.cpu.attention import ATTENTION
from trl_recipes.cpu.packing import Tokens, pack

_log = logging.getLogger(__name__)
# Bounds memory: a batch with more tokens than this runs in several passes.
_TOKENS_PER_PASS = 2400
# Compiling takes about half a minute, which a short run would not win back.
_TOKENS_WORTH_COMPILING = 200_000


class CpuTrainer(SFTTrainer):
    """Takes the same steps as SFTTrainer, on packed batches and with compiled layers."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        model: Any = self.model
        self._usual_attention = model.config._attn_implementation
        model.set_attn_implementation(ATTENTION)
        dataset: Any = self.train_dataset
        tokens = sum(map(len, dataset["input_ids"])) * self.args.num_train_epochs
        self.compiled = tokens > _TOKENS_WORTH_COMPILING and self.args.max_steps < 0
        if self.compiled:
            for layer in model.get_decoder().layers:
                layer.compile()

    def restore_model(self) -> None:
        """Make the model fit for ordinary batches again."""
        self.model.set_attn_implementation(self._usual_attention)
        self._stop_compiling()

    def _stop_compiling(self) -> None:
        self.compiled = False
        for layer in self.model.get_decoder().layers:
            layer._compiled_call_impl = None

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any) -> torch.Tensor:
        if self.compiled:
            # The compiler can fail halfway through a backward pass.
            before = {w: w.grad if w.grad is None else w.grad.clone() for w in model.parameters()}
            try:
                return self._step_in_passes(model, inputs, *args)
            except Exception as error:  # an error of another kind comes again below
                cause = str(error).strip().partition("\n")[0]
                _log.warning("Training without compiled layers, which is slower: %s", cause)
                self._stop_compiling()
                for weight, gradient in before.items():
                    weight.grad = gradient
        return self._step_in_passes(model, inputs, *args)

    def _step_in_passes(self, model: Any, inputs: dict[str, Any], *args: Any) -> torch.Tensor:
        step = super().training_step
        # Each loss is already divided by the labels of the whole batch, so the passes add up.
        return torch.stack([step(model, part, *args) for part in _passes(inputs)]).sum()

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        packed = inputs if "segments" in inputs else pack(_rows(inputs))
        return super().compute_loss(model, packed, *args, **kwargs)


def _rows(batch: dict[str, Any]) -> list[Tokens]:
    columns = zip(batch["input_ids"], batch["labels"], batch["attention_mask"].bool(), strict=True)
    return [(ids[real].tolist(), labels[real].tolist()) for ids, labels, real in columns]


def _passes(batch: dict[str, Any]) -> Iterator[dict[str, Any]]:
    rows: list[Tokens] = []
    for row in _rows(batch):
        if rows and pack([*rows, row])["input_ids"].numel() > _TOKENS_PER_PASS:
            yield pack(rows)
            rows = []
        rows.append(row)
    yield pack(rows)
