"""The thinking blocks of each family of models."""

import re

_NAMES = r"(?:\w{1,12}[:_])?(?:think|thinking|thought|thoughts|reasoning|scratchpad)"
# A tag closes a block if any of its groups matches.
_TAG = re.compile(
    rf"<(/?){_NAMES}>|◁(/?)think▷|\[(/?)THINK\]|<\|(/?)think\|>"
    r"|<\|(?:begin|start|(end))_(?:of_)?(?:thought|thinking|think|reasoning)\|>"
    r"|<\|inner_(?:prefix|(suffix))\|>|<\|channel\|>(?:analysis|(final))"
    r"|<\|channel>thought|<(channel)\|>",
    re.IGNORECASE,
)


def without_thinking(text: str) -> str:
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _TAG.finditer(text):
        closes = any(tag.groups())
        if closes and not thinking:
            kept.clear()  # a chat template opened the block in the prompt
        elif not thinking:
            kept.append(text[position : tag.start()])
        position, thinking = tag.end(), not closes
    return "\n".join(kept if thinking else [*kept, text[position:]])


def is_thinking(text: str) -> bool:
    """Whether the text ends inside a thinking block."""
    tags = list(_TAG.finditer(text))
    return bool(tags) and not any(tags[-1].groups())


def with_thinking(reasoning: str, text: str) -> str:
    """One text, from a reply whose reasoning came apart from its answer."""
    return f"<think>\n{_TAG.sub('', reasoning).strip()}\n</think>\n{text}" if reasoning else text
