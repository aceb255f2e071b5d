"""From Ct values to ΔCt and 2^−ΔΔCt."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range, listing, warn
from pysepsis.genes.symbols import match_genes
from pysepsis.io.assay import column_key
from pysepsis.outcome import tidy_levels

UNDETERMINED = ("limit", "missing")
# Replicates further apart than this, in cycles of SD, point to a pipetting error.
_LARGEST_SD = 0.5
# Columns that true replicates agree in.
_CONDITION = r"day|hour|week|time_?point|visit|treatment|condition|tissue|patient|donor|dose|dilution"


def delta_ct(
    wells: pd.DataFrame, reference_genes: Sequence[str], *, undetermined: str = "limit", max_ct: float = 40.0
) -> pd.DataFrame:
    """Average the replicates, and subtract the mean Ct of the reference genes.

    A well is undetermined if nothing amplified before `max_ct`. Such a well is left out if another
    replicate amplified. A sample in which a reference gene did not amplify is left out, with a warning.

    Parameters
    ----------
    wells
        A row a well, with the columns `sample`, `gene` and `ct`, as `read_qpcr` gives it.
    reference_genes
        The genes that stand for the amount of RNA.
    undetermined
        What a gene is when none of its replicates amplified: "limit" gives it `max_ct`, which keeps the fact
        that it is scarce; "missing" leaves it empty.
    max_ct
        The last cycle that counts.

    Returns
    -------
    DataFrame
        Samples × the other genes. Higher means less RNA.
    """
    names = [reference_genes] if isinstance(reference_genes, str) else list(dict.fromkeys(reference_genes))
    cycles = mean_ct(wells, undetermined=undetermined, max_ct=max_ct)
    found = match_genes(names, cycles.columns)
    if not names or len(found) < len(names):
        lacking = listing(name for name in names if name not in found)
        raise InputError(
            f"No sample has a well of {lacking or 'a reference gene'}; the genes are "
            f"{listing(cycles.columns, 20)}. Correct `reference_genes`."
        )
    references = cycles[list(found.values())]
    if len(references.columns) >= len(cycles.columns):
        raise InputError(f"Every gene ({listing(cycles.columns)}) is among the `reference_genes`.")
    usable = (references < max_ct).all(axis=1)
    if not usable.any():
        raise InputError(f"No sample has a Ct for all of {listing(names)}. Choose other `reference_genes`.")
    if not usable.all():
        warn(f"Left out {listing(cycles.index[~usable])}, in which a reference gene has no Ct.")
    return cycles.drop(columns=references.columns).sub(references.mean(axis=1), axis=0)[usable]


def mean_ct(wells: pd.DataFrame, *, undetermined: str = "limit", max_ct: float = 40.0) -> pd.DataFrame:
    """Samples × genes, each the mean of its replicates under the rule of `delta_ct`."""
    check_choice("undetermined", undetermined, UNDETERMINED)
    check_range("max_ct", max_ct, 20, 50)
    wells = _of_samples(wells)
    _refuse_false_replicates(wells)
    means = wells["ct"].where(wells["ct"] < max_ct).groupby([wells["sample"], wells["gene"]]).mean()
    cycles = (means.fillna(max_ct) if undetermined == "limit" else means).unstack()
    return cycles.loc[wells["sample"].unique(), wells["gene"].unique()]


def _of_samples(wells: pd.DataFrame) -> pd.DataFrame:
    if not {"sample", "gene", "ct"} <= set(wells.columns) or wells["ct"].dtype.kind not in "iuf":
        raise InputError("`wells` needs the columns sample and gene, and numbers in a column ct.")
    wells = wells[wells["role"] == "sample"] if "role" in wells else wells
    wells = wells.dropna(subset=["sample", "gene", "ct"])
    if wells.empty:
        raise InputError("No well has a sample, a gene and a Ct.")
    return wells.astype({"sample": "str", "gene": "str"})


def _refuse_false_replicates(wells: pd.DataFrame) -> None:
    """A patient's name as the sample's would average day 0 with day 3."""
    for name, column in wells.items():
        if (key := column_key(name)) == "group" or re.fullmatch(_CONDITION, key):
            alike = [wells["sample"]] if key == "group" else [wells["sample"], wells["gene"]]
            if (torn := tidy_levels(column).groupby(alike).transform("nunique") > 1).any():
                raise InputError(
                    f"The wells give {listing(wells['sample'][torn].unique())} several {key}s, which would "
                    "be averaged as replicates. Give each sample its own name."
                )


def well_notes(wells: pd.DataFrame, undetermined: str, max_ct: float) -> list[str]:
    """What became of the wells, and which of them deserve a second look."""
    ours = _of_samples(wells)
    replicates = ours["ct"].where(ours["ct"] < max_ct).groupby([ours["sample"], ours["gene"]])
    notes = [f"Took the mean Ct of replicates: {len(ours):,} wells for {replicates.ngroups:,} values."]
    if failed := int((ours["ct"] >= max_ct).sum()):
        fate = f"set to {max_ct:g}" if undetermined == "limit" else "left missing"
        notes.append(
            f"{failed:,} wells are undetermined by cycle {max_ct:g}. They are left out where a replicate "
            f"amplified; the {(replicates.count() == 0).sum():,} values with none are {fate}."
        )
    spread = replicates.std()
    if len(loose := spread.index[spread > _LARGEST_SD]):
        pairs = listing((f"{gene} in {sample}" for sample, gene in loose), 4)
        notes.append(f"Replicates have an SD above {_LARGEST_SD} cycles for {pairs}.")
    if len(dirty := wells[(wells["role"] == "blank") & (wells["ct"] < max_ct)]):
        notes.append(f"Wells without template amplified: {listing(dirty['well'].fillna(dirty['gene']))}.")
    return notes


def fold_change(delta_cts: pd.DataFrame, calibrators: Sequence[str]) -> pd.DataFrame:
    """Livak and Schmittgen's 2^−ΔΔCt, which takes every cycle to double the product.

    Parameters
    ----------
    delta_cts
        Samples × genes of ΔCt, from `delta_ct` or a cohort's `expression`.
    calibrators
        The ids of the samples whose mean ΔCt is the baseline, such as the healthy controls.

    Returns
    -------
    DataFrame
        Each sample's amount of each gene, as a multiple of the calibrators' geometric mean.
    """
    ids = pd.Index([calibrators] if isinstance(calibrators, str) else list(calibrators))
    if len(unknown := ids.difference(delta_cts.index)) or ids.empty:
        raise InputError(
            f"`calibrators` has {listing(unknown) or 'no sample'}; the samples are "
            f"{listing(delta_cts.index)}."
        )
    return np.exp2(delta_cts.loc[ids].mean() - delta_cts)
