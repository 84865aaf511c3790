"""What our model classes that only generate have in common."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NoReturn

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM

from checker import Game24Error


class GeneratingLM(LM):
    def loglikelihood(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("this model only generates")

    loglikelihood_rolling = loglikelihood


def require_room(prompt: int, budget: int, context: int) -> None:
    if prompt + budget > context:
        raise Game24Error(
            f"a prompt of {prompt} tokens and a budget of {budget} do not fit the model's "
            f"context of {context}: lower --max-tokens"
        )


def sample_numbers(requests: Iterable[Instance]) -> list[int]:
    """Which sample of its request each entry is. lm-eval lists a request once for each sample."""
    seen: Counter[int] = Counter()
    numbers = []
    for request in requests:
        numbers.append(seen[id(request)])
        seen[id(request)] += 1
    return numbers
