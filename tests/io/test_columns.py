"""Which columns and rows of a table are data."""

import warnings

import numpy as np
import pandas as pd
import pytest

import gingham as gh

GENES = ["TP53", "MYC", "EGFR", "AID", "KRAS", "BRAF"]
COUNTS = pd.DataFrame(
    [[9, 0, 4], [2, 30, 1], [0, 7, 7], [5, 5, 80], [1, 0, 0], [12, 3, 6]],
    pd.Index(GENES, name="gene"),
    ["wt1", "wt2", "ko1"],
)
WHOLE = [7157, 4609, 1956, 57379, 3845, 673]
SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t"),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.fixture(params=SAVERS)
def save(request, tmp_path):
    def save(frame):
        SAVERS[request.param](frame, tmp_path / request.param)
        return tmp_path / request.param

    return save


def read(path, **options):
    """The matrix, and all that was said of it."""
    with warnings.catch_warnings(record=True, action="always") as said:
        matrix = gh.read(path, **options)
    return matrix, " ".join(str(warning.message) for warning in said)


def assert_holds(matrix, frame):
    assert (list(matrix.row_names), list(matrix.column_names)) == (list(frame.index), list(frame))
    assert np.array_equal(matrix.values, frame)


@pytest.mark.parametrize(
    "titles",
    [
        ["Chr", "Start", "End", "Length"],
        ["chrom", "chromStart", "chromEnd"],
        ["Entrez_Gene_Id"],
        ["ENTREZID"],
        ["NCBI_tax_id"],
        ["taxID"],
        ["Length"],
        ["length", "EffectiveLength"],
        ["chromosome_name", "start_position", "end_position", "strand"],
        ["annotation.Chr", "annotation.Start", "annotation.Length"],
        ["CHR", "MAPINFO"],
        ["Respondent ID"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("step", [1, -1])
def test_columns_that_describe_a_row_are_set_aside(save, titles, step):
    describing = pd.DataFrame(dict.fromkeys(titles, WHOLE), COUNTS.index)
    matrix, said = read(save(pd.concat([describing, COUNTS][::step], axis=1)))
    assert_holds(matrix, COUNTS)
    assert all(repr(title) in said for title in titles)


@pytest.mark.parametrize(
    "titles",
    [
        ["length", "width", "height"],
        ["start", "speed", "score"],
        ["Age", "Position", "Goals"],
        ["Start", "Week1", "End"],
        ["Length", "Weight", "d13C"],
        ["cases", "response", "users", "cell number"],
        ["first_strand", "second_strand"],
    ],
    ids=" ".join,
)
def test_measurements_with_such_titles_are_data(save, titles):
    cells = np.random.default_rng(0).integers(1, 900, size=(6, len(titles)))
    frame = pd.DataFrame(cells, pd.Index(GENES, name="name"), titles)
    assert_holds(gh.read(save(frame)), frame)


def test_counts_of_words_are_data(save):
    terms = ["case", "chromosome", "gene", "id", "length", "order", "product", "start", "user"]
    frame = pd.DataFrame(3 * np.eye(6, 9, 3, int), pd.Index(GENES, name="doc"), terms)
    assert_holds(gh.read(save(frame)), frame)


def test_of_maxquants_columns_one_family_is_the_samples(save):
    samples = COUNTS.add_prefix("LFQ intensity ").rename_axis("Protein IDs")
    others = COUNTS.add_prefix("Intensity ").assign(Peptides=3, Score=1.5, id=range(6))
    frame = others.join(samples).rename_axis("Protein IDs").assign(**{"Majority protein IDs": "x"})
    assert_holds(read(save(frame))[0], samples)


def test_row_numbers_give_way_to_the_names_beside_them(write):
    numbered = COUNTS.reset_index()
    twice = numbered.reset_index(names="Unnamed: 0")
    for text in (numbered.to_csv(), numbered.to_csv(index_label=False), twice.to_csv()):
        assert_holds(read(write(text))[0], COUNTS)


def test_names_may_come_after_the_numbers(write):
    assert_holds(gh.read(write(COUNTS.assign(gene=GENES).to_csv(index=False))), COUNTS)


@pytest.mark.parametrize("title", ["Respondent", "respondent_no", "ResponseId", "No."])
def test_numbers_of_respondents_are_names(write, title):
    frame = COUNTS.set_axis(pd.Index([*map(str, WHOLE)], name=title))
    assert_holds(gh.read(write(frame.to_csv())), frame)


@pytest.mark.parametrize(
    "names", [["__no_feature", "__ambiguous"], ["N_unmapped", "N_multimapping", "N_noFeature"]]
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_counters_own_rows_are_set_aside(save, names, step):
    accounts = pd.DataFrame(900, pd.Index(names, name="gene"), COUNTS.columns)
    matrix, said = read(save(pd.concat([COUNTS, accounts][::step])))
    assert_holds(matrix, COUNTS)
    assert f"set aside {len(names)} summary rows" in said


def test_only_true_totals_are_set_aside(save):
    frame = COUNTS.assign(Total=COUNTS.sum(axis=1))
    frame.loc["Grand Total"] = frame.sum()
    matrix, said = read(save(frame))
    assert_holds(matrix, COUNTS)
    assert said == "set aside 1 summary row: 'Grand Total' set aside 1 summary column: 'Total'"
    frame = COUNTS.rename(index={"EGFR": "total"}, columns={"wt2": "sum"})
    assert_holds(gh.read(save(frame)), frame)


@pytest.mark.parametrize("is_above", [False, True])
def test_a_second_header_is_set_aside(write, is_above):
    header, body = COUNTS.to_csv().split("\n", 1)
    rows = [header, "group,control,control,treated"][:: -1 if is_above else 1]
    matrix, said = read(write("\n".join([*rows, body])))
    assert_holds(matrix, COUNTS)
    assert "as a second header: 'group'" in said


def test_a_row_of_the_samples_classes_is_a_second_header(write):
    matrix, said = read(write(COUNTS.to_csv().replace("\n", "\nclass,0,0,1\n", 1)))
    assert_holds(matrix, COUNTS)
    assert "as a second header: 'class'" in said
    levels = pd.MultiIndex.from_tuples([("wt", 1), ("wt", 2), ("ko", 1)], names=["strain", "mouse"])
    matrix, _ = read(write(COUNTS.set_axis(levels, axis=1).to_csv()))
    assert_holds(matrix, COUNTS.set_axis(["wt", "wt", "ko"], axis=1))


def test_years_are_a_header_and_a_footnote_is_no_row(write):
    frame = COUNTS.set_axis(["2021", "2020", "2019"], axis=1).rename_axis("country")
    assert_holds(read(write(frame.to_csv() + "* p < 0.05,,,\n"))[0], frame)


def test_the_user_decides(save):
    frame = COUNTS.assign(Length=WHOLE, note="x")
    path = save(frame)
    assert_holds(gh.read(path, columns=["Length", "WT1"]), frame[["Length", "wt1"]])
    assert_holds(gh.read(path, drop_columns=["note", "Length", "wt2"]), frame[["wt1", "ko1"]])
    with pytest.raises(ValueError, match="columns has 'wt3', but the file's columns are"):
        gh.read(path, columns=["wt3"])
    with pytest.raises(ValueError, match="columns has 'note', but those hold text"):
        gh.read(path, columns=["note"])


def test_columns_are_chosen_by_position_in_any_format(tmp_path):
    np.save(tmp_path / "a.npy", COUNTS)
    matrix = gh.read(tmp_path / "a.npy", transpose=True, columns=[2, 0])
    assert np.array_equal(matrix.values, COUNTS[["ko1", "wt1"]].T)


def test_the_lists_of_exons_that_featurecounts_writes_do_not_decide_the_separator(write):
    exons = [";".join(map(str, range(at, 900, 100))) for at in range(5)]
    places = dict.fromkeys(["Chr", "Start", "End"], ("17", *exons))
    frame = pd.DataFrame(places, COUNTS.index).assign(Strand="-", Length=WHOLE).join(COUNTS)
    text = '# Program:featureCounts; Command:"-o" "a b"\n' + frame.to_csv(sep="\t")
    assert_holds(read(write(text, "counts.txt"))[0], COUNTS)


@pytest.mark.parametrize(
    ("title", "names"),
    [("OTU", [*map(str, WHOLE)]), ("AREA_CODE", ["07", "08", "09", "10", "1B", "11"])],
)
def test_codes_are_names_even_beside_a_column_of_text(write, title, names):
    frame = COUNTS.set_axis(pd.Index(names, name=title))
    assert_holds(gh.read(write(frame.to_csv())), frame)
    frame.insert(0, "remark", GENES)
    assert_holds(read(write(frame.to_csv(sep=";")))[0], frame[COUNTS.columns])


def test_genes_that_a_spreadsheet_turned_into_dates_keep_their_rows(write):
    frame = COUNTS.set_axis(["Sep-02", "Sep-02", "1-Oct", *GENES[3:]]).rename_axis("gene")
    matrix, said = read(write(frame.to_csv()))
    assert_holds(matrix, frame)
    assert "repeats the row names 'Sep-02'" in said


def test_a_title_that_is_a_number_among_others_that_are_not_is_a_name(write):
    frame = COUNTS.set_axis(["0", "2h", "8h"], axis=1)
    assert_holds(gh.read(write(frame.to_csv(sep="\t"))), frame)
