"""Shortest paths through a grid of open cells."""

from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def lengths_to_last_layer(is_open: np.ndarray, steps_mm: tuple[float, ...]) -> np.ndarray:
    """For each open cell of the last layer, the way from the first among 26 neighbours, or inf."""
    padded = np.pad(is_open, 1)
    cells = np.flatnonzero(padded)
    node = np.full(padded.size, -1, np.int32)
    node[cells] = np.arange(cells.size)
    moves = np.array([move for move in product((-1, 0, 1), repeat=3) if move > (0, 0, 0)])
    neighbours = np.column_stack([node[cells + offset] for offset in moves @ padded.strides])
    linked = neighbours >= 0
    lengths_mm = np.broadcast_to(np.linalg.norm(moves * steps_mm, axis=1), linked.shape)
    starts = np.concatenate([[0], np.cumsum(linked.sum(axis=1))]).astype(np.int32)
    graph = csr_array((lengths_mm[linked], neighbours[linked], starts), shape=(cells.size,) * 2)
    reached = dijkstra(graph, directed=False, indices=np.arange(is_open[0].sum()), min_only=True)
    return reached[cells.size - is_open[-1].sum() :]
