"""One round of the beam search, compiled so that it runs free of the interpreter.

A model is a row of `Models`. ``beams[genes, factors]`` holds the best of that size, best first, and
-1 for an empty place: the last row is never used, and its loss is infinite.
"""

from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.coefficients import fast_kernel, inner_kernel, kernel_part
from pysepsis.maxlogistic.moves import Problem, appraise, fit_terms, residuals

_TOLERANCE = 0.1
# A change is fitted unless it would miss its beam even if this much better than its test foretells.
_OPTIMISM = 2.0
# In units of log-likelihood, as in Akaike's criterion: an intercept or a repeated gene is one
# more parameter, and the search chose it among many.
_TERM_COST = 2.0


# A parent's residuals are the rows from `start` to `stop`.
_PARENT = np.dtype([(name, np.int64) for name in ("model", "start", "stop")])
# A move adds `gene` to `factor`, or drops `term`; -1 stands for none. Given both, it drops the term from the
# model of the move before. Its `hope` is the lowest loss that it may reach.
_MOVE = np.dtype([*((name, np.int64) for name in ("parent", "factor", "gene", "term")), ("hope", float)])


class Bounds(NamedTuple):
    """The limits that a change must respect."""

    factor_genes: int
    forced: np.ndarray
    beam: int


class Models(NamedTuple):
    """Every model fitted so far. Its `shape` counts genes, factors and terms, and its `key` identifies it."""

    terms: np.ndarray
    beta: np.ndarray
    shape: np.ndarray
    key: np.ndarray
    loss: np.ndarray

    @classmethod
    def empty(cls, rows: int, width: int, blocks: int) -> Models:
        terms, shape, key = (np.empty((rows, *rest), np.int64) for rest in ((width, 2), (3,), ()))
        return cls(terms, np.empty((rows, blocks, width)), shape, key, np.full(rows, np.inf))

    def with_room(self, count: int, more: int) -> Models:
        """The first `count` models, with free rows after them. Those take no memory until they are used."""
        if count + more < len(self.loss):
            return self
        larger = Models.empty(2 * count + more, self.terms.shape[1], self.beta.shape[1])
        for new, old in zip(larger, self, strict=True):
            new[:count] = old[:count]
        return larger


class Round(NamedTuple):
    """What the steps of a round hand on, and their working space. The first move fits model 0 as it is."""

    parents: np.ndarray
    pull: np.ndarray
    moves: np.ndarray
    genes: np.ndarray
    gain: np.ndarray
    room: np.ndarray

    @classmethod
    def first(cls, problem: Problem, beams: np.ndarray, terms: int, listed: int) -> Round:
        factors, beam = beams.shape[1:]
        parents, moves = np.empty(beams.size, _PARENT), np.empty(beams.size * factors * (beam + 2), _MOVE)
        parents[0], moves[0] = (0, 0, 0), (0, 0, -1, -1, -np.inf)
        pull = np.empty((beams.size * factors, len(problem.target)), np.float32)
        genes, gain = np.empty((factors, terms + listed), np.int64), np.empty((factors, terms + listed))
        return cls(parents, pull, moves, genes, gain, problem.room(terms))


@fast_kernel
def advance(
    problem: Problem,
    bounds: Bounds,
    models: Models,
    beams: np.ndarray,
    work: Round,
    count: int,
    parents: int,
    shortlist: np.ndarray,
) -> tuple[int, int, int]:
    """Expand the parents. Return the new counts of models, of parents and of their residuals to screen."""
    moves = _propose(problem, bounds, models, work, parents, shortlist) if count else 1
    total = _attempt(problem, models, beams, work, count, moves)
    parents, rows = _pending(problem, models, beams, work, count, total)
    return total, parents, rows


@kernel_part
def _pending(
    problem: Problem, models: Models, beams: np.ndarray, work: Round, done: int, count: int
) -> tuple[int, int]:
    """Make parents of the beams' models from row `done` on. Return their count, and the rows to screen.

    A model with one gene too many can only shrink, so its residuals go at the far end, and are not screened.
    """
    found, near, far = 0, 0, len(work.pull)
    for first in range(count):
        genes, factors = models.shape[first, 0], models.shape[first, 1]
        for model in beams[genes, factors]:
            fresh = model >= done
            for p in range(found if fresh else 0):
                fresh &= work.parents[p].model != model
            if not fresh:
                continue
            # A third factor is tried only where a second has helped, and so on.
            helped = models.loss[model] < models.loss[beams[genes, factors - 1, 0]]
            rows = factors + (helped and genes > 0 and factors + 1 < beams.shape[1])
            if genes + 1 < len(beams):
                start, near = near, near + rows
            else:
                start = far = far - rows
            terms = models.terms[model, : models.shape[model, 2]]
            residuals(problem, terms, models.beta[model], work.pull[start : start + rows], work.room)
            parent, found = work.parents[found], found + 1
            parent.model, parent.start, parent.stop = model, start, start + rows
    return found, near


@kernel_part
def _propose(
    problem: Problem, bounds: Bounds, models: Models, work: Round, parents: int, shortlist: np.ndarray
) -> int:
    """List the promising moves from each parent, and return their count.

    Each factor gets the best new genes, and the best gene of another factor. That one is first shared
    and then moved, by dropping its old term. Last, the cheapest terms are dropped.
    """
    m, ones, moves, genes, gain = 0, len(problem.z) - 1, work.moves, work.genes, work.gain
    for p in range(parents):
        model, start, stop = work.parents[p].model, work.parents[p].start, work.parents[p].stop
        shape, loss, size = models.shape[model], models.loss[model], models.shape[model, 2]
        count = size + (shortlist.shape[1] if start < len(shortlist) else 0)
        terms, used, cost = models.terms[model, :size], genes[0, :size], gain[-1]
        for factor in range(stop - start):
            for k in range(count):
                gene = terms[k, 1] if k < size else shortlist[start + factor, k - size]
                barred = gene == ones
                for t in range(size):
                    barred |= gene == terms[t, 1] and (k >= size or terms[t, 0] == factor)
                genes[factor, k], gain[factor, k], cost[k] = gene, -np.inf if barred else 0.0, 0.0
        appraise(problem, terms, models.beta[model], work.pull[start:stop], genes, count, gain, work.room)
        for factor in range(stop - start):
            members, row, gains = _count(terms[:, 0], factor), genes[factor], gain[factor]
            if members > bounds.factor_genes:
                continue
            for _ in range(bounds.beam if count > size else 0):
                k = size + _best(gains[size:count], row[size:])
                if gains[k] > -np.inf:
                    hope = loss - _OPTIMISM * gains[k] / 2 if members else -np.inf
                    m, gains[k] = _note(moves, m, p, factor, row[k], -1, hope), -np.inf
            k = _best(gains[:size], row)
            if gains[k] > (1.0 if members else -np.inf):
                for term in (-1, k):
                    m = _note(moves, m, p, factor, row[k], term, -np.inf)
        for t in range(size):
            needed = used[t] == ones or (_count(bounds.forced, used[t]) and _count(used, used[t]) == 1)
            cost[t] = -np.inf if needed or shape[0] < 2 else -cost[t]
        for _ in range(bounds.beam):
            t = _best(cost[:size], used)
            if cost[t] > -np.inf:
                hope = loss - cost[t] / 2 / _OPTIMISM if shape[1] == 1 else -np.inf
                m, cost[t] = _note(moves, m, p, 0, -1, t, hope), -np.inf
    return m


@kernel_part
def _attempt(problem: Problem, models: Models, beams: np.ndarray, work: Round, count: int, moves: int) -> int:
    """Fit each move that is new and may earn a place in its beam. Return the new count of models."""
    last = 0
    for m in range(moves):
        move, parent = work.moves[m], work.parents[work.moves[m].parent]
        _copy(models, last if move.gene >= 0 and move.term >= 0 else parent.model, count, move.term)
        if move.gene >= 0 and move.term < 0:
            _add(problem, models, count, move.factor, move.gene, work.pull[parent.start + move.factor])
        last, terms = count, models.terms[count, : models.shape[count, 2]]
        genes, key = _identify(terms, models.shape[count, 1])
        beam = beams[genes, models.shape[count, 1]]
        if not move.hope < models.loss[beam[-1]] or _count(models.key[:count], key):
            continue
        spare = (len(terms) - genes - 1) * models.beta.shape[1]
        loss = fit_terms(problem, terms, models.beta[count], 1.0, _TOLERANCE, work.room) + _TERM_COST * spare
        models.shape[count, 0], models.key[count], models.loss[count] = genes, key, loss
        for place in range(len(beam) - 1, -1, -1):
            if loss < models.loss[beam[place]]:
                if place + 1 < len(beam):
                    beam[place + 1] = beam[place]
                beam[place] = count
        count += 1
    return count


@inner_kernel
def _note(moves: np.ndarray, m: int, parent: int, factor: int, gene: int, term: int, hope: float) -> int:
    move = moves[m]
    move.parent, move.factor, move.gene, move.term, move.hope = parent, factor, gene, term, hope
    return m + 1


@kernel_part
def _copy(models: Models, source: int, new: int, term: int) -> None:
    """Copy a model without `term`, if it is not -1, and without its factor if only an intercept is left."""
    terms, kept = models.terms[source, : models.shape[source, 2]], 0
    gone = terms[term, 0] if term >= 0 and _count(terms[:, 0], terms[term, 0]) == 2 else len(terms)
    for t in range(len(terms)):
        if t != term and terms[t, 0] != gone:
            models.terms[new, kept, 0], models.terms[new, kept, 1] = (
                terms[t, 0] - (terms[t, 0] > gone),
                terms[t, 1],
            )
            for b in range(models.beta.shape[1]):
                models.beta[new, b, kept] = models.beta[source, b, t]
            kept += 1
    models.shape[new, 1], models.shape[new, 2] = models.shape[source, 1] - (gone < len(terms)), kept


@kernel_part
def _add(problem: Problem, models: Models, new: int, factor: int, gene: int, pull: np.ndarray) -> None:
    """Put a gene in a factor. A new factor starts out firing for the gene's extreme values."""
    terms, shape = models.terms[new], models.shape[new]
    opens = factor == shape[1]
    first, last = shape[2], shape[2] + opens
    terms[first, 0], terms[first, 1] = factor, len(problem.z) - 1
    terms[last, 0], terms[last, 1] = factor, gene
    for b in range(len(problem.bounds) - 1):
        direction = 0.0
        for i in range(problem.bounds[b], problem.bounds[b + 1] * opens):
            direction += pull[i] * problem.z[gene, i]
        models.beta[new, b, first] = -2.0
        models.beta[new, b, last] = 2.0 * ((direction > 0) - (direction < 0))
    shape[1], shape[2] = shape[1] + opens, last + 1


@kernel_part
def _identify(terms: np.ndarray, factors: int) -> tuple[int, int]:
    """The number of genes, and a hash of the set of factors, each a set of genes."""
    genes, key = -1, 0
    for t in range(len(terms)):
        genes += not _count(terms[:t, 1], terms[t, 1])
    for j in range(factors):
        own, new = _hash(terms, j), True
        for earlier in range(j):
            new &= _hash(terms, earlier) != own
        key += _scramble(own) if new else 0
    return genes, key


@inner_kernel
def _hash(terms: np.ndarray, factor: int) -> int:
    total = 0
    for t in range(len(terms)):
        total += _scramble(terms[t, 1] + 1) if terms[t, 0] == factor else 0
    return total


@inner_kernel
def _scramble(value: int) -> int:
    for _ in range(3):
        value = (value ^ ((value >> 32) & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    return value


@inner_kernel
def _count(values: np.ndarray, wanted: int) -> int:
    total = 0
    for value in values:
        total += value == wanted
    return total


@inner_kernel
def _best(values: np.ndarray, ties: np.ndarray) -> int:
    """The first place of the largest value, and among equals of the largest of `ties`."""
    best = 0
    for k in range(len(values)):
        if values[k] > values[best] or (values[k] == values[best] and ties[k] > ties[best]):
            best = k
    return best
