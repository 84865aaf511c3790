"""Our trainer, with the work that a CPU can be spared left out."""

import logging
from collections.abc import Iterator
from typing import Any

import torch
from datasets import Dataset

from trl_recipes.cpu.attention import ATTENTION
from trl_recipes.cpu.packing import Tokens, pack
from trl_recipes.trainer import StudentTrainer

_log = logging.getLogger(__name__)
# Bounds memory: a batch with more tokens than this runs in several passes.
_TOKENS_PER_PASS = 2400
# Compiling takes about half a minute, which a short run would not win back.
_TOKENS_WORTH_COMPILING = 200_000


class CpuTrainer(StudentTrainer):
    """Takes the same steps as SFTTrainer, on packed batches and with compiled layers."""

    compiled = False

    def train(self, resume_from_checkpoint: str | None = None) -> Any:
        model: Any = self.model
        usual_attention = model.config._attn_implementation
        model.set_attn_implementation(ATTENTION)
        self.compiled = self._is_long_run()
        if self.compiled:
            for layer in model.get_decoder().layers:
                layer.compile()
        result = super().train(resume_from_checkpoint)
        model.set_attn_implementation(usual_attention)
        self._stop_compiling()
        return result

    def _is_long_run(self) -> bool:
        rows: Any = self.train_dataset
        if self.args.max_steps >= 0 or not isinstance(rows, Dataset):
            return False
        tokens: int = sum(map(len, rows["input_ids"])) * self.args.num_train_epochs
        return tokens > _TOKENS_WORTH_COMPILING

    def _run_sample(self, batch: dict[str, Any]) -> None:
        super()._run_sample(pack(_rows(batch)))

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
