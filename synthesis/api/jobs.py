"""Put a job to a teacher for each of many puzzles, with progress."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from game24_records.responses import LOG_VERSION
from game24_records.usage import Usage
from synthesis.api.client import Client
from synthesis.api.concurrency import RequestFailed, gather
from synthesis.api.served_model import Teacher

Row = dict[str, Any]


@dataclass(frozen=True)
class TeacherRun:
    """`rows` are a response log. `used` leaves out what the store already had."""

    rows: list[Row]
    used: Usage

    @property
    def errors(self) -> list[str]:
        return [row["error"] for row in self.rows if "error" in row]


def usage_fields(usage: Usage, teacher: Teacher) -> Row:
    return {"usage": asdict(usage) | {"cost": usage.cost(teacher.known_price)}}


def run_jobs(
    teacher: Teacher,
    folder: Path,
    jobs: Sequence[Row],
    work: Callable[[Client, Row], Awaitable[list[Row]]],
) -> TeacherRun:
    """Each job is the opening of its log rows. One whose request fails gets an `error` row."""

    async def run_all() -> TeacherRun:
        client = Client(teacher, folder)
        # Bounding the open jobs too makes them finish in turn, and not all at the very end.
        open_jobs = asyncio.Semaphore(teacher.concurrency)

        async def run_one(job: Row) -> list[Row]:
            async with open_jobs:
                try:
                    rows = await work(client, job)
                except RequestFailed as error:
                    rows = [{"response": None, "error": str(error)}]
            progress.set_postfix_str(client.used.describe(teacher.known_price), refresh=False)
            progress.update()
            opening = {"format_version": LOG_VERSION, "model": teacher.model, **job}
            return [opening | row for row in rows]

        try:
            results = await gather(*map(run_one, jobs))
        finally:
            await client.close()
        return TeacherRun([row for rows in results for row in rows], client.used)

    with tqdm(total=len(jobs), desc=teacher.model, unit="puzzle", disable=None) as progress:
        return asyncio.run(run_all())
