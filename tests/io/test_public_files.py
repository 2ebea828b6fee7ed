"""Files of the public test data, against the facts recorded beside them."""

import json
import warnings

import numpy as np
import pytest
from scipy import sparse

import gingham as gh
from tests.support.tables import read_cases


def test_files_that_other_programs_wrote(data):
    formats = {"groceries_basket.csv": "basket", "epub_long.csv": "long"}
    for row in read_cases(data / "formats" / "expected.tsv"):
        name, path = row["file"], data / "formats" / row["file"]
        if row["rows"] == "0" or not row["sum"]:
            with pytest.raises(ValueError, match=r"it is a valid .*, but holds no values"):
                gh.read(path)
            continue
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            matrix = gh.read(path, formats.get(name))
        cells = matrix.values.data if sparse.issparse(matrix.values) else matrix.values
        assert matrix.shape == (int(row["rows"]), int(row["columns"])), name
        assert str(matrix.row_names[0]) == (row["first_row_name"] or "0"), name
        assert str(matrix.column_names[0]) == (row["first_column_name"] or "0"), name
        assert np.isnan(cells).sum() == int(row["missing_cells"]), name
        assert np.nansum(cells, dtype=float) == pytest.approx(float(row["sum"]), rel=1e-9), name


def test_files_that_are_easy_to_misread(data):
    for row in read_cases(data / "cases" / "expected.tsv"):
        name, options = row["file"], json.loads(row["options"])
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if cause := row["refusal_names"]:
                with pytest.raises(ValueError, match=f"(?i)': .*{cause}"):
                    gh.read(data / "cases" / name, **options)
                continue
            matrix = gh.read(data / "cases" / name, **options)
        cells = matrix.values.data if sparse.issparse(matrix.values) else matrix.values
        facts = (*matrix.shape, matrix.row_names[0], matrix.column_names[0], np.isnan(cells).sum())
        assert [*map(str, facts)] == [*row.values()][2:7], name
        assert np.nansum(cells, dtype=float) == pytest.approx(float(row["sum"])), name
