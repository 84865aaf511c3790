"""Run a recipe through TRL's SFTTrainer, from its last checkpoint if there is one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import yaml
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from transformers.integrations import get_available_reporting_integrations
from trl import SFTTrainer, get_peft_config, get_quantization_config
from trl.scripts.sft import make_parser

from checker import Game24Error
from game24_records.files import write_text
from game24_records.tables import read_text
from lm_eval_tasks.models.local.architectures import has_plain_attention
from lm_eval_tasks.models.local.hardware import has_fast_bfloat16, has_gpu, keep_freed_memory
from trl_recipes.checkpoints import SealCheckpoints, last_whole_checkpoint
from trl_recipes.cpu.trainer import CpuTrainer
from trl_recipes.rows import fitting_rows
from trl_recipes.shortcuts import NAMES, Shortcuts
from trl_recipes.vocabulary import narrowed
from trl_recipes.whitening import Whitening

_SAMPLE_ROWS = 16


def for_this_machine(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe, on the device and in the precision that this machine has."""
    on_cpu = bool(recipe.get("use_cpu")) or not has_gpu()
    bf16 = recipe.get("bf16", not recipe.get("fp16")) and has_fast_bfloat16(on_cpu=on_cpu)
    return recipe | {"use_cpu": on_cpu, "bf16": bf16}


def parse_recipe(recipe: dict[str, Any]) -> tuple[Any, Any]:
    """TRL's own reading of the recipe, as its training and model arguments."""
    Shortcuts.of(recipe)
    # TRL exports the `env`, and our options would then hold for the next recipe too.
    env = {name: value for name, value in (recipe.get("env") or {}).items() if name not in NAMES}
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "recipe.yaml")
        write_text(path, yaml.safe_dump(recipe | {"env": env}))
        try:
            _, arguments, model, _ = make_parser().parse_args_and_config(["--config", str(path)])
        except (ValueError, TypeError) as error:
            raise Game24Error(f"TRL rejects the recipe: {error}") from error
    if missing := set(arguments.report_to) - set(get_available_reporting_integrations()):
        raise Game24Error(f"`report_to` names {min(missing)}, which is not an installed tracker")
    return arguments, model


def _load_tokenizer(model_arguments: Any, arguments: Any) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(
        model_arguments.model_name_or_path,
        revision=model_arguments.model_revision,
        trust_remote_code=arguments.trust_remote_code,
    )
    if source := arguments.chat_template_path:  # TRL would set it only after our rows are made
        tokenizer.chat_template = (
            read_text(Path(source))
            if Path(source).is_file()
            else AutoTokenizer.from_pretrained(source).chat_template
        )
    return tokenizer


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


def build_trainer(recipe: dict[str, Any], data: Path, folder: Path, *, chat: bool = False) -> Any:
    """A trainer with fresh weights, which keeps its checkpoints in `folder`.

    Conversational rows go through the model's chat template, and with `chat` plain ones do too.
    """
    arguments, model_arguments = parse_recipe(recipe | {"output_dir": str(folder)})
    arguments._n_gpu = min(arguments.n_gpu, 1)  # several devices are for `trl sft` to launch
    set_seed(arguments.seed)
    tokenizer = _load_tokenizer(model_arguments, arguments)
    splits = ["train"] if arguments.eval_strategy == "no" else ["train", "validation"]
    train, *validation = (
        fitting_rows(data, split, tokenizer, arguments.max_length, chat=chat) for split in splits
    )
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
def _taking(shortcuts: Shortcuts, trainer: Any) -> Iterator[None]:
    every_weight = all(weight.requires_grad for weight in trainer.model.parameters())
    if shortcuts.whiten_gradients and every_weight:
        trainer.add_callback(_whitening(trainer))
    if shortcuts.narrow_vocabulary and every_weight:
        with narrowed(trainer):
            yield
    else:
        yield


def train(
    recipe: dict[str, Any],
    data: Path,
    folder: Path,
    *,
    chat: bool = False,
    callbacks: Sequence[Any] = (),
) -> Any:
    """Train to the end, and return the trainer with an ordinary model in it."""
    keep_freed_memory()
    folder.mkdir(parents=True, exist_ok=True)
    trainer = build_trainer(recipe, data, folder, chat=chat)
    if checkpoint := last_whole_checkpoint(folder):
        print(f"Going on from step {checkpoint.rpartition('-')[2]}")
    with _taking(Shortcuts.of(recipe), trainer):
        for callback in (SealCheckpoints(), *callbacks):
            trainer.add_callback(callback)
        trainer.train(resume_from_checkpoint=checkpoint)
    if isinstance(trainer, CpuTrainer):
        trainer.restore_model()
    if not all(torch.isfinite(weight).all() for weight in trainer.model.parameters()):
        raise Game24Error("training diverged: lower the recipe's learning_rate")
    return trainer
