"""Tell whole checkpoints from one that a kill cut short."""

from pathlib import Path
from typing import Any

from transformers import TrainerCallback

_SEAL = ".whole"


def checkpoint_folder(args: Any, state: Any) -> Path:
    return Path(args.output_dir) / f"checkpoint-{state.global_step}"


class SealCheckpoints(TrainerCallback):
    """Must come after every callback that adds to a checkpoint."""

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.should_save:
            (checkpoint_folder(args, state) / _SEAL).touch()


def last_whole_checkpoint(folder: Path) -> str | None:
    whole = [path.parent for path in folder.glob(f"checkpoint-*/{_SEAL}")]
    return str(max(whole, key=lambda path: int(path.name.split("-")[1]))) if whole else None
