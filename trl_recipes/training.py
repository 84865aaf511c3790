"""Run a recipe through TRL's SFTTrainer, from its last checkpoint if there is one."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, set_seed
from transformers.integrations import get_available_reporting_integrations
from trl import get_peft_config, get_quantization_config
from trl.scripts.sft import make_parser

from checker import Game24Error
from game24_records.files import write_text
from game24_records.manifests import Manifest, read_manifest
from game24_records.tables import read_text
from lm_eval_tasks.models.local.architectures import has_plain_attention
from lm_eval_tasks.models.local.hardware import best_device, has_fast_bfloat16
from trl_recipes.checkpoints import last_whole_checkpoint
from trl_recipes.cpu.trainer import CpuTrainer
from trl_recipes.rows import fitting_rows
from trl_recipes.shortcuts import NAMES, Shortcuts
from trl_recipes.taught import taught_by
from trl_recipes.trainer import StudentTrainer


def for_this_machine(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe, on the device and in the precision that this machine has."""
    device = "cpu" if recipe.get("use_cpu") else best_device()
    bf16 = recipe.get("bf16", not recipe.get("fp16")) and has_fast_bfloat16(device)
    return recipe | {"use_cpu": device == "cpu", "bf16": bf16}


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


def _trainer_class(arguments: Any, config: Any) -> type[StudentTrainer]:
    # Processes that ran unequal numbers of passes over a batch would wait for each other.
    on_one_cpu = arguments.device.type == "cpu" and arguments.world_size == 1
    unpacked = not (arguments.packing or arguments.padding_free)
    return CpuTrainer if on_one_cpu and unpacked and has_plain_attention(config) else StudentTrainer


def trainer_for_trl(
    shortcuts: Shortcuts, about: Manifest | None, *, model: str, args: Any, **arguments: Any
) -> StudentTrainer:
    """In place of the SFTTrainer that `trl sft` would make from these arguments."""
    if args.bf16 and not has_fast_bfloat16(args.device.type):
        print("Training in float32, as this hardware has no native bfloat16")
        args.bf16, args.mixed_precision = False, "no"
    lookup = {name: args.model_init_kwargs[name] for name in ("revision", "trust_remote_code")}
    return _trainer_class(args, AutoConfig.from_pretrained(model, **lookup))(
        shortcuts=shortcuts,
        taught=taught_by(arguments["train_dataset"], about or Manifest()),
        model=model,
        args=args,
        **arguments,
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
    return _trainer_class(arguments, model.config)(
        shortcuts=Shortcuts.of(recipe),
        taught=read_manifest(data),
        model=model,
        args=arguments,
        train_dataset=train,
        eval_dataset=validation[0] if validation else None,
        processing_class=tokenizer,
        peft_config=get_peft_config(model_arguments),
    )


def train(
    recipe: dict[str, Any],
    data: Path,
    folder: Path,
    *,
    chat: bool = False,
    callbacks: Sequence[Any] = (),
) -> Any:
    """Train to the end, and return the trainer with an ordinary model in it."""
    folder.mkdir(parents=True, exist_ok=True)
    trainer = build_trainer(recipe, data, folder, chat=chat)
    if checkpoint := last_whole_checkpoint(folder):
        print(f"Going on from step {checkpoint.rpartition('-')[2]}")
    for callback in callbacks:
        trainer.add_callback(callback)
    trainer.train(checkpoint)
    return trainer
