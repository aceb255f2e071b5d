"""Ct values, a row a well: LightCycler 480 and QuantStudio exports, and plain tables."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing, warn
from pysepsis.genes.symbols import candidates
from pysepsis.io.assay import ALL_COLUMNS, column_key, first_column, sample_name
from pysepsis.io.cells import MISSING
from pysepsis.io.delimited import parse_table
from pysepsis.io.gene_columns import gene_columns, known_share
from pysepsis.io.geo_samples import typed_table
from pysepsis.io.tables import WORKBOOKS, PathLike, read_table
from pysepsis.io.text import read_text
from pysepsis.outcome import tidy_levels

# The second Ct ends in a Cyrillic letter, as QuantStudio writes it.
CT_KEYS = ("ct", "cт", "cq", "cp", "crt", "c_t", "ct_value", "cq_value")
_CT = re.compile(rf"({'|'.join(CT_KEYS)})(_?(rep(licate)?_?)?\d)?")
_WELL = ("well_position", "pos", "position", "well")
_SAMPLE = ("sample", "sample_name", "sample_id", "sampleid", "name")
_GENE = ("gene", "target", "target_name", "gene_name", "gene_symbol", "detector", "detector_name", "assay")
_UNDETERMINED = r"(?i)undet(ermined|ected|\.)?|no ?c[tqp]|n\.?d\.?|not detected|>\s?\d\d(\.0*)?"
_BLANK = (
    r"(?i)(ntc|no[ _-]?(template|rt)( control)?|nrt|-rt|blank|water|h2o|neg(ative)?[ _]c(on)?tro?l)"
    r"([ _-]?\d+)?"
)
_STANDARD = r"(?i)standard|std(-\d+)?"
_INSTRUMENTS_NAME = r"Sample \d+"
# What some instruments write for Undetermined.
_NO_SIGNAL = (0, 999)
_MOST_CYCLES = 60
_COLUMNS = ["plate", "well", "sample", "gene", "ct", "role"]


def read_qpcr(
    paths: PathLike | Sequence[PathLike], plate_map: pd.DataFrame | PathLike | None = None
) -> pd.DataFrame:
    """Read the Ct of each well from qPCR exports or plain tables.

    Parameters
    ----------
    paths
        One file or several: a LightCycler 480 or QuantStudio export, a table with the columns `sample`,
        `gene` and `ct`, or a table of samples by genes in which replicates repeat the sample.
    plate_map
        A table with the columns `well`, `sample` and `gene`, and `plate` (the file's name without its
        extension) if the plates differ. Its further columns describe the samples.

    Returns
    -------
    DataFrame
        `plate`, `well`, `sample`, `gene`, `ct` and `role` (sample, blank or standard),
        then what the tables say of the samples. `ct` is infinite where nothing amplified. Wells that the
        operator omitted are left out.
    """
    files = [Path(path) for path in (paths if isinstance(paths, list | tuple) else [paths])]  # type: ignore[arg-type]
    if plate_map is not None and not isinstance(plate_map, pd.DataFrame):
        plate_map = read_table(plate_map, text=ALL_COLUMNS)
    layout = None if plate_map is None else _layout(plate_map)
    if not files:
        raise InputError("No qPCR file was given.")
    wells = pd.concat([_wells(path, layout) for path in files], ignore_index=True)
    # Names are typed well by well, and "gapdh" is a replicate of "GAPDH". So is R's "GAPDH.1".
    stems = wells["gene"].str.replace(r"\.\d$", "", regex=True)
    genes = tidy_levels(stems.where(stems.isin(wells["gene"]), wells["gene"]))
    wells = wells.assign(sample=tidy_levels(wells["sample"]), gene=genes)
    unnamed = wells[wells["sample"].str.fullmatch(_INSTRUMENTS_NAME) & wells["well"].notna()]
    if (again := unnamed.groupby(["sample", "gene"])["plate"].transform("nunique") > 1).any():
        raise InputError(
            f"Several plates have the same gene in {listing(unnamed['sample'][again].unique(), 3)}, which is "
            "how an instrument numbers any plate. Name the samples in a `plate_map` with a plate column."
        )
    return wells


def _wells(path: Path, layout: pd.DataFrame | None) -> pd.DataFrame:
    table, where, plate = _results(path), str(path), sample_name(path)
    by_well = bool(_ct_columns(table))
    wells = _from_rows(table, where) if by_well else _from_matrix(table, where)
    if layout is not None:
        wells = _laid_out(wells, layout, plate, where)
    wells["role"] = wells["role"].mask(wells["sample"].str.fullmatch(_BLANK), "blank")
    unnamed = wells[["sample", "gene"]].isna().any(axis=1) & (wells["role"] == "sample")
    # A well with no name and no signal was empty.
    wells = wells[wells["ct"].notna() & ~(unnamed & np.isinf(wells["ct"]))]
    if len(lacking := wells[unnamed[wells.index]]):
        raise InputError(
            f"{where} names no {'gene' if lacking['gene'].hasnans else 'sample'} for "
            f"{listing(lacking['well'].dropna(), 4) or 'some rows'}. Give a `plate_map` with the columns "
            "well, sample and gene."
        )
    if not (wells["role"] == "sample").any():
        raise InputError(f"{where} has no well of a sample, only controls or empty wells.")
    return wells.assign(plate=plate)[[*_COLUMNS, *(name for name in wells.columns if name not in _COLUMNS)]]


def _results(path: Path) -> pd.DataFrame:
    """The table of results, all as text."""
    if path.suffix.lower() in WORKBOOKS:
        with suppress(InputError):
            return read_table(f"{path}#Results", text=ALL_COLUMNS)
    if path.suffix.lower() in (*WORKBOOKS, ".parquet") or not path.exists():
        return read_table(path, text=ALL_COLUMNS).astype("str")
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    sections = re.split(r'(?m)^"?\[([\w ]+)\]"?[\t,; ]*$', text)
    if "Results" in sections[1::2]:
        text = sections[2 * sections[1::2].index("Results") + 2]
    elif len(sections) > 1:
        raise InputError(f"{path} has no [Results] section. Export it again with the results.")
    # The instrument's settings stand above the table as "* key = value", and below it as "key = value".
    text = re.sub(r'(?m)^"?(\* |Experiment: |[\w /]+ = )[^\n]*', "", text)
    return parse_table(text, str(path), text=ALL_COLUMNS)


def _ct_columns(table: pd.DataFrame) -> list[int]:
    """The column of Ct, or one for each replicate: Ct1, Ct2 and so on. CT1 alone may be a gene."""
    found = [_CT.fullmatch(column_key(name)) for name in table.columns]
    for key in CT_KEYS:
        columns = {i: match[2] for i, match in enumerate(found) if match and match[1] == key}
        if len(columns) > 1 or None in columns.values():
            return list(columns)
    return []


def _from_rows(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """From a table with a row a well, or a row for a sample's replicates of a gene."""
    keys = [column_key(name) for name in table.columns]
    replicates = [_cycles(table.iloc[:, i], where) for i in _ct_columns(table)]
    ct, table = (pd.concat(parts, ignore_index=True) for parts in (replicates, [table] * len(replicates)))
    silent = _text(table, "amp_status").str.fullmatch(r"(?i)no[ _]amp")
    well = _text(table, *_WELL).map(_well_name, na_action="ignore").astype("str")
    task = _text(table, "task", "content").str
    wells = pd.DataFrame(
        {
            "well": well,
            "sample": _text(table, *_SAMPLE),
            "gene": _text(table, *_GENE),
            # An instrument leaves the Ct empty where nothing amplified. In a typed table, empty is unknown.
            "ct": ct.mask(silent | (ct.isna() & well.notna()), np.inf),
            "role": np.select(
                [task.fullmatch(_BLANK), task.fullmatch(_STANDARD)], ["blank", "standard"], "sample"
            ),
        }
    )
    if {"task", "content", "pos", "omit"}.isdisjoint(keys):
        wells = wells.join(_description(table))
    omitted = _text(table, "omit").str.lower().isin(["true", "1"])
    return wells[~omitted & ~_text(table, "include").str.lower().isin(["false", "0"])]


def _from_matrix(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """From a table of samples by genes, either way round."""
    keys = [column_key(name) for name in table.columns]
    position = next((keys.index(key) for key in (*_SAMPLE, *_GENE, "id") if key in keys), 0)
    ids, table = table.iloc[:, position], table.iloc[:, np.arange(len(keys)) != position]
    numbers = pd.DataFrame(dict(enumerate(_as_cycles(cells) for _, cells in table.items())), table.index)
    is_gene = numbers.notna().any().to_numpy(dtype=bool)
    if keys[position] in _GENE or known_share(ids.dropna().tolist()) > max(0.5, known_share(table.columns)):
        samples = table.loc[:, is_gene].items()
        parts = [
            pd.DataFrame({"sample": name or None, "gene": ids, "ct": _cycles(cells, where)})
            for name, cells in samples
        ]
    else:
        if (
            candidates(keys[position])
            and keys[position] not in (*_SAMPLE, "id")
            and _as_cycles(ids).notna().all()
        ):
            raise InputError(f"{where} has no column of sample names. Add one, called sample.")
        is_gene = is_gene & gene_columns(numbers.set_axis(table.columns, axis=1), where)
        described, genes = _description(table.loc[:, ~is_gene]), table.loc[:, is_gene].items()
        parts = [described.assign(sample=ids, gene=name, ct=_cycles(cells, where)) for name, cells in genes]
    if not parts:
        raise InputError(f"{where} has neither a column of Ct values nor columns named like genes.")
    wells = pd.concat(parts, ignore_index=True).assign(well=None, role="sample")
    return wells.astype({"well": "str", "sample": "str", "gene": "str"})


def _as_cycles(text: pd.Series) -> pd.Series:
    """A Ct is below 100, so its comma is a decimal mark."""
    text = text.astype("str").str.strip()
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    return numbers.mask(text.str.fullmatch(_UNDETERMINED) | numbers.isin(_NO_SIGNAL), np.inf)


def _cycles(text: pd.Series, where: str) -> pd.Series:
    cycles = _as_cycles(text)
    unreadable = cycles.isna() & text.notna() & ~text.isin(MISSING)
    if (odd := unreadable | (cycles < 0) | (np.isfinite(cycles) & (cycles > _MOST_CYCLES))).any():
        raise InputError(
            f"{where} has {text[odd].iloc[0]!r} in column {text.name}, which is neither a Ct nor "
            'Undetermined. Correct it; or, for a table of ΔCt, use `scale="delta_ct"` and no '
            "`reference_genes`."
        )
    return cycles


def _text(table: pd.DataFrame, *keys: str) -> pd.Series:
    column = first_column(table, *keys)
    return pd.Series(None, table.index, dtype="str") if column is None else column.astype("str").str.strip()


def _well_name(well: str) -> str:
    return re.sub(r"(?<=[A-Z])0+", "", well.upper())


def _description(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that may say something of the samples."""
    table = table.drop(columns=[name for name in table.columns if _CT.fullmatch(column_key(name))])
    taken = (*_WELL, *_SAMPLE, *_GENE, *_COLUMNS, "")
    columns = {str(name): column for name, column in table.items() if column_key(name) not in taken}
    return typed_table(
        {name: cells.astype("str").fillna("").tolist() for name, cells in columns.items()}, table.index
    )


def _layout(plate_map: pd.DataFrame) -> pd.DataFrame:
    plate_map = plate_map.reset_index(drop=True)
    keys = {"plate": ("plate",), "well": _WELL, "sample": _SAMPLE, "gene": _GENE}
    layout = pd.DataFrame({name: _text(plate_map, *spellings) for name, spellings in keys.items()})
    if layout["well"].isna().all() or layout[["sample", "gene"]].isna().all(axis=None):
        raise InputError(
            f"`plate_map` has the columns {listing(plate_map.columns)}; it needs well, sample and gene."
        )
    layout["well"] = layout["well"].map(_well_name, na_action="ignore")
    layout = layout.join(_description(plate_map)).dropna(subset="well")
    if (twice := layout.duplicated(["plate", "well"])).any():
        raise InputError(
            f"`plate_map` lists the wells {listing(layout.loc[twice, 'well'])} twice. Add a plate column."
        )
    return layout


def _laid_out(wells: pd.DataFrame, layout: pd.DataFrame, plate: str, where: str) -> pd.DataFrame:
    """The wells that the map lists, with its names in place of the instrument's."""
    if layout["plate"].notna().any():
        layout = layout[layout["plate"].fillna("").map(sample_name) == plate]
    layout = layout.drop(columns="plate").dropna(axis=1, how="all")
    if "well" not in layout or not wells["well"].isin(layout["well"]).any():
        raise InputError(f"`plate_map` lists no well of {where}, whose plate is called {plate}.")
    if "gene" in layout and (shared := wells.groupby("well")["gene"].nunique() > 1).any():
        raise InputError(
            f"{where} has several genes in the wells {listing(shared.index[shared], 4)}, and `plate_map` "
            "gives each well one. Leave out its column of genes."
        )
    if len(unlisted := wells["well"][np.isfinite(wells["ct"]) & ~wells["well"].isin(layout["well"])]):
        warn(f"Left out {listing(unlisted)} of {where}, which amplified and are not in `plate_map`.")
    return wells.drop(columns=layout.columns.drop("well"), errors="ignore").merge(layout, on="well")
