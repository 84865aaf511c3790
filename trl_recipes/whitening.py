"""Gradient whitening: the same loss in fewer steps.

A layer's inputs are much alike from token to token, so a few directions fill its gradient, and
what tells one number from another is learned slowly. Damping those directions before AdamW's step
is a low-rank, one-sided form of K-FAC (Martens and Grosse 2015).
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from accelerate.utils import broadcast
from torch import Tensor, nn
from transformers import TrainerCallback

from trl_recipes.checkpoints import checkpoint_folder

_STATE_FILE = "whitening.pt"
_RANK = 64
_MEASURED_AT_STEPS = (30, 100, 200, 400, 800, 1600)  # inputs drift fastest at the start

Batch = dict[str, Any]


def _damping(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The strongest directions as columns, and as rows that are scaled by how much is to go."""
    # On the CPU, as not every accelerator can decompose a matrix.
    with torch.autocast("cpu", enabled=False):
        rows = nn.functional.normalize(inputs.cpu().float(), dim=1)
        _, sizes, directions = torch.svd_lowrank(rows, q=min(_RANK, min(rows.shape) // 4))
    # What is left of each direction is as strong as the weakest of them.
    excess = 1 - (sizes[-1] / sizes) ** 2
    both = (part.contiguous().to(inputs.device) for part in (directions, (directions * excess).T))
    directions, scaled = map(broadcast, both)  # or the copies in several processes would drift
    return directions, scaled


class Whitening(TrainerCallback):
    """`sample` gives a batch to measure the layers' inputs on, and `run` passes it through them."""

    def __init__(
        self, model: Any, sample: Callable[[], Batch], run: Callable[[Batch], object]
    ) -> None:
        self._layers = [m for m in model.get_decoder().modules() if isinstance(m, nn.Linear)]
        self._sample, self._run = sample, run
        self._damping: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def _measure(self) -> None:
        batch = self._sample()
        real = batch.get("attention_mask")
        latest: tuple[Tensor, nn.Module] | None = None

        def observe(layer: nn.Module, inputs: tuple[Tensor]) -> None:
            nonlocal latest
            if latest and latest[0] is inputs[0]:  # as q, k and v share theirs
                self._damping[layer] = self._damping[latest[1]]
                return
            latest, rows = (inputs[0], layer), inputs[0]
            is_padded = real is not None and real.shape == rows.shape[:-1]
            self._damping[layer] = _damping(rows[real == 1] if is_padded else rows.flatten(0, -2))

        with ExitStack() as hooks, torch.compiler.set_stance("force_eager"):
            for layer in self._layers:
                hooks.enter_context(layer.register_forward_pre_hook(observe))
            self._run(batch)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.should_save:
            damping = [self._damping[layer] for layer in self._layers]
            torch.save(damping, checkpoint_folder(args, state) / _STATE_FILE)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Measuring afresh on resuming would give other directions, and use up random draws."""
        if (path := checkpoint_folder(args, state) / _STATE_FILE).exists():
            self._damping = dict(zip(self._layers, torch.load(path, args.device), strict=True))

    @torch.no_grad()
    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if not self._damping or state.global_step in _MEASURED_AT_STEPS:
            self._measure()
        for layer in self._layers:
            if (gradient := layer.weight.grad) is not None:
                directions, excess = self._damping[layer]
                gradient.addmm_(gradient @ directions, excess, alpha=-1)
