"""The games: their puzzle sets, splits and prompts."""

from collections.abc import Iterable

from checker.errors import Game24Error
from checker.games.countdown import COUNTDOWN
from checker.games.game import Game
from checker.games.game24 import GAME24
from checker.puzzle import Puzzle

__all__ = ["COUNTDOWN", "GAME24", "GAMES", "Game", "game_named", "game_of", "select"]

# The default comes first, and a game before any that admits its puzzles too.
GAMES: dict[str, Game] = {game.name: game for game in (GAME24, COUNTDOWN)}


def game_named(name: str) -> Game:
    if name not in GAMES:
        raise Game24Error(f"no game {name!r}: choose from {', '.join(GAMES)}")
    return GAMES[name]


def game_of(puzzles: Iterable[Puzzle], wanted: Game | None = None) -> Game:
    """The wanted game, which must admit all of these puzzles, or else the first that does."""
    distinct = dict.fromkeys(puzzles)
    suited = next(game for game in GAMES.values() if all(map(game.admits, distinct)))
    if wanted and (other := next((p for p in distinct if not wanted.admits(p)), None)):
        raise Game24Error(
            f"{other} is no {wanted.title} puzzle: use --game {suited.name}, or the "
            f"{suited.name}_ tasks"
        )
    return wanted or suited


def select(selection: str, game: str | None = None) -> list[str]:
    """The text of each puzzle of a set such as `test` or `cd4`, or of ranks such as `1-10,50`."""
    knowing = (candidate for candidate in GAMES.values() if candidate.names(selection))
    chosen = game_named(game) if game else next(knowing, GAME24)
    return list(map(str, chosen.select(selection)))
