"""Protein networks from edge tables and from STRING's downloads, and GraphML for Cytoscape."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pysepsis.errors import InputError, check_range, listing
from pysepsis.genes.network import Network
from pysepsis.genes.symbols import symbol_table
from pysepsis.io.download import download
from pysepsis.io.gene_columns import known_share
from pysepsis.io.gene_lists import clean_genes
from pysepsis.io.tables import PathLike, read_table
from pysepsis.io.text import byte_limit
from pysepsis.outcome import find_column

type NetworkLike = pd.DataFrame | PathLike
STRING_VERSION = "12.0"
MOST_EDGES = 30_000_000
_STRING_URL = "https://stringdb-downloads.org/download"
_SCORES = ("combined_score", "combined score", "score", "confidence")
_ENTREZ = ("entrez_a", "entrez_b")


def read_network(source: NetworkLike, min_score: float = 0.4) -> Network:
    """The edges of at least that confidence. "string" downloads STRING's human network."""
    check_range("min_score", min_score, 0, 1)
    if isinstance(source, pd.DataFrame):
        network = _from_table(source, "the edge table", min_score)
    elif (path := Path(source)).name.lower() == str(source).lower() == "string" and not path.is_file():
        network = _from_string(_fetch("links"), _fetch("info"), f"STRING {STRING_VERSION}", min_score)
    elif "protein." in path.name and ".links." in path.name:
        byte_limit(path)
        beside = sorted(path.parent.glob("*protein.info.*"))
        info = next((file for file in beside if file.name.split(".")[0] == path.name.split(".")[0]), None)
        if info is None:
            raise InputError(f"{path} names proteins by id. Put STRING's protein.info file in its folder.")
        network = _from_string(path, info, path.name, min_score)
    else:
        network = _from_table(read_table(path), path.name, min_score)
    if network.genes.empty:
        raise InputError(f"{network.source} has no edge with a score of {min_score:g}. Lower `min_score`.")
    return network


def _fetch(kind: str) -> Path:
    name, site = f"protein.{kind}.v{STRING_VERSION}", os.environ.get("PYSEPSIS_STRING_URL", _STRING_URL)
    check = _protein_names if kind == "info" else lambda path: sum(map(len, _links(path)))
    return download(f"{site.rstrip('/')}/{name}/9606.{name}.txt.gz", check=check)


def _protein_names(path: Path) -> pd.Series:
    try:
        table = pyarrow.csv.read_csv(
            path, parse_options=pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
        )
        return pd.Series(table["preferred_name"].to_pylist(), table[0].to_pylist())
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"{path} is not an intact protein.info file of STRING. Fetch it again.") from error


def _links(path: Path) -> Iterator[pa.RecordBatch]:
    """STRING's 13 million rows, a block at a time."""
    types = {"protein1": pa.string(), "protein2": pa.string(), "combined_score": pa.int16()}
    conversion = pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[])
    limit, read = byte_limit(path), 0
    try:
        with pyarrow.csv.open_csv(path, None, pyarrow.csv.ParseOptions(delimiter=" "), conversion) as blocks:
            for block in blocks:
                if (read := read + block.nbytes) > limit or read > 60 * MOST_EDGES:
                    raise InputError(f"{path} is too large for the links of one species. Give human's.")
                yield block
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not an intact protein.links file of STRING. Fetch it again.") from error


def _from_string(links: Path, info: Path, source: str, min_score: float) -> Network:
    names, kept = _protein_names(info), []
    for block in _links(links):
        kept.append(block.filter(pc.greater_equal(block["combined_score"], round(1000 * min_score))))
    if not kept:
        raise InputError(f"{links} has no edges.")
    table, ids = pa.Table.from_batches(kept), pa.array(names.index.tolist(), pa.string())
    ends = np.column_stack([pc.index_in(table[end], ids).fill_null(-1) for end in ("protein1", "protein2")])
    if (ends < 0).any():
        raise InputError(f"{links.name} has proteins that {info.name} lacks. Use files of one version.")
    return Network.of(source, names.tolist(), ends, table["combined_score"].to_numpy() / 1000)


def _from_table(table: pd.DataFrame, where: str, min_score: float) -> Network:
    named = [i for i in range(table.shape[1]) if known_share(table.iloc[:2000, i].dropna().unique()) > 0.5]
    if len(named) < 2:
        raise InputError(
            f"{where} has no two columns of gene symbols among {listing(table.columns)}. A row is an edge: "
            "the symbols of its two ends and, if you have one, a column named score."
        )
    pairs, score = table.iloc[:, named[:2]], _confidence(table, where)
    if (blank := pairs.isna().any(axis=1).to_numpy()).any():
        raise InputError(f"Edge {blank.argmax() + 1:,} of {where} has only one end. Complete or remove it.")
    ends = [pairs.iloc[:, side].astype("str") for side in (0, 1)]
    if known_share(pairs.columns) == 1:
        # A bare list of pairs has no header: its first line is an edge.
        ends = [pd.concat([pd.Series([end.name]), end]) for end in ends]
        score = np.append(1, score)
    # An old symbol can be another gene's today, and an Entrez id cannot.
    entrez = [find_column(table, name) for name in _ENTREZ]
    if all(ids is not None and ids.dtype.kind in "iuf" for ids in entrez):
        genes = symbol_table()
        symbols = genes["symbol"].set_axis(pd.to_numeric(genes["entrez"])).groupby(level=0).first()
        ends = [ids.map(symbols).fillna(end) for ids, end in zip(entrez, ends, strict=True)]  # type: ignore[union-attr]
    codes, names = pd.factorize(pd.concat(ends).str.strip())
    repaired = [name if not name[:1].isdigit() else clean_genes([name], where)[0] for name in names.tolist()]
    kept = score >= min_score - 1e-9
    return Network.of(where, repaired, codes.reshape(2, -1).T[kept], score[kept])


def _confidence(table: pd.DataFrame, where: str) -> np.ndarray:
    """From 0 to 1, whether the table has it so or in STRING's thousandths; 1 without a score."""
    column = next((found for name in _SCORES if (found := find_column(table, name)) is not None), None)
    if column is None:
        for name, other in table.items():
            if (
                name not in _ENTREZ
                and pd.to_numeric(other[:2000], errors="coerce").between(0, 1000).mean() > 0.5
            ):
                raise InputError(
                    f"{where} has no column named score, and {name!r} looks like one. Name it score in the "
                    "first line, or remove it to use every edge."
                )
        return np.ones(len(table))
    score = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    top = 1 if np.nanmax(score, initial=0) <= 1 else 1000
    bad = ~((score >= 0) & (score <= top)) | ((top > 1) & (score % 1 != 0))
    if bad.any():
        raise InputError(
            f"Edge {bad.argmax() + 1:,} of {where} has the {column.name} {column.iloc[bad.argmax()]}. Scores "
            "run from 0 to 1, or are whole numbers up to 1,000."
        )
    return score / top


def graphml(nodes: pd.DataFrame, edges: pd.DataFrame) -> str:
    """`nodes` by gene, and `edges` with the columns first and second, each with its other columns."""
    import networkx as nx

    graph = nx.Graph()
    graph.add_nodes_from((gene, {"name": gene} | row) for gene, row in nodes.to_dict("index").items())
    graph.add_edges_from((row.pop("first"), row.pop("second"), row) for row in edges.to_dict("records"))
    lines = nx.generate_graphml(graph, named_key_ids=True)
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines, ""])
