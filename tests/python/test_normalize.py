"""The limma and affy paths, against the same steps written out in a separate R process."""

import gzip
import subprocess
import tarfile

import numpy as np
import pandas as pd
import pytest

from pysepsis import Cohort, InputError, rbridge, read_cohort
from pysepsis.io.arrays import read_cdf
from pysepsis.normalize.affy import normalize_cel
from pysepsis.normalize.counts import normalize_counts, tmm_factors
from pysepsis.normalize.limma import normalize_intensities, normalize_quantiles
from pysepsis.workflows.differential import differential_expression

SAMPLES, PROBES, SIDE = [f"s{i}" for i in range(12)], [f"ILMN_{i}" for i in range(300)], 40
SHEET = pd.DataFrame(
    {
        "group": ["ill", "well"] * 6,
        "age": [30, 41, 52, 38, 66, 71, 25, 49, 58, 33, 45, 60],
        "site": list("aabbccaabbcc"),
        "pair": list("uuvvwwxxyyzz"),
        "some": list("uuvvwwxxabcd"),
        "twice": list("uvuvwxwxyzyz"),
    },
    SAMPLES,
)
DIRECT = """
suppressMessages({ library(limma); library(affy) })
save <- function(x, name) writeBin(as.double(as.matrix(x)), paste0(name, ".bin"))
x <- read.ilmn("illumina.txt", verbose = FALSE)
save(neqc(x)$E, "neqc")
both <- read.ilmn("illumina.txt", "controls.txt", verbose = FALSE)
save(neqc(both)$E, "controls")
save(normalizeBetweenArrays(backgroundCorrect(x, "normexp", verbose = FALSE), "quantile")$E, "normexp")
save(log2(normalizeQuantiles(apply(x$E, 2, bg.adjust))), "affy")
save(normalizeBetweenArrays(x, "quantile")$E, "quantile")
a <- read.maimages(Sys.glob("agilent/*"), "agilent", green.only = TRUE, verbose = FALSE)
a <- normalizeBetweenArrays(backgroundCorrect(a, "normexp", verbose = FALSE), "quantile")
a <- a[a$genes$ControlType == 0, ]
save(avereps(a$E, a$genes$GeneName), "agilent")

sheet <- read.csv("sheet.csv")
ill <- sheet$group == "ill"
test <- function(name, y, design, trend = FALSE, ...) {
  table <- topTable(eBayes(lmFit(y, design, ...), trend = trend), 2, Inf, sort.by = "none", confint = TRUE)
  save(table[c("logFC", "CI.L", "CI.R", "t", "P.Value", "adj.P.Val")], name)
}
logs <- log2(x$E)
test("plain", logs, model.matrix(~ill))
gaps <- logs
gaps[c(3, 4, 200), 2] <- NA
test("gaps", gaps, model.matrix(~ill), TRUE)
test("pair_gaps", gaps, model.matrix(~ ill + pair + age, sheet), TRUE)
test("adjusted", logs, model.matrix(~ ill + age + site, sheet), TRUE)
test("pair", logs, model.matrix(~ ill + pair, sheet))
rho <- duplicateCorrelation(logs, model.matrix(~ill), block = sheet$some)$consensus.correlation
test("some", logs, model.matrix(~ill), block = sheet$some, correlation = rho)
test("twice", avearrays(logs, sheet$twice), cbind(1, rep(1:0, 3)))

counts <- as.matrix(read.csv("counts.csv", row.names = 1))
save(voom(counts)$E, "voom")
save(edgeR::calcNormFactors(counts), "tmm")
y <- edgeR::DGEList(counts, group = ill)
y <- edgeR::calcNormFactors(y[edgeR::filterByExpr(y), , keep.lib.sizes = FALSE])
design <- model.matrix(~ ill + age, sheet)
test("counts", voom(y, design), design)
design <- model.matrix(~ ill + pair, sheet)
test("pair_counts", voom(y, design), design)
design <- model.matrix(~ill)
rho <- duplicateCorrelation(voom(y, design), design, block = sheet$some)$consensus.correlation
test("some_counts", voom(y, design), design, block = sheet$some, correlation = rho)

tinycdf <- list2env(lapply(split(1:1600, rep(sprintf("p%03d_at", 1:100), 16)), matrix, ncol = 2,
                           dimnames = list(NULL, c("pm", "mm"))))
base::save(tinycdf, file = "tinycdf.rda")
save(exprs(rma(ReadAffy(filenames = Sys.glob("cel/*"), cdfname = "tinycdf"), verbose = FALSE)), "rma")
"""


def cel(values, chip="Tiny"):
    lines = [
        "[CEL]\nVersion=3\n\n[HEADER]",
        *(f"{key}={SIDE}" for key in ("Cols", "Rows", "TotalX", "TotalY")),
        "OffsetX=0\nOffsetY=0\nGridCornerUL=1 1\nGridCornerUR=9 1\nGridCornerLR=9 9\nGridCornerLL=1 9",
        "Axis-invertX=0\nAxisInvertY=0\nswapXY=0",
        f"DatHeader=[0..9]  x:CLS=9 RWS=9 01/02/03 10:00:00 \x14 \x14 {chip}.1sq \x14 6",
        "Algorithm=Percentile\nAlgorithmParameters=Percentile:75",
        f"\n[INTENSITY]\nNumberCells={SIDE**2}\nCellHeader=X\tY\tMEAN\tSTDV\tNPIXELS",
        *(f"{i % SIDE}\t{i // SIDE}\t{value:.1f}\t1.0\t25" for i, value in enumerate(values)),
        *(f"\n[{section}]\nNumberCells=0\nCellHeader=X\tY" for section in ("MASKS", "OUTLIERS")),
    ]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder of generated instrument files, and of R's own results for them."""
    if not all(map(rbridge.package_version, ("limma", "affy", "statmod"))):
        pytest.skip("needs R with limma, affy and statmod")
    folder, rng = tmp_path_factory.mktemp("instruments"), np.random.default_rng(0)

    def intensities(count):
        signal = rng.exponential(300, count) * (rng.random(count) < 0.7)
        return (rng.normal(100, 10, (12, count)) + signal * rng.lognormal(0, 0.3, (12, count))).round(2)

    negatives = rng.normal(100, 10, (12, 50)).round(2)
    for name, ids, values in (
        ("illumina", {"ProbeID": PROBES, "TargetID": "x"}, intensities(300)),
        ("controls", {"TargetID": "NEGATIVE", "ProbeID": range(50)}, negatives),
    ):
        columns = dict(ids)
        for sample, row, floor in zip(SAMPLES, values, negatives, strict=True):
            columns |= {
                f"{sample}.AVG_Signal": row,
                f"{sample}.Detection Pval": (floor > row[:, None]).mean(axis=1),
            }
        preamble = "Illumina Inc. GenomeStudio version 1.9.0\nNormalization = none\n\n"
        (folder / f"{name}.txt").write_text(preamble + pd.DataFrame(columns).to_csv(sep="\t", index=False))
    for name in ("agilent", "cel"):
        (folder / name).mkdir()
    for i, (spots, cells) in enumerate(zip(intensities(300)[:3], intensities(SIDE**2), strict=False)):
        features = pd.DataFrame(
            {
                "FEATURES": "DATA",
                "ControlType": [1] * 20 + [0] * 280,
                "ProbeName": [f"A_23_P{j // 2}" for j in range(300)],
                "GeneName": [f"G{j // 4:03}" for j in range(300)],
                "gMedianSignal": spots,
                "gBGMedianSignal": rng.integers(30, 40, 300),
            }
        )
        text = "TYPE\ttext\nFEPARAMS\tProtocol\nDATA\tGE1\n*\n" + features.to_csv(sep="\t", index=False)
        (folder / f"agilent/a{i}.txt").write_text(text)
        (folder / f"cel/GSM{i}_blood.CEL").write_text(cel(cells))
    counts = rng.negative_binomial(5, 5 / (5 + rng.lognormal(3, 2, (300, 1)) * rng.uniform(0.5, 2, 12)))
    pd.DataFrame(counts, PROBES, SAMPLES).to_csv(folder / "counts.csv")
    SHEET.to_csv(folder / "sheet.csv")
    (folder / "direct.R").write_text(DIRECT)
    done = subprocess.run(["Rscript", "direct.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def assert_as_r(ours, folder, name):
    theirs = np.fromfile(folder / f"{name}.bin").reshape(np.shape(ours))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10)


@pytest.mark.parametrize("method", ["neqc", "normexp", "affy", "quantile"])
def test_illumina_equals_limma(files, method):
    cohort = read_cohort(files / "illumina.txt", normalize=None if method == "neqc" else method)
    assert cohort.expression.index.tolist() == SAMPLES
    assert_as_r(cohort.expression, files, method)


def test_neqc_with_control_probes_equals_limma(files):
    assert_as_r(
        read_cohort(files / "illumina.txt", controls=files / "controls.txt").expression, files, "controls"
    )


def test_geos_non_normalized_layout(files, tmp_path):
    text = (files / "illumina.txt").read_text().split("\n", 3)[3].replace("ProbeID", "ID_REF")
    for sample in SAMPLES:
        text = text.replace(f"\t{sample}.Detection", "\tDetection")
    (tmp_path / "GSE1_non-normalized.txt").write_text(text.replace(".AVG_Signal", ""))
    assert_as_r(read_cohort(tmp_path / "GSE1_non-normalized.txt").expression, files, "neqc")


def test_agilent_equals_limma(files):
    assert_as_r(read_cohort(files / "agilent").expression, files, "agilent")


def test_samples_are_selected_before_they_are_normalised(files):
    raw = read_cohort(files / "illumina.txt", normalize="none").expression
    cohort = read_cohort(files / "illumina.txt", samples=SHEET, select="group=ill", normalize="normexp")
    pd.testing.assert_frame_equal(cohort.expression, normalize_intensities(raw.iloc[::2]))


def test_quantiles_have_their_closed_form(files):
    table = pd.DataFrame([[1.0, 3, 2], [30, 10, 20]], ["a", "b"], list("xyz"))
    assert normalize_quantiles(table).to_numpy().tolist() == [[5.5, 16.5, 11], [16.5, 5.5, 11]]
    with pytest.raises(InputError, match="logarithms already"):
        normalize_intensities(table)
    with pytest.raises(InputError, match="neqc needs"):
        normalize_intensities(table * 100, "neqc")
    with pytest.raises(InputError, match="nan for x in sample a"):
        normalize_intensities(table.replace(1, np.nan) * 100)


def test_counts_equal_voom_and_edger(files):
    counts = read_cohort(files / "counts.csv", "counts")
    assert_as_r(normalize_counts(counts.expression, min_count=0), files, "voom")
    assert_as_r(tmm_factors(counts.expression.to_numpy().T), files, "tmm")
    filtered = read_cohort(files / "counts.csv", normalize="voom")
    assert 100 < len(filtered.genes) < 280
    pd.testing.assert_frame_equal(filtered.expression, counts.log2(filtered.genes), atol=1e-10)


def in_order(result):
    genes = result.genes.reindex(PROBES).dropna()
    return genes[["log2_fold_change", "ci_low", "ci_high", "t", "p_value", "fdr"]].T


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("plain", {}),
        ("adjusted", {"covariates": ["age", "site"], "trend": True}),
        ("pair", {"patient": "pair"}),
        ("some", {"patient": "some"}),
        ("twice", {"patient": "twice"}),
    ],
)
def test_differential_expression_equals_limma(files, name, settings):
    cohort = read_cohort(files / "illumina.txt", normalize="none", samples=SHEET)
    assert_as_r(in_order(differential_expression(cohort, "ill", **settings)), files, name)


@pytest.mark.parametrize(
    ("name", "settings"), [("gaps", {}), ("pair_gaps", {"patient": "pair", "covariates": ["age"]})]
)
def test_blocks_of_genes_with_and_without_gaps_equal_limma_on_all(files, monkeypatch, name, settings):
    monkeypatch.setattr("pysepsis.workflows.differential_fit._BLOCK", 500)
    cohort = read_cohort(files / "illumina.txt", normalize="none", samples=SHEET)
    values = cohort.log2().copy()
    values.iloc[1, [2, 3, 199]] = np.nan
    found = differential_expression(Cohort("gaps", values, cohort.samples), "ill", trend=True, **settings)
    assert_as_r(in_order(found), files, name)


def test_many_samples_take_their_correlation_from_some_genes(files, monkeypatch):
    cohort = read_cohort(files / "illumina.txt", normalize="none", samples=SHEET)
    whole = differential_expression(cohort, "ill", patient="some").genes
    monkeypatch.setattr("pysepsis.workflows.differential_fit._CORRELATION_WORK", 0)
    found = differential_expression(cohort, "ill", patient="some")
    assert "from 200 evenly spaced genes" in found.notes[0]
    assert 0 < (found.genes["t"] - whole["t"]).abs().max() < 0.2
    monkeypatch.setattr("pysepsis.workflows.differential_fit._MOST_SAMPLES_FOR_CORRELATION", 10)
    with pytest.raises(InputError, match="at most 10 samples"):
        differential_expression(cohort, "ill", patient="some")


def test_differential_counts_equal_edger_and_voom(files):
    cohort = read_cohort(files / "counts.csv", "counts", samples=SHEET)
    assert_as_r(in_order(differential_expression(cohort, "ill", covariates=["age"])), files, "counts")
    for patient in ("pair", "some"):
        found = differential_expression(cohort, "ill", patient=patient)
        assert_as_r(in_order(found), files, f"{patient}_counts")


def test_planted_genes_are_found_in_the_right_direction(files, tmp_path, cli):
    values = pd.DataFrame(np.random.default_rng(1).normal(8, 0.3, (12, 300)), SAMPLES, PROBES)
    values.iloc[::2, :2] += [3, -3]
    values.iloc[:, 2] = 5.0
    result = differential_expression(Cohort("c", values, SHEET), "ill", min_log2_change=1)
    assert (result.up, result.down, len(result.genes)) == (("ILMN_0",), ("ILMN_1",), 299)
    assert differential_expression(Cohort("c", values, SHEET, "delta_ct"), "ill", fdr=1e-4).up == ("ILMN_1",)
    values.join(SHEET["group"]).rename_axis("sample").to_csv(tmp_path / "c.csv")
    output = cli(
        "differential", tmp_path / "c.csv", "--case", "ill", "--fdr", 1e-4, "--out", tmp_path / "o"
    ).output
    assert "1 are higher and 1 lower" in " ".join(output.split())
    assert (tmp_path / "o/figures/volcano.png").exists()


@pytest.mark.parametrize(
    ("sheet", "settings", "cause"),
    [
        (
            SHEET.assign(batch=list("xy") * 6),
            {"covariates": ["age", "batch"]},
            "covariate batch follows from",
        ),
        (SHEET, {"covariates": ["site"], "patient": "pair"}, "covariate site follows from"),
        (SHEET.replace(30, np.nan), {"covariates": ["age"]}, "no age for s0"),
        (SHEET.assign(age=[*map(str, range(11)), ">89"]), {"covariates": ["age"]}, "'>89' among numbers"),
        (SHEET.assign(name=SAMPLES), {"covariates": ["name"]}, "nothing to estimate"),
    ],
)
def test_a_design_that_cannot_be_fitted_is_refused(sheet, settings, cause):
    cohort = Cohort("c", pd.DataFrame(np.eye(12), SAMPLES), sheet)
    with pytest.raises(InputError, match=cause):
        differential_expression(cohort, "ill", **settings)


def test_rma_of_a_folder_and_of_a_raw_tar(files, tmp_path):
    with tarfile.open(tmp_path / "GSE1_RAW.tar", "w") as tar:
        for file in sorted((files / "cel").iterdir()):
            (packed := tmp_path / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
            tar.add(packed, packed.name)
    for source in (files / "cel", tmp_path / "GSE1_RAW.tar"):
        cohort = read_cohort(source, cdf=files / "tinycdf.rda")
        assert cohort.expression.index.tolist() == ["GSM0", "GSM1", "GSM2"]
        assert_as_r(cohort.expression, files, "rma")


def test_rma_with_an_installed_cdf_package(files, tmp_path):
    package = tmp_path / "tinycdf"
    (package / "data").mkdir(parents=True)
    (package / "data/tinycdf.rda").write_bytes((files / "tinycdf.rda").read_bytes())
    (package / "DESCRIPTION").write_text("Package: tinycdf\nVersion: 1.0\nLazyData: yes\n")
    (package / "NAMESPACE").touch()
    (library := tmp_path / "library").mkdir()
    subprocess.run(
        ["R", "CMD", "INSTALL", "--no-test-load", "-l", library, package], check=True, capture_output=True
    )
    from rpy2.rinterface import evalr

    evalr("function(library) invisible(loadNamespace('tinycdf', lib.loc = library))")(str(library))
    assert_as_r(normalize_cel(sorted((files / "cel").iterdir())), files, "rma")


@pytest.mark.parametrize(
    ("texts", "settings", "cause"),
    [
        ([cel([1] * 1600, "Absent_2")], {}, r'install\("absent2cdf"\)'),
        ([cel([1] * 1600, "HuGene-2_0-st")], {}, "affy cannot read HuGene-2_0-st.*oligo"),
        ([cel([1] * 1600, "Tiny2")], {"cdf": "tinycdf.rda"}, "not named for it"),
        ([cel([1] * 1600), cel([1] * 1600, "Other")], {}, r"several chips: Other \(1\), Tiny \(1\)"),
        ([cel([1] * 1600)[:5000]], {}, "cut off"),
        (["gene,value"], {}, "not a CEL file"),
        ([cel([1] * 1600)], {"method": "gcrma"}, "(?i)gc-?rma needs"),
    ],
)
def test_cel_files_that_affy_cannot_take(files, tmp_path, monkeypatch, texts, settings, cause):
    monkeypatch.chdir(files)
    for i, text in enumerate(texts):
        (tmp_path / f"{i}.CEL").write_text(text)
    with pytest.raises(InputError, match=cause):
        normalize_cel(sorted(tmp_path.iterdir()), **settings)


def test_a_cdf_file_that_is_cut_off_never_reaches_r(tmp_path):
    text = (
        "[CDF]\n[Chip]\nNumberOfUnits=1\n[Unit1]\nNumCells=2\n[Unit1_Block1]\nNumCells=2\nCell1=1\nCell2=2\n"
    )
    (path := tmp_path / "Tiny.CDF").write_bytes(text.encode())
    assert read_cdf(path) == text.encode()
    for length in range(6, len(text)):
        path.write_bytes(text[:length].encode())
        with pytest.raises(InputError, match="cut off"):
            read_cdf(path)


@pytest.mark.parametrize(
    ("folder", "cdf", "name"),
    [
        ("test3/binary_v4", "test3/cdf_binary/Test3.CDF", "test3_binary_v4"),
        ("test3/text_v3", "test3/cdf_text/Test3.CDF", "test3_text_v3"),
        ("test3/command_console", "test3/cdf_text/Test3.CDF", "test3_command_console"),
        ("GSE9601_hgu95av2", "GSE9601_hgu95av2/hgu95av2_from_probe_tab.cdfenv.rda", "GSE9601"),
    ],
)
def test_rma_of_real_arrays(files, reference, tmp_path, folder, cdf, name):
    home = reference / "formats/affymetrix"
    layout = home / cdf
    if "console" in name:
        (layout := tmp_path / "Test3.CDF.gz").write_bytes(gzip.compress((home / cdf).read_bytes(), 1))
    expected = pd.read_csv(home / f"reference/{name}_rma.tsv.gz", sep="\t", index_col=0)
    ours = read_cohort(home / folder, cdf=layout).expression
    assert ours.shape == expected.T.shape
    np.testing.assert_allclose(ours[expected.index].T, expected, rtol=0, atol=1e-6)
