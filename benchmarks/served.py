"""Scoring a served model: against lm-eval's own client, and under a limit on tokens."""

from collections.abc import Iterator

from benchmarks.timing import Result, Setup, Timing, new_folder, process
from tests.fake_teacher import TokenLimit, serving

LATENCY = 0.2
_CONCURRENCY = 32
# OpenAI's lowest tier allows GPT-4o so many tokens a minute. The clock runs ten times as fast here.
_TOKENS, _SECONDS = 30_000, 6
_FEWEST_UNDER_THE_LIMIT = 40  # puzzles; fewer would hardly reach it


def eval_served(setup: Setup) -> Iterator[Result]:
    if setup.scale > 1:  # one request at a time would take over half an hour
        return
    count = setup.size(1000)
    task = ("--tasks", "countdown_cot", "--limit", count)
    with serving() as server:
        server.latency, server.reply = LATENCY, lambda _: "Answer: 1 + 2 + 3 + 4"
        ours = process(
            "game24", "eval", "fake", *task, "--base-url", server.url, "--out", new_folder()
        )
        for name, concurrency in {"its defaults": 1, "the same concurrency": _CONCURRENCY}.items():
            arguments = f"model=fake,base_url={server.url}/chat/completions"
            stock = process(
                *("lm_eval", "--model", "local-chat-completions", "--apply_chat_template", *task),
                *("--model_args", f"{arguments},num_concurrent={concurrency}"),
                *("--log_samples", "--output_path", new_folder()),
            )
            yield Result(
                f"`game24 eval --base-url`, {count:,} requests", ours, stock, f"lm-eval, {name}"
            )


def rate_limit(setup: Setup) -> Iterator[Result]:
    puzzles = max(setup.size(150), _FEWEST_UNDER_THE_LIMIT)
    with serving() as server:
        server.latency, server.fault = LATENCY, (limit := TokenLimit(_TOKENS, _SECONDS))
        options = ("--base-url", server.url, "--limit", puzzles, "--out", new_folder())
        ours = process("game24", "synthesize", "--teacher", "onestep", *options)
    least = Timing((limit.granted - _TOKENS) / _TOKENS * _SECONDS)
    yield Result(f"`game24 synthesize`, {puzzles:,} puzzles", ours, least, "what the limit allows")
