"""A dataset's rows as the text that a student is trained on."""

import logging
from pathlib import Path
from typing import Any

from datasets import Dataset
from jinja2 import TemplateError

from checker import Game24Error
from game24_records.datasets import read_examples

_log = logging.getLogger(__name__)
_PLACEHOLDER = "(the reply)"
_OPEN, _CLOSE = "<think>", "</think>"


def _messages(part: Any, role: str) -> list[dict[str, str]]:
    return [{"role": role, "content": part}] if isinstance(part, str) else list(part)


def _through_template(row: dict[str, Any], tokenizer: Any) -> tuple[str, str]:
    """The prompt as scoring gives it, and the last reply with the end of its turn.

    The reply itself does not pass through the template, as some templates drop its thinking.
    """
    *earlier, last = _messages(row["prompt"], "user") + _messages(row["completion"], "assistant")
    try:
        prompt = tokenizer.apply_chat_template(earlier, tokenize=False, add_generation_prompt=True)
        whole = tokenizer.apply_chat_template(
            [*earlier, last | {"content": _PLACEHOLDER}], tokenize=False
        )
    except TemplateError as error:
        raise Game24Error(f"the model's chat template refuses a row: {error}") from None
    reply = last["content"]
    if prompt.rstrip().endswith(_OPEN):  # the template has opened the block already
        reply = reply.lstrip().removeprefix(_OPEN).lstrip()
        reply = reply if _CLOSE in reply else f"{_CLOSE}\n\n{reply}"
    return prompt, reply + whole.rpartition(_PLACEHOLDER)[2].rstrip()


def _texts(row: dict[str, Any], tokenizer: Any, *, chat: bool) -> tuple[str, str]:
    if not chat and isinstance(row["prompt"], str):
        return row["prompt"], row["completion"]
    if not tokenizer.chat_template:
        raise Game24Error(
            f"{tokenizer.name_or_path} has no chat template: choose an instruct model, "
            "or train on plain rows"
        )
    return _through_template(row, tokenizer)


def fitting_rows(
    data: Path, split: str, tokenizer: Any, max_length: int | None, *, chat: bool
) -> Dataset:
    """TRL would cut the answer off a row that is too long, so such rows are left out."""
    rows = [_texts(row.as_dict(), tokenizer, chat=chat) for row in read_examples(data, split)]
    end = tokenizer.eos_token
    encoded = tokenizer([prompt + reply.removesuffix(end) + end for prompt, reply in rows])
    fitting = [
        {"prompt": prompt, "completion": reply}
        for (prompt, reply), ids in zip(rows, encoded["input_ids"], strict=True)
        if max_length is None or len(ids) <= max_length
    ]
    if not fitting:
        raise Game24Error(f"all {len(rows)} {split} rows are over max_length {max_length}")
    if left_out := len(rows) - len(fitting):
        message = "Left out %d of %d %s rows that are over max_length %d"
        _log.warning(message, left_out, len(rows), split, max_length)
    return Dataset.from_list(fitting)
