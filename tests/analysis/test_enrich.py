import numpy as np
import pytest
from hypothesis import given
from scipy import stats

import gingham as gh
from tests.support.strategies import seeds

GENES = [f"g{number}" for number in range(40)]
SETS = {"first": GENES[:10], "rest": GENES[10:30], "elsewhere": ["h1", "h2"]}
GMT = "".join(f"{term}\tthe {term}\t" + "\t".join(genes) + "\n" for term, genes in SETS.items())


def first_genes(count=8, names=GENES):
    return gh.Biclusters([[1, 1]], [np.arange(40) < count], column_names=names)


@pytest.mark.slow
@given(seeds)
def test_p_and_q_values_are_scipys(seed):
    rng = np.random.default_rng(seed)
    groups, terms = rng.random((3, 40)) < 0.3, rng.random((12, 40)) < 0.15
    result = gh.Biclusters(np.ones((3, 1)), groups, column_names=GENES)
    sets = {at: np.array(GENES)[term] for at, term in enumerate(terms)}
    table = gh.enrich(result, sets, max_q=1).to_frame()

    annotated, tested = terms.any(axis=0), np.flatnonzero(terms.any(axis=1))
    for bicluster, group in enumerate(groups & annotated):
        overlaps, sizes = (terms[tested] & group).sum(axis=1), terms[tested].sum(axis=1)
        p = stats.hypergeom.sf(overlaps - 1, annotated.sum(), sizes, group.sum())
        found = table[table["bicluster"] == bicluster].sort_values("term")
        assert found["term"].tolist() == tested[overlaps > 0].tolist()
        assert found["p_value"].tolist() == pytest.approx(p[overlaps > 0])
        q = stats.false_discovery_control(p.clip(0, 1))
        assert found["q_value"].tolist() == pytest.approx(q[overlaps > 0])


def test_it_reports_the_matches_and_the_best_term(write):
    found = gh.enrich(first_genes(), write(GMT, "sets.gmt"))
    assert (found.axis, found.n_matched, found.n_names) == ("columns", 30, 40)
    best = found.best().loc[0]
    assert (best["term"], best["description"], best["fold_enrichment"]) == ("first", "the first", 3)
    assert best["members"] == tuple(GENES[:8])
    assert repr(found).startswith("30 of 40 column names matched; 1 bicluster enriched")


def test_genes_may_be_the_rows():
    found = gh.enrich(gh.Biclusters([np.arange(40) < 8], [[1, 1]], row_names=GENES), SETS)
    assert found.axis == "rows"
    assert found.to_frame().equals(gh.enrich(first_genes(), SETS).to_frame())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GMT.replace("\n", "\r\n"),
        GMT.replace("\n", "\t\t\n\n"),
        "My gene sets\n" + GMT,
        GMT.replace("\tg", "\t G"),
        GMT.replace("g1\t", '"g1"\tg1\t'),
    ],
)
def test_gmt_files_as_people_save_them(write, text):
    clean = gh.enrich(first_genes(), write(GMT, "clean.gmt")).to_frame()
    assert gh.enrich(first_genes(), write(text, "other.gmt")).to_frame().equals(clean)


def test_numbers_match_their_text_and_repeated_names_count_once():
    names = [100, *range(100, 139)]
    sets = {"first": map(str, range(100, 110)), "rest": range(110, 139)}
    assert gh.enrich(first_genes(names=names), sets).best().loc[0, "overlap"] == 7


def test_case_counts_where_it_tells_two_genes_apart():
    found = gh.enrich(first_genes(names=["G0", *GENES[:39]]), {"term": ["g0"]}, max_q=1)
    assert found.best().loc[0, "members"] == ("g0",)


def test_a_background_is_used_as_given():
    background = GENES[2:] + [f"other{number}" for number in range(62)]
    best = gh.enrich(first_genes(), SETS, background).best().loc[0]
    assert best["p_value"] == pytest.approx(stats.hypergeom.sf(5, 100, 8, 6))


def test_no_biclusters_give_an_empty_table():
    found = gh.enrich(first_genes()[:0], SETS)
    assert (len(found.to_frame()), len(found.best()), found.n_matched) == (0, 0, 30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"term": ["TP53"]},), r"no name matches .* 'g0', 'g1' .* like 'TP53'"),
        (({"term": "g1"},), "not a list of genes"),
        (({},), "no genes"),
        ((SETS, ["TP53"]), "no gene of the background is in the matrix"),
        ((SETS, ["g39"]), "no gene of the background is in any gene set"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gh.enrich(first_genes(), *arguments)


def test_a_gmt_file_needs_tabs(write):
    with pytest.raises(ValueError, match=r"sets\.gmt.*between tabs"):
        gh.enrich(first_genes(), write(GMT.replace("\t", ","), "sets.gmt"))
