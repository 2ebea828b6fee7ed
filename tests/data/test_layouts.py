import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gingham as gh
from gingham._data.matrix import as_matrix
from tests.support.engines import ENGINES
from tests.support.programs import run_module

pytestmark = pytest.mark.filterwarnings("ignore:most features are skewed")

FORMATS = ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")
SPARSE_ENGINES = [name for name, engine in ENGINES.items() if engine.takes_sparse]


def unaligned(X):
    moved = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[...] = X
    assert not moved.flags.aligned
    return moved


def read_only(X):
    return np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape)


def strided(X):
    return np.repeat(X, 2, axis=-1)[..., ::2]


def big_endian(X):
    return X.astype(X.dtype.newbyteorder(">"))


def dense_layouts(X, folder):
    np.save(folder / "X.npy", X)
    yield "Fortran", np.asfortranarray(X)
    yield "reversed", np.flip(np.flip(X).copy())
    yield "mapped", np.load(folder / "X.npy", mmap_mode="r")
    yield "unmasked", np.ma.masked_array(X, mask=False)
    for change in (strided, unaligned, read_only, big_endian):
        yield change.__name__, change(X)
    for dtype in (np.uint8, np.int64, np.float16, np.longdouble):
        yield dtype.__name__, X.astype(dtype)


def changed(X, **changes):
    """The arrays are set afterwards, because SciPy's constructors would tidy them."""
    X = X.copy()
    for name, change in changes.items():
        setattr(X, name, change(getattr(X, name)))
    return X


def untidy(X):
    """Each row backwards and then forwards at half its values, under flags that deny it."""
    order = [np.r_[b - 1 : a - 1 : -1, a:b] for a, b in zip(X.indptr, X.indptr[1:], strict=False)]
    at = np.concatenate(order)
    X = sparse.csr_array((X.data[at] / 2, X.indices[at], 2 * X.indptr), shape=X.shape)
    X.has_canonical_format = True
    return X


@cache
def sparse_layouts(is_binary):
    X = sparse.csr_array(ENGINES["closed" if is_binary else "bregman"].make_input())
    with pytest.warns(sparse.SparseEfficiencyWarning):
        layouts = {format: X.asformat(format) for format in FORMATS}
    repeated = untidy(X).tocoo()
    repeated.has_canonical_format = True
    return layouts | {
        "blocks": X.tobsr((2, 3)),
        "old class": sparse.csr_matrix(X),
        "untidy": untidy(X),
        "untidy csc": untidy(X.T.tocsr()).T,
        "untidy coo": repeated,
        "64 bits": changed(X, indices=np.int64, indptr=np.int64),
        "integer": X.astype(np.int8),
        "longdouble": X.astype(np.longdouble),
        "float16": changed(X, data=np.float16),
        "big_endian coo": changed(X.tocoo(), data=big_endian),
        **{
            change.__name__: changed(X, data=change, indices=change, indptr=change)
            for change in (strided, unaligned, read_only, big_endian)
        },
    }


def describe_arrays(X):
    """All that can differ between layouts once the input layer has passed them."""
    values = as_matrix(X).values
    return tuple(
        (part.dtype, part.strides, part.flags.aligned, part.flags.writeable)
        for part in (values.data, values.indices, values.indptr)
    )


@cache
def distinct_layouts(is_binary):
    layouts = sparse_layouts(is_binary).items()
    return [*{describe_arrays(X): (layout, X) for layout, X in layouts}.values()]


def assert_same(engine, X, expected, layout, compare=assert_array_equal):
    before = pickle.dumps(X)
    for ours, theirs in zip(engine.run(X), expected, strict=True):
        compare(ours, theirs, err_msg=layout)
    assert pickle.dumps(X) == before, layout


def assert_close(ours, theirs, err_msg):
    """Sums round differently in another order. Members and hashes must still be equal."""
    if np.asarray(ours).dtype.kind == "f":
        assert_allclose(ours, theirs, rtol=1e-5, atol=1e-8, err_msg=err_msg)
    else:
        assert_array_equal(ours, theirs, err_msg=err_msg)


@pytest.mark.slow
@pytest.mark.parametrize("name", ENGINES)
def test_a_dense_layout_changes_no_result(name, tmp_path):
    engine = ENGINES[name]
    expected = engine.run(engine.make_input())
    assert all(np.size(part) for part in expected)
    for layout, X in dense_layouts(engine.make_input(), tmp_path):
        assert_same(engine, X, expected, layout, assert_close)


@pytest.mark.parametrize("name", ENGINES)
def test_booleans_are_numbers_and_masked_cells_are_missing(name):
    engine = ENGINES[name]
    X = engine.make_input()
    assert_same(engine, X > 0, engine.run(1.0 * (X > 0)), "boolean", assert_close)
    mask = np.random.default_rng(0).random(X.shape) < 0.01
    masked = np.ma.masked_array(np.where(mask, np.inf, X), mask)
    assert_same(engine, masked, engine.run(np.where(mask, np.nan, X)), "masked")


@pytest.mark.slow
def test_every_sparse_layout_becomes_the_same_rows():
    expected = sparse.csr_array(ENGINES["bregman"].make_input())
    for layout, X in sparse_layouts(is_binary=False).items():
        before, values = pickle.dumps(X), as_matrix(X).values.copy()
        values.eliminate_zeros()
        for part in ("data", "indices", "indptr"):
            assert_array_equal(getattr(values, part), getattr(expected, part), err_msg=layout)
        assert pickle.dumps(X) == before, layout


@pytest.mark.slow
@pytest.mark.parametrize("name", SPARSE_ENGINES)
def test_a_sparse_layout_changes_no_result(name):
    engine = ENGINES[name]
    clean = engine.make_input()
    expected = engine.run(sparse.csr_array(clean))
    for layout, X in distinct_layouts(engine.is_binary):
        assert_same(engine, X, expected, layout, assert_close)
    with_zeros = sparse.csr_array(np.where(np.eye(*clean.shape), 1, clean))
    with_zeros.setdiag(clean.diagonal())
    assert not with_zeros.data.all()
    assert_same(engine, with_zeros, expected, "explicit zeros", assert_close)


@pytest.mark.parametrize("name", ["mixture", "narrow", "pooled"])
def test_mixtures_refuse_sparse_input(name):
    with pytest.raises(TypeError, match="needs a dense table"):
        ENGINES[name].fit(sparse.csr_array(ENGINES[name].make_input()))


def put(name, at, value):
    return lambda X: getattr(X, name).__setitem__(at, value)


def swap(name, change):
    return lambda X: setattr(X, name, change(getattr(X, name)))


COMPRESSED = {
    "index too high": put("indices", 0, 6),
    "negative index": put("indices", -1, -1),
    "index beyond 32 bits": swap("indices", lambda indices: indices + np.int64(2**32)),
    "fractional indices": swap("indices", lambda indices: indices + 0.5),
    "few indices": swap("indices", lambda indices: indices[:1]),
    "few values": swap("data", lambda data: data[:1]),
    "text": swap("data", lambda data: data.astype(str)),
    "falling offsets": put("indptr", 1, 10**9),
    "offsets that end at zero": put("indptr", slice(-2, None), [10**9, 0]),
    "offsets whose differences overflow": put("indptr", slice(1, 4), [2**31 - 1, -(2**31), -1]),
    "negative end": put("indptr", -1, -1),
    "late end": put("indptr", -1, 10**9),
    "late start": put("indptr", 0, 1),
    "few offsets": swap("indptr", lambda indptr: indptr[:-1]),
    "no offsets": swap("indptr", lambda indptr: indptr[:0]),
}
DAMAGES = {
    **dict.fromkeys(("csr", "csc"), COMPRESSED),
    "bsr": COMPRESSED | {"ragged blocks": swap("data", lambda data: np.ones((len(data), 4, 4)))},
    "coo": {
        "row too high": put("row", 0, 6),
        "negative column": put("col", 0, -1),
        "few values": COMPRESSED["few values"],
    },
    "lil": {
        "index too high": put("rows", 0, [6]),
        "negative index": put("rows", 0, [-1]),
        "index beyond 64 bits": put("rows", 0, [2**70]),
        "no list": put("rows", 0, None),
        "many values": put("data", 0, [1] * 1000),
        "few rows": swap("rows", lambda rows: rows[:2]),
    },
    "dia": {
        "offset too high": put("offsets", 0, 2**31 - 1),
        "offset too low": put("offsets", 0, -(2**31)),
        "many offsets": swap("offsets", lambda _: np.arange(3)),
    },
}


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize("format", DAMAGES)
def test_corrupt_indices_are_refused(format, is_wrapped):
    model = gh.BregmanCoclustering(2, 2, temperature=0, random_state=0).fit(np.eye(6))
    calls = [engine.fit for engine in ENGINES.values()]
    calls += [gh.Matrix, gh.preprocess, model.transform, lambda X: model.get_submatrix(0, X)]
    calls += [gh.Matrix.transpose, gh.Matrix.to_frame] * is_wrapped
    for damage in DAMAGES[format].values():
        X = sparse.csr_array(np.eye(6)).asformat(format)
        matrix = gh.Matrix(X)
        matrix.values = X
        damage(X)
        X.has_canonical_format = True
        for call in calls:
            with pytest.raises(ValueError, match="sparse matrix is corrupt"):
                call(matrix if is_wrapped else X)


def test_a_call_copies_the_indices_and_a_matrix_does_not():
    X = sparse.csr_array(np.eye(3))
    for wrap, shared in ((gh.Matrix, [True, True, True]), (as_matrix, [True, False, False])):
        ours = wrap(gh.Matrix(X)).values
        parts = ("data", "indices", "indptr")
        assert [np.shares_memory(getattr(ours, p), getattr(X, p)) for p in parts] == shared


@pytest.mark.slow
def test_garbage_from_another_thread_crashes_no_engine():
    ended = run_module("engines", "4")
    assert (ended.returncode, ended.stderr) == (0, "")
    n_returned = dict(map(str.split, ended.stdout.splitlines()))
    assert [*n_returned] == [*ENGINES]
    assert any(map(int, n_returned.values())), "every call was refused"
