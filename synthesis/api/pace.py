"""Slow every worker down when a server says so, and speed up again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import monotonic

from checker import Game24Error
from synthesis.api.replies import Failure

_PATIENCE = 600  # seconds of nothing but refusals, after which the limit is taken for a daily one
# With no word on how long to wait, a pause is a share of the wait so far, which bounds its waste.
_PAUSE_SHARE, _SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 0.05, 10


class Pace:
    """A window of open requests, which a refusal halves and each reply widens by one."""

    def __init__(self, widest: int) -> None:
        self.slowed = False  # at any time
        self._widest = self._window = widest
        self._open = 0
        self._resume_at = 0.0
        self._refused_since: float | None = None
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while (pause := self._resume_at - monotonic()) > 0 or self._open >= self._window:
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), pause if pause > 0 else None)
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1
            self._changed.set()

    def speed_up(self) -> None:
        self._refused_since = None
        self._window = min(self._window + 1, self._widest)

    def slow_down(self, refusal: Failure) -> None:
        now = monotonic()
        self.slowed, self._refused_since = True, self._refused_since or now
        waited = now - self._refused_since
        guess = min(max(waited * _PAUSE_SHARE, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        pause = guess if refusal.retry_after is None else refusal.retry_after
        if waited + pause > _PATIENCE:
            raise Game24Error(
                f"the server's rate limit lasts over {_PATIENCE // 60} minutes ({refusal}). "
                "Every reply is stored: run the same command later"
            )
        if now >= self._resume_at:  # refusals that come together are one piece of news
            self._window = max(1, min(self._window, self._open) // 2)
        self._resume_at = max(self._resume_at, now + pause)

    def end_pause(self) -> None:
        self._resume_at = 0
        self._changed.set()
