"""Run a batch as one sequence: no padding, and the prefix that its rows share only once.

The loss and the gradient are those of the padded batch.
"""

from itertools import groupby
from os.path import commonprefix
from typing import Any

import torch

IGNORED = -100
_SHORTEST_PREFIX = 32
# Few distinct lengths let the matrix library reuse its kernels, and the allocator its blocks.
_LENGTH_STEP = 32

Tokens = tuple[list[int], list[int]]  # input ids and labels


def pack(rows: list[Tokens]) -> dict[str, Any]:
    """The model's inputs for these rows, with `segments` as `attention` takes them."""
    ids: list[int] = []
    labels: list[int] = []
    positions: list[int] = []
    segments: list[tuple[int, int, int, int]] = []

    def add(row: Tokens, start: int, end: int, prefix_start: int) -> None:
        segments.append((prefix_start, prefix_start + start, len(ids), len(ids) + end - start))
        ids.extend(row[0][start:end])
        # A segment's first label would be predicted from another segment's last token.
        labels.extend([IGNORED, *row[1][start + 1 : end]])
        positions.extend(range(start, end))

    for _, alike in groupby(sorted(rows), key=lambda row: row[0][:_SHORTEST_PREFIX]):
        group = list(alike)
        shared = len(commonprefix([_prompt(row)[:-1] for row in group])) if len(group) > 1 else 0
        prefix_start = len(ids)
        if shared:
            add(group[0], 0, shared, prefix_start)
        for row in group:
            add(row, shared, len(row[0]), prefix_start)
    if filler := -len(ids) % _LENGTH_STEP:
        add(([0] * filler, [IGNORED] * filler), 0, filler, 0)
    return {
        "input_ids": torch.tensor([ids]),
        "labels": torch.tensor([labels]),
        "position_ids": torch.tensor([positions]),
        "segments": torch.tensor(segments),
    }


def _prompt(row: Tokens) -> list[int]:
    ids, labels = row
    return ids[: next((i for i, label in enumerate(labels) if label != IGNORED), len(ids))]
