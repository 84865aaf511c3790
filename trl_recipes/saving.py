"""Save a trained student so that it works as it is, for anyone who may read its folder."""

import shutil
from pathlib import Path
from typing import Any


def save_student(trainer: Any, folder: Path) -> None:
    model, settings = trainer.model, trainer.model.generation_config
    model.config.use_cache = settings.use_cache = True  # training switches it off
    # Left unsaid, `pipeline` samples and stops after 256 tokens. The limit is not given as
    # `max_new_tokens`, which would override the budget of stock lm-eval.
    settings.update(do_sample=False, temperature=None, top_k=None, top_p=None, min_p=None)
    settings.update(
        max_new_tokens=None,
        max_length=trainer.args.max_length or trainer.processing_class.model_max_length,
    )
    trainer.save_model(str(folder))
    for weights in folder.glob("*.safetensors"):  # these are written for their owner alone
        shutil.copymode(folder / "tokenizer_config.json", weights)
