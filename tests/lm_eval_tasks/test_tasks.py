"""Our tasks under stock `lm_eval`, run from a folder that holds nothing of ours."""

import json
from pathlib import Path

from transformers import AutoTokenizer

from checker import select
from checker.games.prompts import RESPONSE_BUDGET
from tests.commands import read_lines, run, samples
from tests.solutions import identity, prompt
from tests.tiny import INSTRUCT

LOGGED = ("--log_samples", "--output_path", "out")


def chat_server(url, model):
    arguments = f"model={model},base_url={url}/chat/completions"
    backend = ("--model", "local-chat-completions", "--model_args", arguments)
    return "lm_eval", *backend, "--apply_chat_template", *LOGGED


def results():
    return json.loads(next(Path("out").rglob("results_*.json")).read_text())["results"]


def test_every_task_scores_with_the_checker(teacher):
    play = teacher.reply
    teacher.reply = lambda text: "Answer: 4 * 6" if text.endswith("4 5 6 10\n") else play(text)
    tasks = "game24,game24_cot_sc,game24_cot_best_of_k_oracle"
    run(*chat_server(teacher.url, "fake"), "--tasks", tasks, "--limit", 4)
    for task in ("game24_io", "game24_cot", "game24_onestep_tot"):
        scores = results()[task]
        assert (scores["success,none"], scores["success_stderr,none"]) == (0.75, 0.25)
        assert (scores["sound_steps,none"], scores["fail_step_4,none"]) == (0.75, 0.25)
    assert results()["game24_cot_sc"]["success,vote"] == 0.75
    assert results()["game24_cot_best_of_k_oracle"]["success,oracle"] == 0.75
    assert len(teacher.requests) == 4 * (3 + 100 + 100)
    first = samples("out", "game24_io")[0]["doc"]
    assert (first["puzzle"], first["rank"]) == ("4 5 6 10", 901)
    report = run("game24", "report", "out", "--out", "report")
    assert report.count("3/4") == 5
    assert "oracle" in report


def test_metadata_chooses_puzzles_order_and_prompt(teacher):
    Path("prompt.txt").write_text("{Make} 24.\nInput: {input}\n")
    metadata = json.dumps({"puzzles": "fresh", "shuffle": True, "template": "prompt.txt"})
    options = ("--tasks", "game24_cot", "--limit", 3, "--metadata", metadata)
    run(*chat_server(teacher.url, "fake"), *options)
    puzzles = [row["doc"]["puzzle"] for row in samples("out")]
    assert list(map(identity, puzzles)) == select("fresh")[:3] != puzzles
    assert sorted(teacher.answered) == sorted(f"{{Make}} 24.\nInput: {p}\n" for p in puzzles)


def test_a_real_server_is_scored(real_server):
    options = ("--tasks", "game24_cot", "--limit", 2, "--gen_kwargs", "max_gen_toks=20")
    assert "success" in run(*chat_server(real_server, INSTRUCT), *options)
    assert all(row["resps"][0][0] for row in samples("out"))


def test_every_row_of_the_default_dataset_fits_the_recipes():
    run("game24", "synthesize", "--out", "data")
    tokenizer = AutoTokenizer.from_pretrained(INSTRUCT)
    rows = read_lines("data/train.jsonl") + read_lines("data/validation.jsonl")
    encoded = tokenizer([row["prompt"] + row["completion"] for row in rows])["input_ids"]
    assert max(map(len, encoded)) < 2048


def test_the_longest_prompt_and_the_budget_fit_2048_tokens():
    tokenizer = AutoTokenizer.from_pretrained(INSTRUCT)
    messages = [{"role": "user", "content": prompt("12 13 14 15")}]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    assert len(tokenizer(text)["input_ids"]) + RESPONSE_BUDGET <= 2048
