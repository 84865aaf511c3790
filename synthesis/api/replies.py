"""Read what providers send back: a completion, or an error in any of their forms."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from game24_records.examples import content_and_reasoning
from game24_records.responses import CUT_OFF, FAILED_FINISHES
from game24_records.usage import Usage
from synthesis.api.journal import Choice

_OUT_OF_TOKENS = ("length", "max_tokens", "model_length", "max_output_tokens")
_SPENT = re.compile(r"insufficient_quota|insufficient (?:balance|credits)|credit balance", re.I)
_TOO_LARGE = re.compile(
    r"max_?(?:completion_|output_?|new_)?tokens|context (?:length|size|window)|request too large",
    re.IGNORECASE,
)
# How servers name a setting that they refuse. Without it, the request means the same or nearly.
_DISPENSABLE = {
    "max_tokens": re.compile(r"\bmax_completion_tokens\b"),
    "seed": re.compile(r"\bseed\b"),
    "temperature": re.compile(r"\btemperature\b", re.IGNORECASE),
    "n": re.compile(r"(?<!\\)\bn\b|\bn_cmpl|\bchoices?\b|(?i:candidate)"),
}
_GATEWAY_TIME_OUTS = (504, 524)


@dataclass
class Failure(Exception):
    """One try that brought no reply. `status` is None where no response came."""

    words: str
    status: int | None = None
    detail: str = ""  # the error's code, type and parameter
    retry_after: float | None = None
    billed: Usage | None = None  # set if the model may have run; its counts may be unknown

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.words}" if self.status else self.words

    @property
    def quota_spent(self) -> bool:
        # With a time to come back at, a 402 is OpenRouter's limit on requests in flight.
        final = self.status == 402 and self.retry_after is None
        return final or (self.status != 402 and bool(_SPENT.search(f"{self.detail} {self.words}")))

    @property
    def throttled(self) -> bool:
        return self.status in (402, 429) and not self.quota_spent and not self.budget_too_large

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        status = self.status or 500
        return not self.quota_spent and (status >= 500 or status in (408, 409) or bool(self.billed))

    @property
    def budget_too_large(self) -> bool:
        if self.status == 429:
            return "request too large" in self.words.lower()
        return self.status in (400, 413, 422) and bool(_TOO_LARGE.search(self.words))

    def refused_setting(self, sent: Mapping[str, object]) -> str | None:
        text = f"{self.detail} {self.words}"
        if self.status not in (400, 422) or re.search(r"too large|context (length|size)", text):
            return None
        named = (name for name, hint in _DISPENSABLE.items() if name in sent and hint.search(text))
        return next(named, None)


class Completion(NamedTuple):
    choices: list[Choice]  # without those that failed
    returned: int  # with them
    usage: Usage


def _words(error: Any) -> str:
    """The message, wherever in an error's body it is."""
    if isinstance(error, list):
        return "; ".join(map(_words, error))
    if not isinstance(error, dict):
        return str(error)
    if "loc" in error:
        return f"{error['loc']}: {error.get('msg')}"
    inner = next(filter(None, map(error.get, ("error", "message", "detail"))), None)
    if isinstance(inner, str):
        # A gateway passes the provider's own words on as `metadata.raw`.
        raw = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
        parts = inner, error.get("message"), raw
        return ": ".join(dict.fromkeys(_words(part) for part in parts if part))
    return json.dumps(error) if inner is None else _words(inner)


def _fields(body: Any) -> dict[str, Any]:
    first = body[0] if isinstance(body, list) and body else body
    error = first.get("error", first) if isinstance(first, dict) else None
    return error if isinstance(error, dict) else {}


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(?:\.\d+)?", value := headers.get(name, "")):
            return float(value) * seconds
    return 1 if "retry-after" in headers else None  # a date


def _failure(status: int, body: Any, headers: Mapping[str, str], billed: Usage | None) -> Failure:
    fields = _fields(body)
    if status < 300:  # an error inside a success, whose code is then its status
        code = fields.get("code")
        status = code if isinstance(code, int) and 400 <= code < 600 else status
        if status in (402, 429) and billed and billed.tokens is None:
            billed = None  # turned away, so nothing ran
    detail = " ".join(str(fields.get(key) or "") for key in ("code", "type", "param"))
    return Failure(" ".join(_words(body).split()), status, detail, _retry_after(headers), billed)


def _choice(choice: dict[str, Any]) -> Choice | None:
    finish = str(choice.get("finish_reason") or "stop").lower()
    if choice.get("error") or finish in FAILED_FINISHES:
        return None
    text, reasoning = content_and_reasoning(choice["message"])
    if choice["message"].get("refusal"):
        finish = "refusal"
    return Choice(text, CUT_OFF if finish in _OUT_OF_TOKENS else finish, reasoning)


def read_reply(status: int, text: str, headers: Mapping[str, str]) -> Completion:
    """Raises Failure unless the reply holds at least one answer."""
    body: Any = text
    with suppress(ValueError, RecursionError):
        body = json.loads(text)
    unknown = Usage(1, None, None)
    if status >= 300:
        raise _failure(status, body, headers, unknown if status in _GATEWAY_TIME_OUTS else None)
    stated = body.get("usage") if isinstance(body, dict) else None
    usage = Usage.read(stated) if isinstance(stated, dict) else unknown
    try:
        if body.get("error"):
            raise _failure(status, body, headers, usage)
        if choices := list(filter(None, map(_choice, body["choices"]))):
            return Completion(choices, len(body["choices"]), usage)
        first = body["choices"][0]
        cause = first.get("error") or f"the reply ended with {first['finish_reason']}"
        raise _failure(status, cause, headers, usage)
    except (TypeError, LookupError, AttributeError):
        raise _failure(status, f"not a chat completion: {_words(body)}", headers, usage) from None
