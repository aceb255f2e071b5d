"""The panels that each procedure proposes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, product
from math import comb, prod

import numpy as np

from pysepsis.panels.categories import Categories
from pysepsis.signatures.signature import Signature

# A panel: for each of its genes, the gene of the original whose side and weight it takes.
type Roles = dict[str, str]
PROCEDURES = {
    "one_gene": "One gene at a time",
    "all_categories": "All categories at once",
    "keep_one": "One gene kept in a category",
    "one_per_category": "One gene from each category",
    "drop": "Genes dropped",
    "add_back": "One gene added back",
}


def recast(signature: Signature, roles: Roles, name: str) -> Signature:
    """The signature's formula on other genes."""

    def cast(parts: Sequence[str]) -> tuple[str, ...]:
        return tuple(gene for gene, role in roles.items() if role in parts)

    return replace(
        signature,
        name=name,
        up=cast(signature.up),
        down=cast(signature.down),
        denominator=cast(signature.denominator),
        weights={gene: signature.weights[role] for gene, role in roles.items() if role in signature.weights},
        modules={module: cast(parts) for module, parts in signature.modules.items() if cast(parts)},
    )


def is_whole(signature: Signature, parts: Iterable[str]) -> bool:
    """Whether the formula can be worked out from these of its genes: a ratio needs both of its sides."""
    below = {part in signature.denominator for part in parts}
    return len(below) == 1 + bool(signature.denominator)


@dataclass(frozen=True, eq=False)
class Proposer:
    """A procedure with more than `limit` panels gives a random sample of them, and is noted in `sampled`."""

    panel: tuple[str, ...]
    categories: Categories
    limit: int
    rng: np.random.Generator
    sampled: list[str]

    def one_gene(self) -> Iterator[Roles]:
        for (swap,) in self._choices("one_gene", [self.categories.swaps()]):
            yield self._swapped([swap])

    def all_categories(self) -> Iterator[Roles]:
        """A different gene is replaced in each key category that has a substitute."""
        options = list(filter(None, map(self.categories.swaps, self.categories.key)))
        for swaps in self._choices("all_categories", options):
            if len({gene for swap in swaps for gene in swap}) == 2 * len(swaps):
                yield self._swapped(swaps)

    def keep_one(self) -> Iterator[Roles]:
        """In each category of several genes by itself, and then in all the key ones together."""
        crowded = {name: self.categories.genes(name) for name in self.categories.links["category"].unique()}
        crowded = {name: genes for name, genes in crowded.items() if len(genes) > 1}
        together = [crowded[name] for name in self.categories.key if name in crowded]
        for options in (*([genes] for genes in crowded.values()), together):
            for kept in self._choices("keep_one", options):
                yield self._swapped((gene, None) for genes in options for gene in genes if gene not in kept)

    def one_per_category(self) -> Iterator[Roles]:
        options = []
        for name in self.categories.key:
            stand_ins = {other: gene for gene, other in self.categories.swaps(name)[::-1]}
            options.append(
                [*((gene, gene) for gene in self.categories.genes(name)), *reversed(stand_ins.items())]
            )
        for picks in self._choices("one_per_category", options):
            if len(dict(picks)) == len(picks):
                yield dict(picks)

    def drop(self) -> Iterator[Roles]:
        """The genes without a category; then every one gene, every two, and so on while the limit allows."""
        yield self._swapped((gene, None) for gene in self._unplaced())
        room = self.limit
        for count in range(1, len(self.panel)):
            if (room := room - comb(len(self.panel), count)) < 0 and count > 1:
                return
            for genes in combinations(self.panel, count):
                yield self._swapped((gene, None) for gene in genes)

    def add_back(self, reduced: Sequence[Roles]) -> Iterator[Roles]:
        """Each gene without a category, added to each of the reduced panels."""
        for roles, added in self._choices("add_back", [reduced, [{gene: gene} for gene in self._unplaced()]]):
            yield roles | added

    def replace(self, stand_ins: Mapping[str, Sequence[str]]) -> Iterator[Roles]:
        """Each failed gene dropped or replaced, beginning with all of them dropped."""
        yield self._swapped((gene, None) for gene in stand_ins)
        options = [[(gene, other) for other in (None, *others)] for gene, others in stand_ins.items()]
        for swaps in self._choices("replace", options):
            if len(added := [other for _, other in swaps if other]) == len(set(added)):
                yield self._swapped(swaps)

    def one_process(self, signs: Mapping[str, int]) -> Iterator[Roles]:
        """Panels of the original's size from the genes of one process."""
        role_of = {signs[gene]: gene for gene in reversed(self.panel)}
        genes, size = [gene for gene in self.categories.process if signs[gene] in role_of], len(self.panel)
        panels: Iterable[Sequence[str]] = combinations(genes, size)
        if comb(len(genes), size) > self.limit:
            self.sampled.append("one_process")
            panels = (self.rng.choice(genes, size, replace=False).tolist() for _ in range(self.limit))
        for chosen in islice(panels, self.limit):
            yield {gene: gene if gene in self.panel else role_of[signs[gene]] for gene in chosen}

    def _unplaced(self) -> list[str]:
        placed = set(self.categories.links["gene"])
        return [gene for gene in self.panel if gene not in placed]

    def _swapped(self, swaps: Iterable[tuple[str, str | None]]) -> Roles:
        successor = dict(swaps)
        return {new: gene for gene in self.panel if (new := successor.get(gene, gene))}

    def _choices[Option](
        self, procedure: str, options: Sequence[Sequence[Option]]
    ) -> Iterable[Sequence[Option]]:
        if prod(map(len, options)) <= self.limit:
            return product(*options)
        self.sampled.append(procedure)
        draws = self.rng.integers(list(map(len, options)), size=(self.limit, len(options)))
        return ([each[i] for each, i in zip(options, draw, strict=True)] for draw in draws)
