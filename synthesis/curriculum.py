"""Which search traces a student sees, and in what order."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from checker.errors import Game24Error
from checker.puzzles import Hand, format_hand, parse_hand
from checker.splits import rank_of
from synthesis.examples import Example, estimate_tokens
from synthesis.prompts import INPUT_LINE, RESPONSE_BUDGET, TEMPLATES, fill, prompt, worked_solution
from synthesis.search import FIRST_MOVES, branches, marked, search_trace

DEFAULT_ROWS = 3200

_PREAMBLE = TEMPLATES["onestep_tot"].removesuffix(INPUT_LINE)
_BATCH = 4
_BATCHES_SORTED_TOGETHER = 24
_SHUFFLED_SHARE = 0.3
_UNRANKED_WEIGHT = 0.25
_FIRST_SOLUTION_WEIGHT = 4
_RARITY_POWER = 0.5
_WARM_UP_PAIRS = 16


@dataclass(frozen=True)
class _Stage:
    end: float  # as a share of all rows
    lead_ins: tuple[int, ...]  # how many dead ends a drill may start with
    warm_up_share: float
    whole_share: float
    prompted_share: float


_STAGES = (
    _Stage(0.45, (0, 0, 1, 1), warm_up_share=0.15, whole_share=0.02, prompted_share=0.0),
    _Stage(0.75, (0, 0, 1, 1, 2), warm_up_share=0.12, whole_share=0.12, prompted_share=0.04),
    _Stage(0.95, (0, 0, 1, 1, 2), warm_up_share=0.08, whole_share=0.25, prompted_share=0.2),
    _Stage(1.00, (0, 1, 1, 2), warm_up_share=0.0, whole_share=0.40, prompted_share=0.6),
)


def whole_example(puzzle: str) -> Example | None:
    """The full search under the benchmark's prompt, if it succeeds within the context."""
    trace = search_trace(parse_hand(puzzle))
    if trace is None or estimate_tokens(trace) >= RESPONSE_BUDGET:
        return None
    return Example(prompt(puzzle), trace, puzzle)


class _Sampler:
    """Draws solving branches, with rare endings and late first moves favoured."""

    def __init__(self, puzzles: Iterable[str], rng: random.Random) -> None:
        self._rng = rng
        self._hits: list[tuple[Hand, int]] = []
        self._whole: list[Hand] = []
        self._drawn: set[tuple[Hand, int]] = set()
        weights: list[float] = []
        whole_weights: list[float] = []
        for puzzle in puzzles:
            hand = parse_hand(puzzle)
            solving = [index for index, branch in enumerate(branches(hand)) if branch.hit]
            hand_weight = 1 if rank_of(puzzle) else _UNRANKED_WEIGHT
            shares = [_FIRST_SOLUTION_WEIGHT if i == solving[0] else 1 for i in solving]
            self._hits += [(hand, index) for index in solving]
            weights += [hand_weight * share / sum(shares) for share in shares]
            if whole_example(puzzle):
                self._whole.append(hand)
                whole_weights.append(hand_weight * (1 + solving[0]) ** _RARITY_POWER)
        if not self._whole:
            raise Game24Error("no puzzle is left to train on")
        weights = _favour_rare([_ending(*hit) for hit in self._hits], weights)
        weights = _favour_rare([index for _, index in self._hits], weights)
        self._hit_weights = list(accumulate(weights))
        self._whole_weights = list(accumulate(whole_weights))

    def _draw_hit(self) -> tuple[Hand, int]:
        return self._rng.choices(self._hits, cum_weights=self._hit_weights)[0]

    def _warm_up(self) -> list[tuple[int, int]]:
        """Pairs that make 24, among near misses. A trace has one such pair in 200 tokens."""
        rng, pairs = self._rng, []
        for _ in range(_WARM_UP_PAIRS):
            (value, spare), (_, other) = (_ending(*self._draw_hit()) for _ in range(2))
            near = max(0, value + rng.choice((-10, -2, -1, 1, 2, 10)))
            pairs.append(rng.choices([(value, spare), (value, other), (near, spare)], (4, 4, 2))[0])
        return pairs

    def _draw_whole(self) -> tuple[Hand, int]:
        return self._rng.choices(self._whole, cum_weights=self._whole_weights)[0], 0

    def _preferably_new(self, draw: Callable[[], tuple[Hand, int]]) -> tuple[Hand, int]:
        """A row that comes again can be learned by heart."""
        drawn = draw()
        if drawn in self._drawn:
            drawn = draw()
        self._drawn.add(drawn)
        return drawn

    def draw(self, stage: _Stage) -> Example:
        rng = self._rng
        if rng.random() < stage.whole_share:
            hand, start = self._preferably_new(self._draw_whole)
        else:
            hand, start = self._preferably_new(self._draw_hit)
            for _ in range(rng.choice(stage.lead_ins)):
                if start and not branches(hand)[start - 1].hit:
                    start -= 1
        shuffled = rng.random() < _SHUFFLED_SHARE
        puzzle = format_hand(rng.sample(hand, len(hand)) if shuffled else hand)
        trace = search_trace(hand, start=start)
        assert trace is not None
        opening = f"Start at {FIRST_MOVES[start]}\n" if start else ""
        if rng.random() < stage.prompted_share:
            opening = _PREAMBLE + opening
        elif rng.random() < stage.warm_up_share:
            pairs = self._warm_up()
            opening = f"Mark {' '.join(f'{a}|{b}' for a, b in pairs)}\n{opening}"
            trace = f"{marked(pairs)}\n{trace}"
        return Example(opening + fill(INPUT_LINE, puzzle), trace, puzzle)


def _ending(hand: Hand, index: int) -> tuple[int, int]:
    hit = branches(hand)[index].hit
    assert hit is not None
    return hit


def _favour_rare(kinds: list[object], weights: list[float]) -> list[float]:
    totals: dict[object, float] = defaultdict(float)
    for kind, weight in zip(kinds, weights, strict=True):
        totals[kind] += weight
    return [w / totals[kind] ** _RARITY_POWER for kind, w in zip(kinds, weights, strict=True)]


def _likeness(example: Example) -> tuple[bool, int]:
    """Rows under the full prompt go together, so that a trainer can share it."""
    return example.prompt.startswith(_PREAMBLE), example.estimated_tokens()


def _in_batches_of_like_length(examples: list[Example], rng: random.Random) -> list[Example]:
    """Keep the order roughly, but make neighbours alike so that little is spent on padding."""
    ordered: list[Example] = []
    window = _BATCH * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(examples), window):
        rows = sorted(examples[start : start + window], key=_likeness)
        batches = [rows[index : index + _BATCH] for index in range(0, len(rows), _BATCH)]
        rng.shuffle(batches)
        ordered += [row for batch in batches for row in batch]
    return ordered


def search_examples(puzzles: Iterable[str], *, rows: int, seed: int) -> list[Example]:
    """Short drills first, then more and more whole searches, the last under the full prompt."""
    rng = random.Random(seed)
    sampler = _Sampler(puzzles, rng)
    examples = []
    for index in range(rows):
        stage = next(stage for stage in _STAGES if (index + 1) / rows <= stage.end)
        examples.append(sampler.draw(stage))
    return _in_batches_of_like_length(examples, rng)


def solution_examples(puzzles: list[str], *, rows: int, seed: int) -> list[Example]:
    """The control: three right steps and the answer, with no search."""
    rng = random.Random(seed)
    weights = [1 if rank_of(puzzle) else _UNRANKED_WEIGHT for puzzle in puzzles]
    examples = []
    for index, puzzle in enumerate(rng.choices(puzzles, weights, k=rows)):
        prompted = index >= 0.98 * rows
        text = prompt(puzzle) if prompted else fill(INPUT_LINE, puzzle)
        examples.append(Example(text, worked_solution(puzzle), puzzle))
    return _in_batches_of_like_length(examples, rng)
