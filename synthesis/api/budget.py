"""A cap on spending that holds with many requests in flight."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from checker import Game24Error


class Budget:
    """A request starts only if the cap would hold with every open request at its dearest."""

    def __init__(self, cap: float | None, spent: float) -> None:
        self.cap, self.spent = math.inf if cap is None else cap, spent
        self._reserved: list[float] = []
        self._bills = 0
        self._changed = asyncio.Event()

    @property
    def left(self) -> float:
        return self.cap - self.spent

    def charge(self, cost: float) -> None:
        self.spent += cost
        self._bills += 1

    def _has_room(self, most: float) -> bool:
        # Only bills show what a server charges for, so few requests start before the first ones.
        proven = self.cap == math.inf or len(self._reserved) <= self._bills
        return proven and sum(self._reserved) + most <= self.left

    @asynccontextmanager
    async def reserve(self, most: Callable[[], float]) -> AsyncIterator[None]:
        """`most` is asked again after each wait, as a new bill may change it."""
        while not self._has_room(amount := most()):
            if not self._reserved:
                raise Game24Error(
                    f"stopped at ${self.spent:.4f}, as the next request could cost ${amount:.4f} "
                    f"and pass --max-cost {self.cap:g}. Every reply is stored: raise it to go on"
                )
            self._changed.clear()
            await self._changed.wait()
        self._reserved.append(amount)
        try:
            yield
        finally:
            self._reserved.remove(amount)
            self._changed.set()
