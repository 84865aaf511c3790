"""TRL's SFTTrainer with our options, which saves a student that works as it is."""

import logging
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from trl.trainer.sft_trainer import SFTTrainer

from checker import Game24Error
from game24_records.lineage import record_training
from game24_records.manifests import Manifest
from lm_eval_tasks.models.local.hardware import keep_freed_memory
from trl_recipes.checkpoints import SealCheckpoints
from trl_recipes.shortcuts import Shortcuts
from trl_recipes.vocabulary import narrowed
from trl_recipes.whitening import Whitening

_log = logging.getLogger(__name__)
_SAMPLE_ROWS = 16


class StudentTrainer(SFTTrainer):
    """`taught` describes the dataset, and is noted in each folder that the model is saved to."""

    def __init__(self, *, shortcuts: Shortcuts, taught: Manifest | None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._shortcuts, self._taught = shortcuts, taught
        self._base: str = self.model.name_or_path

    def train(self, resume_from_checkpoint: str | None = None) -> Any:
        keep_freed_memory()
        shortcuts = self._usable_shortcuts()
        with ExitStack() as stack:
            if shortcuts.whiten_gradients:
                self.add_callback(Whitening(self.model, self._sample, self._run_sample))
            if shortcuts.narrow_vocabulary:
                stack.enter_context(narrowed(self, resume_from_checkpoint))
            self.add_callback(SealCheckpoints())
            result = super().train(resume_from_checkpoint)
        if not all(torch.isfinite(weight).all() for weight in self.model.parameters()):
            raise Game24Error("training diverged: lower the recipe's learning_rate")
        return result

    def _usable_shortcuts(self) -> Shortcuts:
        sharded = self.is_fsdp_enabled or self.is_deepspeed_enabled
        every_weight = all(weight.requires_grad for weight in self.model.parameters())
        if every_weight and not sharded and isinstance(self.train_dataset, Dataset):
            return self._shortcuts
        if self._shortcuts != Shortcuts():
            _log.warning("The GAME24_ options do not apply to adapters, shards or streamed data")
        return Shortcuts()

    def _sample(self) -> dict[str, Any]:
        """A batch of rows like those that come next."""
        rows, start = self.train_dataset, self.state.global_step * self.args.train_batch_size
        sample = [rows[(start + 3 * index) % len(rows)] for index in range(_SAMPLE_ROWS)]
        shortest = sorted(sample, key=lambda row: len(row["input_ids"]))[: _SAMPLE_ROWS * 3 // 4]
        return dict(self._prepare_inputs(self.data_collator(shortest)))

    def _run_sample(self, batch: dict[str, Any]) -> None:
        batch = {name: value for name, value in batch.items() if name != "labels"}
        with self.accelerator.autocast():
            self.model.get_decoder()(**batch, use_cache=False)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        settings = self.model.generation_config
        self.model.config.use_cache = settings.use_cache = True  # training switches it off
        # Left unsaid, `pipeline` samples and stops after 256 tokens. The limit is not given as
        # `max_new_tokens`, which would override the budget of stock lm-eval.
        settings.update(do_sample=False, temperature=None, top_k=None, top_p=None, min_p=None)
        longest = self.args.max_length or self.processing_class.model_max_length
        settings.update(max_new_tokens=None, max_length=longest)
        super().save_model(output_dir, _internal_call)
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            for weights in folder.glob("*.safetensors"):  # these are written for their owner alone
                shutil.copymode(folder / "training_args.bin", weights)
            if self._taught:
                record_training(folder, self._base, self._taught)
