"""The one client for teachers. It asks only for what the store does not have."""

import asyncio
import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import openai

from checker import Game24Error
from game24_records.examples import estimate_tokens
from game24_records.usage import Usage
from synthesis.api.budget import Budget
from synthesis.api.concurrency import RequestFailed, gather
from synthesis.api.journal import ReplyStore, Sample
from synthesis.api.served_model import Teacher

_log = logging.getLogger(__name__)
_MOST_CHOICES = 16
_FAILURES_IN_A_ROW = 64
_CHAT_OVERHEAD_TOKENS = 50


class Client:
    def __init__(self, teacher: Teacher, folder: Path) -> None:
        self.teacher = teacher
        self.used = Usage()  # by this process, leaving out what came from the store
        self._store = ReplyStore(folder)
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._api = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=teacher.url,
            timeout=teacher.timeout,
            max_retries=teacher.retries,
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"response": [_mark_hopeless]}),
        )
        self._slots = asyncio.Semaphore(teacher.concurrency)
        self._asking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unsupported: set[str] = set()
        self._failures = 0
        self._stopped: Game24Error | None = None
        stored = (sample for samples in self._store.samples.values() for sample in samples)
        spent = sum(self._at_most(sample.usage) for sample in stored)
        cap = teacher.max_cost
        self._budget = Budget(float("inf") if cap is None else cap, spent)

    async def close(self) -> None:
        await self._api.close()

    async def sample(self, prompt: str, count: int = 1, **options: Any) -> list[Sample]:
        """`count` separate samples. Raises RequestFailed, or Game24Error if the run must stop."""
        key = sha256(json.dumps([self.teacher.identity, prompt, options]).encode()).hexdigest()
        samples = self._store.samples[key]
        async with self._asking[key]:
            while (missing := count - len(samples)) > 0:
                singly = "n" in self._unsupported
                sizes = [1] * missing if singly else [min(missing, _MOST_CHOICES)]
                await gather(*(self._fetch(key, prompt, size, options) for size in sizes))
        return samples[:count]

    def _at_most(self, usage: Usage, prompt: str = "", count: int = 1) -> float:
        """The cost of a call, or the most that it can be if its usage is not known."""
        price, limit = self.teacher.known_price, self.teacher.max_tokens
        tokens = estimate_tokens(prompt) + _CHAT_OVERHEAD_TOKENS if prompt else limit
        cost = usage.cost(price)
        return (Usage(1, tokens, count * limit).cost(price) or 0) if cost is None else cost

    async def _fetch(self, key: str, prompt: str, count: int, options: dict[str, Any]) -> None:
        most = self._at_most(Usage(1, None, None), prompt, count)
        async with self._slots:
            if self._stopped:
                raise self._stopped
            try:
                async with self._budget.reserve(most):
                    choices, usage = await self._call(prompt, count, options)
                    self.used += usage
                    self._budget.spent += self._at_most(usage, prompt, count)
                    self._store.add(key, choices, usage)
            except Game24Error as error:
                # Requests in flight are paid for, so they finish; no new one starts.
                self._stopped = self._stopped or error
                raise
        if len(choices) < count:
            self._unsupported.add("n")

    async def _call(
        self, prompt: str, count: int, options: dict[str, Any]
    ) -> tuple[list[tuple[str, str]], Usage]:
        # `stop` is never sent: some models reject it, and the checker cuts run-on text itself.
        optional = {"max_tokens": self.teacher.max_tokens, "temperature": self.teacher.temperature}
        optional |= {"n": count} if count > 1 else {}
        sent = {name: value for name, value in optional.items() if name not in self._unsupported}
        renamed = {} if "max_tokens" in sent else {"max_completion_tokens": optional["max_tokens"]}
        body = {"model": self.teacher.model, "messages": [{"role": "user", "content": prompt}]}
        try:
            # Plain JSON both ways: the SDK's typed models cost more time than a fast server does.
            reply = await self._api.post(
                "/chat/completions", body=body | sent | renamed | options, cast_to=object
            )
        except openai.APIError as error:
            if rejected := _rejected_parameter(error, sent):
                if rejected == "temperature" and rejected not in self._unsupported:
                    _log.warning("%s takes no temperature: using its own", self.teacher.model)
                self._unsupported.add(rejected)
                return await self._call(prompt, count, options)
            raise self._explain(error) from None
        except ValueError:
            reply = None
        try:
            result = _read_reply(reply, self._hide_key)
        except (TypeError, KeyError, AttributeError, ValueError):
            raise self._failed("the server's reply is not a chat completion") from None
        self._failures = 0
        return result

    def _hide_key(self, text: str) -> str:
        # Local servers take stand-ins such as `x`, which are no secret and occur in any text.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _failed(self, cause: str) -> Exception:
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW:
            return Game24Error(f"{self._failures} requests failed in a row, the last with: {cause}")
        return RequestFailed(cause)

    def _explain(self, error: openai.APIError) -> Exception:
        cause = self._hide_key(error.message)[:300]
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            state = "was refused" if self._key else "is not set"
            return Game24Error(f"OPENAI_API_KEY {state}: {cause}")
        if isinstance(error, openai.NotFoundError) or error.code == "model_not_found":
            return Game24Error(f"unknown model {self.teacher.model}, or wrong --base-url: {cause}")
        if "insufficient_quota" in str(error.body) or getattr(error, "status_code", 0) == 402:
            return Game24Error(f"the account's quota is spent: {cause}")
        if type(error) is openai.APIConnectionError and not self.used.calls:
            return Game24Error(f"cannot connect to {urlsplit(self.teacher.url).hostname}")
        return self._failed(cause)


async def _mark_hopeless(response: Any) -> None:
    """Spent quota comes as a 429, which the SDK would retry."""
    if response.status_code == 429 and b"insufficient_quota" in await response.aread():
        response.headers["x-should-retry"] = "false"


def _rejected_parameter(error: openai.APIError, sent: dict[str, Any]) -> str | None:
    if not isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
        return None
    named = f"{error.param} {error.message}"
    hints = {"n": r"(?<!\\)\bn\b|\bn_cmpl|\bchoices?\b", "max_tokens": "max_completion_tokens"}
    return next((name for name in sent if re.search(hints.get(name, name), named)), None)


def _read_reply(reply: Any, clean: Callable[[str], str]) -> tuple[list[tuple[str, str]], Usage]:
    choices = []
    for choice in reply["choices"]:
        message = choice["message"]
        finish = "refusal" if message.get("refusal") else choice.get("finish_reason") or "stop"
        choices.append((clean(str(message.get("content") or "")), str(finish)))
    if not choices:
        raise ValueError
    usage = reply.get("usage") or {}
    return choices, Usage(1, usage.get("prompt_tokens"), usage.get("completion_tokens"))
