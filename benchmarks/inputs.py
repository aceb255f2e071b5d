"""Seeded files for the whole jobs. Each is written once, and lasts as long as the process."""

import gzip
import itertools
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import risk_inputs

import pysepsis
from pysepsis.genes.symbols import symbol_table

_TEMPORARY = tempfile.TemporaryDirectory(prefix="pysepsis-bench-")
FOLDER = Path(_TEMPORARY.name)
POOL = pysepsis.get_signature("stanford82")


@cache
def gene_names(count: int) -> list[str]:
    """Real symbols, beginning with those that the published signatures and models need."""
    published = (pysepsis.get_signature(name).genes for name in pysepsis.list_signatures().index)
    models = (pysepsis.load_model(name).genes for name in ("endotypes/sweeney", "maxlogistic/shock"))
    symbols = symbol_table().sort_values("ensembl", key=lambda ids: ids == "", kind="stable")["symbol"]
    return list(dict.fromkeys(itertools.chain(POOL.genes, *published, *models, symbols)))[:count]


def cohort(number: int, samples: int, genes: int, controls: float = 0.5) -> str:
    """A cohort's folder. Cases move the genes of Stanford82, and come in three kinds.

    A kind, which the column `pathogen` names, moves 100 genes of its own. Ten hidden factors move all genes.
    """
    if (folder := FOLDER / f"{samples}-{genes}-{controls}" / f"cohort{number}").exists():
        return str(folder)
    shared, rng = np.random.default_rng(0), np.random.default_rng([number, samples])
    names, kind = gene_names(genes), np.arange(samples) % 3
    is_case = rng.permutation(samples) >= controls * samples
    signs = np.isin(names, POOL.up).astype(float) - np.isin(names, POOL.down)
    values = rng.normal(shared.normal(9, 0.5, genes) + rng.normal(0, 0.3, genes), 1, (samples, genes))
    values += rng.normal(size=(samples, 10)) @ shared.normal(0, 0.1, (10, genes))
    values[is_case] += signs * shared.uniform(0.3, 1.5, genes)
    values[is_case, -300:] += shared.uniform(0, 2, 300) * (kind[is_case, None] == np.arange(300) % 3)
    sheet = pd.DataFrame(
        {
            "group": np.where(is_case, "sepsis", "healthy"),
            "pathogen": np.where(is_case, np.array(["bacterial", "viral", "fungal"])[kind], "none"),
            "time": rng.exponential(28, samples).round(1),
            "event": rng.integers(2, size=samples),
        }
    )
    made = pysepsis.Cohort("made", pd.DataFrame(values, columns=names, copy=False), sheet)
    return str(pysepsis.save_cohort(made, folder))


def cohorts(count: int, samples: int, genes: int, controls: float = 0.5) -> list[str]:
    return [cohort(number, samples, genes, controls) for number in range(count)]


@cache
def series_matrix(samples: int, probes: int) -> str:
    """A GEO series matrix, with six significant digits as GEO's have."""
    rng, ids = np.random.default_rng(0), [f'"GSM{i}"' for i in range(samples)]
    cells = np.array([f"{value:.6g}" for value in rng.normal(8, 2, 200_000)], dtype=object)
    head = [
        ["!Series_title", '"Large"'],
        ["!Series_geo_accession", '"GSE1"'],
        [],
        ["!Sample_title", *ids],
        ["!Sample_geo_accession", *ids],
        ["!Sample_characteristics_ch1", *(f'"age: {20 + i % 60}"' for i in range(samples))],
        ["!Sample_platform_id", *['"GPL1"'] * samples],
        ["!series_matrix_table_begin"],
        ['"ID_REF"', *ids],
    ]
    with gzip.open(path := FOLDER / f"GSE{samples}_series_matrix.txt.gz", "wt", compresslevel=1) as file:
        file.writelines("\t".join(row) + "\n" for row in head)
        for probe in range(probes):
            file.write("\t".join([f'"{probe}_at"', *rng.choice(cells, samples)]) + "\n")
        file.write("!series_matrix_table_end\n")
    return str(path)


def lines(name: str, texts: list[str]) -> str:
    (FOLDER / name).write_text("\n".join(texts) + "\n")
    return str(FOLDER / name)


@cache
def panels(count: int) -> str:
    chosen = itertools.islice(itertools.combinations(POOL.genes, 5), count)
    return lines(f"panels-{count}.txt", list(map(" ".join, chosen)))


@cache
def records(encounters: int) -> str:
    return str(risk_inputs.write_records(FOLDER, encounters))


@cache
def risk_table(encounters: int) -> str:
    risk_inputs.risk_table(encounters).to_csv(path := FOLDER / f"risk-{encounters}.csv", index=False)
    return str(path)
