"""Gradient whitening: the same loss in fewer steps.

A layer's inputs are much alike from token to token, so a few directions fill its gradient, and
what tells one number from another is learned slowly. Damping those directions before AdamW's step
is a low-rank, one-sided form of K-FAC (Martens and Grosse 2015).
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import TrainerCallback

from trl_recipes.checkpoints import checkpoint_folder

_STATE_FILE = "whitening.pt"
_RANK = 64
_MEASURED_AT_STEPS = (30, 100, 200, 400, 800, 1600)  # inputs drift fastest at the start


class Whitening(TrainerCallback):
    def __init__(self, model: Any, run_sample: Callable[[], object]) -> None:
        self._layers = [m for m in model.get_decoder().modules() if isinstance(m, nn.Linear)]
        self._run_sample = run_sample
        self._damping: dict[nn.Module, tuple[Tensor, Tensor]] = {}
        self._latest: tuple[Tensor, nn.Module] | None = None

    def _observe(self, layer: nn.Module, inputs: tuple[Tensor]) -> None:
        if self._latest and self._latest[0] is inputs[0]:  # as q, k and v share theirs
            self._damping[layer] = self._damping[self._latest[1]]
            return
        self._latest = inputs[0], layer
        with torch.autocast(inputs[0].device.type, enabled=False):
            rows = nn.functional.normalize(inputs[0].flatten(0, -2).float(), dim=1)
            _, sizes, directions = torch.svd_lowrank(rows, q=min(_RANK, min(rows.shape) // 4))
            # What is left of each direction is as strong as the weakest of them.
            excess = 1 - (sizes[-1] / sizes) ** 2
            self._damping[layer] = directions, (directions * excess).T.contiguous()

    def _measure(self) -> None:
        hooks = [layer.register_forward_pre_hook(self._observe) for layer in self._layers]
        with torch.compiler.set_stance("force_eager"):
            self._run_sample()
        for hook in hooks:
            hook.remove()

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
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
