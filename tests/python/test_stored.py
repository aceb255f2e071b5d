"""What a released version wrote must open in every later one. Add to stored/, and never rewrite it."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pysepsis import InputError, load_model, read_cohort
from pysepsis.io.models import published_models
from pysepsis.model import _KINDS, FORMAT, model_from_json

STORED = Path(__file__).parent / "stored"
MODELS = [*sorted(STORED.glob("*.json")), *published_models().values()]


def holds(whole, part):
    """Whether all that was stored is still there. A later version may add fields."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part, strict=True))
    return whole == part


def test_there_is_a_stored_model_of_each_kind():
    assert {load_model(path).kind for path in STORED.glob("*.json")} == set(_KINDS)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.name)
def test_a_stored_model_opens_whole(path):
    assert holds(json.loads(load_model(path).to_json())["model"], json.loads(path.read_bytes())["model"])


def test_a_stored_cohort_opens_whole():
    cohort = read_cohort(STORED / "cohort")
    assert (cohort.scale, cohort.offset, cohort.notes) == ("linear", 1, ("Made up.",))
    assert cohort.expression.to_dict("index") == {
        "=s1": {"BATF": 0, "GNA15": 120.5},
        "007": {"BATF": 3, "GNA15": 40},
    }
    assert cohort.samples["group"].tolist() == ["sepsis", "healthy"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "damaged"),
        (MODELS[0].read_text()[:200], "damaged"),
        ('{"format": 1, "genes": []}', "not a pysepsis model"),
        (json.dumps({"format": FORMAT + 1, "kind": "maxlogistic"}), "Upgrade pysepsis"),
        ('{"format": 1, "kind": "os.system"}', "Upgrade pysepsis"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, contents, message):
    (tmp_path / "model.json").write_text(contents)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path)


@settings(max_examples=150)
@given(st.sampled_from(MODELS), st.data())
def test_any_changed_value_gives_a_model_or_our_own_error(path, data):
    document = json.loads(path.read_bytes())
    parent, key = document, "model"
    while isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 9)):
        parent = parent[key]
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    parent[key] = data.draw(st.sampled_from([None, -1, 0, 10**30, 1e308, "x", "nan", [], [1], {}, True]))
    try:
        assert repr(model_from_json(json.dumps(document), "the file"))
    except InputError as error:
        assert "the file" in str(error)
