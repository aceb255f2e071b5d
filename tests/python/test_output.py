import errno
import json
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pysepsis import InputError, save_result
from pysepsis.io.output import file_name, output_folder, to_csv
from pysepsis.io.tables import read_table
from pysepsis.report import document
from pysepsis.report.document import Figure, Report, Section, Table
from pysepsis.result import Result

NAMES = ["<script>alert(1)</script>", "=cmd|' /C calc'!A0", r"$\frac{$", "../../escape"]


@dataclass(frozen=True, kw_only=True)
class Named(Result):
    report = "document.named_report"
    values: pd.DataFrame

    @property
    def finding(self):
        return f"The first is {self.values.index[0]}."

    @property
    def table(self):
        return self.values


def named_report(result):
    def draw(figure):
        axes = figure.subplots()
        axes.barh(result.values.index, result.values["value"])
        axes.set_xscale("log")

    blocks = [NAMES[0], Table(NAMES[3], result.values, NAMES[0]), Figure(NAMES[3], draw, NAMES[0], (3, 2))]
    return Report(NAMES[0], [Section(NAMES[0], blocks)], NAMES[0])


@pytest.fixture
def result(monkeypatch):
    monkeypatch.setattr(document, "named_report", named_report, raising=False)
    return Named(
        values=pd.DataFrame({"value": [1, 2, 30, None]}, pd.Index(NAMES, name="sample")), notes=(NAMES[0],)
    )


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def test_users_text_stays_text_everywhere(result, tmp_path):
    page = save_result(result, tmp_path / "out").read_text()
    assert "<script>" not in page + result._repr_html_()
    assert "&lt;script&gt;" in page
    assert [file.name for file in tmp_path.iterdir()] == ["out"]
    table = tmp_path / "out" / f"{file_name(NAMES[3])}.csv"
    assert "\n'=cmd" in table.read_text()
    assert read_table(table)["sample"].tolist() == NAMES


def test_result_json_has_the_numbers_under_their_names(result, tmp_path):
    save_result(result, tmp_path)
    saved = json.loads((tmp_path / "result.json").read_text())
    assert saved["format"] == 1
    assert {"settings", "seed", "versions", "inputs"} <= saved.keys()
    assert [row["value"] for row in saved["values"]] == [1, 2, 30, None]


def test_force_replaces_our_earlier_files_and_keeps_the_users(tmp_path):
    with output_folder(tmp_path) as staged:
        (staged / "stale.csv").write_text("old")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"), output_folder(tmp_path):
        pass
    with output_folder(tmp_path, force=True) as staged:
        (staged / "fresh.csv").write_text("new")
    assert {name for name in contents(tmp_path) if name[0] != "."} == {"notes.txt", "fresh.csv"}


@pytest.mark.parametrize("by_hand", [False, True])
def test_force_never_replaces_a_cohort_with_a_result(cli, tmp_path, by_hand):
    cli("example", tmp_path)
    for name in ("cohort.json", ".pysepsis-files") if by_hand else ():
        (tmp_path / name).unlink()
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds a cohort"), output_folder(tmp_path, force=True) as staged:
        (staged / "samples.csv").write_text("a result's")
    assert contents(tmp_path) == before
    cli("example", tmp_path, "--force")


def test_force_does_not_mix_two_cohorts(cli, tmp_path):
    for name in ("expression.tsv", "samples.csv"):
        (tmp_path / name).write_text("mine")
    assert "holds a cohort" in cli("example", tmp_path, "--force", status=2).stderr
    assert (tmp_path / "samples.csv").read_text() == "mine"


def test_force_never_replaces_what_the_command_has_read(cli, tmp_path):
    cli("example", tmp_path / "plasma")
    discover = ["discover", tmp_path / "plasma", "--case", "sepsis", "--permutations", 0, "--force", "--out"]
    for _ in range(2):
        cli(*discover, tmp_path / "found")
    before = contents(tmp_path)
    cli(*discover, tmp_path / "plasma", status=2)
    predict = ["predict", tmp_path / "found", tmp_path / "plasma", "--force", "--out", tmp_path / "found"]
    assert "model.json, which it was made from" in cli(*predict, status=2).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("step", ["write_text", "replace"])
def test_a_fault_in_mid_write_leaves_the_earlier_result_whole(tmp_path, monkeypatch, fault, step):
    def write(folder, text):
        with output_folder(folder, force=True) as staged:
            for name in "abc":
                (staged / name).write_text(text)

    write(tmp_path, "earlier")
    before, real, calls = contents(tmp_path), getattr(Path, step), iter(range(100))

    def failing(*arguments, **options):
        if next(calls) == {"write_text": 1, "replace": 5}[step]:
            raise fault
        return real(*arguments, **options)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(type(fault)):
        write(tmp_path, "later")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_in_mid_write_leaves_the_earlier_result_whole(cli, tmp_path, death):
    cli("example", tmp_path)
    before = contents(tmp_path)
    code = (
        "import os, sys, pysepsis.cli, pysepsis.io.cohorts as io;"
        f"io.to_csv = lambda table, path: (path.write_text('half'), os.kill(os.getpid(), {death.value}));"
        "pysepsis.cli.main(['example', sys.argv[1], '--force'])"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode in (1, -death)
    after = contents(tmp_path)
    assert after.items() >= before.items()
    assert (after == before) == (death == signal.SIGTERM)


def test_an_interrupted_first_run_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / "out") as staged:
        (staged / "half.csv").write_text("a,")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_the_command_line_refuses_in_one_line_with_its_own_options(cli, tmp_path):
    cli("example", tmp_path / "plasma")
    (tmp_path / "plasma" / "cohort.json").unlink()
    refusal = cli("predict", "maxlogistic/plasma", tmp_path / "plasma", status=2).stderr
    assert refusal.count("\n") == 1
    assert "--scale linear" in refusal
    assert "--force" in cli("predict", "no model", "no cohort", "--out", tmp_path, status=2).stderr
    cli(
        "predict",
        "maxlogistic/plasma",
        tmp_path / "plasma",
        "--scale",
        "plasma=linear",
        "--out",
        tmp_path / "out",
    )
    assert len(read_table(tmp_path / "out" / "predictions.csv")) == 50


def test_one_cohorts_scale_is_not_forced_on_the_others(cli, tmp_path):
    for name, large in (("logs", 9.5), ("copies", 900)):
        (tmp_path / f"{name}.csv").write_text(f"sample,group,BATF\na,x,1.5\nb,y,{large}\n")
    command = ["qc", tmp_path / "logs.csv", tmp_path / "copies.csv"]
    assert "--scale copies.csv=linear" in cli(*command, status=2).stderr
    assert "logs has no large values" in cli(*command, "--scale", "linear", status=2).stderr
    assert "logarithms and not counts" in cli(*command, "--scale", "counts", status=2).stderr


def test_a_long_table_keeps_every_bit_and_its_ids():
    rng = np.random.default_rng(0)
    numbers = np.append(rng.normal(size=3000) * 10.0 ** rng.integers(-300, 300, 3000), [np.nan, np.inf, 2])
    table = pd.DataFrame({"number": numbers, "id": 12345678901.0, "name": ["=a"] + ["b"] * 3002})
    text = to_csv(table)
    assert text.splitlines()[1].endswith(",12345678901.0,'=a")
    back = [float(line.partition(",")[0] or "nan") for line in text.splitlines()[1:]]
    np.testing.assert_array_equal(back, numbers)
