"""A signature: genes, their directions, and the formula that makes one score of them."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from pysepsis.errors import InputError, check_choice, listing

FORMULAS = ("metascore", "unweighted", "sum", "ratio")
MEANS = ("geometric", "arithmetic")


@dataclass(frozen=True)
class Signature:
    """A frozen score on log2 expression. Higher means case.

    Parameters
    ----------
    name
        What tables and figures call the score.
    up
        Genes that raise the score.
    down
        Genes that lower it.
    formula
        "metascore": mean(up) − (n_down / n_up) · mean(down). "unweighted": mean(up) − mean(down).
        "sum": Σ up − Σ down. "ratio": (Σ up − Σ down) / Σ denominator.
    mean
        "geometric", or "arithmetic" for values that can be negative, such as ΔCt or centred data.
    weights
        For "sum" and "ratio": the size of each gene's weight, by default 1. Its side gives the sign.
    denominator
        The genes below the line of a "ratio".
    modules
        For "sum" and "ratio": named sets of genes on one side, whose mean counts as one term.
    contrast
        What a high score was built to tell from a low one.
    citation
        Where the signature was published.
    derived_on
        Names or accessions of the cohorts that chose the genes. Comparisons pool without them.
    evidence
        How well the genes and the formula have been verified.
    samples
        Digests of the samples that chose the genes, by which a comparison knows them under any name.
    """

    name: str
    up: tuple[str, ...] = ()
    down: tuple[str, ...] = ()
    formula: str = "metascore"
    mean: str = "geometric"
    weights: dict[str, float] = field(default_factory=dict, hash=False)
    denominator: tuple[str, ...] = ()
    modules: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    contrast: str = ""
    citation: str = ""
    derived_on: tuple[str, ...] = ()
    evidence: str = ""
    samples: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("up", "down", "denominator", "derived_on", "samples"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        check_choice("formula", self.formula, FORMULAS)
        check_choice("mean", self.mean, MEANS)
        if not self.up and not self.down:
            raise InputError(f"The signature {self.name} has no genes. Give `up` or `down`.")
        if repeated := [gene for gene, count in Counter(self.genes).items() if count > 1]:
            raise InputError(f"The signature {self.name} lists {listing(repeated)} twice. Keep one of each.")
        if (self.formula == "ratio") != bool(self.denominator):
            raise InputError(f'In {self.name}, `formula="ratio"` and `denominator` need each other.')
        if (self.weights or self.modules) and self.formula not in ("sum", "ratio"):
            raise InputError(f'{self.name} has weights or modules, which need `formula="sum"`.')
        weighted = set(self.genes).difference(*self.modules.values())
        if odd := [
            gene for gene, size in self.weights.items() if gene not in weighted or not 0 < size < np.inf
        ]:
            raise InputError(
                f"{self.name} cannot use the weight of {listing(odd)}. A weight is a positive number for a "
                "gene of the signature, outside any module; list the gene in `down` to subtract it."
            )
        for module, genes in self.modules.items():
            if not any(set(genes) <= set(side) for side in (self.up, self.down, self.denominator)):
                raise InputError(f"The genes of module {module} must all lie on one side of {self.name}.")

    @property
    def genes(self) -> tuple[str, ...]:
        return self.up + self.down + self.denominator

    @property
    def equation(self) -> str:
        """The formula written out, with GM for the geometric mean."""
        mean = "GM" if self.mean == "geometric" else "mean"
        if self.formula in ("metascore", "unweighted"):
            weighted = self.formula == "metascore" and self.up and len(self.up) != len(self.down)
            weight = f"{len(self.down)}/{len(self.up)}·" if weighted else ""
            up = [f"{mean}({len(self.up)} up)"] if self.up else []
            down = [f"{weight}{mean}({len(self.down)} down)"] if self.down else []
            return _difference(up, down)
        up, down, below = (
            [
                f"{mean}({name})" if name in self.modules else f"{size:g}·{name}" if size != 1 else name
                for name, size, _ in self._terms(side)
            ]
            for side in (self.up, self.down, self.denominator)
        )
        if not below:
            return _difference(up, down)
        sides = ((_difference(up, down), len(up + down)), (_difference(below, []), len(below)))
        return " / ".join(f"({text})" if count > 1 else text for text, count in sides)

    def __repr__(self) -> str:
        facts = {name: getattr(self, name) for name in ("up", "down", "denominator", "contrast", "citation")}
        lines = [f"  {k}: {v if isinstance(v, str) else listing(v, 12)}" for k, v in facts.items() if v]
        return "\n".join([f"Signature {self.name} = {self.equation}", *lines])

    def without(self, genes: Collection[str]) -> Signature:
        """The same formula on the other genes."""

        def kept(side: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(gene for gene in side if gene not in genes)

        return replace(
            self,
            up=kept(self.up),
            down=kept(self.down),
            denominator=kept(self.denominator),
            weights={gene: size for gene, size in self.weights.items() if gene not in genes},
            modules={name: kept(members) for name, members in self.modules.items() if kept(members)},
        )

    def arithmetic(self) -> Signature:
        """The variant with arithmetic means, under a name that says so."""
        if not self.geometric_genes():
            return self
        return replace(self, name=f"{self.name}_arithmetic", mean="arithmetic")

    def geometric_genes(self) -> tuple[str, ...]:
        """The genes that stand under a geometric mean."""
        if self.mean == "arithmetic":
            return ()
        if self.formula in ("metascore", "unweighted"):
            return self.genes
        return tuple(gene for genes in self.modules.values() for gene in genes)

    def evaluate(self, log2: Mapping[str, np.ndarray]) -> np.ndarray:
        """The score, from each gene's log2 values. `score_signature` checks them first."""

        def mean(genes: tuple[str, ...]) -> np.ndarray:
            # Summing gene by gene gives a sample the same bits alone as in its cohort.
            if self.mean == "arithmetic" or len(genes) < 2:
                return np.asarray(sum(log2[gene] for gene in genes)) / max(len(genes), 1)
            return np.exp(sum(np.log(log2[gene]) for gene in genes) / len(genes))

        def total(side: tuple[str, ...]) -> np.ndarray:
            return np.asarray(sum(size * mean(genes) for _, size, genes in self._terms(side)))

        if self.formula == "sum":
            return total(self.up) - total(self.down)
        if self.formula == "ratio":
            return (total(self.up) - total(self.down)) / total(self.denominator)
        weight = len(self.down) / len(self.up) if self.formula == "metascore" and self.up else 1
        return mean(self.up) - weight * mean(self.down)

    def _terms(self, side: tuple[str, ...]) -> list[tuple[str, float, tuple[str, ...]]]:
        module_of = {gene: name for name, genes in self.modules.items() for gene in genes}
        names = dict.fromkeys(module_of.get(gene, gene) for gene in side)
        return [(name, self.weights.get(name, 1), self.modules.get(name, (name,))) for name in names]


def _difference(added: list[str], subtracted: list[str]) -> str:
    return " − ".join([" + ".join(added), *subtracted]) if added else "−" + " − ".join(subtracted)
