"""Users' own signatures, from a table or a GMT file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.gene_lists import is_selected
from pysepsis.io.gene_sets import gmt_lines
from pysepsis.io.tables import PathLike, read_table
from pysepsis.outcome import find_column, level_key, tidy_levels
from pysepsis.signatures.signature import Signature

_SIDES = {
    **dict.fromkeys(("up", "+", "+1", "1", "↑"), "up"),
    **dict.fromkeys(("down", "dn", "-", "−", "-1", "↓"), "down"),
    "denominator": "denominator",
}
_DESCRIPTIVE = ("formula", "mean", "contrast", "citation", "evidence", "derived_on")
_GMT_SIDE = re.compile(r"(.+)[_. -](UP|DN|DOWN)", re.IGNORECASE)


def read_signatures(source: pd.DataFrame | PathLike) -> list[Signature]:
    """Read your own signatures.

    A table has a row for each gene, with the columns `gene` and either `direction` (up or down) or a
    signed `weight`. Directions are scored by the MetaScore's formula, and weights as a weighted sum.
    The optional columns are `signature`, to hold several, and `formula`, `mean`, `contrast`,
    `citation`, `evidence` and `derived_on`, as in `Signature`.

    In a GMT file, the sets NAME_UP and NAME_DN make one signature. Any other set has all its genes up.

    Parameters
    ----------
    source
        A table, or the path of a table or of a `.gmt` file.

    Returns
    -------
    list of Signature
        In the file's order.
    """
    if isinstance(source, pd.DataFrame):
        return _from_table(source, "The signature table", "signature")
    path = Path(Path(source).name.removesuffix(".gz"))
    if path.suffix.lower() == ".gmt":
        return _from_gmt(source)
    return _from_table(read_table(source), str(source), path.stem)


def _from_gmt(path: PathLike) -> list[Signature]:
    sides: dict[str, dict[str, tuple[str, ...]]] = {}
    for label, (_, genes) in gmt_lines(path).items():
        sided = _GMT_SIDE.fullmatch(label)
        name, side = (sided[1], _SIDES[sided[2].lower()]) if sided else (label, "up")
        if side in sides.setdefault(name, {}):
            raise InputError(f"{path} gives the {side} genes of {name} twice. Rename the set {label}.")
        sides[name][side] = genes
    return [Signature(name, genes.get("up", ()), genes.get("down", ())) for name, genes in sides.items()]


def _from_table(table: pd.DataFrame, where: str, default_name: str) -> list[Signature]:
    wanted = ("signature", "gene", "direction", "weight", *_DESCRIPTIVE)
    found = {name: column for name in wanted if (column := find_column(table, name)) is not None}
    if "gene" not in found or not found.keys() & {"direction", "weight"}:
        raise InputError(
            f"{where} has the columns {listing(table.columns)}. It needs gene, and direction or weight."
        )
    cells = pd.DataFrame(
        {
            name: column.astype("str").str.normalize("NFKC").str.strip().to_numpy()
            for name, column in found.items()
        }
    )
    cells = cells.reindex(columns=wanted).astype(object).fillna("")
    cells = cells[(cells != "").any(axis=1) & is_selected(table)]
    if "signature" not in found:
        cells["signature"] = default_name
    for name in ("signature", "gene"):
        if (blank := cells[name] == "").any():
            raise InputError(f"Row {blank.idxmax() + 1} of {where} names no {name}. Fill in every row.")
    groups = cells.groupby(tidy_levels(cells["signature"]), sort=False)
    return [_signature(str(name), rows, where) for name, rows in groups]


def _signature(name: str, rows: pd.DataFrame, where: str) -> Signature:
    weighted = (rows["weight"] != "").any()
    sides: dict[str, list[str]] = {"up": [], "down": [], "denominator": []}
    weights = {}
    for gene, direction, text in zip(rows["gene"], rows["direction"], rows["weight"], strict=True):
        weight = float(pd.to_numeric(text, errors="coerce")) if weighted else 1.0
        side = _SIDES.get(level_key(direction))
        if not np.isfinite(weight):
            raise InputError(f"{where} gives {gene} the weight {text!r}. Give every gene of {name} a number.")
        if weighted and not direction:
            side = "up" if weight > 0 else "down"
        if side is None:
            raise InputError(f"{where} gives {gene} the direction {direction!r}. Write up or down.")
        if weight < 0 and side != "down":
            raise InputError(f"{where} gives {gene} the direction {side} and a negative weight. Correct one.")
        if weight:
            sides[side].append(gene)
            weights[gene] = abs(weight)
    about = {}
    for column in _DESCRIPTIVE:
        stated = list(dict.fromkeys(filter(None, rows[column])))
        if len(stated) > 1 and column in ("formula", "mean"):
            raise InputError(f"{where} gives {name} more than one {column}: {listing(stated)}. Keep one.")
        about[column] = "; ".join(stated)
    return Signature(
        name,
        tuple(sides["up"]),
        tuple(sides["down"]),
        formula=about["formula"].lower()
        or ("ratio" if sides["denominator"] else "sum" if weighted else "metascore"),
        mean=about["mean"].lower() or "geometric",
        weights=weights if weighted else {},
        denominator=tuple(sides["denominator"]),
        contrast=about["contrast"],
        citation=about["citation"],
        derived_on=tuple(name.strip() for name in re.findall(r"[^\s,;|][^,;|]*", about["derived_on"])),
        evidence=about["evidence"],
    )
