"""Tell whole checkpoints from one that a kill cut short."""

from pathlib import Path
from typing import Any

from transformers import TrainerCallback

_SEAL = ".whole"


class SealCheckpoints(TrainerCallback):
    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _SEAL).touch()


def last_whole_checkpoint(folder: Path) -> str | None:
    whole = [path.parent for path in folder.glob(f"checkpoint-*/{_SEAL}")]
    return str(max(whole, key=lambda path: int(path.name.split("-")[1]))) if whole else None
