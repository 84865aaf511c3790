"""Our tasks under stock `lm_eval`, run from a folder that holds nothing of ours."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from transformers import AutoTokenizer

from checker import Puzzle, select
from checker.games import GAMES
from checker.games.prompts import RESPONSE_BUDGET
from game24_records.lineage import record_training
from game24_records.manifests import Manifest
from tests.commands import read_lines, run, samples
from tests.solutions import identity, prompt
from tests.tiny import INSTRUCT

LOGGED = ("--log_samples", "--output_path", "out")


def chat_server(url, model):
    arguments = f"model={model},base_url={url}/chat/completions"
    backend = ("--model", "local-chat-completions", "--model_args", arguments)
    return "lm_eval", *backend, "--apply_chat_template", *LOGGED


def results():
    return json.loads(next(Path("out").rglob("results_*.json")).read_text())


def test_every_task_scores_with_the_checker(teacher):
    play, count = teacher.reply, itertools.count()

    def reply(text):
        """Each game's first puzzle gets a wrong answer, but for one sample in ten."""
        sampled = teacher.requests[-1]["temperature"] > 0
        first = text.endswith(("4 5 6 10\n", "86 28 13 31 -> 96\n"))
        return "Answer: 4 * 6" if first and not (sampled and next(count) % 10 == 9) else play(text)

    teacher.reply = reply
    greedy = [f"{game}_{method}" for game in GAMES for method in ("io", "cot", "onestep_tot")]
    sampled = [f"{game}_cot_{way}" for game in GAMES for way in ("sc", "best_of_k_oracle")]
    tasks = ",".join(["game24", *greedy[3:], *sampled])
    run(*chat_server(teacher.url, "fake"), "--tasks", tasks, "--limit", 2)
    for task in greedy:
        scores = results()["results"][task]
        assert (scores["success,none"], scores["success_stderr,none"]) == (0.5, 0.5)
        assert (scores["sound_steps,none"], scores["fail_step_4,none"]) == (0.5, 0.5)
        assert results()["n-shot"][task] == 5
    for game in GAMES:
        voted = results()["results"][f"{game}_cot_sc"]
        assert (voted["success,vote"], voted["pass@1,vote"]) == pytest.approx((0.5, 0.55))
        assert results()["results"][f"{game}_cot_best_of_k_oracle"]["success,oracle"] == 1
    assert not any(request["stop"] for request in teacher.requests)
    first = samples("out", "game24_io")[0]["doc"]
    assert (first["puzzle"], first["rank"]) == ("4 5 6 10", 901)
    report = run("game24", "report", "out", "--out", "report")
    assert report.count("1/2") == 8
    assert "oracle" in report


def test_the_shots_are_as_asked_and_the_request_cache_never_asks_old_puzzles(teacher):
    for puzzles, shots in (("1-1", 2), ("2-2", 2)):
        options = ("--metadata", json.dumps({"puzzles": puzzles}), "--num_fewshot", shots)
        command = (*chat_server(teacher.url, "fake"), "--tasks", "game24_io", *options)
        run(*command, "--cache_requests", "true", env={"LM_HARNESS_CACHE_PATH": "cache"})
        asked = teacher.answered[-1]
        assert (asked.count("Answer:"), asked.splitlines()[-1][7:]) == (shots, *select(puzzles))


def test_a_students_teacher_and_overlap_go_with_its_results(teacher):
    Path("student").mkdir()
    taught = Manifest("search", train_puzzles=frozenset(map(Puzzle.parse, select("1-2"))))
    record_training(Path("student"), "base", taught)
    options = ("--tasks", "game24_io", "--metadata", '{"puzzles": "1-3"}')
    run(*chat_server(teacher.url, "student"), *options)
    shutil.rmtree("student")
    report = run("game24", "report", "out", "--out", "report")
    assert "trained on 2 of these puzzles" in report
    assert "search" in report


def test_metadata_chooses_puzzles_order_and_prompt(teacher):
    Path("prompt.txt").write_text("{Make} 24.\nInput: {input}\n")
    metadata = json.dumps({"puzzles": "fresh", "shuffle": True, "template": "prompt.txt"})
    options = ("--tasks", "game24_cot", "--limit", 3, "--metadata", metadata)
    run(*chat_server(teacher.url, "fake"), *options)
    puzzles = [row["doc"]["puzzle"] for row in samples("out")]
    assert list(map(identity, puzzles)) == select("fresh")[:3] != puzzles
    assert sorted(teacher.answered) == sorted(f"{{Make}} 24.\nInput: {p}\n" for p in puzzles)


def test_every_row_of_the_default_dataset_fits_the_recipes():
    run("game24", "synthesize", "--out", "data")
    tokenizer = AutoTokenizer.from_pretrained(INSTRUCT)
    rows = read_lines("data/train.jsonl") + read_lines("data/validation.jsonl")
    encoded = tokenizer([row["prompt"] + row["completion"] for row in rows])["input_ids"]
    assert max(map(len, encoded)) < 2048


@pytest.mark.parametrize("puzzle", ["12 13 14 15", "99 98 97 96 95 -> 100"])
def test_the_longest_prompt_and_the_budget_fit_2048_tokens(puzzle):
    tokenizer = AutoTokenizer.from_pretrained(INSTRUCT)
    messages = [{"role": "user", "content": prompt(puzzle)}]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    assert len(tokenizer(text)["input_ids"]) + RESPONSE_BUDGET <= 2048
