"""Kernels that grow and walk decision trees.

Nodes are in preorder: a split is followed by its left subtree and then by its right one. A node whose
`feature` is -1 is a leaf. A value at or below a split's threshold goes left.
"""

import numpy as np

from pysepsis.kernel import kernel

BINS = 64
LEAF = -1
# Gini impurity of a 0/1 target is its variance, so that rule also grows regression trees.
GINI, ENTROPY, EXTRA = 0, 1, 2


@kernel(error_model="numpy", inline="always")
def _purity(total: int, weight: int, rule: int, xlogx: np.ndarray) -> float:
    if rule == ENTROPY:
        return xlogx[np.uint64(total)] + xlogx[np.uint64(weight - total)] - xlogx[np.uint64(weight)]
    return float(total) * total / weight


@kernel
def _count(
    codes: np.ndarray, inputs: np.ndarray, rows: np.ndarray, packed: np.ndarray, histograms: np.ndarray
) -> None:
    """A histogram of the rows for each of the inputs, four in a pass.

    Successive rows often share a bin, and each addition would otherwise wait for the last.
    """
    last = len(inputs) - 1
    for i in range(0, len(inputs), 4):
        a, b = codes[inputs[i]], codes[inputs[min(i + 1, last)]]
        c, d = codes[inputs[min(i + 2, last)]], codes[inputs[min(i + 3, last)]]
        four = histograms[i : i + 4]
        four[:] = 0
        for row in rows:
            weight = packed[row]
            four[0, a[row]] += weight
            four[1, b[row]] += weight
            four[2, c[row]] += weight
            four[3, d[row]] += weight


@kernel(error_model="numpy")
def _best_cut(
    histogram: np.ndarray, whole: int, rule: int, draw: float, xlogx: np.ndarray
) -> tuple[float, int, int]:
    """One input's best purity, the last bin on the left (-1 if it is constant), and the sum there."""
    low, high = 0, BINS - 1
    while not histogram[low]:
        low += 1
    while not histogram[high]:
        high -= 1
    best, cut, left, below = -np.inf, -1, 0, 0
    if rule == EXTRA and low < high:
        cut = low + int(draw * (high - low))
        for code in range(low, cut):
            left += histogram[code]
        low, high = cut, cut + 1
    # An empty bin ties with the last, and costs less to work out than to branch around.
    for code in range(low, high):
        left += histogram[np.uint64(code)]
        right = whole - left
        purity = _purity(left >> 32, left & 0xFFFFFFFF, rule, xlogx)
        purity += _purity(right >> 32, right & 0xFFFFFFFF, rule, xlogx)
        cut, below = (code, left) if purity > best else (cut, below)
        best = max(best, purity)
    # The middle of a run of empty bins treats unseen values on either side alike.
    last = cut
    while cut >= 0 and rule != EXTRA and not histogram[last + 1]:
        last += 1
    return best, (cut + last) // 2, below


@kernel(error_model="numpy")
def grow_tree(
    codes: np.ndarray,
    edges: np.ndarray,
    target: np.ndarray,
    counts: np.ndarray,
    inputs: np.ndarray,
    rule: int,
    tries: int,
    node_size: int,
    xlogx: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One tree's `feature`, `value` (threshold, or a leaf's mean) and `weight` (samples in a leaf).

    `codes` are inputs by samples, in bins that end at `edges`. `target` holds small whole numbers, and
    `counts` how often each sample was drawn. A node of more than `node_size` draws is split by the best
    of `tries` random `inputs`.
    """
    # A sample's weighted target and its weight share one integer, so that a histogram takes one addition.
    packed, rows = np.empty(len(counts), np.int64), np.empty(len(counts) + 1, np.uint32)
    drawn = whole = 0
    for row in range(len(counts)):
        packed[row], rows[drawn] = (target[row] * counts[row] << 32) + counts[row], row
        drawn += counts[row] > 0
        whole += packed[row]
    spare, order, draws = np.empty_like(rows), inputs.copy(), np.empty(len(inputs))
    histograms = np.empty((len(inputs) + 3, BINS), np.int64)
    feature, value = np.empty(2 * drawn, np.int16), np.empty(2 * drawn)
    weight = np.empty(2 * drawn, np.int32)
    pending, node = [(0, drawn, whole)], 0
    while pending:
        start, stop, whole = pending.pop()
        members, total, size = rows[start:stop], whole >> 32, whole & 0xFFFFFFFF
        best, chosen, cut, left, first, tried = -np.inf, LEAF, 0, 0, 0, 0
        splits = size > node_size and _varies(target, members)
        # An input that is constant in the node does not count as tried, and another is drawn.
        while splits and tried < tries and first < len(order):
            last = min(first + tries - tried, len(order))
            for i in range(first, last):
                j = i + int(rng.random() * (len(order) - i))
                order[i], order[j], draws[i] = order[j], order[i], rng.random()
            _count(codes, order[first:last], members, packed, histograms)
            for i in range(first, last):
                purity, code, below = _best_cut(histograms[i - first], whole, rule, draws[i], xlogx)
                if purity > best:
                    best, chosen, cut, left = purity, order[i], code, below
                tried += code >= 0
            first = last
        feature[node] = chosen
        if chosen == LEAF:
            value[node], weight[node] = total / size, size
        else:
            value[node], weight[node] = edges[chosen, cut], 0
            count = _partition(codes[chosen], np.int64(cut), members, spare)
            pending.append((start + count, stop, whole - left))
            pending.append((start, start + count, left))
        node += 1
    return feature[:node].copy(), value[:node].copy(), weight[:node].copy()


@kernel
def _varies(target: np.ndarray, rows: np.ndarray) -> bool:
    i = 1
    while i < len(rows) and target[rows[i]] == target[rows[0]]:
        i += 1
    return i < len(rows)


@kernel
def _partition(column: np.ndarray, cut: float, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows that go left to the front, without a branch; gives their count."""
    left = right = 0
    for row in rows:
        goes_left = 1 if column[row] <= cut else 0
        rows[np.uint64(left)] = spare[np.uint64(right)] = row
        left += goes_left
        right += 1 - goes_left
    for i in range(right):
        rows[np.uint64(left + i)] = spare[i]
    return left


@kernel
def link(feature: np.ndarray, value: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each node's right child, mean and size, from those of the leaves."""
    right, end = np.zeros(len(feature), np.uint32), np.empty(len(feature), np.uint32)
    mean, size = value.copy(), weight.astype(np.int64)
    for node in range(len(feature) - 1, -1, -1):
        if feature[node] == LEAF:
            end[node] = node + 1
        else:
            first, second = node + 1, end[node + 1]
            right[node], end[node], size[node] = second, end[second], size[first] + size[second]
            mean[node] = (mean[first] * size[first] + mean[second] * size[second]) / size[node]
    return right, mean, size


@kernel
def walk(
    columns: np.ndarray, nodes: tuple[np.ndarray, ...], votes: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """For each row and each of the falling node sizes in `stops`, the sum of the trees' means.

    Stopping at a node of that size gives what a tree grown to that size would. `columns` is inputs by rows.
    `votes` is trees by rows, and says which trees count for which row; if it is empty, all do. The rows go
    down a tree together, since each by itself would take a mispredicted branch at every other node.
    """
    roots, feature, value, right, mean, size = nodes
    count = columns.shape[1]
    sums, rows, spare = (
        np.zeros((len(stops), count)),
        np.empty(count + 1, np.uint32),
        np.empty(count, np.uint32),
    )
    for tree in range(len(roots)):
        voters = 0
        for row in range(count):
            rows[voters] = row
            voters += not len(votes) or votes[tree, row]
        pending = [(roots[tree], 0, voters, 0)]
        while pending:
            node, start, stop, k = pending.pop()
            members = rows[start:stop]
            while k < len(stops) and (feature[node] == LEAF or size[node] <= stops[k]):
                for member in members:
                    sums[k, member] += mean[node]
                k += 1
            if k < len(stops) and start < stop:
                middle = start + _partition(columns[feature[node]], value[node], members, spare)
                pending.append((np.int64(right[node]), middle, stop, k))
                pending.append((node + 1, start, middle, k))
    return sums.T


@kernel
def attribute(columns: np.ndarray, nodes: tuple[np.ndarray, ...]) -> np.ndarray:
    """For each row and input, the summed changes of the mean at that input's splits on the row's paths."""
    roots, feature, value, right, mean, _ = nodes
    changes = np.zeros((columns.shape[1], len(columns)))
    for root in roots:
        for row in range(len(changes)):
            node = root
            while feature[node] != LEAF:
                child = node + 1 if columns[feature[node], row] <= value[node] else np.int64(right[node])
                changes[row, feature[node]] += mean[child] - mean[node]
                node = child
    return changes
