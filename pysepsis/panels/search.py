"""Greedy and exhaustive searches for the panel of highest weighted mean AUC.

`weights` has a share for each cohort, and every panel has the genes `kept`. A search gives its best
panel of each size, ending with its answer.
"""

from collections.abc import Sequence
from math import comb

import numpy as np

from pysepsis.errors import InputError
from pysepsis.panels.engine import SHARD, Engine
from pysepsis.parallel import stream_tasks

# A panel, as positions among the engine's genes, and its weighted mean AUC.
type Step = tuple[np.ndarray, float]
MOST_PANELS = 200_000_000
# Below one pair's worth of AUC, and above rounding.
_TIE = 1e-12


def forward(
    engine: Engine, weights: np.ndarray, kept: Sequence[int], size: int, min_gain: float
) -> list[Step]:
    """Add the best gene while it gains more than `min_gain`."""
    panel = np.array(kept, np.int32)
    path = [_best(engine, panel[None], weights)] if len(panel) else []
    while len(panel) < min(size, len(engine.genes)):
        others = np.setdiff1d(np.arange(len(engine.genes), dtype=np.int32), panel)
        panel, value = _best(engine, np.column_stack([np.tile(panel, (len(others), 1)), others]), weights)
        if path and value - path[-1][1] <= min_gain + _TIE:
            break
        path.append((panel, value))
    return path


def backward(
    engine: Engine, weights: np.ndarray, kept: Sequence[int], size: int, min_gain: float
) -> list[Step]:
    """Drop the least useful gene while the panel is too large, or loses at most `min_gain`."""
    path = [_best(engine, np.arange(len(engine.genes), dtype=np.int32)[None], weights)]
    while len(panel := path[-1][0]) > max(len(kept), 1):
        smaller = np.array([panel[panel != gene] for gene in np.setdiff1d(panel, kept)])
        step = _best(engine, smaller, weights)
        if len(panel) <= size and path[-1][1] - step[1] > min_gain + _TIE:
            break
        path.append(step)
    return path


def exhaustive(
    engine: Engine, weights: np.ndarray, kept: Sequence[int], size: int, min_gain: float
) -> list[list[Step]]:
    """Every panel of up to `size` genes, scored once for all the objectives. Each gene costs `min_gain`."""
    free, shards = np.setdiff1d(np.arange(len(engine.genes)), kept), []
    sizes = range(0 if len(kept) else 1, min(size - len(kept), len(free)) + 1)
    if (total := sum(comb(len(free), k) for k in sizes)) > MOST_PANELS:
        raise InputError(
            f"There are {total:,} panels of up to {size} of these {len(engine.genes):,} genes, "
            "and the limit is "
            f'{MOST_PANELS:,}. Lower `max_genes`, or search with `method="forward"`.'
        )
    for k in sizes:
        shards += [(k, start) for start in range(0, comb(len(free), k), SHARD)]

    def winners(shard: tuple[int, int]) -> list[Step]:
        k, start = shard
        chosen = free[combinations(len(free), k, np.arange(start, min(start + SHARD, comb(len(free), k))))]
        panels = np.hstack([np.tile(kept, (len(chosen), 1)), chosen]).astype(np.int32)
        return [_winner(panels, values) for values in weights @ engine.aucs(panels).T]

    paths: list[dict[int, Step]] = [{} for _ in weights]
    for steps in stream_tasks(winners, shards, label="Scoring every panel"):
        for path, (panel, value) in zip(paths, steps, strict=True):
            if value > path.setdefault(len(panel), (panel, value))[1] + _TIE:
                path[len(panel)] = panel, value
    found = [list(path.values()) for path in paths]
    merits = [[value - (min_gain + _TIE) * len(panel) for panel, value in path] for path in found]
    return [path[: 1 + np.argmax(merit)] for path, merit in zip(found, merits, strict=True)]


def combinations(n: int, k: int, ranks: np.ndarray) -> np.ndarray:
    """The subsets of k out of n that have these ranks in the combinatorial number system."""
    chosen = np.zeros((len(ranks), k), np.intp)
    for place in range(k, 0, -1):
        counts = np.array([min(comb(i, place), 2**62) for i in range(n)])
        chosen[:, place - 1] = counts.searchsorted(ranks, "right") - 1
        ranks = ranks - counts[chosen[:, place - 1]]
    return chosen


def _best(engine: Engine, panels: np.ndarray, weights: np.ndarray) -> Step:
    return _winner(panels, engine.aucs(panels) @ weights)


def _winner(panels: np.ndarray, values: np.ndarray) -> Step:
    row = np.argmax(values >= values.max() - _TIE)
    return panels[row].copy(), float(values[row])
