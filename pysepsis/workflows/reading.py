"""A cohort from whatever the user has."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pysepsis.cohort import SCALES, Cohort
from pysepsis.errors import InputError, check_choice
from pysepsis.io.tables import PathLike
from pysepsis.workflows.importing import Settings, import_source
from pysepsis.workflows.naming import Naming

_FORMAT_WORDS = re.compile(r"(_series_matrix|_family|_RAW|_non[-_]normali[sz]ed|\.tar|\.sdrf)$")


def read_cohort(
    path: PathLike,
    scale: str | None = None,
    *,
    offset: float | None = None,
    name: str | None = None,
    genes: Sequence[str] | None = None,
    samples: pd.DataFrame | PathLike | None = None,
    select: Sequence[str] | None = None,
    group: Sequence[str] | None = None,
    patient: str | None = None,
    platform: str | None = None,
    annotation: pd.DataFrame | PathLike | None = None,
    probes: str = "mean",
    shared_probes: str = "drop",
    normalize: str | None = None,
    cdf: PathLike | None = None,
    controls: PathLike | None = None,
    reference_genes: Sequence[str] | None = None,
    plate_map: pd.DataFrame | PathLike | None = None,
    undetermined: str = "limit",
    max_ct: float = 40.0,
) -> Cohort:
    """Read a cohort from a file, a folder or a GEO accession.

    Parameters
    ----------
    path
        A folder with `expression.*` and `samples.*`; one table; a GEO accession, series matrix or SOFT file;
        an Illumina probe profile; featureCounts output; an .h5ad file; or CEL, Agilent, htseq-count or qPCR
        files, alone or in a folder or an archive.
    scale
        "log2", "linear", "counts" or "delta_ct". By default what the source records, or else "log2".
    offset
        Added to linear values before their logarithm is taken.
    name
        What reports call the cohort. By default, the name of the file or folder.
    genes
        The gene columns of one table, where their names do not tell them from the clinical ones.
    samples
        A sample sheet: a table, an SDRF file, or a GEO series. Any column may hold the ids or file names.
    select
        Conditions that each sample must meet, such as "tissue=whole blood", "day=0|1", "title!=*repeat*" or
        "age>=18". Samples are selected before they are normalised.
    group
        The column that becomes `group`, or rules such as "sepsis:diagnosis=*shock*|sepsis".
    patient
        The column that becomes `patient`.
    platform
        Which platform of a GEO series that has several.
    annotation
        The genes of the probes: a GPL accession or file, or a table of probes and symbols. "ensembl" or
        "entrez" says that the features are such ids. An accession fetches its own.
    probes
        How a gene's probes become one value: "mean", "median", or "highest" (the probe with the highest
        mean). "keep" leaves them as probes.
    shared_probes
        A probe that matches several genes is left out ("drop"), or counts for the "first" or for "each".
    normalize
        "rma" or "gcrma" for CEL files; "neqc", "normexp", "affy" or "quantile" for intensities; "voom" for
        counts; or "none". By default raw arrays get RMA, neqc or normexp, and other values stay as they are.
    cdf
        The layout of an Affymetrix chip: a CDF file, or the name of an installed CDF package.
    controls
        Illumina's control probe profile, for neqc.
    reference_genes
        The reference genes of qPCR data. With these, a plain table is read as Ct values.
    plate_map
        A table of `well`, `sample` and `gene`, for a qPCR export that does not name them.
    undetermined
        A gene of which no replicate amplified gets `max_ct` ("limit"), or is "missing".
    max_ct
        The last qPCR cycle that counts.

    Returns
    -------
    Cohort
        Its `notes` say what the reader did.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"`path` must be a file, a folder or a GEO accession, and is a {type(path).__name__}."
        )
    if scale is not None:
        check_choice("scale", scale, SCALES)
    settings = Settings(
        name=name or _name_of(Path(path), platform),
        scale=scale,
        offset=offset,
        genes=_names(genes),
        samples=samples,
        select=_names(select),
        group=_names(group),
        patient=patient,
        platform=platform,
        naming=Naming(annotation, probes, shared_probes),
        normalize=normalize,
        cdf=cdf,
        controls=controls,
        reference_genes=_names(reference_genes),
        plate_map=plate_map,
        undetermined=undetermined,
        max_ct=max_ct,
    )
    return import_source(path, settings)


def _names(names: Sequence[str] | None) -> tuple[str, ...] | None:
    return None if names is None else (names,) if isinstance(names, str) else tuple(names) or None


def _name_of(path: Path, platform: str | None) -> str:
    if path.is_dir():
        return path.resolve().name
    name = _FORMAT_WORDS.sub("", _FORMAT_WORDS.sub("", Path(path.name.removesuffix(".gz")).stem))
    return f"{name}-{platform.upper()}" if platform and platform.upper() not in name.upper() else name
