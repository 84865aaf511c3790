"""The leaderboard: any mix of runs, rescored from their raw text."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from checker import Game24Error
from game24.judging import uncollected
from game24.report.boards import Board, BoardRow, rank
from game24.report.figures import draw
from game24.report.latex import as_latex
from game24.report.page import OVERFLOW_FOLDER, render
from game24.report.sources import Names, find_sources
from game24.report.tables import as_csv, as_json, as_markdown
from game24_records.fields import Fields
from game24_records.files import PathLike, write_json, write_text
from game24_records.folders import claim


@dataclass(frozen=True)
class Report:
    boards: list[Board]
    skipped: list[str]  # why each foreign file in a folder was passed over
    page: Path

    @property
    def rows(self) -> list[BoardRow]:
        return [row for board in self.boards for row in board.rows]


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # this report may have fewer than the last
    for name, content in files.items():
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


@uncollected()
def write_report(
    paths: Sequence[PathLike],
    out: PathLike,
    *,
    fields: Fields | None = None,
    names: Names | None = None,
) -> Report:
    """Write the page, tables and figures. `out` may hold an earlier report, and nothing else.

    `names` gives a name to the rows from a path.
    """
    sources, out = find_sources(paths, fields, names), Path(out)
    if not sources.runs:
        raise Game24Error(f"{', '.join(map(str, paths))}: no scores or responses to report")
    boards = rank(sources.runs)
    with claim(out, {"command": "report"}):
        pictures = list(draw(boards, sources.losses))
        page = render(boards, pictures)
        images = {f"{p.name}.svg": p.svg for p in pictures} | {
            f"{p.name}.png": p.png for p in pictures
        }
        _replace_folder(out / "figures", images)
        _replace_folder(out / OVERFLOW_FOLDER, page.overflow)
        write_text(out / "leaderboard.md", as_markdown(boards))
        write_text(out / "leaderboard.tex", as_latex(boards))
        write_text(out / "leaderboard.csv", as_csv(boards))
        write_json(out / "leaderboard.json", as_json(boards))
        write_text(out / "index.html", page.html)
    return Report(boards, sources.skipped, out / "index.html")
