"""Steps of decoding and of training, beside the least time that this CPU allows. Imports torch."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import torch
from torch.profiler import profile
from transformers import TrainerCallback

from benchmarks.timing import Result, Timing, call
from lm_eval_tasks.models.local.kv_cache import PAGE, SharedPrefixCache, page_bytes, pages_for
from lm_eval_tasks.models.local.layers import Layers
from lm_eval_tasks.models.local.loading import load_model, local_arguments
from trl_recipes import recipes, training

_MODEL = "HuggingFaceTB/SmolLM2-135M"
_PREFIX = 520  # tokens, as of the one-step ToT prompt
_DECODING_WORK = {
    "weights": ("_linear_pointwise",),
    "own cache": ("embedding_bag",),
    "shared prompt": ("bmm",),
    "softmax": ("softmax",),
}
_TRAINING_WORK = {
    "attention": ("game24::",),
    "AdamW": ("Optimizer.step",),
    "matrix products": ("aten::mm", "aten::addmm"),
    "compiled element-wise kernels": ("Compiled",),
}
_WARM_UP, _STEPS = 4, 8


def _best(function: Callable[[], object]) -> float:
    return min(call(function).seconds for _ in range(20))


def _matrix_peak(dtype: torch.dtype) -> float:
    square = torch.randn(2048, 2048, dtype=dtype)
    return 2 * len(square) ** 3 / _best(lambda: square @ square)


def _memory_peak() -> float:
    numbers = torch.ones(1 << 28)
    return numbers.nbytes / _best(numbers.sum)


def _shares(profiler: profile, work: Mapping[str, tuple[str, ...]], seconds: float) -> str:
    """An operation counts as the first kind of work that it, or any of its callers, is."""
    spent = Counter[str]()
    for event in profiler.events():
        names, caller = "", event
        while caller:
            names, caller = names + caller.name, caller.cpu_parent
        kind = next((k for k, signs in work.items() if any(s in names for s in signs)), "")
        spent[kind] += event.self_cpu_time_total / 1e6
    return ", ".join(f"{kind} {spent[kind] / seconds:.0%}" for kind in work)


def _decoding_step(model: Any, rows: int, depth: int) -> Callable[[], object]:
    layers, pages = Layers(model), pages_for(depth + 1)
    cache = SharedPrefixCache(model, rows * pages)
    layers.logits([1] * _PREFIX, list(range(_PREFIX)), [0], cache)
    places = [([cache.take_page() for _ in range(pages)], depth) for _ in range(rows)]

    def step() -> object:
        cache.plan(places)
        return layers.logits([1] * rows, [_PREFIX + depth] * rows, [*range(rows)], cache).max(-1)

    return step


@torch.inference_mode()
def decoding_steps() -> list[Result]:
    lm = load_model(local_arguments(_MODEL, {"device": "cpu"}))
    model, weights = lm.model, lm.get_model_info()["model_num_parameters"]
    flops, bandwidth = _matrix_peak(model.dtype), _memory_peak()
    peaks = f"{flops / 1e9:.0f} GFLOPS and {bandwidth / 1e9:.0f} GB/s"
    results = []
    for rows, depth in ((rows, depth) for rows in (1, 8, 32, 128) for depth in (90, 990)):
        step = _decoding_step(model, rows, depth)
        seconds = median(call(step).seconds for _ in range(9))
        with profile() as profiler:
            profiled = call(step).seconds
        products = max(2 * weights * rows / flops, weights * model.dtype.itemsize / bandwidth)
        reading = (_PREFIX + rows * depth) * page_bytes(model) / PAGE / bandwidth
        case = f"{rows} rows at token {depth}: {_shares(profiler, _DECODING_WORK, profiled)}"
        results.append(Result(case, Timing(seconds), Timing(products + reading), peaks))
    return results


class _Recorder(TrainerCallback):
    """Times some steps, and then profiles as many."""

    def __init__(self) -> None:
        self.profiler, self.ends = profile(), []

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.ends.append(perf_counter())
        if state.global_step == _WARM_UP + _STEPS:
            self.profiler.start()
        elif state.global_step == _WARM_UP + 2 * _STEPS:
            self.profiler.stop()
            control.should_training_stop = True


def training_steps(name: str, data: Path, folder: Path) -> Result:
    """The peak allows six operations a token for each weight of the layers."""
    rows = (data / "train.jsonl").read_text().splitlines(keepends=True)
    middle = len(rows) // 2  # of the curriculum
    (data / "train.jsonl").write_text("".join(rows[middle:] + rows[:middle]))
    recipe = training.for_this_machine(recipes.load(name) | {"use_cpu": True})
    trainer, recorder, tokens = training.build_trainer(recipe, data, folder), _Recorder(), Counter()
    trainer.add_callback(recorder)
    decoder = trainer.model.get_decoder()
    decoder.norm.register_forward_hook(
        lambda _, __, output: tokens.update({len(recorder.ends): output.shape[1]})
    )
    trainer.train()
    timed = sum(tokens[step] for step in range(_WARM_UP, _WARM_UP + _STEPS))
    began, halfway, ended = recorder.ends[_WARM_UP - 1 :: _STEPS]
    flops = _matrix_peak(torch.bfloat16 if recipe["bf16"] else torch.float32)
    least = 6 * timed * sum(weight.numel() for weight in decoder.layers.parameters()) / flops
    shares = _shares(recorder.profiler, _TRAINING_WORK, ended - halfway)
    case = f"{_STEPS} training steps, {timed:,} tokens: {shares}"
    return Result(case, Timing(halfway - began), Timing(least), f"{flops / 1e9:.0f} GFLOPS")
