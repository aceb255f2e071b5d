"""Finding a gene under any of its names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing

# R writes HLA-DPB1 as HLA.DPB1.
_PUNCTUATION = str.maketrans("._", "--")
# Families that were renamed because spreadsheets read them as dates. The old name means that gene,
# although some (SEPT2) are also listed as an alias of another.
_RENAMED = re.compile(r"(SEPT)IN(\d+)|(MARCH)F(\d+)")


@cache
def symbol_table() -> pd.DataFrame:
    """A row a gene: `symbol`, `entrez`, and `ensembl` and `aliases`, each joined by "|"."""
    with files("pysepsis.data").joinpath("symbols.tsv.gz").open("rb") as file:
        return pd.read_csv(file, sep="\t", compression="gzip", skiprows=1, dtype=object, na_filter=False)


def symbol_key(name: str) -> str:
    """What two spellings of one name share."""
    return name.strip().upper().translate(_PUNCTUATION)


def _keys(names: Iterable[str]) -> list[str]:
    return "\n".join(map(str.strip, names)).upper().translate(_PUNCTUATION).split("\n")


@cache
def _approved() -> dict[str, str]:
    symbols = symbol_table()["symbol"].tolist()
    return dict(zip(_keys(symbols), symbols, strict=True))


@cache
def _aliases() -> dict[str, tuple[str, ...]]:
    table = symbol_table()
    named = table[table["aliases"] != ""]
    genes: dict[str, tuple[str, ...]] = {}
    for symbol, aliases in zip(named["symbol"].tolist(), _keys(named["aliases"]), strict=True):
        for alias in set(aliases.split("|")):
            genes[alias] = (*genes.get(alias, ()), symbol)
    for symbol in named["symbol"].tolist():
        if renamed := _RENAMED.fullmatch(symbol):
            genes["".join(filter(None, renamed.groups()))] = (symbol,)
    return genes


def candidates(name: str) -> tuple[str, ...]:
    """The approved symbols that a name can stand for. An approved symbol stands for itself alone."""
    key = symbol_key(name)
    return (_approved()[key],) if key in _approved() else _aliases().get(key, ())


def is_approved(name: str) -> bool:
    return symbol_key(name) in _approved()


def approved_symbol(name: str) -> str:
    """Today's symbol for a name, or the name itself if it is unknown or several genes have had it."""
    symbols = candidates(name)
    return symbols[0] if len(symbols) == 1 else name


def other_names(name: str) -> list[str]:
    """The approved symbol and the aliases of the gene that a name stands for."""
    table, symbol = symbol_table(), approved_symbol(name)
    aliases = "".join(table.loc[table["symbol"] == symbol, "aliases"]).split("|")
    return [
        other for other in (symbol, *aliases) if other and other != name and approved_symbol(other) == symbol
    ]


def identities(names: Iterable[str]) -> Mapping[str, str]:
    """For one platform's gene names: the name under which each gene is measured, by the gene's key.

    An approved symbol beats an alias. A gene that two aliases could stand for is left out, since
    either choice might be another gene's values.
    """
    return _identities(tuple(names))


@lru_cache(4)
def _identities(names: tuple[str, ...]) -> Mapping[str, str]:
    found: dict[str, str] = {}
    claims = defaultdict(list)
    for name, key in zip(names, _keys(names), strict=False):
        symbol_of = key if key in _approved() else symbol_key(approved_symbol(name))
        if symbol_of == key:
            found.setdefault(key, name)
        else:
            claims[symbol_of].append(name)
    return {key: aliases[0] for key, aliases in claims.items() if len(aliases) == 1} | found


def match_genes(wanted: Iterable[str], measured: Iterable[str]) -> dict[str, str]:
    """The name that each wanted gene is measured under, if it is. Aliases count on both sides."""
    wanted, names = list(wanted), measured.tolist() if isinstance(measured, pd.Index) else list(measured)
    present = set(names)
    if present.issuperset(wanted):
        return dict(zip(wanted, wanted, strict=True))
    known = identities(names)
    found = {
        name: name if name in present else known.get(symbol_key(approved_symbol(name))) for name in wanted
    }
    return {name: label for name, label in found.items() if label is not None}


def gene_positions(wanted: pd.Index, measured: pd.Index) -> np.ndarray:
    """Where `match_genes` finds each wanted gene, or −1."""
    if measured.equals(wanted):
        return np.arange(len(wanted))
    positions = measured.get_indexer(wanted)
    if len(others := wanted[positions < 0]):
        positions[positions < 0] = measured.get_indexer(others.map(match_genes(others.tolist(), measured)))
    return positions


def select_genes_of(
    cohort: Cohort,
    genes: Sequence[str],
    *,
    owner: str,
    scale: str = "log2",
    allow_missing: bool = False,
    remedy: str = "",
) -> pd.DataFrame:
    """A cohort's complete "log2" or "linear" values of `genes`, under the names asked for.

    A gene that the cohort lacks is an error, which names the `owner` of the genes and ends with the
    `remedy`. With `allow_missing` its column is absent instead.
    """
    genes = list(dict.fromkeys(genes))
    found = match_genes(genes, cohort.genes)
    missing = [gene for gene in genes if gene not in found]
    if missing and not (allow_missing and found):
        raise InputError(
            f"{cohort.name} lacks {listing(map(_with_other_names, missing[:8]))}"
            f"{' and others' if len(missing) > 8 else ''}, {len(missing)} of the {len(genes)} genes of "
            f"{owner}. {remedy if found and remedy else 'Check that the cohort names its genes by symbol.'}"
        )
    values = (cohort.linear if scale == "linear" else cohort.log2)(list(found.values()))
    return cohort.require_complete(values).set_axis(list(found), axis=1)


def _with_other_names(gene: str) -> str:
    others = other_names(gene)
    return f"{gene} (also tried {listing(others, 4)})" if others else gene


def align_genes(cohorts: Sequence[Cohort]) -> list[Cohort]:
    """The cohorts in log2 on the genes that they all measure, named and ordered as in the first."""
    shared, labels = cohorts[0].genes, [cohorts[0].genes]
    for cohort in cohorts[1:]:
        theirs = shared
        if not cohort.genes.equals(shared):
            theirs = shared.map(match_genes(shared.tolist(), cohort.genes))
            # Two of our names can lead to one of theirs: a gene and its alias, side by side.
            kept = theirs.notna() & ((theirs == shared) | ~theirs.duplicated(keep=False))
            if not kept.any():
                raise InputError(
                    f"{cohort.name} shares no gene with the cohorts before it. Its genes are named like "
                    f"{listing(cohort.genes[:3])}; name them all by symbol."
                )
            shared, theirs, labels = shared[kept], theirs[kept], [names[kept] for names in labels]
        labels.append(theirs)
    return [
        replace(cohort, expression=cohort.log2(names).set_axis(shared, axis=1), scale="log2", offset=0.0)
        for cohort, names in zip(cohorts, labels, strict=True)
    ]
