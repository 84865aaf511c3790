"""How many tokens a request asks for, and the most that it can then be billed."""

from checker.reading.thinking import without_thinking
from game24_records.examples import estimate_tokens
from synthesis.api.journal import Sample
from synthesis.api.served_model import ServedModel

LEAST_ALLOWANCE = 1500
_HEADROOM = 4
_TOKENIZER_SLACK = 100


class Allowance:
    """A server sets all that a request asks for against its rate limit, and so does our cap.

    The usual budget suits a reasoning model. Where it is costly, and the user has not chosen it,
    a model that is seen to answer briefly and without thinking is asked for less.
    """

    def __init__(self, model: ServedModel) -> None:
        self.full = model.budget
        self._ours_to_choose = self._may_trim = model.max_tokens is None
        self._longest = 0.0

    def observe(self, sample: Sample) -> None:
        shown = estimate_tokens(sample.text) if self._may_trim else 0
        billed = sample.usage.completion_tokens or shown
        self._longest = max(self._longest, billed)
        if self._may_trim:
            unseen = billed > 2 * shown + _TOKENIZER_SLACK
            thought = sample.reasoning or without_thinking(sample.text) != sample.text
            self._may_trim = not (unseen or thought or sample.cut_off)

    def tokens(self, *, pressed: bool, affordable: float) -> int:
        """`affordable` is what the cap leaves for this request, were it the only one."""
        if not self._may_trim:
            return self.full
        ample = _HEADROOM * self._longest if pressed and self._longest else self.full
        return int(min(self.full, max(LEAST_ALLOWANCE, min(ample, affordable))))

    def stop_trimming(self) -> None:
        self._may_trim = False

    def lower(self, refused: int) -> bool:
        """Ask for less than a server has refused, if we may."""
        if not self._ours_to_choose or refused <= LEAST_ALLOWANCE // 4:
            return False
        self.full = min(self.full, refused // 2)
        return True

    def most_billed(self, tokens: int) -> float:
        """Some servers do not hold reasoning to the limit."""
        return 2 * self._longest if self._longest > tokens else tokens
