import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysepsis.errors import InputError
from pysepsis.io.times import HOUR, parse_times
from pysepsis.risk.features import extract_risk_features
from pysepsis.risk.mapping import PRESETS, load_mapping
from pysepsis.risk.timeline import Timeline

TWO = {"features": ["heart_rate", "creatinine"]}


def long(*rows):
    return pd.DataFrame(rows, columns=["patient", "time", "code", "value", "unit"][: len(rows[0])])


def first_row(records, index=0, mapping=TWO):
    return extract_risk_features(records, index, mapping).features.iloc[0]


def test_presets_hold_the_papers_inputs_and_windows():
    standard, *others = map(load_mapping, PRESETS)
    assert (len(standard.features), len(standard.required)) == (22, 11)
    assert (standard.window("crp"), standard.window("spo2")) == ((-24, 3.5), (-6, 3.5))
    assert [len(mapping.features) for mapping in others] == [22, 22, 16]


@pytest.mark.parametrize(
    ("code", "hours", "inside"),
    [
        *[("creatinine", h, ok) for h, ok in [(-24.001, 0), (-24, 1), (3.5, 1), (3.501, 0)]],
        *[("heart_rate", h, ok) for h, ok in [(-6.001, 0), (-6, 1), (3.5, 1), (3.501, 0)]],
    ],
)
def test_window_edges(code, hours, inside):
    assert pd.notna(first_row(long(("a", 10.1 + hours, code, 20)), 10.1)[code]) == inside


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(-9, 9), st.integers(0, 99)), max_size=25),
    st.integers(-3, 3),
    st.sampled_from([(-4, 2), (-4, -1), (1, 3), (0, 0)]),
)
def test_closest_is_what_a_plain_search_finds(rows, index, window):
    patient, hours, values = np.array(rows).reshape(-1, 3).T
    timeline, at = Timeline.of(patient, hours * HOUR, values), np.full(3, index * HOUR)
    found, worst = (
        timeline.closest(np.arange(3), at, window)[0],
        timeline.reduce(np.maximum, np.arange(3), at, window),
    )
    for who in range(3):
        inside = [
            (abs(t - index), t, v) for p, t, v in rows if p == who and window[0] <= t - index <= window[1]
        ]
        expected = np.mean([v for _, t, v in inside if t == min(inside)[1]]) if inside else np.nan
        np.testing.assert_equal(
            [found[who], worst[who]], [expected, max((v for *_, v in inside), default=np.nan)]
        )


def test_nothing_after_a_window_reaches_a_feature():
    rng, names = np.random.default_rng(0), ["wbc", "lymphocytes_percent", "creatinine", "heart_rate", "age"]
    records = pd.DataFrame(
        {
            "patient": rng.integers(30, size=3000),
            "time": rng.integers(-60, 60, 3000) / 2,
            "code": rng.choice(names, 3000),
        }
    ).assign(value=rng.uniform(11, 29, 3000))
    index = pd.DataFrame({"patient": range(30), "time": 0})
    whole, cut = (
        extract_risk_features(r, index).features for r in (records, records[records["time"] <= 3.5])
    )
    pd.testing.assert_frame_equal(whole, cut)
    assert whole["lymphocytes"].count() > 5


def test_a_value_with_only_a_date_counts_from_the_end_of_its_day():
    records = long(("a", "2024-03-01", "creatinine", 1), ("a", "2024-03-02", "creatinine", 9))
    assert (
        first_row(records, pd.DataFrame({"patient": ["a"], "time": ["2024-03-02 01:00"]}))["creatinine"] == 1
    )


def test_wide_and_long_agree_and_units_convert():
    wide = pd.DataFrame(
        {
            "Patient": ["a"],
            "Time": [0],
            "Creatinine (µmol/l)": [176.8],
            "temperature [°F]": [100.4],
            "CRP (mg/dL)": ["<0,5"],
        }
    )
    narrow = long(
        ("a", 0, "creatinine", 2, "mg/dl"), ("a", 0, "temperature", 38, None), ("a", 0, "crp", 5, "mg/L")
    )
    for records in (wide, narrow):
        assert first_row(records, mapping={})[["creatinine", "temperature", "crp"]].tolist() == [2, 38, 5]


def test_a_toml_file_maps_columns_codes_and_new_inputs(tmp_path, cli):
    (tmp_path / "map.toml").write_text(
        'features = ["age", "creatinine", "il6"]\nindex = 0\n[columns]\npatient = "mrn"\ncode = "test"\n'
        '[inputs]\ncreatinine.codes = { KREA = "umol/L" }\nil6 = { codes = [77], window = [-2, 0] }\n'
    )
    (tmp_path / "labs.csv").write_text(
        "mrn;time;test;value\n007;-1;KREA;88,4\n007;-1;77;12,5\n007;0,5;77;99\n8;0;X;1\n"
    )
    (tmp_path / "people.csv").write_text("mrn,age\n007,70\n8,50\n")
    printed = cli("risk", "features", tmp_path, "--mapping", tmp_path / "map.toml").stdout.splitlines()
    assert printed[1:] == ["007,0.0,70.0,1.0,12.5,", "8,0.0,50.0,,,lacks creatinine"]


def test_no_result_has_its_reason_and_implausible_values_are_counted():
    records = long(
        *[(p, 0, "creatinine", 1) for p in "ab"], ("a", 0, "heart_rate", 999), ("b", 0, "heart_rate", 80)
    )
    index = pd.DataFrame({"patient": [*"abcb"], "time": [0, 0, 0, None], "site": [*"wxyz"]})
    result = extract_risk_features(records, index, TWO)
    assert result.features["no_result"].fillna("").tolist() == [
        "lacks heart_rate",
        "",
        "no records",
        "no index time",
    ]
    assert result.features["site"].tolist() == [*"wxyz"]
    assert result.inputs.loc["heart_rate", "implausible"] == 1


@pytest.mark.parametrize(
    ("records", "index", "mapping", "message"),
    [
        (long(*[("a", t, "creatinine", 90) for t in range(3)]), 0, TWO, "Give their unit"),
        (long(("a", 0, "creatinine", 1, "stone")), 0, TWO, "known units"),
        (long(("a", 0, "KREA", 1)), 0, TWO, "KREA"),
        (long(("a", 0, "creatinine", 1)).drop(columns="time"), 0, TWO, "no column 'time'"),
        (long(("a", 0, "creatinine", 1)), None, TWO, "no blood_culture"),
        (long(("a", "2024-01-01 10:00", "creatinine", 1)), 0, TWO, "is the number"),
        (long(("a", 0, "creatinine", 1)), pd.DataFrame({"patient": ["b"], "time": [0]}), TWO, "same way"),
        (
            long(("a", 0, "creatinine", 1)),
            pd.DataFrame({"patient": ["a"], "time": ["2024-01-01"]}),
            TWO,
            "one way",
        ),
        (long(("a", 0, "crp", 1)), 0, {"inputs": {"crp": {"code": [1]}}}, "unknown field"),
        (long(("a", 0, "crp", 1)), 0, {"inputs": {"crp": {"codes": [1]}, "bun": {"codes": [1]}}}, "both"),
        (long(("a", 0, "crp", 1)), 0, {"inputs": {"crp": {"window": [3, -3]}}}, "lower and then"),
        (long(("a", 0, "crp", 1)), 0, "mimic9", "neither a file"),
    ],
)
def test_refusals_name_the_cause(records, index, mapping, message):
    with pytest.raises(InputError, match=message):
        extract_risk_features(records, index, mapping)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %H:%M",
        "%d%b%Y:%H:%M:%S",
        "%Y%m%d %H:%M",
    ],
)
def test_date_spellings_agree(form):
    dates = pd.Series(pd.to_datetime(["2024-02-01 13:05", None, "2024-02-13 00:30"]))
    np.testing.assert_equal(
        parse_times(dates.dt.strftime(form), "").milliseconds, [1706792700e3, np.nan, 1707784200e3]
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024 10:00"], "day or the month"),
        (["13/02/2024", "02/13/2024"], "and the month first"),
        (["24-03-01 10:00", "24-03-02 10:00"], "year first"),
        (["10:30"], "not a date"),
        (["2024-13-01"], "not a date"),
        (["2024-02-30 10:00"], "not a date"),
        (["2024-02-01 10:00+01:00", "2024-02-01 10:00"], "time zone"),
        (["2024-07-01 10:00 CEST"], "not a date"),
        ([45323.5], "time_unit"),
    ],
)
def test_ambiguous_times_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse_times(pd.Series(cells), "")


def test_day_first_and_time_zones():
    early, late = (
        parse_times(pd.Series(["01/02/2024"]), "", day_first=f).milliseconds for f in (False, True)
    )
    assert late - early == 30 * 24 * HOUR
    clocks_change = parse_times(pd.Series(["2024-03-31 01:30+01:00", "2024-03-31 03:30+02:00"]), "")
    assert np.diff(clocks_change.milliseconds) == HOUR


def test_physionet_label_is_six_hours_after_the_flag_and_ignores_record_length(tmp_path):
    for name, flagged, length in [
        ("a", 2, 11),
        ("b", 3, 12),
        ("c", 26, 35),
        ("d", 27, 36),
        ("e", 99, 8),
        ("f", 99, 70),
    ]:
        rows = [f"{60 + hour}|NaN|{hour}|{int(hour >= flagged)}" for hour in range(1, length + 1)]
        (tmp_path / f"{name}.psv").write_text("\n".join(["HR|Temp|ICULOS|SepsisLabel", *rows]))
    features = extract_risk_features(tmp_path, mapping="physionet2019").features
    np.testing.assert_equal(features["sepsis"].to_numpy(), [np.nan, 1, 1, 0, 0, 0])
    assert set(features["heart_rate"]) == {68}
    assert "ICULOS" not in features


def test_mimic_features_equal_a_direct_query(reference):
    folder = reference / "clinical" / "mimic3_demo"
    features = extract_risk_features(folder, mapping="mimic3").features.dropna(subset="index_time")
    labs = pd.read_csv(folder / "labevents.csv.gz", parse_dates=["charttime"]).query("itemid == 51006")
    assert len(features) == 69
    for row in features.itertuples():
        own = labs[labs["subject_id"] == int(row.patient)].sort_values("charttime")
        hours = (own["charttime"] - pd.Timestamp(row.index_time)) / pd.Timedelta(hours=1)
        near = hours[hours.between(-24, 3.5)].abs()
        np.testing.assert_equal(row.bun, own["valuenum"][near.idxmin()] if len(near) else np.nan)
