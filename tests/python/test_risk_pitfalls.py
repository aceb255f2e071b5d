"""Records as hospitals export them, where a plain reading would give a wrong value without a word."""

import numpy as np
import pandas as pd
import pytest

from pysepsis.errors import InputError
from pysepsis.io.times import parse_times
from pysepsis.risk.features import extract_risk_features
from pysepsis.risk.sepsis import label_sepsis

EARLY = pd.DataFrame({"patient": ["a"], "time": ["2024-03-02 01:00"]})


def long(*rows, unit="unit"):
    return pd.DataFrame(rows, columns=["patient", "time", "code", "value", unit][: len(rows[0])])


def features(records, index=0, **mapping):
    return extract_risk_features(records, index, mapping).features


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-01 20:00", "2024-03-02"),
        ("01.03.2024 20:00", "02.03.2024"),
        ("2024-03-01 00:00:00", "2024-03-02 00:00:00"),
    ],
)
def test_a_value_of_an_unknown_hour_does_not_count_early(times):
    records = long(("a", times[0], "creatinine", 1), ("a", times[1], "creatinine", 9))
    assert features(records, EARLY)["creatinine"][0] == 1


def test_whole_serial_dates_are_dates_too():
    records = long(("a", 45352, "creatinine", 1), ("a", 45353, "creatinine", 9))
    assert features(records, 45353.04, time_unit="days")["creatinine"][0] == 1


def test_hourly_rows_may_leave_the_time_off_at_midnight():
    times = pd.Series(pd.date_range("2024-03-01", periods=200, freq="h")).astype("str")
    assert not parse_times(times.str.removesuffix(" 00:00:00"), "").date_only.any()


def test_an_event_of_an_unknown_hour_is_no_input_before_its_day_ends():
    mapping = {"features": ["antibiotic"]}
    for day, given in (("2024-03-01", 1), ("2024-03-02", 0)):
        assert features(long(("a", day, "antibiotic", 1)), EARLY, **mapping)["antibiotic"][0] == given


def test_the_index_is_a_cultures_known_time_rather_than_the_midnight_before():
    rows = [("a", "2024-03-02"), ("a", "2024-03-02 15:00"), ("b", "2024-03-02")]
    result = extract_risk_features(long(*[(*row, "blood_culture", None) for row in rows]))
    assert result.features["index_time"].tolist() == ["2024-03-02 15:00:00", "2024-03-02 00:00:00"]
    assert result.notes[0].startswith("1 index times are dates")


def test_an_events_column_may_hold_its_date():
    wide = pd.DataFrame({"patient": "a", "time": ["2024-03-01 08:00", "2024-03-02 09:00"], "crp": [5, 90]})
    events = {"birth": "1954-03-02", "blood_culture": "2024-03-02 10:00"}
    for records in (wide.assign(**events), [wide, pd.DataFrame({"patient": ["a"], **events})]):
        assert features(records, None)[["age", "crp"]].iloc[0].tolist() == [70, 90]
    zoned = wide.assign(time=wide["time"] + "Z", birth=events["birth"])
    assert features(zoned, zoned[["patient", "time"]])["age"].tolist() == [70, 70]
    with pytest.raises(InputError, match="one way"):
        features(zoned.assign(time=0))
    with pytest.raises(InputError, match="four digits"):
        features(wide.assign(**events | {"birth": "25/03/54"}), None)


def test_a_ventilator_that_is_off_is_no_ventilation():
    gas = [("a", 0, "pao2", 39), ("a", 0, "fio2", 40)]
    points = [
        label_sepsis(long(*gas, ("a", 0, "ventilation", s)), 0).labels["sofa"][0] for s in ("On", "Off")
    ]
    assert points == [4, 2]


@pytest.mark.parametrize("more", [{}, {"range": [0, 1000]}])
def test_a_unit_in_the_mapping_is_converted_before_sofa_is_scored(more):
    records = long(("a", 0, "bilirubin", 17.1), ("b", 0, "bilirubin", 171), ("c", 0, "bilirubin", 1200))
    mapping = {"inputs": {"bilirubin": {"unit": "µmol/L", **more}}}
    np.testing.assert_equal(
        label_sepsis(records, 0, mapping).labels["liver"].to_numpy(), [0, 3, np.nan if more else 4]
    )
    assert features(records, **mapping)["bilirubin"][1] == pytest.approx(10)


@pytest.mark.parametrize(
    ("name", "value", "unit"),
    [("bilirubin", 11, "mg/dL"), ("lactate", 16, "mmol/L"), ("lymphocytes", 12, "K/uL")],
)
def test_values_that_look_like_another_unit_need_theirs_stated(name, value, unit):
    records = long(*[(patient, 0, name, value) for patient in range(30)])
    with pytest.raises(InputError, match="name no unit"):
        features(records)
    assert set(features(records, inputs={name: {"unit": unit}})[name]) == {value}


def test_a_column_of_units_and_a_share_of_the_white_count():
    rows = [("crp", 9, "mg/dL"), ("wbc", 10, None), ("neutrophils", 80, "%"), ("lymphocytes", 1500, "/uL")]
    row = features(long(*[("a", 0, *row) for row in rows], unit="Units")).iloc[0]
    assert row[["crp", "neutrophils", "lymphocytes"]].tolist() == [90, 8, 1.5]


def test_stays_that_each_count_from_zero_are_kept_apart(tmp_path):
    stays = {"patient": [2, 2, 1], "encounter": [1, 2, 3]}
    pd.DataFrame({"time": 0, "crp": [10, 200, 50], **stays}).to_csv(path := tmp_path / "r.csv", index=False)
    with pytest.raises(InputError, match="start anew with each encounter"):
        features(path)
    table = features(path, pd.DataFrame({"time": 0, **stays}), columns={"patient": "encounter"})
    assert table[["patient", "encounter", "crp"]].to_dict("list") == {**stays, "crp": [10, 200, 50]}


def test_a_folder_of_labels_is_an_index_and_keeps_its_reasons(cli, tmp_path):
    records = long(("a", 0, "blood_culture", 1), ("a", 1, "antibiotic", 1), ("b", 0, "platelets", 90))
    records.to_csv(path := tmp_path / "records.csv", index=False)
    cli("risk", "sofa", path, "--out", tmp_path / "labels")
    assert features(path, str(tmp_path / "labels"))["no_result"][1] == "no blood culture"


def test_a_file_gives_what_its_table_gives(tmp_path):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(
        {"patient": np.arange(6000) // 20, "time": np.arange(6000) % 20, "ward": "A", "x": 1.5}
    )
    wide["crp"] = pd.Series(rng.choice(["<0.5", "12", "130.5"], 6000)).where(wide.index % 70 == 69)
    wide["lactate (mg/dL)"] = pd.Series(rng.integers(5, 40, 6000)).where(wide.index % 90 == 89)
    wide.to_csv(tmp_path / "wide.csv", index=False)
    ours, theirs = (extract_risk_features(records, 8) for records in (tmp_path / "wide.csv", wide))
    assert ours.features[["crp", "lactate"]].count().min() > 20
    for name in ("features", "inputs", "unmapped"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name))


def test_a_urine_culture_in_mimic_raises_a_suspicion():
    day = {"subject_id": [1], "charttime": "2150-01-02 10:00:00"}
    tables = {
        "microbiologyevents": pd.DataFrame(day | {"chartdate": "2150-01-02", "spec_type_desc": "URINE"}),
        "prescriptions": pd.DataFrame(day | {"startdate": "2150-01-03", "drug": "Unasyn"}),
    }
    assert label_sepsis(tables, pd.DataFrame(day), "mimic3").labels["suspected_infection"][0] == 1
