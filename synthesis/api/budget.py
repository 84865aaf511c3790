"""A cap on spending that holds with many requests in flight."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from checker import Game24Error


class Budget:
    """A request starts only if the cap would hold with every open request at its dearest."""

    def __init__(self, cap: float, spent: float) -> None:
        self.cap, self.spent = cap, spent
        self._reserved: list[float] = []
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, most: float) -> AsyncIterator[None]:
        while self.spent + sum(self._reserved) + most > self.cap:
            if not self._reserved:
                raise Game24Error(
                    f"stopped at ${self.spent:.4f}, as the next request could pass --max-cost "
                    f"{self.cap:g}. Every reply is stored: raise it to go on"
                )
            self._changed.clear()
            await self._changed.wait()
        self._reserved.append(most)
        try:
            yield
        finally:
            self._reserved.remove(most)
            self._changed.set()
