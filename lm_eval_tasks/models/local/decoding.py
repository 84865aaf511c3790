"""Generate for many prompts at once. The shared prefix runs once, and each step is kept full.

A step feeds the model a flat list of tokens: the newest of each running row, the prompts of rows
that take the places of finished ones, and guesses at what comes next.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice, takewhile
from os.path import commonprefix
from typing import Any

import torch
from torch import Tensor

from lm_eval_tasks.models.local.guessing import MEMORY, Guesser
from lm_eval_tasks.models.local.hardware import spare_bytes
from lm_eval_tasks.models.local.kv_cache import SharedPrefixCache, page_bytes, pages_for
from lm_eval_tasks.models.local.layers import Layers

_STEP_TOKENS = 256
# What a step costs before its first token, in tokens. A right guess saves a row's share of it.
_FIXED_COST = 10
_LONGEST_GUESS = 12

Draft = tuple[int, list[int]]  # a prompt's index, and the tokens that follow it so far
Chooser = Callable[[Tensor, list[Draft]], Tensor]


@dataclass
class _Sequence:
    index: int
    prompt: list[int]  # without the shared prefix
    generated: list[int] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)
    cached: int = 0  # how many of its tokens the pages hold

    def __len__(self) -> int:
        return len(self.prompt) + len(self.generated)

    def latest(self) -> list[int]:
        return self.prompt[-MEMORY:] + self.generated[-MEMORY:]

    def unread(self) -> list[int]:
        return self.prompt[self.cached :] + self.generated[max(0, self.cached - len(self.prompt)) :]


class _Decoder:
    def __init__(
        self,
        model: Any,
        prompts: list[list[int]],
        budget: int,
        choose: Chooser,
        stopped: Callable[[Draft], bool],
    ) -> None:
        self._budget, self._choose, self._stopped = budget, choose, stopped
        self._layers, self._guesser = Layers(model), Guesser()
        self._prefix = list(commonprefix([prompt[:-1] for prompt in prompts]))
        self._waiting = deque(_Sequence(i, p[len(self._prefix) :]) for i, p in enumerate(prompts))
        self._running: list[_Sequence] = []
        # One row must fit whatever the limit, and a full step of the longest needs no more.
        full_row = pages_for(max(map(len, self._waiting)) + budget) + 1
        pages = max(spare_bytes(model.device) // page_bytes(model), full_row)
        most_rows = min(len(prompts), _STEP_TOKENS)
        self._cache = SharedPrefixCache(model, min(pages, full_row * most_rows))

    def run(self) -> Iterator[_Sequence]:
        if self._prefix:
            self._layers.logits(self._prefix, list(range(len(self._prefix))), [0], self._cache)
        while self._running or self._waiting:
            yield from self._step(self._schedule())

    def _reserve(self, row: _Sequence, tokens: int) -> bool:
        """Give a row the pages for this many tokens, if there are enough."""
        missing = pages_for(tokens) - len(row.pages)
        if missing > len(self._cache.free):
            return False
        row.pages += [self._cache.take_page() for _ in range(missing)]
        return True

    def _release(self, row: _Sequence) -> None:
        self._cache.free += row.pages
        row.pages, row.cached = [], 0

    def _schedule(self) -> list[list[int]]:
        """Settle which rows run, and return each one's guesses."""
        while not all(self._reserve(row, len(row)) for row in self._running):
            # The newest row has the least to read again when its turn comes.
            self._waiting.appendleft(self._running.pop())
            self._release(self._waiting[0])
        load = sum(len(row) - row.cached for row in self._running)
        while self._waiting and load < _STEP_TOKENS:
            row = self._waiting[0]
            if pages_for(len(row)) + len(self._running) > len(self._cache.free):
                break  # each running row must have room to grow
            self._reserve(row, len(row))
            self._running.append(self._waiting.popleft())
            load += len(row)
        guesses = []
        for row in self._running:
            guesses.append(self._guess(row, _STEP_TOKENS - load))
            load += len(guesses[-1])
        return guesses

    def _guess(self, row: _Sequence, room: int) -> list[int]:
        """The tokens that are likely enough to save more time than they take."""
        most = max(0, min(room, _LONGEST_GUESS, self._budget - len(row.generated) - 1))
        least = len(self._running) / (len(self._running) + _FIXED_COST)
        offered = islice(self._guesser.guesses(row.index, row.latest()), most)
        guess = [token for token, _ in takewhile(lambda offer: offer[1] > least, offered)]
        return guess if self._reserve(row, len(row) + len(guess)) else []

    def _step(self, guesses: list[list[int]]) -> Iterator[_Sequence]:
        tokens: list[int] = []
        places: list[tuple[list[int], int]] = []
        wanted: list[int] = []
        drafts: list[Draft] = []
        for row, guess in zip(self._running, guesses, strict=True):
            # Only the newest row can be cut short here. It reads on in the next step.
            unread = row.unread()[: _STEP_TOKENS - len(tokens)]
            tokens += unread + guess
            places += [(row.pages, row.cached + n) for n in range(len(unread) + len(guess))]
            row.cached += len(unread)
            wanted += range(len(tokens) - len(guess) - 1, len(tokens))
            so_far = accumulate(([token] for token in guess), initial=row.generated)
            drafts += [(row.index, generated) for generated in so_far]
        self._cache.plan(places)
        positions = [len(self._prefix) + at for _, at in places]
        logits = self._layers.logits(tokens, positions, wanted, self._cache)
        chosen = iter(self._choose(logits, drafts).tolist())
        rows, self._running = self._running, []
        for row, guess in zip(rows, guesses, strict=True):
            own = [next(chosen) for _ in range(len(guess) + 1)]
            if row.cached == len(row) and self._extend(row, own, guess):
                self._release(row)
                yield row
            else:
                self._running.append(row)

    def _extend(self, row: _Sequence, chosen: list[int], guess: list[int]) -> bool:
        """Take the model's choices as far as the guesses held. Says whether the row has ended."""
        for token, guessed in zip(chosen, [*guess, None], strict=True):
            self._guesser.learn(row.index, row.latest(), token)
            row.generated.append(token)
            if len(row.generated) >= self._budget or self._stopped((row.index, row.generated)):
                return True
            if token != guessed:
                break
            row.cached += 1
        return False


@torch.inference_mode()
def generate(
    model: Any,
    prompts: list[list[int]],
    *,
    budget: int,
    choose: Chooser,
    stopped: Callable[[Draft], bool],
) -> Iterator[Draft]:
    """Yield each prompt's index and new tokens as it finishes. `choose` maps logits to tokens."""
    for row in _Decoder(model, prompts, budget, choose, stopped).run():
        yield row.index, row.generated
