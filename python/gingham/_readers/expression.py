"""GCT, PCL, CDT and GEO series matrices: tab-separated tables that say where their values are."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile

from gingham._matrix import Matrix
from gingham._readers.cells import find_decimal
from gingham._readers.head import split_lines, take_head
from gingham._readers.layout import Layout
from gingham._readers.limits import check_shape
from gingham._readers.table import read_body
from gingham._text import counted, shown

_CLUSTER_COLUMNS = ("GWEIGHT", "GORDER")
_CLUSTER_ROWS = ("AID", "EWEIGHT", "EORDER")
_GEO_BEGIN, _GEO_END = "!series_matrix_table_begin", "!series_matrix_table_end"


class _Lines:
    """A file's lines, counted as they are taken."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.rest = lines
        self.n_taken = 0

    def take_row(self, what: str) -> list[str]:
        """The cells of the next line that has any, up to the last that is filled."""
        for line in self.rest:
            self.n_taken += 1
            for _, cells in split_lines([line], "\t", strict=False, start=self.n_taken):
                if filled := [*dropwhile(lambda cell: not cell.strip(), reversed(cells))]:
                    return [cell.strip() for cell in reversed(filled)]
        raise ValueError(f"it ends before {what}" if self.n_taken else "it is empty")

    def read_values(
        self, header: list[str], name_column: int, first: int, decimal: str | None
    ) -> Matrix:
        """The remaining rows, whose values start in column ``first``."""
        if first >= len(header):
            raise ValueError("its header names no samples; the cells must be separated by tabs")
        head = take_head(self.rest)
        rows = split_lines(head, "\t", strict=False, start=self.n_taken + 1)
        layout = Layout(
            separator="\t",
            decimal=decimal or find_decimal(cell for _, cells in rows for cell in cells[first:]),
            first_data_line=self.n_taken + 1,
            width=len(header),
            header=header,
            first_column=0,
            name_column=name_column,
            number_columns=[*range(first, len(header))],
            text_columns=[],
        )
        return read_body(chain(head, self.rest), layout)


def read_gct(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    lines = _Lines(text)
    version = lines.take_row("its version")[0]
    if version not in ("#1.2", "#1.3"):
        raise ValueError(
            f"it starts with {shown(version)}, but a GCT file starts with #1.2 or #1.3 and has "
            'tabs between its cells; for a plain table, use format="table"'
        )
    sizes = " ".join(lines.take_row("its shape"))
    if not re.fullmatch(r"[0-9]+\s+[0-9]+" + r"(\s+[0-9]+\s+[0-9]+)?" * (version == "#1.3"), sizes):
        raise ValueError(f"line {lines.n_taken} has {shown(sizes)} where the shape belongs")
    # Version 1.2 has one field for each row, its description, and none for the columns.
    n_rows, n_columns, *counts = map(int, sizes.split())
    n_row_fields, n_column_fields = counts or (int(version == "#1.2"), 0)
    check_shape((n_rows, n_columns))

    header, first = lines.take_row("its header"), 1 + n_row_fields
    if len(header) != first + n_columns:
        raise ValueError(
            f"it declares {counted(n_columns, 'sample')} after {counted(first, 'column')} of "
            f"names, but its header on line {lines.n_taken} has {counted(len(header), 'cell')}"
        )
    for _ in range(n_column_fields):
        lines.take_row("its values")
    matrix = lines.read_values(header, 0, first, decimal)
    if matrix.shape[0] != n_rows:
        raise ValueError(
            f"it declares {counted(n_rows, 'row')} but holds {matrix.shape[0]:,}; if none is "
            "lost, correct the count on its second line"
        )
    return matrix


def read_cluster(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    """PCL and CDT. They differ in a first column of tree nodes, which either may lack."""
    lines = _Lines(text)
    header = lines.take_row("its header")
    titles = [title.upper() for title in header]
    name_column = int(titles[0] == "GID")
    marked = [at for at, title in enumerate(titles) if title in _CLUSTER_COLUMNS]
    has_description = titles[name_column + 1 : name_column + 2] == ["NAME"]
    first = max([name_column + has_description, *marked]) + 1

    # Any rows above the weights are notes on the samples, as any columns left of them are on genes.
    head = take_head(text)
    starts = [line.partition("\t")[0].strip().strip('"').upper() for line in head]
    n_notes = max((at + 1 for at, start in enumerate(starts) if start in _CLUSTER_ROWS), default=0)
    lines.rest, lines.n_taken = chain(head[n_notes:], text), lines.n_taken + n_notes
    return lines.read_values(header, name_column, first, decimal)


def read_geo(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    lines = _Lines(text)
    for line in text:
        lines.n_taken += 1
        if _is_marker(line, _GEO_BEGIN):
            break
    else:
        raise ValueError(f'it has no line {_GEO_BEGIN}; for a plain table, use format="table"')
    header = lines.take_row("its header")
    lines.rest = _until_end_marker(text)
    matrix = None if header == [_GEO_END] else lines.read_values(header, 0, 1, decimal)
    if matrix is None or not matrix.shape[0]:
        raise ValueError(
            "it is a valid GEO series matrix, but holds no values; GEO keeps those of sequencing "
            "studies in the series' supplementary files"
        )
    return matrix


def _is_marker(line: str, marker: str) -> bool:
    return line[:40].lstrip(' "').lower().startswith(marker)


def _until_end_marker(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if _is_marker(line, _GEO_END):
            return
        yield line
    raise ValueError(f"it ends before the line {_GEO_END}, so it may be cut short")
