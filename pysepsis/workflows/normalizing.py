"""Which normalisation an assay gets, and the sentence that records it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pysepsis.errors import InputError, check_choice, listing
from pysepsis.io.arrays import read_negative_controls
from pysepsis.io.assay import Assay
from pysepsis.io.tables import PathLike
from pysepsis.normalize.counts import normalize_counts
from pysepsis.normalize.limma import normalize_intensities, normalize_quantiles
from pysepsis.normalize.qpcr import delta_ct, mean_ct, well_notes
from pysepsis.outcome import tidy_levels

_BACKGROUNDS = {
    "neqc": "Corrected the background by limma's neqc, normalised",
    "normexp": "Corrected the background by limma's normexp, normalised",
    "affy": "Corrected the background by affy's bg.adjust, normalised",
    "quantile": "Normalised",
}
_METHODS = {
    "raw": (*_BACKGROUNDS, "none"),
    "linear": (*_BACKGROUNDS, "none"),
    "log2": ("quantile", "none"),
    "counts": ("voom", "none"),
    "delta_ct": ("none",),
}


def normalized(assay: Assay, method: str | None, controls: PathLike | None, name: str) -> Assay:
    """Raw intensities are normalised by default, and anything else only if a `method` is named."""
    scale = assay.scale or (
        "linear" if method in ("neqc", "normexp", "affy") else "counts" if method == "voom" else "log2"
    )
    if method is None and scale == "raw":
        method = "normexp" if assay.detection is None and controls is None else "neqc"
    if method is not None and method not in _METHODS[scale]:
        raise InputError(
            f"`normalize` is {method!r}, and {name} has {scale} values. Choose {listing(_METHODS[scale])}, "
            "or correct the `scale`."
        )
    if controls is not None and method != "neqc":
        raise InputError("`controls` are for neqc. Leave them out, or leave out `normalize` and `scale`.")
    if method in (None, "none"):
        assay = replace(assay, scale="linear") if scale == "raw" else assay
    elif method == "voom":
        values = normalize_counts(assay.values)
        kept = f"Kept the {values.shape[1]:,} of {assay.values.shape[1]:,} genes that have enough reads"
        assay = assay.noting(f"{kept}, and took log2 CPM with limma's voom.", values=values, scale="log2")
    elif scale == "log2":
        assay = assay.noting("Normalised the quantiles with limma.", values=normalize_quantiles(assay.values))
    else:
        assay = _from_intensities(assay, str(method), controls)
    if assay.controls:
        return replace(assay, values=assay.values.loc[:, ~assay.values.columns.isin(assay.controls)])
    return assay


def _from_intensities(assay: Assay, method: str, controls: PathLike | None) -> Assay:
    values, detection = assay.values, assay.detection
    if method != "quantile" and (gaps := values.isna().any().to_numpy()).any() and not gaps.all():
        assay = assay.noting(f"Left out {gaps.sum():,} probes that lack an intensity on some array.")
        values, detection = values.loc[:, ~gaps], None if detection is None else detection.loc[:, ~gaps]
    values = normalize_intensities(
        values,
        "none" if method == "quantile" else method,
        offset=assay.offset,
        detection=detection,
        negative_controls=None if controls is None else read_negative_controls(Path(controls)),
    )
    added = f", with an offset of {assay.offset:g}," if assay.offset else ""
    note = f"{_BACKGROUNDS[method]} the quantiles{added} and took log2."
    return assay.noting(note, values=values, scale="log2", offset=None)


def from_wells(
    wells: pd.DataFrame,
    reference_genes: Sequence[str] | None,
    method: str | None,
    undetermined: str,
    max_ct: float,
    name: str,
) -> Assay:
    """ΔCt, or with the `method` "none" the mean Ct, with whatever the wells say of their samples."""
    if method is not None:
        check_choice("normalize", method, ("none",))
    measured = wells[wells["role"] == "sample"]
    if bool(reference_genes) == (method == "none"):
        raise InputError(
            f"{name} has Ct values of {listing(measured['gene'].unique(), 20)}. Either name the "
            '`reference_genes` among them, or keep the mean Ct with `normalize="none"`.'
        )
    if reference_genes:
        values = delta_ct(wells, reference_genes, undetermined=undetermined, max_ct=max_ct)
        note = f"The values are ΔCt against the mean Ct of {listing(reference_genes, 20)}."
    else:
        values = mean_ct(wells, undetermined=undetermined, max_ct=max_ct)
        note = "The values are Ct, not corrected for the amount of RNA."
    described = measured.drop(columns=["well", "gene", "ct", "role"])
    if "group" in described and described["group"].dtype.kind not in "iuf":
        described["group"] = tidy_levels(described["group"])
    by_sample = described.groupby("sample")
    samples = by_sample.first().loc[values.index, by_sample.nunique().le(1).all()]
    return Assay(values, samples, "delta_ct", notes=(*well_notes(wells, undetermined, max_ct), note))
