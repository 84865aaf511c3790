"""Have `trl sft` build our trainer for our datasets and options, and its own for anything else.

TRL has no entry point for a trainer. So `game24_distill.pth` imports this module as Python starts,
in the process that runs TRL's script and in no other.
"""

import os
import sys
from pathlib import Path
from typing import Any

from wrapt import register_post_import_hook

from checker import Game24Error
from game24_records.manifests import read_manifest
from trl_recipes.shortcuts import Shortcuts


def _trainer(**arguments: Any) -> Any:
    from trl.trainer.sft_trainer import SFTTrainer

    shortcuts = Shortcuts.of({"env": os.environ})
    dataset = sys.modules["__main__"].script_args.dataset_name
    manifest = read_manifest(Path(dataset)) if dataset else None
    if manifest is None and shortcuts == Shortcuts():
        return SFTTrainer(**arguments)

    from trl_recipes.training import trainer_for_trl

    return trainer_for_trl(shortcuts, manifest, **arguments)


def _report(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    if isinstance(error, Game24Error):
        print(f"Error: {error}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)


sys.excepthook = _report
# The package puts a lazy module in its own place, so the one that the hook is given is stale.
register_post_import_hook(lambda _: setattr(sys.modules["trl"], "SFTTrainer", _trainer), "trl")
