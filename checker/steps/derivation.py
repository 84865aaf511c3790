"""Find legal steps to the target among abandoned ones, by working back from where they end."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from checker.moves import Number
from checker.puzzle import Puzzle
from checker.steps.step import Step
from checker.steps.tree import Node

# These bound the work, whatever the text.
_LATEST_SOURCES, _MOST_TRIES = 4, 2000


def inputs_of(steps: Sequence[Step]) -> list[Number] | None:
    """The numbers that steps start from, if each result but the last is used by a later step."""
    inputs: list[Number] = []
    unused: list[Number] = []
    for step in steps:
        for operand in step.operands:
            if operand in unused:
                unused.remove(operand)
            else:
                inputs.append(operand)
        unused.append(step.result.value)
    return inputs if len(unused) == 1 else None


def derivation(steps: Sequence[Step], puzzle: Puzzle) -> Node | None:
    """The end of a path of legal steps, in the order written, from the numbers to the target."""
    sources: dict[Number, list[int]] = defaultdict(list)
    for index, step in enumerate(steps):
        sources[step.result.value].append(index)
    tries = count()

    def explain(
        wanted: list[tuple[Number, int]], hand: Counter[Number], chosen: list[int]
    ) -> Iterator[list[int]]:
        """Each value must be a number of the hand, or the result of a step before its index."""
        if not wanted and not hand:
            yield sorted(chosen)
        if not wanted or len(wanted) > hand.total() or next(tries) > _MOST_TRIES:
            return
        (value, before), *rest = wanted
        earlier = bisect_left(sources[value], before)
        for index in reversed(sources[value][max(0, earlier - _LATEST_SOURCES) : earlier]):
            if index not in chosen:
                operands = [(operand, index) for operand in steps[index].operands]
                yield from explain(operands + rest, hand, [*chosen, index])
        if hand[value]:
            yield from explain(rest, hand - Counter([value]), chosen)

    for indices in explain([(puzzle.target, len(steps))], Counter(puzzle.numbers), []):
        node = Node(puzzle.numbers)
        for index in indices:
            node = node.child(steps[index])
        if not any(ancestor.fault for ancestor in node.lineage()):
            return node
    return None
