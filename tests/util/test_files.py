"""How files are written."""

import gzip
import os

import gingham as gh


def test_a_packed_export_records_its_own_name(tmp_path):
    gh.Biclusters([[1]], [[1]]).to_csv(tmp_path / "members.tsv.gz")
    packed = (tmp_path / "members.tsv.gz").read_bytes()
    assert packed[10:].startswith(b"members.tsv\0")
    assert gzip.decompress(packed).startswith(b"bicluster\t")


def test_a_draft_is_whole_and_on_the_disk_before_it_is_renamed(tmp_path, monkeypatch):
    path, synced = tmp_path / "result.json.gz", []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_size, path.exists()))
    )
    gh.Biclusters([[1]], [[1]]).save(path)
    assert synced == [(path.stat().st_size, False)]
