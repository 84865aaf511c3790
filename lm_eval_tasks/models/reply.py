"""What our model classes give lm-eval for a request."""

from game24_records.usage import Usage


class Reply(str):
    """lm-eval hands on a response's text and nothing else, so the text carries the rest."""

    cut_off: bool
    usage: Usage | None

    def __new__(cls, text: str, *, cut_off: bool = False, usage: Usage | None = None) -> "Reply":
        reply = super().__new__(cls, text)
        reply.cut_off, reply.usage = cut_off, usage
        return reply
