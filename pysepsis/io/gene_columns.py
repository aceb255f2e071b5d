"""Which columns of a table are genes, and what their names were before software changed them."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import candidates, is_approved

# Words of clinical columns. Some are also a gene's alias (AGE, SEX, PCT).
_CLINICAL = frozenset(
    """age sex gender male female race ethnicity height weight bmi id patient subject sample group label class
    outcome status case control diagnosis cohort study site center centre batch plate run lane rin day days
    hour hours time timepoint visit year years month date died death dead mortality survival survived event
    los condition disease infection pathogen treatment phenotype type icu
    sofa qsofa apache saps news mews gcs sirs sepsis shock severity score
    lactate creatinine bilirubin
    albumin platelets neutrophils lymphocytes monocytes wbc plt pct procalcitonin temp temperature map sbp
    dic copd dm mi mv cap hap uti af saps2 saps3 pelod prism psofa hco3 pco2 paco2 po2 sao2 svo2 scvo2 hba1c
    pc1 pc2 pc3
    rr bun spo2 fio2 pao2 ph inr ast alt mg ml dl ng pg mmol count total n x unnamed index""".split()  # noqa: SIM905
)
# Symbols and aliases that a clinical table also uses: genes in a genome-wide table, clinical in a panel.
_EITHER = frozenset(
    """CRP HR ALB ESR PT ANC ALC GGT ALP TNT BNP HGB MCH RBC CK CR NA CL HDL GFR FIB DD TP LAC
    DBP DOB""".split()  # noqa: SIM905
)
# Flags and clinical scores are whole numbers up to this, and a table has a few of them.
_LARGEST_SCORE, _MOST_SCORES, _FEWEST_ROWS = 300, 20, 10
_GENOME = 1000
_SAMPLE_HEADER = re.compile(
    r"(?i)(sample|array)[\s_.-]*(id|name)?|id|geo_accession|gsm|unnamed: 0|row\.names"
)
_GENE_HEADER = re.compile(r"(?i)(gene|probe|feature|hgnc|entrez)s?[\s_.-]*(id|symbol|name)?|symbol|id_ref")
_IDENTIFIER = re.compile(r"[A-Z0-9@.\-_/ ]*\d[A-Z0-9@.\-_/ ]*|C\w+orf\d+.*|\S+_at|(?i:gene|probe)\S*|hsa-\S+")

_FAMILIES = {
    "sep": "SEPT",
    "mar": "MARCH",
    "dec": "DEC",
    "oct": "OCT",
    "nov": "NOV",
    "apr": "APR",
    "feb": "FEB",
}
_MONTHS = {9: "sep", 3: "mar", 12: "dec", 10: "oct", 11: "nov", 4: "apr", 2: "feb"}
_MONTH = rf"(?P<month>{'|'.join(_FAMILIES)})[a-z]*"
_DATES = [
    re.compile(rf"(?P<day>\d\d?)[-. ]{_MONTH}(?:[-. ]\d{{2,4}})?", re.IGNORECASE),
    re.compile(rf"{_MONTH}[- ](?P<day>\d\d?)", re.IGNORECASE),
    re.compile(r"(?:19|20)\d\d-(?P<month>\d\d)-(?P<day>\d\d)(?:[ T]00:00:00)?"),
]


def known_share(names: Sequence[object]) -> float:
    """The share of names, from a sample of them, that are gene symbols or aliases."""
    sample = [str(name) for name in names[:: max(1, len(names) // 200)]]
    return float(np.mean([_is_gene_name(name) for name in sample])) if sample else 0.0


def _is_gene_name(name: str) -> bool:
    # P1, S2 and C3 are aliases of something, and far more often sample ids.
    return bool(
        re.match(r"ENSG\d|ILMN_\d|\S+_at$", name) or (candidates(name) and not re.fullmatch(r"\w\d*", name))
    )


def label_column(table: pd.DataFrame) -> int | None:
    """The position of the column that names the rows, be they samples or genes."""
    names = table.columns.tolist()
    ids = [i for i, name in enumerate(names) if _SAMPLE_HEADER.fullmatch(name)]
    texts = [i for i, dtype in enumerate(table.dtypes) if dtype.kind == "O"][:10]
    choices = chain(
        (
            i
            for i in texts
            if _GENE_HEADER.fullmatch(names[i]) and known_share(table.iloc[:, i].tolist()) > 0.5
        ),
        (i for i in ids if table.iloc[:, i].is_unique),
        (i for i, name in enumerate(names) if _GENE_HEADER.fullmatch(name)),
        (
            i
            for i in (0,)
            if not names[i]
            or (i in texts and not _is_clinical(names[i], False) and table.iloc[:, i].is_unique)
        ),
        (
            i
            for i in texts
            if known_share(table.iloc[:, i].tolist()) > 0.5 and not _is_clinical(names[i], False)
        ),
        ids,
    )
    return next(choices, None)


def gene_columns(table: pd.DataFrame, where: str, counts: bool = False) -> np.ndarray:
    """Which columns of a table with a row a sample hold expression, as a boolean array."""
    names = [str(name) for name in table.columns]
    numeric = np.array([dtype.kind in "iuf" for dtype in table.dtypes], dtype=bool)
    clinical = np.array([_is_clinical(name, len(names) >= _GENOME) for name in names], dtype=bool)
    known = np.array(
        [bool(candidates(re.sub(r"\.\d+$", "", name)) or candidates(name)) for name in names], bool
    )
    for i in np.flatnonzero(known & ~clinical & ~numeric):
        column = table.iloc[:, i]
        if pd.to_numeric(column, errors="coerce").notna().any():
            refuse_text(column, where)
    genes = numeric & ~clinical
    if known[genes].sum() * 2 >= genes.sum():
        genes &= known | np.array([bool(_IDENTIFIER.fullmatch(name)) for name in names], dtype=bool)
    elif (numbered := genes & np.array([bool(re.search(r"\d", name)) for name in names], bool)).any():
        genes &= known | numbered
    # A column of 0 and 1 under a name that no gene has is a yes or a no.
    unknown = np.flatnonzero(genes & ~known)
    values = table.iloc[:, unknown].to_numpy(dtype=float)
    genes[
        unknown[((values == 0) | (values == 1) | np.isnan(values)).all(axis=0) & (values == 1).any(axis=0)]
    ] = False
    if not counts and len(table) >= _FEWEST_ROWS:
        genes[genes] = ~_scores_among(table.loc[:, genes].to_numpy(dtype=float))
    return genes


def _scores_among(values: np.ndarray) -> np.ndarray:
    """A few columns of small whole numbers among continuous ones. CAD and PIM2 are genes' names too."""
    suspects = np.flatnonzero(~(values[:_FEWEST_ROWS] % 1 > 0).any(axis=0))
    some = values[:, suspects]
    low, high = np.fmin.reduce(some), np.fmax.reduce(some)
    whole = suspects[~(some % 1 > 0).any(axis=0) & (low >= 0) & (low < high) & (high <= _LARGEST_SCORE)]
    is_few = len(whole) <= min(_MOST_SCORES, values.shape[1] - len(suspects))
    return np.isin(np.arange(values.shape[1]), whole) & is_few


def _is_clinical(name: str, genome_wide: bool) -> bool:
    if name.upper() in _EITHER:
        return not (genome_wide and name.isupper())
    if name in ("", "eGFR") or name.lower() in _CLINICAL:
        return True
    return not candidates(name) and not _CLINICAL.isdisjoint(
        re.split(r"[\W_]+|(?<=[a-z]{3})(?=\d)", name.lower())
    )


def refuse_text(column: pd.Series, where: str) -> None:
    """Name the first cell that keeps a column from being numbers."""
    text = column.dropna()
    odd = text[pd.to_numeric(text.astype(str).str.replace(",", "."), errors="coerce").isna()]
    row, cell = next(iter((odd if len(odd) else text).items()))
    raise InputError(
        f"{where} has {cell!r} in column {column.name}, row {row}, among numbers written another way. "
        "Correct it, or leave the cell empty."
    )


def tidy_genes(expression: pd.DataFrame, scale: str, where: str) -> tuple[pd.DataFrame, list[str]]:
    """Samples × genes with each gene once under its real name, and notes on what that took."""
    names, notes = [name if isinstance(name, str) else "" for name in expression.columns.tolist()], []
    dates = {name: gene for name in names if "-" in name or " " in name if (gene := _from_date(name, where))}
    if dates:
        notes.append(f"Read dates as genes: {listing(f'{date} as {gene}' for date, gene in dates.items())}.")
    present = set(names)
    changed = {name: _without_suffix(name, present) for name in names if "." in name} | dates
    labels = pd.Index([changed.get(name, name) for name in names])
    expression = expression.set_axis(labels, axis=1)
    if (nameless := labels == "").any():
        notes.append(f"Left out {nameless.sum():,} rows without a gene name.")
        expression, labels = expression.loc[:, ~nameless], labels[~nameless]
    if labels.has_duplicates:
        expression = _merge_repeats(expression, "sum" if scale == "counts" else "mean")
        repeated = listing(labels[labels.duplicated()].unique(), 4)
        notes.append(f"Took the {'sum' if scale == 'counts' else 'mean'} of each repeated gene: {repeated}.")
    return expression, notes


def _merge_repeats(expression: pd.DataFrame, how: str) -> pd.DataFrame:
    """Each gene once, where it first stood. Only the repeated ones are grouped, which saves two copies."""
    labels, values = expression.columns, expression.to_numpy()
    repeated, first = labels.duplicated(keep=False), ~labels.duplicated()
    groups = pd.DataFrame(values[:, repeated].T, labels[repeated]).groupby(level=0, sort=False)
    merged = values.compress(first, axis=1).astype(float, copy=False)
    merged[:, repeated[first]] = (groups.sum(min_count=1) if how == "sum" else groups.mean()).T
    return pd.DataFrame(merged, expression.index, labels[first], copy=False)


def _without_suffix(name: str, present: set[str]) -> str:
    """CEACAM1 for the CEACAM1.1 that R or pandas made of a repeat.

    Clones such as AC126474.2 keep theirs, and so do genes such as CAND1.11, which is not CAND1.
    """
    stem, _, suffix = name.rpartition(".")
    is_repeat = suffix.isdigit() and stem in present and not re.fullmatch(r"[A-Z]{1,2}\d{5,6}|\d+", stem)
    return stem if is_repeat and not is_approved(name) else name


def _from_date(name: str, where: str) -> str | None:
    date = next(filter(None, (pattern.fullmatch(name) for pattern in _DATES)), None)
    if date is None:
        return None
    month, day = date["month"].lower(), int(date["day"])
    family = _FAMILIES.get(_MONTHS.get(int(month), "") if month.isdigit() else month)
    if family == "MARCH" and day <= 2:
        raise InputError(
            f"{where} has {name} among its genes: a spreadsheet made a date of MARCH{day} or of MARC{day}. "
            f"Write MARCHF{day} or MTARC{day} in that cell."
        )
    gene = "SEP15" if (family, day) == ("SEPT", 15) else f"{family}{day}"
    return gene if family and candidates(gene) else None
