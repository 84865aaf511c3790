import json
import shutil
from pathlib import Path

import pytest

from checker import Puzzle
from game24_records.lineage import lineage_of, record_training
from game24_records.manifests import Manifest

FIRST, SECOND = map(Puzzle.parse, ("1 1 4 6", "3 5 9 -> 42"))


def folder(name, **files):
    Path(name).mkdir()
    for stem, content in files.items():
        Path(name, f"{stem}.json").write_text(json.dumps(content))
    return Path(name)


@pytest.fixture
def student():
    record_training(folder("student", config={}), "hub/base", taught("search", FIRST))


def taught(teacher, puzzle):
    return Manifest(teacher, train_puzzles=frozenset([puzzle]))


def test_a_student_of_a_student_has_had_both_teachers(student):
    record_training(folder("second", config={}), "student", taught("gpt-4o", SECOND))
    shutil.rmtree("student")
    lineage = lineage_of("second")
    assert (lineage.teacher, lineage.puzzles) == ("search, then gpt-4o", {FIRST, SECOND})


def test_an_adapter_and_another_trainers_output_inherit(student):
    folder("adapter", adapter_config={"base_model_name_or_path": "student"})
    shutil.copy("student/config.json", folder("tuned"))
    assert lineage_of("adapter") == lineage_of("tuned") == lineage_of("student")
    assert lineage_of("tuned").puzzles == {FIRST}


def test_a_student_from_the_hub_is_known_by_its_name(student, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "cache")
    shutil.copytree("student", "cache/models--me--student/snapshots/abc")
    Path("cache/models--me--student/refs").mkdir()
    Path("cache/models--me--student/refs/main").write_text("abc")
    assert lineage_of("me/student").teacher == "search"


@pytest.mark.parametrize("content", ['{"format_version": 3, "name": "app"}', "[1]", "not JSON"])
def test_another_tools_manifest_is_passed_over(content):
    (folder("model") / "manifest.json").write_text(content)
    assert lineage_of("model").teacher is None
