import pytest

from tests.commands import write_lines
from trl_recipes import recipes


@pytest.fixture
def recipe(tiny_model):
    here = {"model_name_or_path": tiny_model, "use_cpu": True, "bf16": False}
    return recipes.load("smollm2-135m-cpu") | here


@pytest.fixture
def sums(tmp_path):
    """A dataset of 24 short rows of one length, which is quick to train on and compiles once."""
    rows = [
        {"prompt": f"{n}+{n}=", "completion": str(2 * n), "puzzle": "1 1 4 6"}
        for n in range(10, 34)
    ]
    write_lines(tmp_path / "train.jsonl", rows)
    return tmp_path
