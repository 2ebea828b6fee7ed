"""Words that suit the data: what the rows and columns are, and a sentence on each co-cluster."""

from pathlib import PurePath
from typing import NamedTuple

from gingham._analysis.findings import Best, Findings
from gingham._data.matrix import Matrix
from gingham._results.biclusters import Bicluster
from gingham._results.record import Record
from gingham._util.wording import counted, format_q

_OF_CELLS = {".h5ad", ".h5", ".zarr", "h5ad", "zarr", "10x"}
_OF_GENES = {".gct", ".pcl", ".cdt", ".soft", "gct", "pcl", "cdt", "geo", "soft"}
_OF_BASKETS = {".basket", ".dat", ".fimi", "basket", "fimi"}
_ROWS = ("cell", "patient", "document", "basket", "order", "customer", "condition")
_COLUMNS = ("gene", "protein", "probe", "word", "term", "item", "product")


class Nouns(NamedTuple):
    row: str
    column: str


def choose_nouns(record: Record, matrix: Matrix, findings: Findings, is_of_cells: bool) -> Nouns:
    """By the titles of the names, the file's format, and whether gene sets name the columns."""
    source = record.origin.source
    kinds = {*PurePath(str(source.get("file", "")).lower()).suffixes, str(source.get("format"))}
    row, column = "sample", "feature"
    if is_of_cells or kinds & _OF_CELLS:
        row, column = "cell", "gene"
    elif kinds & _OF_BASKETS or ("long" in kinds and matrix.values.dtype == bool):
        row, column = "basket", "item"
    elif kinds & _OF_GENES or (findings.terms is not None and findings.terms.axis == "columns"):
        column = "gene"
    titles = str(matrix.row_names.name).lower(), str(matrix.column_names.name).lower()
    return Nouns(
        next((noun for noun in _ROWS if titles[0].startswith(noun)), row),
        next((noun for noun in _COLUMNS if titles[1].startswith(noun)), column),
    )


def describe_finding(
    found: Bicluster, leading: str | None, best: dict[str, Best], nouns: Nouns
) -> str:
    signs = found.column_signs
    n_up, n_down = int((signs > 0).sum()), int((signs < 0).sum())
    subject = f"{counted(len(signs), nouns.column)} {'is' if len(signs) == 1 else 'are'}"
    if 0 < n_up + n_down < len(signs):
        change = f"{subject} different"
    elif n_up and n_down:
        change = f"{subject} changed, {n_up:,} higher and {n_down:,} lower,"
    else:
        direction = "higher" if n_up else "lower"
        change = f"{subject} {f'{direction} on average' if n_up or n_down else 'found together'}"
    text = f"{change} in {counted(len(found.rows), nouns.row)}"
    text += f", led by {leading}." if leading else "."
    for title, words in (("trait", "It is most active for"), ("term", "It is enriched for")):
        if title in best:
            text += f" {words} {best[title].name} (q {format_q(best[title].q_value)})."
    return text
