"""From the resamples' votes to the consensus of each pair, and its average-linkage tree.

No matrix of pairs is built for the tree. A sample's row is counted from the votes' bits when it is first
needed, and a cluster's row catches up with later merges when it is next read.
"""

from typing import NamedTuple

import numpy as np

from pysepsis.kernel import kernel as compiled

kernel = compiled(error_model="numpy", fastmath={"nnan", "nsz"})
_AMBIGUOUS = (0.1, 0.9)
# Disagreements are whole multiples of 1 / _UNIT, so that sums are exact, and alike from either side.
_UNIT = 2.0**24


class Tree(NamedTuple):
    """`joins[i]` ranks the merge that made neighbours of leaves i and i + 1.

    `ambiguous` is the share of pairs with a consensus between 0.1 and 0.9, and `area` the mean disagreement.
    """

    leaves: np.ndarray
    joins: np.ndarray
    ambiguous: float
    area: float

    def cut(self, k: int) -> np.ndarray:
        """Each sample's cluster, from 0."""
        return np.append(0, np.cumsum(self.joins > len(self.joins) - k))[self.leaves.argsort()]


def disagreement(votes: np.ndarray) -> np.ndarray:
    """One minus the consensus of each pair."""
    words, count = _words(votes), votes.shape[1]
    rows, counts = np.empty((count, count)), np.empty(count, np.uint64)
    for i, row in enumerate(rows):
        _count_row(words, i, counts, row)
    return rows / _UNIT


def average_linkage(votes: np.ndarray) -> Tree:
    count = votes.shape[1]
    merges, heights = np.zeros((2, count - 1), np.uint32), np.zeros(count - 1)
    links, floats = np.zeros((4, count), np.intp), np.ones((2, count))
    # Memory is taken only for the rows that are written, and those are used again.
    rows = np.empty((count, count))
    ambiguous, total = _merge(_words(votes), rows, np.empty(count, np.uint64), floats, links, merges, heights)
    first, last, after, joined = list(range(count)), list(range(count)), [0] * count, [0] * count
    # Heights often tie, so merges are ranked: a cut by height could give too few clusters.
    for rank, (gone, kept) in enumerate(merges.T[heights.argsort(kind="stable")].tolist()):
        after[last[gone]], joined[last[gone]], first[kept] = first[kept], rank, first[gone]
    leaves = [first[kept]]
    for _ in range(count - 1):
        leaves.append(after[leaves[-1]])
    pairs = count * (count - 1)
    return Tree(np.array(leaves), np.array(joined)[leaves[:-1]], ambiguous / pairs, total / _UNIT / pairs)


def _words(votes: np.ndarray) -> np.ndarray:
    """Words of 64 resamples × bits × samples."""
    whole = np.zeros((*votes.shape[:2], -(-votes.shape[2] // 8) * 8), np.uint8)
    whole[..., : votes.shape[2]] = votes
    return np.ascontiguousarray(whole.view(np.uint64).transpose(2, 0, 1))


@kernel
def _ones(word: np.uint64) -> np.uint64:
    """How many bits are set. The compiler knows this form, and makes one instruction of it."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel
def _count_row(words: np.ndarray, i: int, counts: np.ndarray, row: np.ndarray) -> tuple[int, int]:
    """Sample i's disagreements, in units. Gives the number that are ambiguous, and their total."""
    top, half = words.shape[1] - 1, np.uint64(32)
    for j in range(len(row)):
        counts[j] = 0
    for w in range(len(words)):
        word = words[w]
        # Labels have up to five bits. Where they have fewer, comparing the last again does no harm.
        drawn, a, b = word[0], word[1], word[min(2, top)]
        c, d, e = word[min(3, top)], word[min(4, top)], word[top]
        own, own_a, own_b, own_c, own_d, own_e = drawn[i], a[i], b[i], c[i], d[i], e[i]
        for j in range(len(row)):
            differ = (a[j] ^ own_a) | (b[j] ^ own_b) | (c[j] ^ own_c) | (d[j] ^ own_d) | (e[j] ^ own_e)
            counts[j] += (_ones(drawn[j] & own) << half) + _ones(drawn[j] & own & ~differ)
    ambiguous = total = 0
    for j in range(len(row)):
        together, both = np.int32(counts[j]), np.int32(counts[j] >> half)
        apart = (1 - together / (both if both else 1)) * (j != i)
        row[j] = units = np.int32(apart * _UNIT + 0.5)
        ambiguous += 1 if (apart > _AMBIGUOUS[0]) & (apart < _AMBIGUOUS[1]) else 0
        total += int(units)
    return ambiguous, total


@kernel
def _merge(
    words: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    floats: np.ndarray,
    links: np.ndarray,
    merges: np.ndarray,
    heights: np.ndarray,
) -> tuple[int, int]:
    """The nearest-neighbour chain. A row holds a cluster's summed disagreements with each other cluster."""
    size, means, count = floats[0], floats[1], len(counts)
    chain, slot, seen, free = links[0], links[1], links[2], links[3]
    # Means are not negative, so their bits are in the same order, and integers' minimum is quicker to find.
    order = means.view(np.int64)
    for i in range(count):
        slot[i], free[i] = -1, count - 1 - i
    length = start = ambiguous = total = 0
    spare = count
    for done in range(count - 1):
        if not length:
            while not size[start]:
                start += 1
            chain[0], length = start, 1
        while True:
            for place in range(max(length - 2, 0), length):
                x = chain[place]
                if slot[x] < 0:
                    spare -= 1
                    slot[x] = free[spare]
                    tally = _count_row(words, x, counts, rows[slot[x]])
                    ambiguous, total = ambiguous + tally[0], total + tally[1]
                row = rows[slot[x]]
                for missed in range(seen[x], done):
                    row[merges[1, missed]] += row[merges[0, missed]]
                seen[x] = done
            x = chain[length - 1]
            row, own = rows[slot[x]], size[x]
            for j in range(count):
                means[j] = row[j] / (own * size[j]) if size[j] else np.inf
            means[x] = np.inf
            least, y = order[x], 0
            for j in range(count):
                least = min(least, order[j])
            if length > 1 and order[chain[length - 2]] == least:
                break
            while order[y] != least:
                y += 1
            chain[length], length = y, length + 1
        y, length = chain[length - 2], length - 2
        heights[done], gone, kept = means[y], min(x, y), max(x, y)
        row, into = rows[slot[gone]], rows[slot[kept]]
        for j in range(count):
            into[j] += row[j]
        merges[0, done], merges[1, done], free[spare], spare = gone, kept, slot[gone], spare + 1
        size[gone], size[kept] = 0.0, size[gone] + size[kept]
    return ambiguous, total
