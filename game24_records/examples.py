"""One row of a dataset, in either of TRL's forms: plain text, or a conversation."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from checker import Game24Error, Puzzle
from checker.reading.thinking import with_thinking

_TOKEN = re.compile(r" ?[A-Za-z]{1,6}| ?[!-/:-@\[-`{-~]{1,2}|.", re.DOTALL)


def estimate_tokens(text: str) -> int:
    """About the length of a text for SmolLM, which spends a token on each digit."""
    return len(_TOKEN.findall(text)) + len(text.encode(errors="replace")) - len(text)


class Message(NamedTuple):
    role: str
    content: str


Turns = str | tuple[Message, ...]


def text_of(turns: Turns) -> str:
    return turns if isinstance(turns, str) else "\n".join(message.content for message in turns)


def _joined(content: object, kinds: tuple[str, ...]) -> str:
    """The text of a message's content, which may be a list of typed chunks."""
    if isinstance(content, list):
        return "".join(_joined(chunk, kinds) for chunk in content)
    if isinstance(content, dict):
        kind = content.get("type", "text")
        return _joined(content.get(kind, content.get("text")), ("text",)) if kind in kinds else ""
    return content if isinstance(content, str) and "text" in kinds else ""


def content_and_reasoning(message: dict[str, Any]) -> tuple[str, str]:
    """What a chat message says, and what it thought first, wherever its provider puts that."""
    content = message.get("content")
    apart = (_joined(message.get(key), ("text",)) for key in ("reasoning_content", "reasoning"))
    return _joined(content, ("text",)), next(filter(None, apart), _joined(content, ("thinking",)))


def read_turns(value: object) -> Turns:
    if isinstance(value, str):
        return value
    messages = [value] if isinstance(value, dict) else value
    if not (isinstance(messages, list) and messages and all(map(_is_message, messages))):
        raise Game24Error(
            f"expected text, or messages with a `role` and `content`, not {type(value).__name__}"
        )
    read = [(str(message["role"]), *content_and_reasoning(message)) for message in messages]
    return tuple(Message(role, with_thinking(thought, text)) for role, text, thought in read)


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and {"role", "content"} <= value.keys()


def split_conversation(value: object) -> tuple[Turns, Turns]:
    """A whole conversation, as its prompt and its last reply."""
    turns = read_turns(value)
    if isinstance(turns, str) or turns[-1].role != "assistant":
        raise Game24Error("`messages` must end with the assistant's reply")
    return turns[:-1], turns[-1:]


@dataclass(frozen=True)
class Example:
    prompt: Turns
    completion: Turns
    puzzle: Puzzle | None  # None for a row that poses no puzzle, such as a drill

    @property
    def conversational(self) -> bool:
        return not isinstance(self.prompt, str)

    @property
    def text(self) -> str:
        return f"{text_of(self.prompt)}\n{text_of(self.completion)}"

    def as_dict(self) -> dict[str, Any]:
        def plain(turns: Turns) -> object:
            return turns if isinstance(turns, str) else [message._asdict() for message in turns]

        puzzle = self.puzzle and str(self.puzzle)
        return {
            "prompt": plain(self.prompt),
            "completion": plain(self.completion),
            "puzzle": puzzle,
        }
