"""Scoring a local model, against llama.cpp's server and stock lm-eval."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.llama_cpp import time_server
from benchmarks.timing import Result, Setup, Timing, apart, new_folder, process
from checker.games.prompts import RESPONSE_BUDGET
from synthesis.api.journal import Journal
from tests.commands import samples

_BASE = "HuggingFaceTB/SmolLM2-360M"
# A sample that never ends holds up the whole of a stock batch, so a short budget favours stock.
_BASE_BUDGET = 80
_UNUSED_TOKEN = "<jupyter_script>"  # of SmolLM2's


@dataclass(frozen=True)
class _Job:
    model: str
    task: str
    puzzles: str
    limit: int
    budget: int = RESPONSE_BUDGET
    endless: bool = False


def _without_end(model: str) -> str:
    """A copy whose end token is one that it never writes."""
    folder = Path(shutil.copytree(model, new_folder() / "model"))
    added = json.loads((folder / "tokenizer.json").read_text())["added_tokens"]
    (unused,) = (token["id"] for token in added if token["content"] == _UNUSED_TOKEN)
    for name, change in {
        "generation_config.json": {"eos_token_id": unused},
        "tokenizer_config.json": {"eos_token": _UNUSED_TOKEN},
    }.items():
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | change))
    return str(folder)


def _greedy_texts(folder: Path) -> list[str]:
    rows = samples(folder)
    return [row["resps"][0][0] for row in rows if len(row["resps"][0]) == 1]


def _time_stock(setup: Setup, job: _Job, dtype: str, ours: Timing) -> tuple[Timing, str, list[str]]:
    folder = new_folder("stock")

    def stock(batch_size: int, limit: float) -> Timing:
        return process(
            *("lm_eval", "--model", "hf", "--model_args", f"pretrained={job.model},dtype={dtype}"),
            *("--device", "cpu", "--batch_size", batch_size),
            *("--tasks", job.task, "--limit", job.limit),
            *("--metadata", json.dumps({"puzzles": job.puzzles})),
            *("--gen_kwargs", f"max_gen_toks={job.budget}"),
            *("--log_samples", "--output_path", folder / str(batch_size)),
            give_up_after=limit,
        )

    best, size = setup.fastest(ours, stock, setup.batch_sizes)
    texts = [] if best.stopped else _greedy_texts(folder / str(size))
    return best, f"`lm_eval --model hf`, batch {size}", texts


def _scoring(setup: Setup, job: _Job, *, llama: bool, stock: bool) -> Iterator[Result]:
    """Baselines run at the usual size or less, as they would take hours at ten times that."""
    out, job = new_folder("ours"), replace(job, budget=min(job.budget, setup.most_tokens))
    ours = process(
        *("game24", "eval", _without_end(job.model) if job.endless else job.model),
        *("--tasks", job.task, "--puzzles", job.puzzles, "--limit", job.limit),
        *("--max-tokens", job.budget, "--model-args", "device=cpu", "--out", out),
        *("--gen-kwargs", f"until={_UNUSED_TOKEN}") * job.endless,
    )
    (results,) = out.rglob("results_*.json")
    dtype = json.loads(results.read_text())["config"]["model_args"]["dtype"]
    tokens = sum(usage.completion_tokens or 0 for usage in Journal(out).charges)
    case = (
        f"`game24 eval`, {job.task}, {job.limit} of `{job.puzzles}`, {dtype}, {tokens:,.0f} tokens"
    )
    llama = llama and setup.scale <= 1 and setup.llama_cpp is not None
    stock = stock and setup.scale <= 1 and any(setup.batch_sizes)

    def against(timing: Timing, name: str, texts: list[str]) -> Result:
        if texts and not job.endless:
            same = sum(a == b for a, b in zip(_greedy_texts(out), texts, strict=True))
            name += f", {same} of {len(texts)} texts the same"
        return Result(case, ours, timing, name)

    if llama:
        yield against(*time_server(setup, job.model, dtype, out, ours, endless=job.endless))
    if stock:
        yield against(*_time_stock(setup, job, dtype, ours))
    if not (llama or stock):
        yield Result(case, ours)


def eval_student(setup: Setup) -> Iterator[Result]:
    if setup.student:
        puzzles = setup.by_size("validation", "test", "all")
        job = _Job(setup.student, "game24_onestep_tot", puzzles, setup.size(100))
        yield from _scoring(setup, job, llama=True, stock=True)


def eval_countdown(setup: Setup) -> Iterator[Result]:
    if setup.countdown_student:
        puzzles = setup.by_size("cd4-validation", "cd4", f"cd4-train:{setup.size(200)}")
        job = _Job(setup.countdown_student, "countdown_onestep_tot", puzzles, setup.size(200))
        yield from _scoring(setup, job, llama=True, stock=False)


def eval_long(setup: Setup) -> Iterator[Result]:
    if setup.student and setup.most_tokens == RESPONSE_BUDGET:
        job = _Job(setup.student, "game24_onestep_tot", "train", setup.size(100), endless=True)
        yield from _scoring(setup, job, llama=True, stock=False)


def eval_base(setup: Setup) -> Iterator[Result]:
    job = _Job(_BASE, "game24_cot", "train", setup.size(32), _BASE_BUDGET)
    yield from _scoring(setup, job, llama=False, stock=True)
    if setup.scale >= 1:  # one puzzle is 100 samples
        job = _Job(_BASE, "game24_cot_sc", "train", setup.size(1), _BASE_BUDGET)
        yield from _scoring(setup, job, llama=False, stock=True)


def solve_model(setup: Setup) -> Iterator[Result]:
    if setup.student and setup.scale <= 1:
        command = ("game24", "solve", 2, 6, 8, 8, "--model", setup.student)
        yield Result("`game24 solve --model`, one puzzle", process(*command, may_fail=True))


def decoding_steps(setup: Setup) -> Iterator[Result]:
    if setup.scale <= 1:
        yield from apart("benchmarks.profiles:decoding_steps")
