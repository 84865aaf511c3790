"""The one client for served models. It asks only for what the journal does not have."""

import asyncio
import json
import logging
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt
from tenacity.wait import wait_random_exponential

from checker import Game24Error
from game24_records.examples import estimate_tokens
from game24_records.responses import CUT_OFF
from game24_records.usage import Usage
from synthesis.api.allowance import Allowance
from synthesis.api.budget import Budget
from synthesis.api.concurrency import RequestFailed, gather
from synthesis.api.connection import Connection, Unreachable
from synthesis.api.journal import Choice, Journal, Sample
from synthesis.api.pace import Pace
from synthesis.api.replies import Completion, Failure
from synthesis.api.served_model import ServedModel, seed_of_sample

_log = logging.getLogger(__name__)
_MOST_CHOICES = 16
_FAILURES_IN_A_ROW = 64
_FIRST_REPLIES = 8
_CHAT_OVERHEAD_TOKENS = 50
_LONGEST_MESSAGE = 300
_LONGEST_WAIT = 60
_BACK_OFF = wait_random_exponential(multiplier=0.5, max=8)


@dataclass(frozen=True)
class Request:
    prompt: str
    count: int = 1  # of separate samples
    options: Mapping[str, Any] = field(default_factory=dict)  # over the model's settings


class Client:
    def __init__(self, model: ServedModel, folder: Path) -> None:
        self.model = model
        self.used = Usage()  # by this process, leaving out what came from the journal
        self.unconfirmed = Usage()  # the most that failed tries of unknown usage can have used
        self.refused_settings: set[str] = set()
        self.stopped: Game24Error | None = None
        self._journal = Journal(folder)
        self._connection = Connection(model)
        self._workers = asyncio.Semaphore(model.concurrency)
        self._pace = Pace(model.concurrency)
        self._asking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures = 0
        self._allowance = Allowance(model)
        self._cut_off, self._any_finished = 0, model.allow_cut_offs
        self._observe([sample for some in self._journal.samples.values() for sample in some])
        self._budget = Budget(model.max_cost, model.spent_elsewhere + self._journal.spent(model))

    async def close(self) -> None:
        await self._connection.close()

    def stop(self, cause: Game24Error) -> None:
        """Start no new request. Those in flight are paid for, so they finish."""
        self.stopped = self.stopped or cause
        self._pace.end_pause()

    async def sample(self, request: Request) -> list[Sample]:
        """Raises RequestFailed, or Game24Error if the run must stop."""
        await gather(*map(self._complete, self._parts(request)))
        return self.stored(request)

    def stored(self, request: Request) -> list[Sample]:
        """As many of the request's samples as have been paid for."""
        journalled = self._journal.samples
        parts = (journalled[self._key(part)][: part.count] for part in self._parts(request))
        return [sample for part in parts for sample in part]

    def _parts(self, request: Request) -> list[Request]:
        """A request has one seed, so seeded samples are asked for one by one."""
        if (seed := self.model.seed) is None:
            return [request]
        seeds = (seed_of_sample(seed, index) for index in range(request.count))
        return [Request(request.prompt, 1, {**request.options, "seed": one}) for one in seeds]

    def _key(self, request: Request) -> str:
        asked = [self.model.identity, request.prompt, request.options]
        return sha256(json.dumps(asked).encode()).hexdigest()

    async def _complete(self, request: Request) -> None:
        key = self._key(request)
        async with self._asking[key]:
            while (missing := request.count - len(self._journal.samples[key])) > 0:
                singly = "n" in self.refused_settings
                sizes = [1] * missing if singly else [min(missing, _MOST_CHOICES)]
                await gather(*(self._fetch(key, replace(request, count=n)) for n in sizes))

    async def _fetch(self, key: str, request: Request) -> None:
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Failure) and error.passing),
            stop=stop_after_attempt(self.model.retries + 1),
            wait=_wait,
            reraise=True,
        )
        async with self._workers:
            try:
                try:
                    await retrying(self._until_heard, key, request)
                except Failure as failure:
                    raise self._explain(failure) from None
            except Game24Error as error:
                self.stop(error)
                raise

    async def _until_heard(self, key: str, request: Request) -> None:
        """One of a request's tries. Being told to wait, or to change a setting, costs it none."""
        while True:
            async with self._pace.turn(), self._budget.reserve(lambda: self._dearest(request)):
                if self.stopped:
                    raise self.stopped
                tokens = self._tokens(request)
                body, most = self._body(request, tokens), self._most(request, tokens)
                try:
                    completion = await self._connection.complete(body)
                except Failure as failure:
                    if failure.billed:
                        self._record(key, [], failure.billed, most)
                    if not self._adapt(failure, body, tokens):
                        raise
                else:
                    return self._accept(key, request, completion, tokens, most)

    def _body(self, request: Request, tokens: int) -> dict[str, Any]:
        # `stop` is never sent: it could cut a model's thinking, and the checker cuts run-on text.
        model = self.model
        limit = "max_completion_tokens" if "max_tokens" in self.refused_settings else "max_tokens"
        turns = {"system": model.system, "user": request.prompt}
        body = {
            "model": model.model,
            "messages": [{"role": role, "content": text} for role, text in turns.items() if text],
            "temperature": model.temperature,
            limit: tokens,
            **({"n": request.count} if request.count > 1 else {}),
            **model.generation,
            **request.options,
        }
        return {name: value for name, value in body.items() if name not in self.refused_settings}

    def _cost(self, usage: Usage) -> float:
        return usage.cost(self.model.known_price) or 0

    def _most(self, request: Request, tokens: int) -> Usage:
        prompt = estimate_tokens(f"{self.model.system or ''}{request.prompt}")
        billed = request.count * self._allowance.most_billed(tokens)
        return Usage(1, prompt + _CHAT_OVERHEAD_TOKENS, billed)

    def _dearest(self, request: Request) -> float:
        capped = self.model.max_cost is not None
        return self._cost(self._most(request, self._tokens(request))) if capped else 0

    def _tokens(self, request: Request) -> int:
        affordable = math.inf
        if self.model.max_cost is not None and (each := self._cost(Usage(1, 0, request.count))):
            prompt = replace(self._most(request, 0), completion_tokens=0)
            affordable = (self._budget.left - self._cost(prompt)) / each - 1
        pressed = self._pace.slowed or affordable < self._allowance.full * self.model.concurrency
        return self._allowance.tokens(pressed=pressed, affordable=affordable)

    def _adapt(self, failure: Failure, body: dict[str, Any], tokens: int) -> bool:
        """Do what the server asks, if it asks for something that can be done."""
        if failure.throttled:
            self._pace.slow_down(failure)
            return True
        if setting := failure.refused_setting(body):
            if setting in ("temperature", "seed") and setting not in self.refused_settings:
                _log.warning("%s takes no %s: using its own", self.model.model, setting)
            self.refused_settings.add(setting)
            return True
        return failure.budget_too_large and self._allowance.lower(tokens)

    def _accept(
        self, key: str, request: Request, completion: Completion, tokens: int, most: Usage
    ) -> None:
        self._failures = 0
        self._pace.speed_up()
        if completion.returned < request.count:
            self.refused_settings.add("n")
        choices = completion.choices
        if tokens < self._allowance.full and any(c.finish == CUT_OFF for c in choices):
            # Our own thrift cut these off, so they are no result, and are asked for again in full.
            choices = [choice for choice in choices if choice.finish != CUT_OFF]
            self._allowance.stop_trimming()
        self._record(key, choices, completion.usage, most)

    def _record(self, key: str, choices: list[Choice], usage: Usage, most: Usage) -> None:
        charged = most if usage.tokens is None else None
        if charged and not choices:
            self.unconfirmed += charged
        else:
            self.used += usage
        self._budget.charge(self._cost(charged or usage))
        known = len(self._journal.samples[key])
        self._journal.add(key, choices, usage, charged)
        self._observe(self._journal.samples[key][known:])

    def _observe(self, samples: list[Sample]) -> None:
        for sample in samples:
            self._allowance.observe(sample)
            self._cut_off += sample.cut_off
            self._any_finished |= not sample.cut_off
        if self._cut_off >= _FIRST_REPLIES and not self._any_finished:
            cause = (
                f"the first replies were all cut off at {self._allowance.full:,} tokens. Raise "
                "--max-tokens, with a new --out, or go on with --allow-cut-offs"
            )
            self.stop(Game24Error(cause))

    def _explain(self, failure: Failure) -> Exception:
        """Game24Error if no other request can fare better, or else RequestFailed."""
        cause, model = str(failure)[:_LONGEST_MESSAGE], self.model.model
        if failure.quota_spent:
            return Game24Error(f"the account's quota is spent: {cause}")
        if failure.status == 401 or (failure.status == 403 and not self.used.calls):
            state = "was refused" if self._connection.has_key else "is not set"
            return Game24Error(f"OPENAI_API_KEY {state}: {cause}")
        if failure.status == 404 or "model_not_found" in failure.detail:
            return Game24Error(f"unknown model {model}, or wrong --base-url: {cause}")
        if failure.budget_too_large:
            return Game24Error(f"{model} takes no such budget: lower --max-tokens. {cause}")
        if isinstance(failure, Unreachable) and not self.used.calls:
            return Game24Error(cause)
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW:
            return Game24Error(f"{self._failures} requests failed in a row, the last with: {cause}")
        return RequestFailed(cause)


def _wait(state: RetryCallState) -> float:
    told = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return _BACK_OFF(state) if told is None else min(float(told), _LONGEST_WAIT)
