import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pysepsis.errors import InputError
from pysepsis.report.save import save_result
from pysepsis.risk.validation import validate_risk_score
from pysepsis.stats.auc_precision import auc_sample_size
from pysepsis.stats.decision import decision_curve
from pysepsis.stats.trend import cochran_armitage

SIZES, DEATHS = [232, 157, 276, 33], [0, 3, 24, 6]


@pytest.fixture(scope="module")
def paper():
    """The paper's external validation, as far as its counts of deaths by band give it."""
    died = np.concatenate([np.arange(n) < k for n, k in zip(SIZES, DEATHS, strict=True)])
    return pd.DataFrame({"band": np.repeat([1, 2, 3, 4], SIZES), "died": died})


def test_the_papers_mortality_intervals(paper):
    result = validate_risk_score(paper, score="band", outcome="died", secondary=["died"])
    for table in (result.bands, result.secondary):
        limits = (100 * table[["ci_low", "ci_high"]]).round(1).to_numpy().tolist()
        assert limits == [[0.0, 1.6], [0.4, 5.5], [5.7, 12.7], [7.0, 35.5]]
    assert result.bands["likelihood_ratio"].iloc[-1] == pytest.approx((6 / 33) / (27 / 665))
    assert result.calibration.empty


def test_trend_equals_r_and_is_one_sided(paper):
    # prop.trend.test(c(0, 3, 24, 6), c(232, 157, 276, 33))
    z, p_value = cochran_armitage(paper["died"], paper["band"])
    assert (z**2, p_value) == pytest.approx((33.82254, 6.037522e-09 / 2), rel=1e-6)
    assert cochran_armitage(paper["died"], -paper["band"])[1] == pytest.approx(1 - p_value)


def test_repeating_each_patient_adds_no_certainty(paper):
    once, thrice = (
        validate_risk_score(pd.concat([paper.assign(patient=paper.index)] * n), score="band", outcome="died")
        for n in (1, 3)
    )
    columns = ["ci_low", "binormal_low", "trend_z"]
    np.testing.assert_allclose(thrice.performance[columns], once.performance[columns], rtol=0.15)
    np.testing.assert_allclose(thrice.bands["ci_high"], once.bands["ci_high"], rtol=0.03)


def test_sample_sizes_and_the_binormal_interval_agree():
    assert auc_sample_size(0.75, 0.023, 0.32)["n"].tolist() == [2387, 2226, 1968]
    # A quarter of the cases score below every control, so the AUC is 0.75.
    table = pd.DataFrame({"sepsis": [1] * 764 + [0] * 1623, "x": [3] * 573 + [1] * 191 + [2] * 1623})
    row = validate_risk_score(table, score="x").performance.iloc[0]
    assert (row["binormal_low"], row["binormal_high"]) == pytest.approx((0.727, 0.773), abs=1e-5)


def test_net_benefit_by_hand():
    row = decision_curve([1, 1, 0, 0, 0], [0.9, 0.1, 0.2, 0.5, 0.1], [0.2]).iloc[0]
    assert (row["net_benefit"], row["treat_all"]) == pytest.approx((1 / 5 - 2 / 5 / 4, 2 / 5 - 3 / 5 / 4))


def test_deaths_do_not_pass_for_short_stays():
    table = pd.DataFrame(
        {"x": 2, "sepsis": [1, 1, 0, 0, 0], "days": [1, 1, 3, 5, 9], "died": [1, 1, 0, 0, 0]}
    )
    medians = [
        validate_risk_score(table, score="x", length_of_stay="days", died=died)
        .length_of_stay["median"]
        .iloc[-1]
        for died in (None, "died")
    ]
    assert medians == [3, 9]


def test_sites_are_pooled_from_their_own_aucs():
    rng, site = np.random.default_rng(0), np.arange(3000) % 3
    table = pd.DataFrame(
        {"site": site, "x": site + rng.random(3000), "sepsis": rng.random(3000) < 0.1 + 0.3 * site}
    )
    result = validate_risk_score(table, score="x", site="site")
    assert result.auc > 0.7
    assert result.pooled["auc"].item() == pytest.approx(0.5, abs=0.04)


def test_a_full_report(tmp_path):
    rng = np.random.default_rng(1)
    risk = expit(rng.normal(-1, 1.3, 900))
    table = pd.DataFrame(
        {
            "percent": np.where(np.arange(900) < 30, np.nan, 100 * risk),
            "sepsis": rng.random(900) < risk,
            "site": ["<b>$x$"] * 2 + ["north", "south"] * 449,
            "age": rng.integers(18, 95, 900),
            "qsofa": rng.binomial(3, risk),
            "died": np.where(rng.random(900) < risk / 3, "yes", "no"),
            "days": rng.gamma(2, 2 + 5 * risk),
        }
    )
    result = validate_risk_score(
        table,
        score="percent",
        score_type="percent",
        cutoffs=[10, 30, 70],
        site="site",
        subgroups=["age"],
        comparators=["qsofa"],
        length_of_stay="days",
        died="died",
        time_to_event={"died": "days"},
    )
    assert result.performance["no_result"][:4].tolist() == [30, 2, 14, 14]
    assert result.calibration.loc["brier", "estimate"] == pytest.approx(
        ((risk - table["sepsis"])[30:] ** 2).mean()
    )
    assert result.comparators["ci_low"].item() > 0
    assert max(result.secondary["trend_p"][0], result.time_to_event_tests["trend_p"][0]) < 0.05
    page = save_result(result, tmp_path / "out").read_text()
    assert "&lt;b&gt;$x$" in page
    assert "<b>$x$" not in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either `model` or `score`"),
        ({"score": "band", "score_type": "probability"}, "outside 0 to 1"),
        ({"score": "band", "cutoffs": [3, 2]}, "rising"),
        ({"score": "band", "secondary": ["band"]}, "may hold only"),
        ({"score": "band", "site": "ward"}, "no column 'ward'"),
    ],
)
def test_refusals(paper, settings, message):
    with pytest.raises(InputError, match=message):
        validate_risk_score(paper, outcome="died", **settings)


def test_sites_that_share_patient_ids_are_said_to_be_pooled_as_one(paper):
    table = paper.assign(site=np.arange(len(paper)) % 2, patient=np.arange(len(paper)) // 2)
    result = validate_risk_score(table, score="band", outcome="died", site="site")
    assert any("2 sites count as 1" in note for note in result.notes)
