"""Fit the coefficients of given factors by damped Newton steps under a smooth maximum.

The maximum of the factors is replaced by ``log(sum(exp(sharpness * f))) / sharpness``, which tends to it as
sharpness grows. A ridge penalty on each term keeps the fit finite when the classes separate.
"""

from typing import NamedTuple

import numpy as np

from pysepsis.kernel import kernel

# Fast arithmetic lets sums vectorise. NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}, "no_cfunc_wrapper": True}
fast_kernel = kernel(**_OPTIONS)
# For kernels alone to call. Without an entry from Python, it compiles in half the time.
inner_kernel = kernel(**_OPTIONS, no_cpython_wrapper=True)
# A part of one kernel. Every other callee is compiled by itself, and again in each kernel above it.
kernel_part = kernel(inline="always")

_MAX_STEPS = 200
_MIN_STEP = 1e-4


class Block(NamedTuple):
    """A model on some samples. Term t is in factor ``factor[t]``, and takes the values ``x[t]``.

    `share` has a row for each factor, and `spare` 2 for each term and 4 more. Rows may be overlong.
    """

    x: np.ndarray
    factor: np.ndarray
    ridge: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    share: np.ndarray
    risk: np.ndarray
    spare: np.ndarray


@inner_kernel
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """Inner product, which on vectors this short is quicker than a call into BLAS."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inner_kernel
def _exp(x: float) -> float:
    """For x ≤ 0, to 1e-9. Unlike the library's, these two series vectorise, and the search lives in them."""
    t = max(x, -32.0) / 64
    value = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t / 720)))))
    for _ in range(6):
        value *= value
    return value


@inner_kernel
def _log(x: float) -> float:
    """For x from 1 to 6, the most factors that there can be, to 1e-8."""
    root = np.sqrt(x)
    s = (root - 1) / (root + 1)
    series = 0.0
    for k in range(9):
        series = series * s * s + 1 / (19 - 2 * k)
    return 4 * s * (1 + series * s * s)


@inner_kernel
def evaluate(block: Block, beta: np.ndarray, sharpness: float) -> float:
    """Return the penalised loss; fill in each sample's `risk` and each factor's `share` of it."""
    x, factor, ridge, target, weight, share, risk, spare = block
    n, total, loss = len(target), spare[0], 0.0
    for j in range(len(share)):
        for i in range(n):
            share[j, i] = 0.0
    for t in range(len(x)):
        loss += 0.5 * ridge[t] * beta[t] * beta[t]
        values, coefficient = share[factor[t]], beta[t]
        for i in range(n):
            values[i] += coefficient * x[t, i]
    for i in range(n):
        risk[i], total[i] = share[0, i], 0.0
    if len(share) == 1:
        for i in range(n):
            share[0, i] = 1.0
    else:
        for j in range(len(share)):
            for i in range(n):
                risk[i] = max(risk[i], share[j, i])
        for j in range(len(share)):
            for i in range(n):
                share[j, i] = _exp(sharpness * (share[j, i] - risk[i]))
                total[i] += share[j, i]
        for j in range(len(share)):
            for i in range(n):
                share[j, i] /= total[i]
        for i in range(n):
            risk[i] += _log(total[i]) / sharpness
    for i in range(n):
        score = risk[i]
        odds = _exp(-abs(score))
        risk[i] = (1.0 if score > 0 else odds) / (1.0 + odds)
        loss += weight[i] * (max(score, 0.0) + _log(1.0 + odds) - target[i] * score)
    return loss


@inner_kernel
def linearise(block: Block, beta: np.ndarray, sharpness: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """After `evaluate`: the direction of descent, the curvature's Cholesky factor, and each term's slopes.

    The maximum bends the loss upwards for a control and downwards for a case. Leaving out the
    latter keeps the curvature positive.
    """
    x, factor, ridge, target, weight, share, risk, spare = block
    size, n = len(x), len(target)
    across, within, descent = spare[0, :n], spare[1, :n], spare[2, :size]
    slope, root = spare[4:], spare[4 + size :]
    for t in range(size):
        own, total = share[factor[t]], 0.0
        for i in range(n):
            slope[t, i] = own[i] * x[t, i]
            total += weight[i] * (target[i] - risk[i]) * slope[t, i]
        for i in range(n):
            bend = sharpness * max(risk[i] - target[i], 0.0)
            across[i] = weight[i] * (risk[i] * (1.0 - risk[i]) - bend) * slope[t, i]
            within[i] = weight[i] * bend * slope[t, i]
        descent[t] = total - ridge[t] * beta[t]
        for u in range(t + 1):
            entry = dot(across, slope[u])
            if factor[u] == factor[t]:
                entry += dot(within, x[u])
            for v in range(u):
                entry -= root[t, v] * root[u, v]
            root[t, u] = np.sqrt(max(entry, 0.0) + ridge[t]) if u == t else entry / root[u, u]
    return descent, root, slope


@inner_kernel
def whiten(root: np.ndarray, vector: np.ndarray) -> float:
    """Solve ``root @ answer = vector`` in place, and return the answer's squared length."""
    for t in range(len(vector)):
        for u in range(t):
            vector[t] -= root[t, u] * vector[u]
        vector[t] /= root[t, t]
    return dot(vector, vector)


@kernel_part
def minimise(block: Block, beta: np.ndarray, sharpness: float, tolerance: float) -> float:
    """Improve `beta` in place until a step promises less than `tolerance`; return the loss."""
    size, trial = len(block.x), block.spare[3]
    loss = evaluate(block, beta, sharpness)
    for _ in range(_MAX_STEPS):
        step, root, _ = linearise(block, beta, sharpness)
        if 0.5 * whiten(root, step) < tolerance:
            break
        for t in range(size - 1, -1, -1):
            for u in range(t + 1, size):
                step[t] -= root[u, t] * step[u]
            step[t] /= root[t, t]
        length, lower = 1.0, np.inf
        while not lower < loss and length >= _MIN_STEP:
            for t in range(size):
                trial[t] = beta[t] + length * step[t]
            lower = evaluate(block, trial, sharpness)
            length /= 3
        if not lower < loss:
            break
        loss = lower
        for t in range(size):
            beta[t] = trial[t]
    return loss
