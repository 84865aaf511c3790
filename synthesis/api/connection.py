"""Send one request to a server, and keep its secrets out of whatever comes back."""

import os
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx2
import openai

from game24_records.usage import Usage
from synthesis.api.replies import Completion, Failure, read_reply
from synthesis.api.served_model import ServedModel

# Local servers take stand-ins such as `x`, which are no secret and occur in any text.
_SHORTEST_SECRET = 8


class Unreachable(Failure):
    """The request never got to the server."""


class Connection:
    def __init__(self, model: ServedModel) -> None:
        key, address = os.environ.get("OPENAI_API_KEY", "").strip(), urlsplit(model.url)
        self.has_key, self._host = bool(key), address.hostname
        secrets = key, unquote(address.password or "")
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._api = openai.AsyncOpenAI(
            api_key=key or "none", base_url=model.url, timeout=model.timeout, max_retries=0
        )

    async def close(self) -> None:
        await self._api.close()

    async def complete(self, body: dict[str, Any]) -> Completion:
        """Raises Failure."""
        try:
            # Plain JSON both ways: the SDK's typed models cost more time than a fast server does.
            response = await self._api.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Unreachable(f"cannot connect to {self._host}") from None
            raise Failure(error.message, billed=Usage(1, None, None)) from None
        text = response.text
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return read_reply(response.status_code, text, response.headers)
