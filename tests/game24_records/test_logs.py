"""Logs as other tools write them, through `game24 check`."""

import json
from pathlib import Path

import pytest

from tests.commands import game24, refusal, write_lines
from tests.solutions import prompt

RIGHT = "Answer: 79 + 15 - 44"
ASKED = "Using the numbers [15, 44, 79], write an equation that equals 50."
POSED = {"nums": [15, 44, 79], "target": 50}


def said(role, content):
    return {"role": role, "content": content}


def verdicts(*options):
    return list(map(json.loads, game24("check", "log", "--json", *options).splitlines()))


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        (POSED | {"completion": RIGHT}, []),
        (POSED | {"completion": [said("assistant", [{"type": "text", "text": RIGHT}])]}, []),
        ({"prompt": prompt("15 44 79 -> 50"), "completion": RIGHT}, []),
        ({"messages": [said("user", ASKED), said("assistant", RIGHT)]}, []),
        ({"input": ASKED, "response": RIGHT}, []),
        ({"input": "15,44,79,50", "output": RIGHT}, ["target_last=input", "response=output"]),
        (
            {"meta": {"Hand": [15, 44, 79], "aim": 50}, "choices": [{"text": RIGHT}]},
            ["puzzle=meta.hand,target=meta.aim", "response=choices.0.text"],
        ),
    ],
)
def test_other_layouts(row, fields):
    write_lines("log", [row])
    (verdict,) = verdicts(*(f"--field={field}" for field in fields))
    assert (verdict["puzzle"], verdict["solved"]) == ("15 44 79 -> 50", True)


def test_a_csv_with_its_own_column_names():
    Path("log").write_text(f"Hand;Aim;Said\n15 44 79;50;{RIGHT}\n")
    assert "Hand;Aim;Said" in refusal("check", "log")
    assert verdicts("--field", "puzzle=hand,target=aim,response=said")[0]["solved"]


def test_a_refusal_lists_the_keys():
    write_lines("log", [POSED | {"generation": RIGHT}])
    assert "`nums`, `target`, `generation`: name the right one with --field response=" in refusal(
        "check", "log"
    )


def test_our_own_datasets_load(dataset):
    assert "(100.0%)" in game24("check", dataset / "validation.jsonl")


def test_a_cut_off_and_a_failure_are_no_wrong_answers():
    rows = [{"response": "79 + 15", "finish_reason": end} for end in ("length", "error", "stop")]
    write_lines("log", [POSED | row for row in rows])
    assert [verdict.get("reason") for verdict in verdicts()] == ["cut_off", None, "no_answer"]
    assert "--max-tokens" in game24("check", "log")


@pytest.mark.parametrize("damage", [b"3 \xd7 8", b"3 \xc3"], ids=["stray", "cut"])
def test_a_damaged_byte_is_refused_with_its_line(damage):
    whole = "puzzle,response\n1 1 4 6,Answer: 4 × 6 × 1 × 1\n1 1 3 8,Answer: ".encode()
    Path("log").write_bytes(whole + damage)
    assert "line 3: a byte is damaged" in refusal("check", "log")
