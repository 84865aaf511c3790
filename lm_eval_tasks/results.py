"""lm-eval's own result files, in a folder where they are whole or absent."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lm_eval.loggers import EvaluationTracker

from checker import Game24Error
from game24_records.files import read_json
from game24_records.usage import Price, Usage
from lm_eval_tasks.models.reply import Reply

_FOLDER = "results"


def _is_whole(folder: Path) -> bool:
    """lm-eval only logs an error in writing, and leaves the files torn."""
    try:
        (path,) = folder.glob("results_*.json")
        date = path.stem.removeprefix("results_")
        return all(
            (folder / f"samples_{task}_{date}.jsonl").read_bytes().count(b"\n") == n["effective"]
            for task, n in read_json(path)["n-samples"].items()
        )
    except (ValueError, KeyError, OSError):
        return False


def has_results(out: Path) -> bool:
    return _is_whole(out / _FOLDER)


def _with_usage(row: dict[str, Any], price: Price | None) -> dict[str, Any]:
    usages = [reply.usage for reply in row["resps"][0] if isinstance(reply, Reply) and reply.usage]
    usage = sum(usages, Usage())
    return row | {"usage": asdict(usage) | {"cost": usage.cost(price)}} if usages else row


def write_results(
    out: Path, results: dict[str, Any], tracker: EvaluationTracker, price: Price | None
) -> None:
    partial = out / ".partial"
    shutil.rmtree(partial, ignore_errors=True)
    tracker.output_path = str(partial)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    for task, rows in samples.items():
        tracker.save_results_samples(task, [_with_usage(row, price) for row in rows])
    written = next(partial.glob("*"), partial)
    if not _is_whole(written):
        shutil.rmtree(partial, ignore_errors=True)
        raise Game24Error(
            f"cannot write the results to {out}: is the disk full? The responses are stored, and "
            "the same command goes on"
        )
    shutil.rmtree(out / _FOLDER, ignore_errors=True)
    written.rename(out / _FOLDER)
    partial.rmdir()
