"""A score knows the samples that made it, whatever their cohort has since been called."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pysepsis
from pysepsis.signatures.derivation import digests_of, own_samples

GENES = list(pysepsis.get_signature("sepsis_metascore").genes)


def cohort(name, seed):
    rng, ids = np.random.default_rng(seed), [f"GSM{100 * seed + i}" for i in range(40)]
    truth = np.arange(40) % 2
    values = rng.normal(9, 1, (40, len(GENES))) + np.outer(truth, np.arange(len(GENES)) < 4)
    sheet = pd.DataFrame({"group": np.where(truth, "sepsis", "SIRS")}, ids)
    return pysepsis.Cohort(name, pd.DataFrame(values, ids, GENES), sheet)


@pytest.fixture(scope="module", params=["discover", "search"])
def model(request, tmp_path_factory):
    found = (
        pysepsis.discover_panel(cohort("first", 0), case="sepsis", permutations=0)
        if request.param == "discover"
        else pysepsis.search_panels(cohort("first", 0), case="sepsis")
    )
    return pysepsis.save_model(found, tmp_path_factory.mktemp("panel") / "model.json")


def test_a_comparison_flags_them(model):
    renamed, other = replace(cohort("first", 0), name="renamed"), cohort("second", 1)
    compare = {"case": "sepsis", "models": {"ours": model}, "engine": "native"}
    both = pysepsis.compare_signatures([renamed, other], **compare)
    assert both.cohort_aucs.set_index("cohort")["derived"].to_dict() == {"renamed": True, "second": False}
    assert "optimistic" in pysepsis.compare_signatures(renamed, **compare).finding
    assert "optimistic" not in pysepsis.compare_signatures(other, **compare).finding


def test_values_alone_or_accessions_alone_will_do(model):
    first, fitted, ids = cohort("first", 0), pysepsis.load_model(model), [f"S{i}" for i in range(40)]
    renumbered = pysepsis.Cohort("x", first.expression.set_axis(ids), first.samples.set_axis(ids))
    assert own_samples(fitted, renumbered).all()
    assert own_samples(fitted, replace(first, expression=first.expression.round(2))).all()
    assert not own_samples(fitted, cohort("second", 1)).any()


def test_coarse_values_under_the_same_numbers_are_other_peoples():
    def site(seed):
        values = pd.DataFrame({"BATF": np.random.default_rng(seed).normal(9, 1, 200).round(1)})
        return pysepsis.Cohort("site", values, pd.DataFrame())

    ours = pysepsis.Signature("ours", up=("BATF",), samples=digests_of(site(0), ["BATF"]))
    assert (site(0).expression == site(1).expression).any(axis=None)
    assert not own_samples(ours, site(1)).any()
    assert own_samples(ours, site(0)).all()


def test_a_substitution_does_not_validate_on_them(model):
    genes = pysepsis.load_model(model).genes
    spare = [gene for gene in GENES if gene not in genes]
    found = pysepsis.substitute_genes(
        cohort("second", 1),
        signature=model,
        validation=[replace(cohort("first", 0), name="renamed"), cohort("third", 2)],
        exclude=genes[0],
        categories=pd.DataFrame({"category": "all", "gene": genes[0], "candidate": spare}),
        pool=dict.fromkeys(GENES, "up"),
        case="sepsis",
    )
    assert any("chosen on renamed, which" in note for note in found.notes)


def test_a_series_keeps_its_accession_under_another_file_name(reference, tmp_path):
    (tmp_path / "my_series_matrix.txt.gz").symlink_to(
        reference / "formats/geo_series_matrix/GSE42872_series_matrix.txt.gz"
    )
    assert (
        "The samples are from GSE42872." in pysepsis.read_cohort(tmp_path / "my_series_matrix.txt.gz").notes
    )


def test_cross_validation_after_conormalization_is_flagged():
    corrected = pysepsis.conormalize([cohort("first", 0), cohort("second", 1)], control="SIRS").cohorts
    found = pysepsis.search_panels(corrected, case="sepsis")
    assert any("Co-normalisation saw" in note for note in found.notes)
