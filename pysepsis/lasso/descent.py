"""The kernels of the penalised fit: proximal Newton steps, each solved by coordinate descent.

`x` is features × samples, and its first row is the ones of the intercept. `y` is outputs × samples, `beta`
is features × outputs, and the weights `w` sum to 1. In every family a sample's Hessian is diag(d) − u uᵀ,
so one sweep serves them all. `q` holds the weighted residuals, d and u.

The caller brings all working arrays, since numba takes long to compile an allocation.
"""

import numpy as np

from pysepsis.kernel import kernel as compiled

kernel = compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
SWEEPS = 5


@kernel
def expand(
    x: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    logistic: bool,
    beta: np.ndarray,
    rows: np.ndarray,
    q: np.ndarray,
    l1: float,
    l2: float,
) -> tuple[float, float]:
    """The objective and the loss at the coefficients of these rows, about which `q` is filled."""
    (outputs, n), eta, loss, penalty = y.shape, q[0], 0.0, 0.0
    for k in range(outputs):
        for i in range(n):
            eta[k, i] = beta[0, k]
    for m in range(1, len(rows)):
        j, square = rows[m], 0.0
        for k in range(outputs):
            b = beta[j, k]
            square += b * b
            for i in range(n if b else 0):
                eta[k, i] += b * x[j, i]
        penalty += l1 * np.sqrt(square) + l2 / 2 * square
    for i in range(n):
        if not logistic:
            miss = y[0, i] - eta[0, i]
            q[0, 0, i], q[1, 0, i], q[2, 0, i] = w[i] * miss, w[i], 0.0
            loss += w[i] * miss * miss / 2
            continue
        top = 0.0
        for k in range(outputs):
            top = max(top, eta[k, i])
        # With one output, the other class has log odds of zero.
        total = np.exp(-top) if outputs == 1 else 0.0
        for k in range(outputs):
            loss -= w[i] * y[k, i] * eta[k, i]
            eta[k, i] = np.exp(eta[k, i] - top)
            total += eta[k, i]
        loss += w[i] * (top + np.log(total))
        for k in range(outputs):
            p = eta[k, i] / total
            q[0, k, i], q[1, k, i], q[2, k, i] = w[i] * (y[k, i] - p), w[i] * p, np.sqrt(w[i]) * p
    return loss + penalty, loss


@kernel
def _sweep(
    x: np.ndarray,
    rows: np.ndarray,
    q: np.ndarray,
    l1: float,
    l2: float,
    before: np.ndarray,
    after: np.ndarray,
    curvature: np.ndarray,
    along: np.ndarray,
) -> float:
    """Move each feature once, and give the largest move. A `curvature` of zero is computed when needed."""
    (_, outputs, n), largest = q.shape, 0.0
    for j in rows:
        size = square = 0.0
        for k in range(outputs):
            gradient = 0.0
            for i in range(n):
                gradient += x[j, i] * q[0, k, i]
            after[j, k], size, square = gradient, size + abs(before[j, k]), square + gradient * gradient
        if j and not size and square <= l1 * l1:
            for k in range(outputs):
                after[j, k] = 0.0
            continue
        if not curvature[j]:
            for k in range(outputs):
                diagonal = 1e-12
                for i in range(n):
                    diagonal += x[j, i] * x[j, i] * (q[1, k, i] - q[2, k, i] * q[2, k, i])
                # A block's largest eigenvalue is at most twice this, and a step descends at over half that.
                curvature[j] = max(curvature[j], diagonal * (1.5 if outputs > 1 else 1.0))
        square, stiffness = 0.0, curvature[j] + (l2 if j else 0.0)
        for k in range(outputs):
            after[j, k] += curvature[j] * before[j, k]
            square += after[j, k] * after[j, k]
        keep = 1.0 if not j else 1 - l1 / np.sqrt(square) if square > l1 * l1 else 0.0
        for k in range(outputs):
            after[j, k] *= keep / stiffness
            change = after[j, k] - before[j, k]
            largest = max(largest, abs(change) * stiffness)
            for i in range(n):
                along[i] = (along[i] if k else 0.0) + change * q[2, k, i]
        for k in range(outputs):
            change = after[j, k] - before[j, k]
            for i in range(n):
                q[0, k, i] -= x[j, i] * (change * q[1, k, i] - q[2, k, i] * along[i])
    return largest


@kernel
def advance(start: np.ndarray, towards: np.ndarray, share: float, rows: np.ndarray, out: np.ndarray) -> None:
    """Go that share of the way. A feature that would pass through zero stops there."""
    for j in rows:
        along = 0.0
        for k in range(out.shape[1]):
            along += start[j, k] * (start[j, k] + share * (towards[j, k] - start[j, k]))
        for k in range(out.shape[1]):
            out[j, k] = start[j, k] + share * (towards[j, k] - start[j, k]) if along > 0 or not j else 0.0


@kernel
def _blend(target: np.ndarray, source: np.ndarray, share: float, rows: np.ndarray) -> None:
    for j in rows:
        for k in range(target.shape[1]):
            target[j, k] = (1 - share) * target[j, k] + share * source[j, k]


@kernel
def _extrapolate(trail: np.ndarray, rows: np.ndarray, system: np.ndarray) -> None:
    """Anderson's guess at where the sweeps are heading: the mixture of them whose step is shortest.

    It goes to the last layer of `trail`.
    """
    for a in range(SWEEPS):
        system[a, SWEEPS] = 1.0
        for b in range(a + 1):
            total = 0.0
            for j in rows:
                for k in range(trail.shape[2]):
                    total += (trail[a + 1, j, k] - trail[a, j, k]) * (trail[b + 1, j, k] - trail[b, j, k])
            system[a, b] = system[b, a] = total * (1 + 1e-10 * (a == b))
    for a in range(SWEEPS):
        for b in range(SWEEPS):
            factor = system[b, a] / system[a, a] if b != a else 0.0
            for c in range(a, SWEEPS + 1):
                system[b, c] -= factor * system[a, c]
    total = 0.0
    for a in range(SWEEPS):
        total += system[a, SWEEPS] / system[a, a]
    for j in rows:
        for k in range(trail.shape[2]):
            trail[-1, j, k] = 0.0
            for a in range(SWEEPS):
                trail[-1, j, k] += system[a, SWEEPS] / system[a, a] / total * trail[a + 1, j, k]


@kernel
def _admit(
    x: np.ndarray, residual: np.ndarray, bound: np.ndarray, cutoff: float, rows: np.ndarray, count: int
) -> int:
    """Append to the `count` working rows those whose gradient passes the cutoff, and give the new count.

    Only where `bound` allows that is the gradient computed, and it then replaces the bound. A working row's
    bound is minus infinity.
    """
    for j in range(1, len(x)):
        if bound[j] > cutoff:
            square = 0.0
            for k in range(len(residual)):
                gradient = 0.0
                for i in range(x.shape[1]):
                    gradient += x[j, i] * residual[k, i]
                square += gradient * gradient
            bound[j] = np.sqrt(square)
            if bound[j] > cutoff:
                rows[count], bound[j], count = j, -np.inf, count + 1
    return count


@kernel
def _shuffle(rows: np.ndarray, state: int) -> None:
    """All but the intercept. Among correlated genes a fixed order takes several times as many sweeps."""
    for m in range(len(rows) - 1, 1, -1):
        state = (state * 48271 + 11) % 2147483647
        other = 1 + state % m
        rows[m], rows[other] = rows[other], rows[m]


@kernel
def _loosen(bound: np.ndarray, old: np.ndarray, new: np.ndarray, w: np.ndarray) -> None:
    """A standardised feature's gradient shrinks with the residuals, and moves no further than they turn."""
    before, shared, after = 1e-300, 0.0, 0.0
    for k in range(len(old)):
        for i in range(len(w)):
            before += old[k, i] * old[k, i] / w[i]
            shared += old[k, i] * new[k, i] / w[i]
            after += new[k, i] * new[k, i] / w[i]
            old[k, i] = new[k, i]
    shrink, turn = max(abs(shared) / before, 1e-9), np.sqrt(abs(after - shared * shared / before))
    for j in range(len(bound)):
        bound[j] = shrink * bound[j] + turn


@kernel
def descend(
    x: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    logistic: bool,
    mix: float,
    plan: np.ndarray,
    least_loss: float,
    step: int,
    resumed: bool,
    betas: np.ndarray,
    residuals: np.ndarray,
    losses: np.ndarray,
    scratch: tuple,
) -> int:
    """Fit from `step` on, until the plan ends, the loss is under `least_loss` or the sweeps crawl.

    A row of `plan` has a penalty, a tolerance and how far to extrapolate the two fits before, which
    `betas` must hold. Gives the first step that is not done. If `resumed`, its start is taken as given.
    """
    q, trail, bound, curvature, along, system, rows = scratch
    start, guess, count = trail[0], trail[-1], len(x)
    for j in range(len(x)):
        rows[j], bound[j] = j, -np.inf
    while step < len(plan) and losses[step - 1] >= least_loss:
        beta, residual, tolerance = betas[step], residuals[step], plan[step, 1]
        l1, l2, working = mix * plan[step, 0], (1 - mix) * plan[step, 0], rows[:count]
        if not resumed:
            advance(betas[step - 1], betas[step - 2], -plan[step, 2], working, beta)
        count, resumed = 0, False
        for j in working:
            size = 0.0
            for k in range(len(y)):
                start[j, k] = beta[j, k]
                size += abs(beta[j, k])
            if size or not j:
                rows[count], count = j, count + 1
            else:
                bound[j] = np.inf
        value, losses[step] = expand(x, y, w, logistic, start, rows[:count], q, l1, l2)
        for k in range(len(y)):
            for i in range(len(w)):
                residual[k, i] = residuals[step - 1, k, i]
        _loosen(bound, residual, q[0], w)
        # Those that are likely to enter. What this leaves out is caught after the fit.
        count, turns = _admit(x, residual, bound, 0.97 * l1, rows, count), 0
        while True:
            working, sweeps, move, turns = rows[:count], 0, np.inf, turns + 1
            _shuffle(working, 1000 * step + turns)
            for j in working:
                curvature[j] = 0.0
            while sweeps < SWEEPS and move >= tolerance:
                move = _sweep(x, working, q, l1, l2, trail[sweeps], trail[sweeps + 1], curvature, along)
                sweeps += 1
            end = trail[sweeps]
            if sweeps == 1:
                _loosen(bound, residual, q[0], w)
                count = _admit(x, residual, bound, l1, rows, count)
                if count == len(working):
                    _blend(beta, end, 1.0, working)
                    break
            reached = np.inf
            if move >= tolerance:
                _extrapolate(trail, working, system)
                reached = expand(x, y, w, logistic, guess, working, q, l1, l2)[0]
            for _ in range(30):
                plain, losses[step] = expand(x, y, w, logistic, end, working, q, l1, l2)
                if plain <= value + 1e-14:
                    break
                _blend(end, start, 0.5, working)
            value = plain
            if reached < plain:
                value, losses[step] = expand(x, y, w, logistic, guess, working, q, l1, l2)
            _blend(start, guess if reached < plain else end, 1.0, working)
            # Newton's step waits until the sweeps have cost about as much as it will.
            size = count * len(y)
            if turns > 12 + size / 40 * (1 + size / (3 * len(w))):
                _blend(beta, start, 1.0, working)
                return step
        step += 1
    return step
