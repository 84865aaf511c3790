"""Keep keys and passwords out of what is written or printed."""

import re
from collections.abc import Mapping
from typing import Any

_SECRET_NAME = re.compile(
    r"(?:\w+_)?(?:(?:auth|access|hf|hub|api|bearer)_token|key|apikey|secret|password|headers?)|token",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?\S*")


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.fullmatch(name))


def without_credentials(text: str) -> str:
    """The text, with no user, password or query in any URL."""
    return _QUERY.sub(r"\1", _CREDENTIALS.sub("", text))


def without_secrets(arguments: Mapping[str, Any]) -> dict[str, Any]:
    def public(value: Any) -> Any:
        if isinstance(value, Mapping):
            return without_secrets(value)
        return without_credentials(value) if isinstance(value, str) else value

    return {name: public(value) for name, value in arguments.items() if not is_secret(name)}
