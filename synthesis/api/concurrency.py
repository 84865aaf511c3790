"""Run requests side by side without ever abandoning one."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar, cast

from checker import Game24Error

T = TypeVar("T")


class RequestFailed(Exception):
    """One request came to nothing after its retries. The run goes on without it."""


async def gather(*work: Awaitable[T]) -> list[T]:
    """Like asyncio.gather, but an error waits for the rest: their replies are paid for."""
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise next((error for error in errors if isinstance(error, Game24Error)), errors[0])
    return cast(list[T], results)
