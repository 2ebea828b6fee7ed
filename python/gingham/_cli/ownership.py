"""Tells the files that gingham wrote in a folder from the user's own."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gingham._util.atomic import writing

MANIFEST = ".gingham.json"

_TERMS = rb"bicluster\tterm\tdescription\toverlap\tterm_size\t.*\tmembers\n"
# How each file starts. These are like no other program's, and the rest count only beside a result.
_SIGNED = {
    "result.json": rb'\{"format": "gingham\.biclusters"',
    "report.html": rb"<!doctype html>\n(?s:.*)content=\"default-src 'none'; img-src data:; style-",
    "rules.tsv": rb"antecedent\tconsequent\tcount\tconfidence\t.*\tp_value\tq_value\tsupport\n",
    "items.tsv": rb"item\tcount\tsupport\tn_rules\n",
}
_BESIDE_RESULT = {
    "biclusters.tsv": rb"bicluster\tn_rows\tn_columns\tn_up\tn_down\tscore(\n|\t.*leading_f)",
    "members.tsv": rb"bicluster\taxis\tname\tsign\tstrength\n",
    "activities.tsv": rb"sample(\tbicluster_\d+)*\n",
    "weights.tsv": rb"feature(\tbicluster_\d+)*\n",
    "associations.tsv": rb"bicluster\ttrait\teffect\tp_value\tq_value\tlevel\tn_samples\n",
    "enrichment.tsv": _TERMS,
    "annotations.tsv": _TERMS,
    "biclusters.gmt": rb"bicluster_0\t\d+ rows x \d+ columns|\Z",
    "feature_views.tsv": rb"feature\tview\tn_clusters(\ttype)?\n",
    "cluster_profiles.tsv": rb"view\tcluster\tsize\tfeature\tlevel\tvalue\tstd\toverall\n",
    "sample_clusters.tsv": rb"sample(\tview_\d+\tprobability_\d+)*\n",
}
_ITEMSET = re.compile(rb"[^\n]* \((\d{1,20})\)\n")
_MAX_SORTED = 100_000
_SHEETS = {name.removesuffix(".tsv").encode() for name in _BESIDE_RESULT}

RESULT_FILES = (*_SIGNED, *_BESIDE_RESULT, "result.xlsx")
ITEMSET_FILES = ("itemsets.txt",)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_own(folder: Path) -> dict[str, str]:
    """The digest of each file that is as gingham left it.

    A folder that was copied without its hidden files has no manifest, and nor has one from a
    release before the manifest. There the files are known by how they start.
    """
    present = [name for name in (*RESULT_FILES, *ITEMSET_FILES) if (folder / name).is_file()]
    listed = _read_manifest(folder)
    if listed is None:
        return {name: digest(folder / name) for name in present if _looks_own(folder, name)}
    digests = {name: digest(folder / name) for name in present if name in listed}
    return {name: found for name, found in digests.items() if found in listed[name]}


def write_manifest(folder: Path, *states: Mapping[str, str]) -> None:
    """A file is gingham's if it is as in any of the ``states``."""
    names = sorted({name for state in states for name in state})
    files = {name: [state[name] for state in states if name in state] for name in names}
    with writing(folder / MANIFEST) as file:
        json.dump({"format": "gingham.files", "sha256": files}, file, indent=1)


def _read_manifest(folder: Path) -> dict[str, Iterable[str]] | None:
    try:
        files = json.loads((folder / MANIFEST).read_bytes())["sha256"]
        return {name: [*digests] for name, digests in files.items()}
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError(
            f"{str(folder / MANIFEST)!r} is not gingham's list of its files; move it, or choose "
            "another --out"
        ) from None


def _looks_own(folder: Path, name: str) -> bool:
    if name in ITEMSET_FILES:
        return _lists_itemsets(folder / name)
    if name in _SIGNED:
        return _starts_with(folder / name, _SIGNED[name])
    if not _starts_with(folder / "result.json", _SIGNED["result.json"]):
        return False
    if name in _BESIDE_RESULT:
        return _starts_with(folder / name, _BESIDE_RESULT[name])
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(folder / name) as book:
        with book.open("xl/workbook.xml") as part:
            index = part.read(1 << 16)
        sheets = re.findall(rb'<sheet [^>]*?name="(.*?)"', index)
        # A spreadsheet that saves the workbook adds its own version.
        is_untouched = b"<fileVersion" not in index
        return is_untouched and sheets[:2] == [b"biclusters", b"members"] and {*sheets} <= _SHEETS
    return False


def _lists_itemsets(path: Path) -> bool:
    """Other miners write the same lines, but they do not sort a short list by support."""
    supports = []
    with path.open("rb") as file:
        for line in islice(iter(lambda: file.readline(1 << 20), b""), _MAX_SORTED + 1):
            if (found := _ITEMSET.fullmatch(line)) is None:
                return False
            supports.append(int(found[1]))
    return len(supports) > _MAX_SORTED or supports == sorted(supports, reverse=True)


def _starts_with(path: Path, pattern: bytes) -> bool:
    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
        return re.match(pattern, file.read(1 << 20)) is not None
    return False
