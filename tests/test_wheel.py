from pathlib import Path
from zipfile import ZipFile

from tests.commands import run

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_data_files_and_puts_the_tasks_where_lm_eval_looks():
    run("uv", "build", "--wheel", "--out-dir", ".", ROOT)
    assert {
        "lm_eval/tasks/game24/game24_onestep_tot.yaml",
        "lm_eval/tasks/game24/_greedy_yaml",
        "checker/games/data/ranked.txt",
        "lm_eval/tasks/game24/countdown_onestep_tot.yaml",
        "checker/games/data/cd4.txt",
        "game24/comparison/paper.yaml",
        "trl_recipes/paper.yaml",
        "game24_distill.pth",
        "game24/report/templates/page.js",
    } <= set(ZipFile(next(Path().glob("*.whl"))).namelist())
