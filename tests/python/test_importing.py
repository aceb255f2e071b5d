import io
import json
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from pysepsis import Cohort, InputError, PysepsisWarning, read_cohort
from pysepsis.io import archives
from pysepsis.io.anndata import from_anndata, save_anndata, to_anndata
from pysepsis.io.descriptions import read_annotation, read_samples

PROBES = "ID_REF,a,b\np1,1,2\np2,3,8\np3,8,2\np4,4,4\np5,6,7\np6,9,9\n"
SYMBOLS = pd.DataFrame(
    {
        "probe": ["p1", "p2", "p3", "p4", "p5", "p6"],
        "symbol": ["CD4", "CD4", "CD4", "DEFA1 /// DEFA3", "MIR4640///DDR1", "---"],
    }
)
SHEET = (
    "sample,Disease State,age,donor,group\na,Septic shock,70,x,1\nb,sepsis [severe],17,x,1\n"
    "c,healthy,40,y,2\nd,,50,z,2\n"
)


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def htseq(first, second):
    return f"ENSG00000079385\t{first}\nENSG00000111640\t{second}\nENSG09999999999\t5\n__no_feature\t900\n"


def pack(path, members):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize(("rule", "expected"), [("mean", [4, 4]), ("median", [3, 2]), ("highest", [3, 8])])
def test_probes_become_genes_by_the_named_rule(tmp_path, rule, expected):
    cohort = read_cohort(write(tmp_path / "t.csv", PROBES), annotation=SYMBOLS, probes=rule)
    assert cohort.expression.to_dict("list") == {"CD4": expected, "DDR1": [6, 7]}
    assert "Mapped 4 of 6 probes" in cohort.notes[0]
    assert rule in cohort.notes[0]


@pytest.mark.parametrize(("rule", "genes"), [("first", {"DEFA1"}), ("each", {"DEFA1", "DEFA3"})])
def test_a_probe_of_several_genes(tmp_path, rule, genes):
    cohort = read_cohort(write(tmp_path / "t.csv", PROBES), annotation=SYMBOLS, shared_probes=rule)
    assert set(cohort.genes) == {"CD4", "DDR1", *genes}


def test_the_wrong_annotation_is_refused(tmp_path):
    with pytest.raises(InputError, match="a gene for none of the probes"):
        read_cohort(write(tmp_path / "t.csv", PROBES), annotation=SYMBOLS.assign(probe=list("uvwxyz")))


def test_entrez_ids_are_mapped_and_row_numbers_are_not(tmp_path):
    ids = write(tmp_path / "ids.csv", "GeneID,Length,a,b\n634,900,1,2\n2597,800,3,4\n920,700,5,6\n")
    cohort = read_cohort(ids, "counts")
    assert cohort.expression.to_dict("list") == {"CEACAM1": [1, 2], "GAPDH": [3, 4], "CD4": [5, 6]}
    numbered = write(tmp_path / "rows.csv", "ID_REF,a,b\n1,1,2\n2,3,4\n3,5,6\n")
    assert list(read_cohort(numbered).genes) == ["1", "2", "3"]
    assert read_cohort(numbered, annotation="entrez").genes[0] == "A1BG"


def test_symbols_beside_the_ids_are_used(tmp_path):
    table = write(tmp_path / "t.csv", "probe_id,Gene Symbol,a,b\n1_at,CD4,1,2\n2_at,CD4,3,4\n3_at,,5,6\n")
    assert read_cohort(table).expression.to_dict("list") == {"CD4": [2, 3]}


def test_a_first_gene_is_never_taken_for_the_header(tmp_path):
    assert read_cohort(write(tmp_path / "a.txt", " \n" + htseq("1.0 ", 2))).expression.at["a", "CEACAM1"] == 1
    with pytest.raises(InputError, match="starts with the values of ENSG00000079385"):
        read_cohort(write(tmp_path / "a.txt", htseq("1e3", 2)))


def test_a_turned_table_may_keep_its_corner(tmp_path):
    cohort = read_cohort(write(tmp_path / "t.csv", "gene,CD4,GAPDH,CD8A\na,1,2,3\nb,4,5,6\n"))
    assert cohort.expression["CD4"].tolist() == [1, 4]


def test_featurecounts(tmp_path):
    text = (
        '# Program:featureCounts v2.0.0; Command:"featureCounts" "-a" "a.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\tbam/A.sorted.bam\tbam/B.bam\n"
        "CD4\t1;1\t5;9\t7;12\t+;+\t900\t10\t20\nGAPDH\t2\t5\t7\t-\t800\t30\t0\n"
    )
    cohort = read_cohort(write(tmp_path / "counts.txt", text))
    assert cohort.scale == "counts"
    assert cohort.expression.to_dict("index") == {"A": {"CD4": 10, "GAPDH": 30}, "B": {"CD4": 20, "GAPDH": 0}}
    with pytest.raises(InputError, match="gives counts values, not log2"):
        read_cohort(tmp_path / "counts.txt", "log2")


def test_a_file_a_sample_with_its_sheet(tmp_path):
    write(tmp_path / "raw/A.counts.txt", htseq(1, 2))
    write(tmp_path / "raw/B.counts.txt", "feature\tcount\n" + htseq(3, 4))
    write(
        tmp_path / "raw/samples.csv", "sample,file,group\ns2,B.counts.txt,sepsis\ns1,A.counts.txt,healthy\n"
    )
    cohort = read_cohort(tmp_path / "raw")
    assert cohort.expression.loc["s2"].to_dict() == {"CEACAM1": 3, "GAPDH": 4, "ENSG09999999999": 5}
    assert cohort.samples["group"].to_dict() == {"s1": "healthy", "s2": "sepsis"}
    write(tmp_path / "raw/B.counts.txt", htseq(3, 4).replace("99\t", "98\t"))
    with pytest.raises(InputError, match="list different genes"):
        read_cohort(tmp_path / "raw")


@pytest.mark.parametrize(("row", "expected"), [("100\t2\t97", 97), ("100\t96\t3", 96), ("100\t52\t49", 100)])
def test_stars_strand_is_the_one_with_the_reads(tmp_path, row, expected):
    path = write(
        tmp_path / "AReadsPerGene.out.tab", f"N_unmapped\t9\t9\t9\nN_noFeature\t1\t9\t1\nCD4\t{row}\n"
    )
    assert read_cohort(path).expression.to_dict("index") == {"A": {"CD4": expected}}


def test_an_archive_stays_in_its_folder(tmp_path):
    path = pack(
        tmp_path / "a.tar", {"../up.txt": "1", f"{tmp_path}/absolute.txt": "2", "a\\..\\..\\b.txt": "3"}
    )
    with tarfile.open(path, "a") as tar:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE):
            link = tarfile.TarInfo(f"link{kind.decode()}")
            link.type, link.linkname = kind, str(path)
            tar.addfile(link)
    (tmp_path / "out").mkdir()
    archives.unpack(path, tmp_path / "out")
    files = sorted(str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*"))
    assert files == ["a.tar", "out", "out/absolute.txt", "out/b.txt", "out/up.txt"]


def test_archives_are_read_and_bad_ones_refused(tmp_path, monkeypatch):
    members = {"GSM1_a.txt": htseq(1, 2), "in/GSM2_b.txt": htseq(3, 4)}
    with zipfile.ZipFile(tmp_path / "raw.zip", "w") as zipped:
        for name, text in members.items():
            zipped.writestr(name, text)
    for path in (
        pack(tmp_path / "GSE1_RAW.tar", members),
        pack(tmp_path / "a.tar.gz", members),
        zipped.filename,
    ):
        assert read_cohort(path).expression["GAPDH"].to_dict() == {"GSM1": 2, "GSM2": 4}
    whole = (tmp_path / "GSE1_RAW.tar").read_bytes()
    for length in (100, 550, 1024):
        (tmp_path / "cut.tar").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off or damaged"):
            read_cohort(tmp_path / "cut.tar")
    for bad, cause in [
        ({"a/x.txt": "1", "b/x.txt": "2"}, "two files named x.txt"),
        ({"x" * 2**21: "1"}, "header of over 1 MiB"),
        ({"a.idat": "1", "b.idat": "2"}, r"bad\.tar has no CEL.*a\.idat"),
        ({"inner.tar": whole.decode()}, "archive inside an archive"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_cohort(pack(tmp_path / "bad.tar", bad))
    monkeypatch.setattr(archives, "_ANY_ARCHIVE_MAY_REACH", 1000)
    with pytest.raises(InputError, match="room for"):
        read_cohort(pack(tmp_path / "zeros.tar.gz", {"a.txt": "0" * 2**20}))


@pytest.fixture
def study(tmp_path):
    write(tmp_path / "study/expression.csv", "gene,a,b,c,d\nCD4,1,2,3,4\nGAPDH,5,6,7,9\n")
    return write(tmp_path / "study/samples.csv", SHEET).parent


@pytest.mark.parametrize(
    ("select", "kept"),
    [
        ("disease state=SEP*", "ab"),
        ("Disease State = sepsis [severe] | healthy", "bc"),
        ("disease state!=healthy", "abd"),
        (["age>=18", "donor=x|y"], "ac"),
        ("sample!=b", "acd"),
        ("age=70", "a"),
    ],
)
def test_samples_are_selected(study, select, kept):
    cohort = read_cohort(study, select=select)
    assert cohort.expression["CD4"].to_dict() == {name: "abcd".index(name) + 1 for name in kept}


def test_a_messy_column_is_recoded(study):
    cohort = read_cohort(
        study, group=["sepsis:disease state=sep*", "control: disease state=healthy"], patient="donor"
    )
    assert cohort.samples["group"].fillna("").tolist() == ["sepsis", "sepsis", "control", ""]
    assert cohort.samples["group_original"].tolist() == [1, 1, 2, 2]
    assert cohort.samples["patient"].tolist() == list("xxyz")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"select": "disease state=sepsis|healthy"}, "no level 'sepsis'; it has Septic shock"),
        ({"select": "tissue=blood"}, "no column 'tissue'"),
        ({"select": "donor>3"}, "'x' is not a number"),
        ({"select": ["age>60", "age<20"]}, "No sample"),
        ({"select": "healthy"}, "COLUMN=LEVEL"),
        ({"group": ["old:age>30", "ill:disease state=sep*"]}, "a in both old and ill"),
        ({"group": "age>30"}, "rules such as"),
        ({"cdf": "chip.cdf"}, "`cdf` does not apply"),
        ({"normalize": "rma"}, "has log2 values"),
        ({"probes": "best"}, "choose one of"),
    ],
)
def test_bad_options_are_refused(study, settings, cause):
    with pytest.raises(InputError, match=cause):
        read_cohort(study, **settings)


def test_an_sdrf_is_a_sample_sheet(tmp_path):
    header = (
        "Source Name\tCharacteristics[age]\tUnit[time unit]\tProtocol REF\tProtocol REF\tLabel\tAssay Name"
    )
    rows = [("x", 54, "a1", "A", "Sepsis"), ("x", 54, "a2", "B", "SIRS")]
    text = f"{header}\tDerived Array Data File\tFactor Value [disease]\n" + "".join(
        f"{donor}\t{age}\tyear\tP1\tP2\tbiotin\t{assay}\t{file}.txt\t{disease}\n"
        for donor, age, assay, file, disease in rows
    )
    sdrf = write(tmp_path / "E-1.sdrf.txt", text)
    assert read_samples(sdrf).loc["a1", ["age", "age_unit", "disease"]].tolist() == [54, "year", "Sepsis"]
    cohort = read_cohort(
        write(tmp_path / "t.csv", "gene,B,A\nCD4,1,2\nGAPDH,3,4\n"), samples=sdrf, group="disease"
    )
    assert cohort.expression["CD4"].groupby(cohort.samples["group"]).sum().to_dict() == {
        "SIRS": 1,
        "Sepsis": 2,
    }
    with pytest.raises(InputError, match="two-colour"):
        read_samples(write(sdrf, text.replace("biotin", "Cy3", 1).replace("biotin", "Cy5")))


def test_a_sheet_for_fewer_samples_warns(study):
    with pytest.warns(PysepsisWarning, match="Left out 2 samples"):
        cohort = read_cohort(study, samples=pd.DataFrame({"died": [1, 0]}, ["d", "a"]))
    assert cohort.samples[["died", "age"]].to_dict("index") == {
        "a": {"died": 0, "age": 70},
        "d": {"died": 1, "age": 50},
    }


def test_import_shows_the_levels_and_writes_what_commands_read(study, tmp_path, cli):
    output = cli("import", study).output
    assert "donor" in output
    assert "x (2), y (1), z (1)" in output
    out = tmp_path / "out"
    cli(
        "import",
        study,
        "--scale",
        "linear",
        "--offset",
        1,
        "--select",
        "age>18",
        "--group",
        "donor",
        "--out",
        out,
    )
    cohort = read_cohort(out)
    assert (cohort.scale, cohort.offset, cohort.samples["group"].tolist()) == ("linear", 1, ["x", "y", "z"])
    assert "Selected 3 of 4 samples" in (out / "report.html").read_text()
    assert json.loads((out / "result.json").read_text())["cohorts"][0]["samples"] == 3
    assert "not empty" in cli("import", study, "--out", out, status=2).output


def test_anndata_goes_out_and_comes_back(tmp_path):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    values = pd.DataFrame({"CD4": [1.0, 0], "GAPDH": [3, np.nan]}, ["a", "b"])
    samples = pd.DataFrame({"group": ["sepsis", None], "age": [3, 4]}, ["a", "b"])
    cohort = Cohort("study", values, samples, "linear", 1)
    for back in (
        from_anndata(to_anndata(cohort)),
        read_cohort(save_anndata(cohort, tmp_path / "study.h5ad")),
    ):
        pd.testing.assert_frame_equal(back.expression, cohort.expression)
        pd.testing.assert_frame_equal(back.samples, cohort.samples)
        assert (back.name, back.scale, back.offset) == ("study", "linear", 1)
    data = to_anndata(cohort)
    logged = anndata.AnnData(
        csr_matrix(np.log([[8, 1], [2, 4]])), data.obs, data.var, {"log1p": {"base": None}}
    )
    np.testing.assert_allclose(from_anndata(logged).expression, [[3, 0], [1, 2]])
    with pytest.raises(InputError, match="not an intact AnnData"):
        read_cohort(write(tmp_path / "bad.h5ad", "text"))


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        ("geo_soft/GDS507.soft.gz", {"probes": "keep"}, (17, 22645)),
        ("geo_soft/GSM11805.txt.gz", {"scale": "linear"}, (1, 22283)),
        ("geo_soft/GSE17183_family.soft.gz", {"scale": "linear", "probes": "keep"}, (108, 100)),
        ("geo_soft/GSE674_family.soft.gz", {"scale": "linear", "platform": "GPL96"}, (15, 20)),
        ("geo_soft/GSE8294_family.soft.gz", {}, "Declare the scale"),
        ("geo_soft/GSE197763_family.soft.gz", {}, "126 samples and has no table.*counts.txt.gz"),
        ("geo_series_matrix/GSE99709_series_matrix.txt.gz", {}, "Stat3RNA-Seq-counts.csv.gz"),
        ("geo_gpl/GPL10558_interrupted_download.annot.gz", {}, "gzip stream ends early"),
        ("geo_gpl/GPL10558_head.annot.gz", {}, "no end marker"),
        ("geo_gpl/GPL4133_head.txt", {}, "`annotation`"),
        ("agilent/GSM361301_twocolour_head.txt", {}, "two-colour"),
        ("agilent/GSM1662306_onecolour_head.txt", {"normalize": "none"}, (1, 6)),
        ("illumina/Control_Probe_Profile.txt.gz", {}, "control probes only"),
        ("illumina/barnes_8000probes_EXPORTED.tsv.gz", {"normalize": "none"}, (4, 8000)),
        ("arrayexpress/E-GEOD-44719.sdrf.txt", {}, "77 samples"),
        ("arrayexpress/E-MTAB-3050.idf.txt", {}, "describes an ArrayExpress study"),
        ("affymetrix/test3/cdf_text/Test3.CDF", {}, "`cdf`"),
        ("rnaseq/featurecounts_airway_subset.txt", {}, (8, 20)),
        ("rnaseq/featurecounts_airway_subset.txt.summary", {}, "summary of the reads"),
        ("rnaseq/htseq_counts.tsv.gz", {}, (1, 49768)),
        ("rnaseq/htseq_noheader.txt.gz", {"probes": "keep"}, (1, 57773)),
        ("rnaseq/pasilla_gene_counts.tsv.gz", {"scale": "counts"}, (7, 14599)),
        ("rnaseq/pasilla_sample_annotation.csv", {}, "If it is a sample sheet"),
        ("qpcr/lightcycler480_calibration_Cq.txt.gz", {}, "`plate_map`"),
        ("qpcr/quantstudio7_standard_curve.txt", {"normalize": "none"}, (2, 1)),
        ("qpcr/quantstudio7_ddct.txt", {"reference_genes": "GAPDH"}, "No sample has a well of GAPDH"),
    ],
)
def test_real_files_import_or_name_their_cause(reference, file, settings, expected):
    path = reference / "formats" / file
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_cohort(path, **settings)
    else:
        assert read_cohort(path, **settings).expression.shape == expected


def test_real_platform_tables(reference):
    symbols = read_annotation(reference / "formats/geo_gpl/GPL96.txt.gz")
    assert (symbols["1007_s_at"], symbols.str.contains(" /// ").sum()) == ("DDR1", 862)
    assert read_annotation(reference / "formats/geo_gpl/GPL97.annot.gz")["200000_s_at"] == "PRPF8"
