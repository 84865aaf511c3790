"""The teacher client, through `game24 synthesize --teacher onestep`."""

import json
import random
import resource
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.commands import read_lines, refused, run, running
from tests.fake_teacher import error
from tests.solutions import worked_solution

KEY = "sk-test-0123456789abcdef"
JOURNAL = Path("out/replies.journal")


def onestep(teacher, *options, limit=10):
    command = ("game24", "synthesize", "--teacher", "onestep", "--base-url", teacher.url)
    return (*command, "--limit", limit, "--out", "out", *options)


def test_a_finished_run_repeats_for_free_and_more_samples_pay_only_for_those(teacher):
    first = run(*onestep(teacher))
    assert "Kept 10 of 10" in first
    assert "10 calls, tokens 1,500, cost $0.0075" in first
    assert "0 calls" in run(*onestep(teacher))
    run(*onestep(teacher, "--samples", 3))
    assert [request.get("n", 1) for request in teacher.requests] == [1] * 10 + [2] * 10
    assert len(read_lines("out/responses.jsonl")) == 30


def test_concurrency_is_used_and_bounded(teacher):
    teacher.latency = 0.5
    run(*onestep(teacher, limit=70))
    assert teacher.most_open == 32


def test_a_killed_run_with_faults_repeats_only_what_was_in_flight(teacher):
    rng = random.Random(0)
    teacher.latency = 0.05
    teacher.fault = lambda _: (
        error(rng.choice([429, 500, 503]), "no luck") if rng.random() < 0.1 else None
    )
    command = onestep(teacher, "--concurrency", 8, limit=200)
    with running(*command) as process:
        while len(teacher.answered) < 80:
            assert process.poll() is None
            time.sleep(0.01)
    with JOURNAL.open("ab") as file:
        file.write(b'{"key": "torn')
    assert "Kept 200 of 200" in run(*command)
    assert len(teacher.answered) <= 200 + 8
    assert len(read_lines(JOURNAL)) == 200


def test_a_full_disk_loses_nothing_stored_before(teacher):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    command = onestep(teacher, "--concurrency", 1, limit=30)
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    assert "Earlier replies are safe" in refused(*command, preexec_fn=small_disk, env=env)
    assert "Kept 30 of 30" in run(*command)
    assert len(teacher.answered) == 31


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (401, "invalid_api_key", "OPENAI_API_KEY was refused"),
        (404, "model_not_found", "unknown model"),
        (429, "insufficient_quota", "quota is spent"),
    ],
)
def test_a_hopeless_run_stops_at_once(teacher, status, code, cause):
    teacher.fault = lambda _: error(status, f"not with {KEY}", code=code)
    message = refused(*onestep(teacher, "--concurrency", 1), env={"OPENAI_API_KEY": KEY})
    assert cause in message
    assert KEY not in message
    assert len(teacher.requests) == 1


def test_a_failed_request_is_no_wrong_answer_and_is_asked_again(teacher):
    teacher.fault = lambda body: (
        error(500, "down") if body["messages"][0]["content"].endswith("1 1 4 6\n") else None
    )
    assert "1 puzzles are missing" in refused(*onestep(teacher))
    summary = run("game24", "check", "out/responses.jsonl")
    assert "Solved: 9 of 9" in summary
    assert "Failed requests, not scored: 1" in summary
    teacher.fault = lambda _: None
    assert "New in this run: 1 calls" in run(*onestep(teacher))


def test_a_time_out_is_tried_again(teacher):
    teacher.latency = 1
    with running(*onestep(teacher, "--timeout", 0.5, limit=1)) as process:
        while not teacher.open:
            assert process.poll() is None
            time.sleep(0.01)
        time.sleep(0.05)
        teacher.latency = 0
        assert "Kept 1 of 1" in process.communicate()[0]
    assert len(teacher.requests) >= 2


@pytest.mark.parametrize("how", ["ignores", "rejects"])
def test_samples_stay_separate_on_a_server_without_n(teacher, how):
    teacher.most_choices = 1
    if how == "rejects":
        teacher.fault = lambda body: error(400, "Unsupported", param="n") if "n" in body else None
    run(*onestep(teacher, "--samples", 3))
    assert set(Counter(teacher.answered).values()) == {3}
    assert not any("stop" in request for request in teacher.requests)


def test_a_model_that_rejects_max_tokens_gets_the_newer_name(teacher):
    rejection = "Use 'max_completion_tokens' instead"
    teacher.fault = lambda body: error(400, rejection) if "max_tokens" in body else None
    assert "Kept 10 of 10" in run(*onestep(teacher))
    assert teacher.requests[-1]["max_completion_tokens"] == 16000


@pytest.mark.parametrize(
    ("text", "finish", "reason"),
    [(None, "content_filter", "no_answer"), ('{"Steps": "4', "length", "cut_off")],
)
def test_refusals_and_cut_off_replies_are_stored_and_dropped(teacher, text, finish, reason):
    teacher.reply, teacher.finish = lambda _: text, finish
    assert f"10 {reason}" in refused(*onestep(teacher, "--structured", "--allow-cut-offs"))
    assert {row["finish"] for row in read_lines("out/responses.jsonl")} == {finish}


def test_structured_replies_become_plain_traces(teacher):
    steps, _, answer = worked_solution("1 1 4 6").partition("\nAnswer: ")
    teacher.reply = lambda _: json.dumps({"Steps": steps, "Answer": answer})
    run(*onestep(teacher, "--structured", limit=1))
    assert teacher.requests[0]["response_format"]["type"] == "json_schema"
    assert read_lines("out/train.jsonl")[0]["completion"] == worked_solution("1 1 4 6")


def test_cost_is_estimated_capped_or_unknown(teacher):
    assert "cost $" in run(*onestep(teacher, "--dry-run"))
    assert "cost unknown" in run(*onestep(teacher, "--dry-run", "--model", "mine"))
    assert not teacher.requests
    assert "--max-cost" in refused(*onestep(teacher, "--max-cost", 0.03, limit=100))
    assert 0 < len(teacher.answered) * 0.00075 <= 0.03
    teacher.usage = None
    assert "cost unknown" in run(*onestep(teacher, limit=100))


def test_no_test_puzzle_is_asked_about(teacher):
    run(*onestep(teacher, "--puzzles", "901-1000,1-3", limit=200))
    assert len(teacher.requests) == 3
