"""What stands on which board, and what a row says of itself."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from checker import Game24Error, Puzzle, select
from checker.games import countdown
from game24.report.boards import compare
from game24_records.lineage import Lineage
from tests.commands import game24, write_lines
from tests.reports import boards_of, lm_eval_output, log, pick, rows_of, solving
from tests.solutions import worked_solution

TEST, FEW = select("test"), select("1-10")
RIGHT, WRONG = "Answer: 4 * 6 * 1 * 1", "Answer: 4 + 6 + 1 + 1"


def failed(model, puzzles):
    return log(model, puzzles, lambda _: None, error="HTTP 500")


def test_a_run_is_ranked_on_the_test_set_whenever_it_covers_it():
    lines = [
        *log("wide", select("851-1050"), solving(TEST[:60])),
        *log("one lost", TEST[1:], solving(TEST[:71])),
        *failed("one lost", TEST[:1]),
        *log("half", TEST[::2]),
        *failed("down", TEST),
    ]
    rows = rows_of(write_lines("log.jsonl", lines))
    assert pick(rows, "board", "model", "solved", "missing", "ranked") == [
        ("Test: 100 puzzles", "one lost", 70, 1, True),
        ("Test: 100 puzzles", "wide", 60, 0, True),
        ("Test: 100 puzzles", "half", 50, 50, False),
        ("Test: 100 puzzles", "down", 0, 100, False),
        ("200 puzzles of ranks 851-1050", "wide", 60, 0, True),
    ]
    assert pick(rows[3:], "success", "failed_requests", "split") == [
        (None, 100, "test"),
        (0.3, 0, "other"),
    ]
    lost, _, half, down, wide = (row for board in boards_of("log.jsonl") for row in board.rows)
    assert compare(lost, wide)[:2] == (99, pytest.approx(11 / 99))
    assert compare(half, wide) == pytest.approx((50, 0.4, 2 / 2**20))
    with pytest.raises(Game24Error, match="none of the same puzzles"):
        compare(down, wide)


def test_countdown_has_boards_of_its_own_and_draws_no_puzzles(monkeypatch):
    monkeypatch.setattr(countdown, "_drawn", None)
    cd4, cd5 = select("cd4"), select("cd5")
    lines = log("a", cd4, solving(cd4[:9])) + log("b", cd5[:200], solving(())) + log("c", TEST)
    lines += log("d", [f"{n} 2 3 -> 500" for n in range(150)], lambda _: "")
    assert pick(rows_of(write_lines("log.jsonl", lines)), "game", "board", "set", "split") == [
        ("game24", "Test: 100 puzzles", "test", "test"),
        ("countdown", "cd4: 1,000 puzzles", "cd4", "test"),
        ("countdown", "200 puzzles of cd5", None, "test"),
        ("countdown", "150 puzzles", None, "other"),
    ]


def test_a_validation_set_is_recognised():
    lines = log("a", select("cd4-validation"), lambda _: "")
    assert pick(rows_of(write_lines("log.jsonl", lines)), "set", "split") == [
        ("cd4-validation", "validation")
    ]


def test_a_puzzle_that_cd3_repeats_counts_as_in_lm_eval(teacher):
    cd3 = select("cd3")
    counts = Counter(Puzzle.parse(puzzle).identity for puzzle in cd3)
    repeated = {puzzle for puzzle in cd3 if counts[Puzzle.parse(puzzle).identity] > 1}
    respond = solving(repeated)
    teacher.reply = lambda prompt: respond(prompt.rpartition("Input: ")[2].strip())
    game24("eval", "m", "--base-url", teacher.url, "--puzzles", "cd3", "--out", "out")
    results = json.loads(next(Path("out").rglob("results_*.json")).read_text())["results"]
    theirs = results["countdown_onestep_tot"]["success,none"]
    assert theirs > sum(count > 1 for count in counts.values()) / len(counts)
    once_each = write_lines("log.jsonl", log("log", dict.fromkeys(cd3), respond))
    assert pick(rows_of("out", once_each), "set", "success", "puzzles") == 2 * [
        ("cd3", pytest.approx(theirs), 1000)
    ]


def test_failures_are_placed_for_any_hand_size():
    steps = "1 + 2 = 3 (left: 3 3 4 5)\n3 + 3 = 6 (left: 4 5 6)\n4 + 5 = 9 (left: 6 9)\n"
    endings = [
        (f"{steps}6 + 9 = 16 (left: 16)\nAnswer: 1 + 2 + 3 + 4 = 15", "stop"),
        (f"{steps}6 + 9 = 15 (left: 15)\nAnswer: 1 + 2 + 3 + 4 = 15", "stop"),
        ("Answer: 1 * 2 + 3 + 4 + 5", "stop"),
        (steps, "length"),
    ]
    puzzle = "1 2 3 4 5 -> 15"
    lines = [{"puzzle": puzzle, "response": text, "finish": end} for text, end in endings]
    (row,) = rows_of(write_lines("log.jsonl", lines))
    assert row["failures"] == {"step_4": 1, "answer_line": 1, "no_path": 1, "cut_off": 1}
    assert (row["false_claims"], row["cut_off"]) == (3, 1)


def test_cut_offs_are_unknown_where_no_ending_is_recorded():
    lines = log("silent", FEW) + log("stating", FEW, finish="stop")
    assert pick(rows_of(write_lines("log.jsonl", lines)), "cut_off") == [(None,), (0,)]


def test_one_served_run_gives_its_controls_cut_offs_vote_and_oracle(teacher):
    teacher.reply, teacher.finish = lambda _: "Let me see", "length"
    output = game24(
        *("eval", "m", "--base-url", teacher.url, "--tasks", "game24_cot_sc"),
        *("--samples", 2, "--limit", 3, "--shots", 2, "--system", "Be brief", "--seed", 7),
        *("--gen-kwargs", "top_p=0.9", "--allow-cut-offs", "--out", "out"),
    )
    assert "3 failed where a reply was cut off: a larger --max-tokens" in output
    assert "shots 2, system “Be brief”" in output
    vote, oracle = rows_of("out")
    assert (vote["cut_off"], vote["backend"], oracle["oracle"]) == (3, "served", True)
    controls = {"shots": 2, "system": "Be brief", "temperature": 0.7, "top_p": 0.9, "seed": 7}
    assert vote["settings"].items() >= controls.items()
    assert vote["run_version"] == vote["version"]
    assert Path(vote["source"]).is_file()


@pytest.mark.parametrize("pickers", [["vote"], ["oracle"], ["vote", "oracle"]])
def test_one_set_of_samples_gives_the_vote_the_oracle_and_pass_at_k(pickers):
    samples = [("1 1 4 6", [WRONG, WRONG, RIGHT, "no"])]
    rows = rows_of(*(lm_eval_output(picker, samples, picker=picker) for picker in pickers))
    assert pick(rows, "method", "success", "oracle", "pass_at_k") == [
        ("cot_best_of_k_oracle (k=4)", 1, True, {1: 0.25, 2: 0.5, 4: 1}),
        ("cot_sc (k=4)", 0, False, {1: 0.25, 2: 0.5, 4: 1}),
    ]


def test_what_a_row_is_comes_from_its_fields_and_not_its_name():
    lines = log("a", FEW, method="assisted_oracle") + log("b", FEW, assisted=True, oracle=True)
    rows = rows_of(write_lines("log.jsonl", lines))
    assert pick(rows, "assisted", "oracle") == [(False, False), (True, True)]


def test_results_that_name_no_game_are_five_shot_game24():
    samples = [(puzzle, [worked_solution(puzzle)]) for puzzle in TEST]
    logged, unlogged = rows_of(
        lm_eval_output("logged", samples), lm_eval_output("unlogged", samples, logged=False)
    )
    assert (logged["game"], logged["set"], logged["settings"]["shots"]) == ("game24", "test", 5)
    assert (unlogged["set"], unlogged["success"]) == ("test", 0.25)
    assert unlogged["notes"] == "not rescored"


def test_refused_settings_are_shown_and_keys_are_not():
    config = {"seed": 3, "refused_settings": ["seed"], "model_args": "api_key=SECRET,dtype=half"}
    (row,) = rows_of(lm_eval_output("out", [("1 1 4 6", [RIGHT])], config=config))
    assert (row["settings"]["refused"], row["settings"]["dtype"]) == (["seed"], "half")
    assert "seed" not in row["settings"]
    assert "SECRET" not in json.dumps(row)


@pytest.mark.parametrize(
    ("trained", "notes"),
    [("1 2 3 90 -> 96", "trained on 1 of the held-out targets"), ("1 5 90 -> 96", "")],
)
def test_training_on_a_held_out_target_is_marked(trained, notes):
    lineage = Lineage(("search",), frozenset([Puzzle.parse(trained)])).as_dict()
    samples = [("86 28 13 31 -> 96", [""])]
    folder = lm_eval_output("out", samples, game="countdown", lineage=lineage)
    assert pick(rows_of(folder), "teacher", "notes") == [("search", notes)]


def test_rows_show_what_sets_them_apart():
    usual = {"temperature": 0.7, "max_tokens": 100}
    changes = [{}, {"temperature": 1}, {"generation": {"top_p": 0.5}}]
    lines = [line for change in changes for line in log("m", FEW, settings=usual | change)]
    write_lines("a.jsonl", log("bare", FEW, solving(FEW[:2])))
    write_lines("b.jsonl", log("bare", FEW, solving(FEW[:1])))
    shutil.copy("b.jsonl", "copy of b.jsonl")
    write_lines("m.jsonl", lines)
    assert [row["label"] for row in rows_of(".")] == [
        "m, cot, temperature 0.7, no top p",
        "m, cot, temperature 1, no top p",
        "m, cot, temperature 0.7, top p 0.5",
        "bare, cot, from a.jsonl",
        "bare, cot, from b.jsonl",
    ]


def test_seeds_of_one_setting_give_one_row_with_their_spread():
    for seed, solved in enumerate((2, 4, 6)):
        write_lines(f"{seed}.jsonl", log("m", FEW, solving(FEW[:solved]), settings={"seed": seed}))
    (row,) = rows_of(".")
    assert (row["success"], row["seed_spread"]) == pytest.approx((0.4, 0.2))
    assert (row["success_by_seed"], row["settings"]["seed"]) == ([0.2, 0.4, 0.6], [0, 1, 2])


def test_students_that_are_given_one_name_are_seeds_of_one_row():
    for name, solved in (("first", 2), ("second", 4)):
        write_lines(f"{name}.jsonl", log(name, FEW, solving(FEW[:solved])))
    write_lines("two.jsonl", log("a", FEW) + log("b", FEW))
    names = {"first.jsonl": "student", "second.jsonl": "student", "two.jsonl": "pair"}
    assert pick(rows_of(".", names=names), "model", "success_by_seed") == [
        ("pair (a)", []),
        ("pair (b)", []),
        ("student", [0.2, 0.4]),
    ]
    with pytest.raises(Game24Error, match="none is named 'student'"):
        rows_of("two.jsonl", names=names)


def test_the_recorded_counts(shared):
    rows = rows_of(shared / "recorded")
    whole = {row["label"]: row["solved"] for row in sorted(rows, key=lambda row: row["samples"])}
    assert sorted(whole.values()) == [3, 11, 62, 69, 207, 210, 309]
    assert [row["set"] for row in rows].count("test") == 7
