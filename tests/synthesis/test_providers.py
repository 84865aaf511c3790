"""Each provider's way of replying and failing, as its documents and users describe it."""

import asyncio
import itertools
import signal
import time
from pathlib import Path

import pytest
from aiohttp import web

from checker import select
from synthesis.api.served_model import ServedModel
from synthesis.collect import collect
from tests.commands import game24, read_lines, refusal, running
from tests.fake_teacher import TokenLimit, budget_of, error, play

AT_ONCE = {"retry-after-ms": "1"}


def onestep(teacher, *options, limit=8):
    command = ("synthesize", "--teacher", "onestep", "--base-url", teacher.url)
    return (*command, "--limit", limit, "--out", "out", *options)


def every(nth, response):
    count = itertools.count(1)
    return lambda _: None if next(count) % nth else response()


def completion(finish="stop", **message):
    return {"choices": [{"message": message, "finish_reason": finish}]}


def answering(build):
    return lambda body: web.json_response(build(play(body["messages"][-1]["content"])))


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "Provider returned error"}},
        completion("error", content="Steps:\n4 + "),
        completion("insufficient_system_resource", content=""),
        {"choices": []},
    ],
)
def test_an_error_inside_a_success_is_tried_again_and_never_stored_as_an_answer(teacher, body):
    teacher.fault = every(4, lambda: web.json_response(body, headers=AT_ONCE))
    assert "Kept 8 of 8" in game24(*onestep(teacher))
    stored = [choice for row in read_lines("out/replies.journal") for choice in row["choices"]]
    assert [finish for _, finish, _ in stored] == ["stop"] * 8


@pytest.mark.parametrize(
    "body",
    [
        '{"error": {"message": "the roof fell in"}}',
        '[{"error": {"code": 400, "message": "the roof fell in"}}]',
        '{"detail": "the roof fell in"}',
        '{"detail": [{"loc": ["body"], "msg": "the roof fell in"}]}',
        '{"error": "the roof fell in"}',
        '{"error": {"message": "Provider error", "metadata": {"raw": "the roof fell in"}}}',
        "the roof fell in",
    ],
)
def test_the_servers_own_words_are_shown(teacher, body):
    teacher.fault = lambda _: web.Response(status=400, text=body)
    assert "the roof fell in" in refusal(*onestep(teacher, limit=1))


@pytest.mark.parametrize(
    "build",
    [
        lambda text: completion(content=text, reasoning_content="Hmm."),
        lambda text: completion(content=text, reasoning="Hmm."),
        lambda text: completion(
            content=[
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]},
                {"type": "text", "text": text},
            ]
        ),
    ],
    ids=["deepseek", "vllm", "mistral"],
)
def test_reasoning_is_stored_and_taught_as_a_thinking_block(teacher, build):
    teacher.fault = answering(build)
    game24(*onestep(teacher, limit=1))
    assert read_lines("out/replies.journal")[0]["choices"][0][2] == "Hmm."
    assert read_lines("out/responses.jsonl")[0]["reasoning"] == "Hmm."
    assert read_lines("out/train.jsonl")[0]["completion"].startswith(
        "<think>\nHmm.\n</think>\nSteps"
    )


@pytest.mark.parametrize(
    ("setting", "body"),
    [
        ("n", [{"error": {"code": 400, "message": "Multiple candidates is not enabled"}}]),
        ("seed", {"error": {"message": "seed: Extra inputs are not permitted"}}),
        ("temperature", {"error": {"message": "Unsupported value", "param": "temperature"}}),
    ],
)
def test_a_refused_setting_is_left_out(teacher, setting, body):
    teacher.fault = lambda sent: web.json_response(body, status=400) if setting in sent else None
    game24(*onestep(teacher, "--samples", 2, *["--seed", 7] * (setting == "seed")))
    assert [row["finish"] for row in read_lines("out/responses.jsonl")] == ["stop"] * 16
    assert len(teacher.answered) == (8 if setting == "temperature" else 16)


def test_a_402_is_a_passing_limit_only_with_a_time_to_come_back(teacher):
    teacher.fault = every(2, lambda: error(402, "Insufficient credits for requests in flight"))
    assert "Kept 8 of 8" in game24(*onestep(teacher))
    teacher.fault = lambda _: web.json_response({"error": {"message": "Pay up"}}, status=402)
    assert "quota is spent: HTTP 402: Pay up" in refusal(*onestep(teacher, limit=9))


def test_a_burst_of_429s_spends_no_retries(teacher):
    teacher.fault = lambda _: error(429, "slow down") if len(teacher.requests) < 40 else None
    assert "Kept 1 of 1" in game24(*onestep(teacher, limit=1))


def test_every_puzzle_gets_through_a_limit_on_tokens(teacher):
    teacher.fault = limit = TokenLimit(30_000, seconds=0.3)
    assert "Kept 150 of 150" in game24(*onestep(teacher, limit=150))
    assert (len(teacher.answered), limit.refusals > 0) == (150, True)
    assert limit.granted < 150 * 2500  # a brief model is not asked for a reasoning model's budget


def test_a_reply_that_our_thrift_cut_off_is_asked_for_in_full(teacher):
    def fault(_):
        teacher.thinking_tokens = 3000 * (len(teacher.answered) >= 2)
        return error(429, "slow down") if len(teacher.requests) == 1 else None

    teacher.fault = fault
    assert "Kept 8 of 8" in game24(*onestep(teacher, "--concurrency", 1))
    assert list(map(budget_of, teacher.requests[2:6])) == [1500, 1500, 16000, 16000]


def test_the_usual_budget_yields_to_a_small_context_and_a_chosen_one_does_not(teacher):
    words = "This model's maximum context length is 4096 tokens"
    teacher.fault = lambda body: error(400, words) if budget_of(body) > 3500 else None
    assert "lower --max-tokens" in refusal(*onestep(teacher, "--max-tokens", 9000, "--out", "big"))
    assert "Kept 8 of 8" in game24(*onestep(teacher))


def test_a_run_of_cut_offs_stops_early(teacher):
    teacher.thinking_tokens = 4000
    command = onestep(teacher, "--max-tokens", 1480, "--concurrency", 2, limit=100)
    assert "all cut off at 1,480 tokens. Raise --max-tokens" in refusal(*command)
    paid = len(teacher.answered)
    refusal(*command)
    assert len(teacher.answered) == paid <= 9
    tot = ("tot", "--base-url", teacher.url, "--limit", 10, "--out")
    assert "--max-tokens" in refusal(*tot, "short", "--max-tokens", 1480)
    assert "10 of 10 by the top path" in game24(*tot, "long", "--breadth", 1)


def test_a_folder_keeps_its_budget(teacher):
    game24(*onestep(teacher, "--max-tokens", 900))
    assert "New in this run: 1 calls" in game24(*onestep(teacher, limit=9))
    assert set(map(budget_of, teacher.requests)) == {900}


@pytest.mark.parametrize("budget", [(), ("--max-tokens", 1500)])
def test_the_cap_holds_where_reasoning_is_counted_apart_and_the_dataset_is_written(teacher, budget):
    teacher.usage = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 4150}
    teacher.latency = 0.01
    for _ in range(2):
        assert "--max-cost" in refusal(*onestep(teacher, "--max-cost", 0.5, *budget, limit=100))
    assert 0.3 < len(teacher.answered) * (100 * 2.5 + 4050 * 10) / 1e6 <= 0.5
    rows = read_lines("out/responses.jsonl")
    assert sum(row["response"] is not None for row in rows) == len(teacher.answered)
    assert read_lines("out/train.jsonl")


def test_tries_that_time_out_count_against_the_cap(teacher):
    teacher.latency = 0.5
    options = ("--max-cost", 0.05, "--max-tokens", 1500, "--timeout", 0.05)
    for _ in range(2):
        assert "--max-cost" in refusal(*onestep(teacher, *options))
    assert len(teacher.requests) <= 3


def test_ctrl_c_keeps_the_replies_in_flight(teacher):
    teacher.latency = 1
    command = ("game24", *onestep(teacher, "--concurrency", 4, limit=100))
    # A shell's background job would ignore the signal.
    with running(
        *command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while teacher.open < 4:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[1]
    assert process.returncode != 0
    assert len(read_lines("out/replies.journal")) == len(teacher.requests) < 100


def test_no_secret_that_a_server_echoes_reaches_a_file(teacher, monkeypatch):
    key, password = "sk-test-0123456789abcdef", "open-sesame-1234"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    teacher.fault = every(2, lambda: error(400, f"bad request from {key} with {password}"))
    teacher.reply = lambda prompt: f"Hello, {key}.\n{play(prompt)}"
    teacher.url = teacher.url.replace("//", f"//me:{password}@")
    message = refusal(*onestep(teacher))
    written = "".join(path.read_text() for path in Path("out").iterdir())
    assert "bad request from [key] with [key]" in message
    assert "bad request from [key]" in written
    assert key not in written
    assert password not in written


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--max-cost", "nan"), "--max-cost must be a finite number"),
        (("--temperature", "inf"), "--temperature must be a finite number"),
        (("--base-url", "http://[::1"), "--base-url must"),
        (("--base-url", "http://localhost:port/v1"), "--base-url must"),
        (("--gen-kwargs", "max_tokens=9"), "use --max-tokens"),
        (("--rows", 5), "--rows needs --teacher search"),
        (("--breadth", 5), "--breadth needs --teacher tot"),
    ],
)
def test_bad_options_are_refused_before_any_request(teacher, options, cause):
    assert cause in refusal(*onestep(teacher, *options))
    assert not teacher.requests


def test_the_library_works_inside_an_event_loop_and_on_strings(teacher):
    async def notebook_cell():
        return collect(ServedModel(base_url=teacher.url), "out", select("1-3"))

    run, manifest = asyncio.run(notebook_cell())
    assert (run.used.calls, manifest.train_rows) == (3, 3)
