"""Practice in products and whole quotients, which are too rare in searches to be learnt there."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from random import Random

from synthesis.programs.computing import NEED
from synthesis.programs.terms import LARGEST_PRODUCT, Term, results, up_to_match, written_pair

_GROUPS, _GROUP_SIZE = 4, 5
_COMMON = 100  # facts up to here come up about twice as often in a search

Pair = tuple[int, int]


def _facts(largest_factor: int) -> list[Pair]:
    """Each pair with a small product or a whole quotient, the common ones twice."""
    pairs = []
    for low in range(2, largest_factor + 1):
        for high in range(low, min(largest_factor, LARGEST_PRODUCT // low) + 1):
            product = high * low
            # Halving and doubling follow a rule, and would fill a quarter of the table.
            times = 1 + (product <= _COMMON and low > 2)
            pairs += [(high, low), (product, low), (product, high)] * times
    return pairs


class Drills:
    """Deals the facts like cards, so that each comes as often as the next."""

    def __init__(self, largest_factor: int, rng: Random, *, labelled: bool) -> None:
        self._rng = rng
        self._written = partial(written_pair, labelled=labelled)
        self._facts = _facts(largest_factor)
        self._deck = self._shuffled()

    def _shuffled(self) -> Iterator[Pair]:
        for _ in count():
            yield from self._rng.sample(self._facts, len(self._facts))

    def _pair(self, misses: float) -> Pair:
        if self._rng.random() >= misses:
            return next(self._deck)
        high, low = self._rng.choice(self._facts)
        return max(low, high + self._rng.choice((-10, -4, -2, -1, 1, 2, 4, 10))), low

    def _making(self, value: int) -> Pair:
        """A pair with that sum or difference."""
        other = self._rng.randrange(1, _COMMON)
        if other < value:
            return max(other, value - other), min(other, value - other)
        return (other, other - value) if other > value else (value + other, other)

    def draw(self, misses: float) -> tuple[str, str]:
        """A prompt that lists pairs, and their lines, each looked up as in a search.

        `misses` is the share of pairs that only look like one with a whole quotient.
        """
        asked, lines = ["Practice"], []
        for _ in range(_GROUPS):
            pairs = [self._pair(misses) for _ in range(_GROUP_SIZE)]
            terms = [(Term(high), Term(low)) for high, low in pairs]
            made = [[t for t in results(*pair) if t.operator in "/*"] for pair in terms]
            values = [term.value for line in made for term in line] or [1]
            high, low = map(Term, need := self._making(self._rng.choice(values)))
            listed = results(high, low)
            needed = {term.value: term for term in reversed(listed) if term.exact}
            asked.append(" ".join(f"{x},{y}" for x, y in (need, *pairs)))
            lines.append(NEED + self._written(high, low, listed, None, lists=True))
            for pair, line in zip(terms, made, strict=True):
                lines.append(self._written(*pair, *up_to_match(line, needed), lists=False))
        return "\n".join(asked) + "\n", "\n".join(lines)
