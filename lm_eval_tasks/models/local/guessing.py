"""Guess how a response goes on, from what followed the same few tokens in any response so far."""

from collections import defaultdict
from collections.abc import Iterator

MEMORY = 24  # the most tokens that it looks back
_CONTEXTS = (MEMORY, 12, 8, 6, 5, 4, 3, 2, 1)
_LONGEST_STREAK = 3
_MOST_REMEMBERED = 1_000_000

_Context = tuple[int, ...]
_Evidence = tuple[int, int, bool]  # a context's length, its streak, and whether it is the row's own


class Guesser:
    """Learns as it goes how often each kind of evidence proves right."""

    def __init__(self) -> None:
        # What last followed a context, how many times running, and in which row.
        self._followers: dict[_Context, tuple[int, int, int]] = {}
        self._records: dict[_Evidence, list[int]] = defaultdict(lambda: [1, 2])  # right, of all

    def _recall(self, row: int, recent: _Context) -> Iterator[tuple[int, list[int]]]:
        for length in _CONTEXTS:
            if seen := self._followers.get(recent[-length:]):
                token, streak, source = seen
                yield token, self._records[length, streak, source == row]

    def learn(self, row: int, tokens: list[int], actual: int) -> None:
        """Take note of the token that followed these."""
        if len(self._followers) > _MOST_REMEMBERED:
            self._followers.clear()
        recent = tuple(tokens[-MEMORY:])
        for token, record in self._recall(row, recent):
            record[0] += token == actual
            record[1] += 1
            break
        for context in {recent[-length:] for length in _CONTEXTS}:
            token, streak, _ = self._followers.get(context, (actual, 0, row))
            streak = min(streak + 1, _LONGEST_STREAK) if token == actual else 1
            self._followers[context] = actual, streak, row

    def guesses(self, row: int, tokens: list[int]) -> Iterator[tuple[int, float]]:
        """The tokens that may come next, each with the chance that all up to it are right."""
        recent, chance = tuple(tokens[-MEMORY:]), 1.0
        while best := next(self._recall(row, recent), None):
            token, (right, tried) = best
            chance *= right / tried
            yield token, chance
            recent = (*recent[1 - MEMORY :], token)
