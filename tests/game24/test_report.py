import csv
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from checker import select
from tests.commands import refused, run, write_lines
from tests.reports import log

NAME = "=1+1|<script>window.ran=1</script>"
MARKUP = "</script><img src=x onerror='window.ran=1'>"
PUZZLES = select("1-10")


def report(*paths):
    run("game24", "report", *paths, "--out", "out")
    return json.loads(Path("out/leaderboard.json").read_text())["rows"]


@pytest.fixture
def mixed():
    slip = f"{MARKUP}\n4 * 6 = 25 (left: 1 1 25)\n25 - 1 = 24 (left: 1 24)"
    rows = log("good", PUZZLES) + log(NAME, PUZZLES, lambda _: slip) + log("few", PUZZLES[:3])
    return report(write_lines("log.jsonl", rows))


def test_rows_rank_together_only_on_the_same_puzzles(mixed):
    assert [(row["model"], row["puzzles"], row["success"]) for row in mixed] == [
        ("good", 10, 1),
        (NAME, 10, 0),
        ("few", 3, 1),
    ]
    assert mixed[1]["p_against_first"] == pytest.approx(2 / 2**10)
    command = ("game24", "report", "log.jsonl", "--out", "out", "--compare")
    assert "+100.0 points" in run(*command, 1, 2)
    assert "on the 3 puzzles that they share" in run(*command, 1, 3)


def test_names_stay_text_in_markdown_and_csv(mixed):
    markdown = Path("out/leaderboard.md").read_text()
    assert "<script>" not in markdown
    assert {line.count("|") for line in markdown.splitlines() if "| cot |" in line} == {19}
    with Path("out/leaderboard.csv").open() as file:
        assert [row["model"] for row in csv.DictReader(file)][1] == f"'{NAME}"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_sorts_and_opens_a_response(mixed):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(Path("out/index.html").resolve().as_uri())
        board = page.locator(".board").first
        models = board.locator("tbody td:nth-child(2)")
        assert models.all_inner_texts() == ["good", NAME]
        board.get_by_text("Success %").click()
        assert models.all_inner_texts() == [NAME, "good"]
        board.locator("select").select_option("1 1 4 6")
        assert board.locator("mark").inner_text().strip() == "4 * 6 = 25 (left: 1 1 25)"
        assert MARKUP in board.locator("pre").last.inner_text()
        assert page.evaluate("window.ran") is None
        assert [url for url in requested if not url.startswith("data:")] == [page.url]


def test_a_model_that_trained_on_the_puzzles_is_flagged(tiny_model):
    shutil.copytree(tiny_model, "model")
    manifest = {"format_version": 1, "teacher": "search", "puzzles": {"train": PUZZLES[:2]}}
    Path("model/manifest.json").write_text(json.dumps(manifest))
    output = run(
        "game24", "eval", "model", "--puzzles", "1-3", "--max-tokens", 2, "--out", "scores"
    )
    assert "trained on 2 of these puzzles" in output


def test_an_empty_folder_or_a_foreign_file_is_named():
    Path("empty").mkdir()
    Path("notes.csv").write_text("a,b\n1,2\n")
    for path in ("empty", "notes.csv", "missing"):
        assert path in refused("game24", "report", path, "--out", "out")
    assert not Path("out").exists()
