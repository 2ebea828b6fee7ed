import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.metrics import consensus_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import gingham as gh
from tests.support.known_groups import read_studies
from tests.support.simulated import make_cells
from tests.support.strategies import binary_matrices
from tests.support.yeast import read_yeast, score_biclusters


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(0).normal(size=(40, 120))


@parametrize_with_checks([gh.ItemsetBiclustering()])
@pytest.mark.filterwarnings("ignore:found no bicluster", "ignore:.*makes the sparse matrix dense")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def select_naively(X, n_clusters, max_overlap):
    sets = gh.reference.closed_itemsets(X, 1)
    kept = []
    for items in sorted(sets, key=lambda items: (-sets[items] * len(items), -sets[items], items)):
        rows = np.flatnonzero(X[:, items].all(axis=1)).tolist()
        shares = (
            len({*rows} & {*a}) * len({*items} & {*b}) / (len(rows) * len(items)) for a, b in kept
        )
        if max_overlap is None or all(share <= max_overlap for share in shares):
            kept.append((rows, list(items)))
    return kept[:n_clusters]


@given(
    binary_matrices(),
    st.sampled_from([None, 1, 3]),
    st.sampled_from([None, 0, 0.25, 0.5, 1]),
    st.sampled_from([1, 3]),
)
def test_ranking_and_pruning_follow_their_definition(X, n_clusters, max_overlap, n_jobs):
    assume(X.any())
    options = {"n_clusters": n_clusters, "max_overlap": max_overlap, "n_jobs": n_jobs}
    model = gh.ItemsetBiclustering(binarize=None, min_support=1, min_size=1, **options).fit(X)
    found = [(block.rows.tolist(), block.columns.tolist()) for block in model.result_]
    assert found == select_naively(X, n_clusters, max_overlap)
    assert model.n_itemsets_ == gh.reference.count_closed_itemsets(X, 1)


@pytest.mark.parametrize("seed", range(3))
def test_planted_overlapping_blocks_are_recovered(seed):
    X, truth = gh.datasets.make_overlapping_blocks(random_state=seed)
    model = gh.ItemsetBiclustering(normalize=None, n_clusters=5).fit(X)
    assert gh.metrics.ce_score(model, truth) == 1
    assert consensus_score(model.biclusters_, (truth.rows, truth.columns)) == 1


@pytest.mark.parametrize("shape", [(12, 300), (40, 120), (300, 30)], ids=str)
def test_chance_explains_what_noise_holds_unless_thresholds_are_given(shape):
    rng = np.random.default_rng(0)
    uneven = rng.random(shape) < rng.uniform(0, 0.6, (shape[0], 1)) * rng.uniform(0, 0.6, shape[1])
    for X in (rng.normal(size=shape), uneven):
        with pytest.warns(gh.EmptyResultWarning, match="chance explains them all"):
            assert gh.ItemsetBiclustering().fit(X).n_clusters_ == 0
        assert gh.ItemsetBiclustering(min_support=2).fit(X).evidence_.max() < 4


@pytest.mark.parametrize("noise", [0, 0.01, 0.05])
@pytest.mark.parametrize("tolerance", [0, 0.2])
def test_a_lone_block_of_zeros_and_ones_is_mined_as_it_is(tolerance, noise):
    X = np.random.default_rng(0).random((200, 60)) < noise
    X[:30, :12] = True
    model = gh.ItemsetBiclustering(row_tolerance=tolerance, column_tolerance=tolerance).fit(X)
    assert [block.shape for block in model.result_] == [(30, 12)]
    assert model.threshold_ is None
    assert model.evidence_[0] > 15


def test_a_dominant_block_leaves_room_for_small_ones():
    X = np.random.default_rng(0).random((120, 600)) < 0.02
    X[:50, :300] |= np.random.default_rng(1).random((50, 300)) < 0.9
    for at in range(5):
        X[60 + 10 * at : 75 + 10 * at, 300 + 8 * at : 308 + 8 * at] = True
    found = {tuple(block.columns) for block in gh.ItemsetBiclustering().fit(X).result_}
    assert {tuple(range(300 + 8 * at, 308 + 8 * at)) for at in range(5)} <= found


@pytest.mark.slow
def test_the_defaults_find_many_regulons(data):
    studies = list(read_studies(data, "regulons"))
    found = [gh.ItemsetBiclustering().fit(study.X).columns_ for study in studies]
    assert min(map(len, found)) >= 50
    assert np.mean([study.score(own) for study, own in zip(studies, found, strict=True)]) >= 0.15


def test_members_carry_names_signs_and_strengths():
    X = pd.DataFrame([[2, -4, 0], [4, -6, 0], [0, 0, 9]], ["x", "y", "z"], ["a", "a", 3])
    model = gh.ItemsetBiclustering(normalize=None, threshold=1).fit(X)
    assert model.result_.to_frame().to_numpy().tolist() == [
        [0, "row", "x", 0, 3.0],
        [0, "row", "y", 0, 5.0],
        [0, "column", "a", 1, 3.0],
        [0, "column", "a", -1, 5.0],
    ]
    assert model.get_submatrix(0, X.replace(0, np.nan)).tolist() == [[2, -4], [4, -6]]


def test_the_result_records_how_it_was_made(noise):
    result = gh.ItemsetBiclustering(min_support=np.int64(4), n_jobs=1).fit(noise).result_
    assert (result.method, result.version) == ("ItemsetBiclustering", gh.__version__)
    assert result.parameters["min_support"] == result.fitted["min_support"] == 4
    assert "n_jobs" not in result.parameters
    other = gh.ItemsetBiclustering(max_q=None).fit(noise + 1).result_
    assert result.matrix_hash != other.matrix_hash


@pytest.mark.parametrize("scheme", ["signed", "absolute", "ternary"])
def test_transform_is_one_exactly_for_members(noise, scheme):
    X = noise[:20, :30]
    model = gh.ItemsetBiclustering(binarize=scheme, max_q=None).fit(X)
    shares = model.transform(X)
    assert model.n_clusters_ > 1
    assert np.array_equal(shares == 1, model.rows_.T)
    assert np.array_equal(model.transform(X[3:4]), shares[3:4])


def test_it_feeds_a_pipeline():
    X, truth = gh.datasets.make_overlapping_blocks(random_state=0)
    model = gh.ItemsetBiclustering(normalize=None, n_clusters=5).set_output(transform="pandas")
    pipeline = make_pipeline(model, LinearSVC()).fit(X[:150], truth.rows[0, :150])
    assert pipeline.score(X[150:], truth.rows[0, 150:]) == 1


@pytest.mark.parametrize("names", [["a", "b", "c"], [3, "b", "b"]])
def test_new_rows_are_matched_by_name(names):
    X = pd.DataFrame([[1, 1, 0], [1, 1, 0], [0, 0, 1]], columns=names)
    model = gh.ItemsetBiclustering(max_q=None).fit(X)
    assert model.transform(X.iloc[:, [1, 2, 0]]).tolist() == [[1], [1], [0]]


def test_threads_and_pickling_change_nothing():
    X = np.random.default_rng(0).normal(size=(40, 600))
    options = {"threshold": 0.7, "min_support": 3, "min_size": 3, "n_clusters": 2000}
    one, many = (gh.ItemsetBiclustering(n_jobs=n_jobs, **options).fit(X) for n_jobs in (1, 5))
    # Enough that both the mining and the pruning are shared among threads.
    assert one.n_itemsets_ == many.n_itemsets_ > 50_000
    assert one.n_clusters_ == 2000
    assert one.result_ == pickle.loads(pickle.dumps(many)).result_


def test_automatic_thresholds_rise_to_avoid_too_many_sets():
    X = np.random.default_rng(0).random((60, 60)) < 0.7
    model = gh.ItemsetBiclustering(binarize=None, min_size=2).fit(X)
    assert gh.count_closed_itemsets(X, 12, 2) > 2_000_000 >= model.n_itemsets_ > 100_000


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"threshold": 50}, "no cell became an item; lower threshold"),
        ({"percentile": 100}, "lower percentile"),
        ({"min_support": 39}, r"lower min_support \(no item is in more than"),
        ({"min_size": 119}, r"lower min_size \(no row has more than"),
        ({"min_support": 39, "min_size": 119}, "lower both min_support"),
        ({"min_support": 6, "min_size": 20}, "lower min_size or min_support"),
    ],
)
def test_an_empty_result_is_valid_and_says_what_to_lower(noise, options, advice):
    with pytest.warns(UserWarning, match=advice) as caught:
        model = gh.ItemsetBiclustering(**options).fit(noise)
    assert caught[0].filename == __file__
    assert (model.rows_.shape, model.columns_.shape) == ((0, 40), (0, 120))
    assert model.transform(noise).shape == (40, 0)


@pytest.mark.parametrize("X", [[[1.0]], np.zeros((4, 5)), np.full((4, 5), np.nan), [[1, 2, 3]]])
def test_degenerate_matrices_hold_nothing(X):
    with pytest.warns(UserWarning, match="found no bicluster"):
        assert len(gh.ItemsetBiclustering().fit(X).result_) == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("normalize", "genes"),
        ("binarize", True),
        ("threshold", -1),
        ("threshold", np.nan),
        ("percentile", 101),
        ("min_support", 0),
        ("min_size", 1.5),
        ("n_clusters", 0),
        ("max_overlap", 2),
        ("max_q", 2),
        ("max_bytes", 0),
    ],
)
def test_a_bad_parameter_is_named_and_leaves_the_estimator_unfitted(noise, name, value):
    model = gh.ItemsetBiclustering(**{name: value})
    with pytest.raises((ValueError, TypeError), match=name):
        model.fit(noise)
    with pytest.raises(NotFittedError):
        model.transform(noise)


def test_threshold_and_percentile_exclude_each_other(noise):
    with pytest.raises(ValueError, match="either threshold or percentile"):
        gh.ItemsetBiclustering(threshold=1, percentile=90).fit(noise)


@pytest.mark.slow
def test_automatic_thresholds_cope_with_dense_items_of_correlated_features():
    X, _ = make_cells("euclidean", shape=(30, 120))
    model = gh.ItemsetBiclustering(binarize="ternary").fit(X)
    assert model.n_clusters_ > 0
    assert model.n_itemsets_ <= 2_000_000


def test_the_defaults_keep_the_types_of_raw_intensities_apart():
    X, truth = make_cells("log-normal", shape=(48, 300))
    top, types = gh.ItemsetBiclustering().fit(X).result_[:30], truth.rows[:4].argmax(axis=0)
    is_pure = [len(set(types[block.rows])) == 1 for block in top]
    by_chance = [4.0 ** (1 - len(block.rows)) for block in top]
    assert np.mean(is_pure) > 3 * np.mean(by_chance)


def test_gasch_has_the_published_number_of_sets(data):
    model = gh.ItemsetBiclustering(threshold=1.5, min_support=5, min_size=10)
    assert model.fit(read_yeast(data, "gasch")).n_itemsets_ == 53_141


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"threshold": 0.5}, {"binarize": "ternary"}])
def test_automatic_thresholds_cope_with_dense_items(data, options):
    assert gh.ItemsetBiclustering(**options).fit(read_yeast(data, "gasch")).n_clusters_ > 0


@pytest.mark.slow
def test_the_defaults_find_enriched_genes_in_gasch(data):
    score = score_biclusters(gh.ItemsetBiclustering().fit(read_yeast(data, "gasch")).result_, data)
    assert score.share_enriched >= 0.8
    assert score.n_distinct_terms >= 12


def test_the_defaults_find_dna_replication_in_the_raw_cell_cycle(data):
    matrix = gh.read(data / "expression" / "yeast_cellcycle.tsv.gz", transpose=True)
    result = gh.ItemsetBiclustering().fit(matrix).result_[:3]
    terms = gh.enrich(result, data / "expression" / "yeast_go_bp.gmt.gz").to_frame()
    assert terms["q_value"][terms["description"].str.contains("DNA replication")].min() < 1e-4


def test_the_defaults_keep_golubs_classes_apart(data):
    matrix = gh.read(data / "expression" / "golub.tsv.gz", transpose=True)
    labels = pd.read_csv(data / "expression" / "golub.labels.tsv.gz", sep="\t", index_col=0)
    top = gh.ItemsetBiclustering().fit(matrix).result_[:30]
    is_pure = [labels.loc[block.row_names, "label"].nunique() == 1 for block in top]
    shares = labels["label"].value_counts(normalize=True)
    by_chance = [(shares ** len(block.rows)).sum() for block in top]
    assert np.mean(is_pure) > 3 * np.mean(by_chance)
