"""`import game24`, on paths given as strings."""

from importlib.metadata import version

import game24
from tests.commands import run


def test_the_functions_do_what_the_commands_do(teacher):
    assert game24.check("3 7 -> 21", game24.solve("3 7 -> 21")).solved
    model = game24.ServedModel(base_url=teacher.url)
    asked = game24.Synthesis("onestep", game=game24.COUNTDOWN, limit=3, served=model)
    assert game24.synthesize("runs/data", asked).run.used.calls == 3
    assert game24.tot(model, "runs/tot", limit=1, breadths=[1]).responses[0].verdict().solved
    scores = game24.evaluate(model, "runs/scores", game24.Scoring(limit=2))
    assert (scores.boards[0].rows[0].success, scores.used.calls) == (1, 2)
    assert [row.verdict.solved for row in game24.check_responses("runs")] == [True] * 6
    assert game24.write_report(["runs"], "report").page.is_file()
    assert run("game24", "check", "runs").count("(100.0%)") == 3


def test_the_version():
    assert run("game24", "--version") == f"game24-distill {version('game24-distill')}\n"
