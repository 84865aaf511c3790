"""`game24 eval` on a server."""

import itertools
import json
from pathlib import Path

import pytest

from tests.commands import game24, read_lines, refusal, samples
from tests.fake_teacher import budget_of, error, play
from tests.tiny import BASE, INSTRUCT


def scoring(teacher, *options, limit=8):
    return ("eval", "gpt-4o", "--base-url", teacher.url, "--limit", limit, "--out", "out", *options)


def results():
    return json.loads(next(Path("out").rglob("results_*.json")).read_text())


def metrics(task="game24_onestep_tot"):
    return {key.partition(",")[0]: value for key, value in results()["results"][task].items()}


def test_a_failed_request_is_never_scored_and_nothing_is_paid_twice(teacher):
    teacher.fault = lambda _: error(400, "not this one") if len(teacher.requests) == 5 else None
    message = refusal(*scoring(teacher, "--concurrency", 1))
    assert "1 puzzles are missing" in message
    assert "not this one" in message
    assert "Solved: 7 of 7" in game24("check", "out/responses.jsonl")
    assert "New in this run: 1 calls" in game24(*scoring(teacher))
    assert "New in this run: 0 calls" in game24(*scoring(teacher))
    assert (metrics()["success"], len(teacher.answered)) == (1, 8)
    assert samples("out")[0]["usage"]["cost"] == pytest.approx(0.00075)


def test_the_cap_leaves_a_log_and_a_dry_run_asks_nothing(teacher):
    assert "8 calls" in game24(*scoring(teacher, "--dry-run"))
    assert not teacher.requests
    assert "--max-cost" in refusal(*scoring(teacher, "--max-cost", 0.02, limit=50))
    paid = [row for row in read_lines("out/responses.jsonl") if row["response"]]
    assert 0 < len(paid) == len(teacher.answered) <= 0.02 / 0.00075


def test_a_reasoning_model_finishes_by_default(teacher):
    teacher.thinking_tokens = 6000
    game24(*scoring(teacher, "--puzzles", "cd5"))
    assert metrics("countdown_onestep_tot")["success"] == 1
    assert samples("out")[0]["resps"][0][0].startswith("<think>\nLet me think.")
    assert not any(request.keys() & {"stop", "seed"} for request in teacher.requests)


def test_cut_offs_are_a_result_of_their_own(teacher):
    def fault(_):
        teacher.thinking_tokens = 6000 * (len(teacher.answered) % 4 == 3)

    teacher.fault = fault
    assert "--max-tokens" in game24(*scoring(teacher, "--max-tokens", 1480))
    assert [metrics()[name] for name in ("success", "cut_off", "no_answer")] == [0.75, 0.25, 0]
    assert "2  cut off" in game24("check", next(Path("out").rglob("samples_*")))


def test_thinking_that_the_prompt_opened_is_no_answer(teacher):
    Path("prompt.txt").write_text("Input: {input}\n<think>\n")
    teacher.reply = lambda _: "Maybe 4 * 5 + 10 - 6 = 24, though I should"
    game24(*scoring(teacher, "--template", "prompt.txt", limit=1))
    assert (metrics()["success"], metrics()["cut_off"]) == (0, 1)


def test_the_controls_reach_the_server_and_the_results(teacher):
    controls = ("--shots", 2, "--system", "Be brief.", "--temperature", 0.3, "--seed", 7)
    further = ("--reasoning-effort", "low", "--gen-kwargs", "top_p=0.9")
    game24(
        *scoring(teacher, "--tasks", "game24_cot_sc", "--samples", 3, *controls, *further, limit=1)
    )
    seeds = {request["seed"] for request in teacher.requests}
    assert (len(seeds), min(seeds)) == (3, 7)
    sent, recorded = teacher.requests[0], results()
    assert sent["messages"][0] == {"role": "system", "content": "Be brief."}
    assert sent["messages"][1]["content"].count("Answer:") == 2
    settings = {"temperature": 0.3, "reasoning_effort": "low", "top_p": 0.9}
    assert settings.items() <= sent.items()
    assert settings.items() <= recorded["configs"]["game24_cot_sc"]["generation_kwargs"].items()
    assert recorded["n-shot"] == {"game24_cot_sc": 2}
    assert (recorded["system_instruction"], recorded["config"]["seed"]) == ("Be brief.", 7)


def test_one_set_of_samples_gives_the_vote_the_oracle_and_pass_at_k(teacher):
    count = itertools.count()
    teacher.reply = lambda text: "Answer: 4 + 5 + 6 + 10" if next(count) % 5 else play(text)
    tasks = "game24_cot_sc,game24_cot_best_of_k_oracle"
    game24(*scoring(teacher, "--tasks", tasks, "--samples", 5, limit=1))
    assert next(count) == 5
    voted = metrics("game24_cot_sc")
    assert [voted[name] for name in ("success", "best_of_k_oracle", "pass@1", "pass@2")] == (
        pytest.approx([0, 1, 0.2, 0.4])
    )
    assert metrics("game24_cot_best_of_k_oracle")["success"] == 1


def test_the_chat_back_end_takes_the_same_path_and_writes_no_password(teacher):
    url = teacher.url.replace("//", "//me:hunter2@")
    arguments = f"base_url={url}/chat/completions,num_concurrent=2"
    backend = ("--backend", "local-chat-completions", "--model-args", arguments)
    game24("eval", "mine", *backend, "--limit", 3, "--out", "out")
    assert len(read_lines("out/replies.journal")) == 3
    assert not any(b"hunter2" in path.read_bytes() for path in Path("out").rglob("*.*"))


def test_a_completions_server_gets_the_whole_prompt_and_a_seed_for_each_sample(teacher):
    arguments = f"base_url={teacher.url}/completions,tokenizer={BASE}"
    options = ("--tasks", "game24_cot_sc", "--samples", 2, "--max-tokens", 16000, "--seed", 7)
    backend = ("--backend", "local-completions", "--model-args", arguments)
    game24("eval", "mine", *backend, *options, "--limit", 1, "--out", "out")
    first, second = teacher.requests
    assert len(first["prompt"][0] if len(first["prompt"]) == 1 else first["prompt"]) > 300
    assert (first["seed"], budget_of(first)) == (7, 16000)
    assert second["seed"] != 7


def test_a_real_server_is_scored(real_server):
    game24(
        "eval", INSTRUCT, "--base-url", real_server, "--limit", 2, "--max-tokens", 5, "--out", "out"
    )
    assert [(row["usage"]["completion_tokens"], row["cut_off"]) for row in samples("out")] == [
        (5, 1)
    ] * 2


def test_torn_results_are_written_again_for_free(teacher):
    game24(*scoring(teacher))
    log = next(Path("out").rglob("samples_*"))
    log.write_bytes(log.read_bytes()[:-100])
    assert "8/8" in game24(*scoring(teacher))
    assert len(teacher.requests) == 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--backend", "nope"), "no back end 'nope'"),
        (("--base-url", "localhost:8000"), "--base-url must"),
        (("--max-cost", 1), "need --base-url"),
        (("--dry-run",), "needs a served model"),
    ],
)
def test_bad_options(options, cause):
    assert cause in refusal("eval", "gpt-4o", *options, "--out", "out")
