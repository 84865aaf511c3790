"""Put many jobs to a served model, with progress, and keep whatever was paid for."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread
from typing import NamedTuple, NoReturn

from tqdm import tqdm

from checker import Game24Error, Puzzle
from game24_records.responses import Response
from game24_records.usage import Usage
from synthesis.api.client import Client, Request
from synthesis.api.concurrency import RequestFailed
from synthesis.api.served_model import ServedModel

_log = logging.getLogger(__name__)


class Job(NamedTuple):
    """`work` fills in copies of the blank response that it is given."""

    puzzle: Puzzle
    method: str
    work: Callable[[Client, Response], Awaitable[list[Response]]]


@dataclass(frozen=True)
class ServedRun:
    by_job: list[list[Response]]
    used: Usage  # leaving out what the journal already had
    refused_settings: frozenset[str]
    stopped: Game24Error | None  # why it ended early

    @property
    def responses(self) -> list[Response]:
        return [response for some in self.by_job for response in some]

    @property
    def errors(self) -> list[str]:
        return [response.error for response in self.responses if response.error]

    def raise_if_stopped(self, written: Path) -> None:
        if self.stopped:
            paid = len(self.responses) > len(self.errors)
            kept = f". What was paid for is in {written}" if paid else ""
            raise Game24Error(f"{self.stopped}{kept}")

    def raise_if_incomplete(self, written: Path) -> None:
        self.raise_if_stopped(written)
        if errors := self.errors:
            raise Game24Error(
                f"{len(errors)} puzzles are missing because a request failed ({errors[0]}). The "
                f"others are in {written}, and the same command asks again for just those"
            )


def sampling_job(puzzle: Puzzle, method: str, request: Request) -> Job:
    """A job of one request, with a response for each sample."""

    async def work(client: Client, blank: Response) -> list[Response]:
        failed = []
        if "temperature" in request.options:
            temperature = {"temperature": request.options["temperature"]}
            blank = replace(blank, settings={**blank.settings, **temperature})
        try:
            await client.sample(request)
        except (RequestFailed, Game24Error) as error:
            failed = [replace(blank, error=str(error))]
        paid = [
            replace(
                blank,
                text=sample.text,
                reasoning=sample.reasoning,
                finish=sample.finish,
                usage=sample.usage,
            )
            for sample in client.stored(request)
        ]
        return paid + failed

    return Job(puzzle, method, work)


async def _run(client: Client, jobs: Sequence[Job], progress: "tqdm[NoReturn]") -> ServedRun:
    model, price = client.model, client.model.known_price
    settings = {name: value for name, value in model.identity.items() if name != "model"}
    # Bounding the open jobs too makes them finish in turn, and not all at the very end.
    open_jobs = asyncio.Semaphore(model.concurrency)

    async def run_one(job: Job) -> list[Response]:
        blank = Response(job.puzzle, None, model=model.model, method=job.method, settings=settings)
        async with open_jobs:
            try:
                responses = await job.work(client, blank)
            except (RequestFailed, Game24Error) as error:
                responses = [replace(blank, error=str(error))]
        progress.set_postfix_str(client.used.describe(price), refresh=False)
        progress.update()
        return [replace(r, cost=r.usage.cost(price)) if r.usage else r for r in responses]

    try:
        by_job = await asyncio.gather(*map(run_one, jobs))
    finally:
        await client.close()
    if client.unconfirmed.calls:
        _log.warning(
            "Failed tries may be billed too, at most: %s", client.unconfirmed.describe(price)
        )
    return ServedRun(by_job, client.used, frozenset(client.refused_settings), client.stopped)


def run_jobs(model: ServedModel, folder: Path, jobs: Sequence[Job]) -> ServedRun:
    """A job whose request fails gets a response with an `error`, as do those that a stop cuts off.

    They run on a thread of their own, so a caller may be inside an event loop, and Ctrl-C
    abandons no request in flight.
    """
    client, loop, ended = Client(model, folder), asyncio.new_event_loop(), Future[ServedRun]()

    def run() -> None:
        try:
            with tqdm(total=len(jobs), desc=model.model, unit="puzzle", disable=None) as progress:
                ended.set_result(loop.run_until_complete(_run(client, jobs, progress)))
        except BaseException as error:
            ended.set_exception(error)

    thread = Thread(target=run, daemon=True)
    try:
        thread.start()
        return ended.result()
    except KeyboardInterrupt:
        print("Storing the replies in flight. Ctrl-C again abandons them.", file=sys.stderr)
        cause = Game24Error("interrupted. Every reply is stored, and the same command goes on")
        loop.call_soon_threadsafe(client.stop, cause)
        return ended.result()
    finally:
        if ended.done():
            thread.join()
            loop.close()
