"""Where a response ends: at an end token, or at a stop string outside the model's thinking."""

import re
from typing import Any

from checker.reading.thinking import is_thinking

_OPENING = 32  # the characters at a prompt's end in which a chat template may open a thinking block


class Ending:
    def __init__(self, tokenizer: Any, end_tokens: set[int], stops: list[str]) -> None:
        self._tokenizer, self._end_tokens = tokenizer, end_tokens
        self._stops = re.compile("|".join(re.escape(stop) for stop in stops if stop) or "(?!)")
        self._look_back = max((len(stop.encode()) for stop in stops), default=1)

    def _surplus(self, context: str, tokens: list[int]) -> str:
        """The text from the first stop string that counts, or none if there is no such string."""
        text, opening = self._tokenizer.decode(tokens), context.rstrip()[-_OPENING:]
        for stop in self._stops.finditer(text):
            if not is_thinking(opening + text[: stop.start()]):
                return str(text[stop.start() :])
        return ""

    def is_reached(self, context: str, tokens: list[int]) -> bool:
        """Whether the last of a response's tokens ends it."""
        if tokens[-1] in self._end_tokens:
            return True
        tail = self._tokenizer.decode(tokens[-self._look_back :])
        return bool(self._stops.search(tail) and self._surplus(context, tokens))

    def text(self, context: str, tokens: list[int]) -> str:
        text: str = self._tokenizer.decode(tokens, skip_special_tokens=True)
        return text.removesuffix(self._surplus(context, tokens))
