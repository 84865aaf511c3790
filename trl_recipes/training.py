"""Run a recipe through TRL's SFTTrainer, from its last checkpoint if there is one."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import yaml
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import SFTTrainer, get_peft_config, get_quantization_config
from trl.scripts.sft import make_parser

from checker import Game24Error
from game24_records.datasets import read_examples
from game24_records.files import write_text
from lm_eval_tasks.models.local.architectures import has_plain_attention
from lm_eval_tasks.models.local.hardware import has_fast_bfloat16, has_gpu, keep_freed_memory
from trl_recipes.checkpoints import SealCheckpoints, last_whole_checkpoint
from trl_recipes.cpu.trainer import CpuTrainer
from trl_recipes.vocabulary import narrowed
from trl_recipes.whitening import Whitening

_log = logging.getLogger(__name__)
_SAMPLE_ROWS = 16


def for_this_machine(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe, on the device and in the precision that this machine has."""
    on_cpu = bool(recipe.get("use_cpu")) or not has_gpu()
    bf16 = recipe.get("bf16", not recipe.get("fp16")) and has_fast_bfloat16(on_cpu=on_cpu)
    return recipe | {"use_cpu": on_cpu, "bf16": bf16}


def parse_recipe(recipe: dict[str, Any]) -> tuple[Any, Any]:
    """TRL's own reading of the recipe, as its training and model arguments."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "recipe.yaml")
        write_text(path, yaml.safe_dump(recipe))
        try:
            _, arguments, model, _ = make_parser().parse_args_and_config(["--config", str(path)])
        except (ValueError, TypeError) as error:
            raise Game24Error(f"TRL rejects the recipe: {error}") from error
    return arguments, model


def _fitting_rows(data: Path, split: str, tokenizer: Any, max_length: int | None) -> Dataset:
    """TRL would cut the answer off a row that is too long, so such rows are left out."""
    examples = read_examples(data, split)
    encoded = tokenizer([f"{row.prompt}{row.completion}{tokenizer.eos_token}" for row in examples])
    fitting = [
        example.as_dict()
        for example, ids in zip(examples, encoded["input_ids"], strict=True)
        if max_length is None or len(ids) <= max_length
    ]
    if not fitting:
        raise Game24Error(f"all {len(examples)} {split} rows are over max_length {max_length}")
    if left_out := len(examples) - len(fitting):
        message = "Left out %d of %d %s rows that are over max_length %d"
        _log.warning(message, left_out, len(examples), split, max_length)
    return Dataset.from_list(fitting)


def _load_model(model_arguments: Any, arguments: Any) -> Any:
    options = {
        "revision": model_arguments.model_revision,
        "attn_implementation": model_arguments.attn_implementation,
        "dtype": model_arguments.dtype,
        "trust_remote_code": arguments.trust_remote_code,
        "quantization_config": get_quantization_config(model_arguments),
    }
    options = {name: value for name, value in options.items() if value}
    return AutoModelForCausalLM.from_pretrained(
        model_arguments.model_name_or_path, **options | (arguments.model_init_kwargs or {})
    )


def build_trainer(recipe: dict[str, Any], data: Path, folder: Path) -> Any:
    """A trainer with fresh weights, which keeps its checkpoints in `folder`."""
    arguments, model_arguments = parse_recipe(recipe | {"output_dir": str(folder)})
    arguments._n_gpu = min(arguments.n_gpu, 1)  # several devices are for `trl sft` to launch
    set_seed(arguments.seed)
    tokenizer = AutoTokenizer.from_pretrained(
        model_arguments.model_name_or_path, revision=model_arguments.model_revision
    )
    splits = ["train"] if arguments.eval_strategy == "no" else ["train", "validation"]
    train, *validation = (_fitting_rows(data, s, tokenizer, arguments.max_length) for s in splits)
    model = _load_model(model_arguments, arguments)
    unpacked = not (arguments.packing or arguments.padding_free)
    fast = arguments.use_cpu and unpacked and has_plain_attention(model.config)
    return (CpuTrainer if fast else SFTTrainer)(
        model=model,
        args=arguments,
        train_dataset=train,
        eval_dataset=validation[0] if validation else None,
        processing_class=tokenizer,
        peft_config=get_peft_config(model_arguments),
    )


def _whitening(trainer: Any) -> Whitening:
    def run_sample() -> None:
        rows = trainer.train_dataset
        start = trainer.state.global_step * trainer.args.per_device_train_batch_size
        sample = [rows[(start + 3 * index) % len(rows)] for index in range(_SAMPLE_ROWS)]
        shortest = sorted(sample, key=lambda row: len(row["input_ids"]))[: _SAMPLE_ROWS * 3 // 4]
        trainer.compute_loss(
            trainer.model, trainer._prepare_inputs(trainer.data_collator(shortest))
        )

    return Whitening(trainer.model, run_sample)


@contextmanager
def _shortcuts(trainer: Any, recipe: dict[str, Any]) -> Iterator[None]:
    """What the recipe's `env` switches on. Stock `trl sft` does without them."""
    switches = recipe.get("env") or {}
    every_weight = all(weight.requires_grad for weight in trainer.model.parameters())
    if switches.get("GAME24_WHITEN_GRADIENTS") and every_weight:
        trainer.add_callback(_whitening(trainer))
    if switches.get("GAME24_NARROW_VOCABULARY") and every_weight:
        with narrowed(trainer):
            yield
    else:
        yield


def train(
    recipe: dict[str, Any], data: Path, folder: Path, *, callbacks: Sequence[Any] = ()
) -> Any:
    """Train to the end, and return the trainer with an ordinary model in it."""
    keep_freed_memory()
    folder.mkdir(parents=True, exist_ok=True)
    trainer = build_trainer(recipe, data, folder)
    for callback in (SealCheckpoints(), *callbacks):
        trainer.add_callback(callback)
    if checkpoint := last_whole_checkpoint(folder):
        print(f"Going on from step {checkpoint.rpartition('-')[2]}")
    with _shortcuts(trainer, recipe):
        trainer.train(resume_from_checkpoint=checkpoint)
    if isinstance(trainer, CpuTrainer):
        trainer.restore_model()
    if not all(torch.isfinite(weight).all() for weight in trainer.model.parameters()):
        raise Game24Error("training diverged: lower the recipe's learning_rate")
    return trainer
