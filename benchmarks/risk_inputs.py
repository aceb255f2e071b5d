"""Seeded synthetic hospital records and tables, for timing the risk commands."""

from pathlib import Path

import numpy as np
import pandas as pd

# Each input's median, the SD of its logarithm, and how far illness moves that logarithm.
VITALS = {
    "systolic_bp": (120, 0.14, -0.06),
    "diastolic_bp": (70, 0.15, -0.06),
    "temperature": (37.2, 0.018, 0.008),
    "respiratory_rate": (18, 0.2, 0.09),
    "heart_rate": (88, 0.17, 0.08),
    "spo2": (95, 0.015, -0.005),
}
LABS = {
    "wbc": (10, 0.45, 0.15),
    "lymphocytes": (1.2, 0.5, -0.2),
    "neutrophils": (7, 0.5, 0.2),
    "platelets": (240, 0.25, -0.15),
    "creatinine": (0.8, 0.25, 0.2),
    "bun": (18, 0.45, 0.2),
    "potassium": (4.1, 0.12, 0),
    "chloride": (102, 0.04, 0),
    "total_co2": (24, 0.14, -0.04),
    "sodium": (137, 0.03, 0),
    "albumin": (3.4, 0.15, -0.05),
    "bilirubin": (0.5, 0.4, 0.25),
    "lactate": (1.6, 0.45, 0.25),
    "procalcitonin": (0.3, 1.2, 0.8),
    "crp": (50, 0.7, 0.3),
}
_OFTEN_MISSING = ["lymphocytes", "neutrophils", "albumin", "bilirubin", "lactate"]


def _values(name: str, illness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    median, spread, shift = (VITALS | LABS)[name]
    return (median * np.exp(rng.normal(shift * illness, spread))).round(2)


def write_records(folder: Path, encounters: int) -> Path:
    """A long CSV file with 100 rows an encounter, which `risk features` and `risk sofa` read by default."""
    rng = np.random.default_rng(0)
    illness, cultured = rng.normal(size=encounters), rng.integers(3 * 365 * 24 * 60, size=encounters)

    def rows(code: str, count: int, first: float, last: float) -> pd.DataFrame:
        patient = np.repeat(np.arange(encounters), count)
        minutes = cultured[patient] + rng.integers(60 * first, 60 * last + 1, len(patient))
        value = _values(code, illness[patient], rng) if code in VITALS | LABS else np.nan
        return pd.DataFrame({"patient": patient + 1, "time": minutes, "code": code, "value": value})

    parts = [rows("blood_culture", 1, 0, 0), rows("antibiotic", 2, -2, 120)]
    parts += [rows("age", 1, -12, -12).assign(value=rng.integers(18, 95, encounters))]
    parts += [rows(name, 1, -3, 3) for name in VITALS] + [rows(name, 10, -12, 36) for name in VITALS]
    parts += [rows(name, 1, -25, 3) for name in LABS] + [rows(name, 1, -12, 36) for name in LABS]
    records = pd.concat(parts).sort_values(["patient", "time"], kind="stable")
    records["time"] = np.datetime64("2021-01-02T00:00:00") + records["time"].to_numpy("timedelta64[m]")
    folder.mkdir(parents=True, exist_ok=True)
    records.to_csv(path := folder / f"records_{encounters}.csv", index=False)
    return path


def risk_table(encounters: int, seed: int = 0) -> pd.DataFrame:
    """The 22 inputs with `patient`, `sepsis`, `site`, `died` and a `probability` to validate as a score."""
    rng = np.random.default_rng(seed)
    illness = rng.normal(size=encounters)
    table = pd.DataFrame({name: _values(name, illness, rng) for name in VITALS | LABS})
    table[_OFTEN_MISSING] = table[_OFTEN_MISSING].mask(rng.random((encounters, len(_OFTEN_MISSING))) < 0.3)
    log_odds = 1.5 * illness - 1
    return table.assign(
        age=rng.integers(18, 95, encounters),
        patient=np.arange(encounters) + 1,
        sepsis=(rng.logistic(log_odds) > 0).astype(int),
        site=rng.choice(list("abc"), encounters),
        died=(rng.logistic(illness - 3) > 0).astype(int),
        probability=(1 / (1 + np.exp(-rng.normal(log_odds, 0.5)))).round(6),
    )
