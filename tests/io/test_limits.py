"""Small files that stand for enormous ones."""

import gzip
import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import gingham as gh
from gingham._io import progress


def repeated(text, megabytes):
    """gzip's members may follow each other, so only one is packed."""
    return gzip.compress(text * (10**6 // len(text))) * megabytes


@pytest.mark.parametrize("format", ["table", "mtx", "fimi", "basket", "long", "gmt", "gct"])
def test_an_endless_line_is_refused(write, format):
    with pytest.raises(gh.LimitError, match=r"a\.gz': it has a line over the limit of 64 MB"):
        gh.read(write(repeated(b"1", 5000), "a.gz"), format)


def test_endless_lines_are_refused(write):
    path = write(gzip.compress(b"id,x\na,1\n") + repeated(b" " * 99_999 + b"\n", 5000), "a.gz")
    with pytest.raises(gh.LimitError, match="expands past the limit, which is 100 MB or 500 times"):
        gh.read(path)


def test_a_padded_result_is_refused(tmp_path, write):
    gh.Biclusters([[1]], [[1]]).save(tmp_path / "a.json.gz")
    path = write((tmp_path / "a.json.gz").read_bytes() + repeated(b" ", 5000), "a.json.gz")
    with pytest.raises(gh.LimitError, match="expands past the limit"):
        gh.load(path)


def test_a_result_of_endless_rows_is_refused(tmp_path):
    gh.Biclusters([[1, 0, 0]], [[1]]).save(path := tmp_path / "a.json")
    text = json.dumps(json.loads(path.read_text()))
    assert '"count": 3' in text
    path.write_text(text.replace('"count": 3', f'"count": {10**12}'))
    with pytest.raises(gh.LimitError, match=r"1,000,000,000,000 rows or columns, but the limit"):
        gh.load(path)


@pytest.mark.parametrize("store_schema", [False, True])
@pytest.mark.parametrize("format", [None, "long"])
def test_one_long_string_repeated_is_refused(tmp_path, store_schema, format):
    zeros = np.zeros(100_000, "i4")
    table = pa.table({"id": pa.DictionaryArray.from_arrays(zeros, ["x" * 10**6]), "x": zeros})
    options = {"compression": "zstd", "write_statistics": False, "store_schema": store_schema}
    parquet.write_table(table, tmp_path / "a.parquet", **options)
    with pytest.raises(gh.LimitError, match="expands past the limit"):
        gh.read(tmp_path / "a.parquet", format)


def test_one_number_repeated_is_refused(tmp_path):
    table = pa.table(dict.fromkeys("abc", np.zeros(11 * 10**6, "i1")))
    options = {"row_group_size": len(table), "max_rows_per_page": len(table)}
    parquet.write_table(table, tmp_path / "a.parquet", **options)
    with pytest.raises(gh.LimitError, match="declares 33,000,000 values"):
        gh.read(tmp_path / "a.parquet")


def test_a_one_hot_table_is_read_though_it_packs_tightly(tmp_path):
    classes = np.sort(np.random.default_rng(0).integers(200, size=500_000))
    table = pa.table({f"item {at}": classes == at for at in range(200)})
    parquet.write_table(table, tmp_path / "a.parquet", compression="zstd")
    assert (tmp_path / "a.parquet").stat().st_size < 356_000
    values = gh.read(tmp_path / "a.parquet").values
    assert values.sum() == 500_000
    assert values[np.arange(500_000), classes].all()


def test_a_long_reading_shows_its_progress(write, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    path = write("id,x\na,1\n")
    gh.read(path)
    assert capsys.readouterr().err == ""
    gh.read(path, verbose=True)
    assert "reading 'table.csv': 100%" in capsys.readouterr().err
