"""The command, and the files that it writes."""

import csv
import json
import shutil
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

from checker import select
from game24.report.figures import draw, label_offsets, series_of
from game24.report.latex import as_latex
from game24.report.matrix import matrix_of
from tests.commands import game24, refusal, run, write_lines
from tests.reports import boards_of, log, solving

NAME = "=1+1|<script>window.ran=1</script>"
PUZZLES = select("1-10")
RELEASED_FIELDS = (
    "row board model method teacher puzzles samples solved success low high sound_steps calls "
    "tokens cost nodes p_against_first notes"
)


@pytest.fixture
def mixed():
    lines = log("good", PUZZLES) + log(NAME, PUZZLES, solving(())) + log("few", PUZZLES[:3])
    return write_lines("log.jsonl", lines)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("game24.report.draw", lambda *_: ())


def test_any_two_rows_compare_on_the_puzzles_that_they_share(mixed):
    output = run("game24", "report", mixed, "--out", "out", "--compare", 3, 2)
    assert "+100.0 points, paired p = 0.25, on the 3 puzzles that they share" in output
    rows = json.loads(Path("out/leaderboard.json").read_text())["rows"]
    assert [(row["model"], row["puzzles"], row["success"]) for row in rows] == [
        ("good", 10, 1),
        (NAME, 10, 0),
        ("few", 3, 1),
    ]
    assert rows[1]["p_against_first"] == pytest.approx(2 / 2**10)
    assert " ".join(rows[0]).startswith(RELEASED_FIELDS)


def test_names_stay_text_in_markdown_and_csv(mixed, no_figures):
    game24("report", mixed, "--out", "out")
    markdown = Path("out/leaderboard.md").read_text()
    assert "<script>" not in markdown
    assert len({line.count("|") for line in markdown.splitlines() if "| cot |" in line}) == 1
    with Path("out/leaderboard.csv").open() as file:
        assert [row["model"] for row in csv.DictReader(file)][1] == f"'{NAME}"


def test_a_path_can_be_given_a_name(no_figures):
    write_lines("lr=1.jsonl", log("model", PUZZLES))
    assert "b=5 run" in game24("report", ".", "--name", "lr=1.jsonl=b=5 run", "--out", "out")
    assert "PATH=NAME" in refusal("report", ".", "--name", "missing=run", "--out", "out")


def test_a_log_of_failed_requests_alone_gives_a_report():
    write_lines("log.jsonl", log("down", PUZZLES, lambda _: None, error="HTTP 500"))
    assert "10 failed requests left out" in game24("report", "log.jsonl", "--out", "out")


def test_published_figures_are_those_of_the_games_in_the_report(no_figures):
    game24("report", write_lines("log.jsonl", log("m", ["15 44 79 -> 50"])), "--out", "out")
    reported = json.loads(Path("out/leaderboard.json").read_text())["reported"]
    assert {figure["game"] for figure in reported} == {"countdown"}
    assert "Beyond Autoregression" in Path("out/index.html").read_text()


def test_models_stand_against_methods():
    lines = [
        *log("a", PUZZLES, method="tot_bfs_b10"),
        *log("a", PUZZLES, solving(PUZZLES[:5]), method="tot_bfs_b3"),
        *log("a", PUZZLES, solving(PUZZLES[:2]), method="io"),
        *log("b", PUZZLES, solving(PUZZLES[:1]), method="io"),
        *log("c", PUZZLES[:5], method="io"),
    ]
    matrix = matrix_of(*boards_of(write_lines("log.jsonl", lines)))
    assert matrix.methods == ["IO", "ToT, b=3", "ToT, b=10"]
    assert [(name, [c and (c.success, c.best) for c in cells]) for name, cells in matrix.lines] == [
        ("a", [("20.0", True), ("50.0", False), ("100.0", False)]),
        ("b", [("10.0", False), None, None]),
        ("c", [("100.0", False), None, None]),
    ]
    assert matrix.notes == ["on 5 of the 10 puzzles"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_the_latex_compiles_fits_the_page_and_keeps_names_as_text():
    names = [
        r"\typeout{RAN}",
        "[1em] 5% & $x^2_#~ {",
        "^^5ctypeout{RAN}",
        "*Café 模型 ☃ <|>",
        "a/b-" * 15,
    ]
    lines = [
        line
        for number, name in enumerate(names)
        for method in ("io", "cot", "onestep_tot", "tot_bfs_b1", "tot_bfs_b5", names[0])
        for seed in range(2)
        for line in log(
            name,
            PUZZLES,
            solving(PUZZLES[: number + seed]),
            method=method,
            settings={"seed": seed, "system": names[1]},
        )
    ]
    Path("table.tex").write_text(as_latex(boards_of(write_lines("log.jsonl", lines))))
    Path("paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{table}\end{document}"
    )
    command = ("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
    compiled = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout
    assert "RAN" not in compiled.stdout
    assert "Overfull" not in compiled.stdout
    assert r"\textbf{45.0}\,$\pm$\,7.1" in Path("table.tex").read_text()


def test_a_row_keeps_its_colour_and_a_figure_says_which_rows_it_lacks():
    lines = log("bare", PUZZLES) + log("counted", PUZZLES, solving(()), usage={"tokens": 50})
    boards = boards_of(write_lines("log.jsonl", lines))
    bare, counted = (series.colour for series in series_of(boards).values())
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figures = {picture.name: picture.svg.decode() for picture in draw(boards, {})}
    assert bare in figures["nodes"] and counted in figures["nodes"]
    assert bare not in figures["tokens"] and counted in figures["tokens"]
    assert "no token counts: #1" in "".join(ElementTree.fromstring(figures["tokens"]).itertext())


def test_the_labels_of_crowded_points_do_not_collide():
    points = [(100 + n % 3, 10) for n in range(20)]
    places = [(x + a, y + b) for (x, y), (a, b) in zip(points, label_offsets(points), strict=True)]
    assert all(abs(a - x) > 16 or abs(b - y) > 11 for (a, b), (x, y) in combinations(places, 2))


def test_a_model_that_trained_on_the_puzzles_is_flagged(tiny_model):
    shutil.copytree(tiny_model, "model")
    manifest = {"format_version": 1, "teacher": "search", "puzzles": {"train": PUZZLES[:2]}}
    Path("model/manifest.json").write_text(json.dumps(manifest))
    output = game24("eval", "model", "--puzzles", "1-3", "--max-tokens", 2, "--out", "scores")
    assert "trained on 2 of these puzzles" in output


def test_an_empty_folder_or_a_foreign_file_is_named():
    Path("empty").mkdir()
    Path("notes.csv").write_text("a,b\n1,2\n")
    for path in ("empty", "notes.csv", "missing"):
        assert path in refusal("report", path, "--out", "out")
    assert not Path("out").exists()
