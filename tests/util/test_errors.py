import pickle
import warnings

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn import exceptions

import gingham as gh
from gingham._cli import main

NOISE = np.random.default_rng(0).normal(size=(40, 12))


@pytest.mark.parametrize(
    ("call", "kind", "builtin", "parameter"),
    [
        (lambda: gh.closed_itemsets([[1]], 0), gh.ParameterError, ValueError, "min_support"),
        (lambda: gh.closed_itemsets([[1]], 1, "2"), gh.ParameterTypeError, TypeError, "min_size"),
        (
            lambda: gh.closed_itemsets([[1]], 1, max_bytes=1),
            gh.LimitError,
            RuntimeError,
            "max_bytes",
        ),
        (
            lambda: gh.BregmanCoclustering(divergence="kl").fit(NOISE),
            gh.ParameterError,
            ValueError,
            "divergence",
        ),
    ],
)
def test_an_error_carries_its_parameter_even_to_another_process(call, kind, builtin, parameter):
    with pytest.raises(builtin, match=parameter) as caught:
        call()
    sent = pickle.loads(pickle.dumps(caught.value))
    assert (type(sent), sent.parameter, str(sent)) == (kind, parameter, str(caught.value))
    assert sent.parts == caught.value.parts


def test_a_readers_error_keeps_its_parameter_behind_the_files_name(write):
    with pytest.raises(gh.ParameterError, match=r'cannot read .*decimal=","') as caught:
        gh.read(write('a;b\n"1,200";"3,400"\n'))
    assert caught.value.parameter == "decimal"


@pytest.mark.parametrize(
    ("call", "kind", "parameter"),
    [
        (lambda: gh.preprocess([[0, 0], [1, 2]], library_size=1), gh.DataWarning, None),
        (
            lambda: gh.ItemsetBiclustering(threshold=99).fit(NOISE),
            gh.EmptyResultWarning,
            "threshold",
        ),
        (lambda: gh.BregmanCoclustering(max_time=0).fit(NOISE), gh.CutShortWarning, "max_time"),
        (
            lambda: gh.BregmanCoclustering(temperature=1e6, random_state=0).fit(NOISE),
            gh.FitWarning,
            "temperature",
        ),
        (
            lambda: gh.BregmanCoclustering(max_iter=1, tol=0, random_state=0).fit(NOISE),
            gh.ConvergenceWarning,
            "max_iter",
        ),
    ],
)
def test_a_warning_can_be_filtered_by_its_class(call, kind, parameter):
    with pytest.warns(gh.GinghamWarning) as caught:
        call()
    assert {(each.category, each.message.parameter) for each in caught} == {(kind, parameter)}
    with warnings.catch_warnings(action="ignore", category=kind):
        call()  # Any other warning is an error in these tests.


def test_scikit_learns_filter_holds_for_convergence():
    with pytest.warns(exceptions.ConvergenceWarning):
        gh.GaussianMixture(2, covariance_type="diag", max_iter=1, tol=0, random_state=0).fit(
            NOISE[:, :2]
        )


def test_a_readers_guess_is_a_read_warning(write):
    with pytest.warns(gh.ReadWarning, match="set aside 1 column of text"):
        gh.read(write("id,kind,a,b\nx,p,1,2\ny,q,3,4\n"))


def test_the_command_line_writes_parameters_as_flags_and_leaves_names_alone(write):
    openpyxl = pytest.importorskip("openpyxl")
    book, path = openpyxl.Workbook(), write("", "drop_columns header=True.xlsx")
    for sheet in (book.active, book.create_sheet("Raw Counts")):
        sheet.append(["id", "a", "b"])
        sheet.append(["x", 1, 2])
    book.save(path)
    said = CliRunner().invoke(main, ["info", str(path), "--columns", "row_names"]).stderr
    assert "as with --sheet 'Raw Counts'" in said
    assert "drop_columns header=True.xlsx': --columns has 'row_names', but" in said
