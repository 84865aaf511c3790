"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path, Option(help="Folder for the results.")]
Puzzles = Annotated[
    str, Option(help="test, validation, train, all, fresh, ranks such as 1-100, or a file.")
]
HoldOut = Annotated[
    str | None, Option(metavar="RANKS", help="Further puzzles to keep out, such as 1263-1362.")
]
Limit = Annotated[int | None, Option(min=1, help="Use only the first so many puzzles.")]
Rows = Annotated[int, Option(min=1, help="Rows for the search teacher to write.")]
Chat = Annotated[bool, Option("--chat", help="Apply the model's chat template.")]
