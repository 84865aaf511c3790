"""Models against methods, as tables that pdfLaTeX compiles with no package."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from textwrap import wrap

from game24.report.boards import Board
from game24.report.matrix import Matrix, MatrixCell, matrix_of, note_letters

# In points: the room beside a model's name on an article's page, a character, and a column's gap.
_ROOM, _CHARACTER, _GAP = 240, 5, 10
_PREAMBLE = "% Written by game24-distill. \\input it, with or without booktabs.\n" + "".join(
    f"\\providecommand{{\\{rule}rule}}{{\\hline}}\n" for rule in ("top", "mid", "bottom")
)
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "-[]*`'!?"},  # or they might join what stands beside them
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "{''}",
    "“": "{``}",
    "”": "{''}",
    "…": r"\ldots{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327", "`'^~\"vc", strict=True))
_BREAKS_AFTER = "/_-"


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character] + r"\allowbreak{}" * (character in _BREAKS_AFTER)
    if " " <= character <= "~":
        return character + r"\allowbreak{}" * (character in _BREAKS_AFTER)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if re.fullmatch("[A-Za-z]", letter) and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"  # pdfLaTeX stops at a character that it has no font for


def escaped(text: str) -> str:
    return "".join(map(_character, " ".join(text.split())))


def _cell(cell: MatrixCell | None) -> str:
    if cell is None:
        return "--"
    text = f"\\textbf{{{cell.success}}}" if cell.best else cell.success
    if cell.spread:
        text += f"\\,$\\pm$\\,{cell.spread}"
    letters = ",".join(map(note_letters, cell.notes))
    return text + (f"\\rlap{{\\textsuperscript{{{letters}}}}}" if letters else "")


def _heading_lines(method: str) -> list[str]:
    return [line for part in method.split(", ") for line in wrap(part, 11)]


def _column_groups(matrix: Matrix) -> Iterator[slice]:
    """The methods that fit side by side. Any others go into a further part of the table."""
    start, used = 0, 0
    for index, method in enumerate(matrix.methods):
        spread = any(cell.spread for _, cells in matrix.lines if (cell := cells[index]))
        longest = max([10 if spread else 5, *map(len, _heading_lines(method))])
        if used + (width := _GAP + _CHARACTER * longest) > _ROOM:
            yield slice(start, index)
            start, used = index, 0
        used += width
    yield slice(start, None)


def _tabular(matrix: Matrix, columns: slice) -> Iterator[str]:
    methods = matrix.methods[columns]
    headings = (
        r"\begin{tabular}[b]{@{}c@{}}"
        + r"\\".join(map(escaped, _heading_lines(method)))
        + r"\end{tabular}"
        for method in methods
    )
    yield rf"\begin{{tabular}}{{p{{0.27\linewidth}}{'c' * len(methods)}}}"
    yield r"\toprule"
    yield " & ".join(["Model", *headings]) + r" \\"
    yield r"\midrule"
    for name, cells in matrix.lines:
        if any(cells[columns]):
            yield (
                " & ".join([rf"\raggedright {escaped(name)}", *map(_cell, cells[columns])]) + r" \\"
            )
    yield r"\bottomrule"
    yield r"\end{tabular}\par\medskip"


def _table(board: Board, matrix: Matrix, label: str) -> Iterator[str]:
    cells = [cell for _, line in matrix.lines for cell in line if cell]
    caption = escaped(f"Success (%) by model and method. {board.heading}.")
    if any(cell.spread for cell in cells):
        caption += r" $\pm$ is the standard deviation over seeds."
    if any(cell.best for cell in cells):
        caption += " The best of a column is in bold."
    yield from (
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{5pt}\renewcommand{\arraystretch}{1.2}",
        rf"\caption{{{caption}}}",
    )
    yield rf"\label{{tab:{label}}}\medskip"
    for columns in _column_groups(matrix):
        yield from _tabular(matrix, columns)
    for number, note in enumerate(matrix.notes, 1):
        yield rf"{{\footnotesize\textsuperscript{{{note_letters(number)}}}\,{escaped(note)}.}}"
    yield "\\end{table}\n"


def as_latex(boards: Sequence[Board]) -> str:
    lines = [_PREAMBLE]
    for board in boards:
        if (matrix := matrix_of(board)).lines:
            lines += _table(board, matrix, board.key)
    return "\n".join(lines)
