"""GCT, PCL, CDT and GEO's formats: tab-separated tables that say where their values are."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile

from gingham._data.matrix import Matrix
from gingham._io.limits import check_shape
from gingham._io.tables.body import read_body
from gingham._io.tables.layout import Layout
from gingham._io.tables.summaries import without_summaries
from gingham._io.text.cells import Kind, find_decimal, kind_of
from gingham._io.text.lines import split_lines, take_head
from gingham._util.errors import ParameterError, ReadWarning, warn
from gingham._util.wording import Message, Parameter, counted, shown

_CLUSTER_COLUMNS = ("GWEIGHT", "GORDER")
_CLUSTER_ROWS = ("EWEIGHT", "EORDER")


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
        self, header: list[str], name_column: int, samples: range, decimal: str | None
    ) -> Matrix:
        """The remaining rows, whose values are in the columns ``samples``."""
        if not samples:
            raise ValueError("its header names no samples; the cells must be separated by tabs")
        head = take_head(self.rest)
        rows = split_lines(head, "\t", strict=False, start=self.n_taken + 1)
        cells = (cell for _, row in rows for cell in row[samples.start : samples.stop])
        layout = Layout(
            separator="\t",
            decimal=decimal or find_decimal(cells),
            first_data_line=self.n_taken + 1,
            width=len(header),
            header=header,
            first_column=0,
            name_column=name_column,
            number_columns=[*samples],
        )
        return read_body(chain(head, self.rest), layout)


def read_gct(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    lines = _Lines(text)
    version = lines.take_row("its version")[0]
    if version not in ("#1.2", "#1.3"):
        raise ParameterError(
            f"it starts with {shown(version)}, but a GCT file starts with #1.2 or #1.3 and has "
            "tabs between its cells; for a plain table, use ",
            Parameter("format", "table"),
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
    matrix = lines.read_values(header, 0, range(first, len(header)), decimal)
    if matrix.shape[0] > n_rows:
        warn(ReadWarning, f"kept all {matrix.shape[0]:,} rows, though the file declares {n_rows:,}")
    if matrix.shape[0] < n_rows:
        raise ValueError(
            f"it declares {counted(n_rows, 'row')} but holds {matrix.shape[0]:,}; if none is "
            "lost, correct the count on its second line"
        )
    return without_summaries(matrix, keep_columns=True)


def read_cluster(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    """PCL and CDT. They differ in a first column of tree nodes, which either may lack."""
    lines = _Lines(text)
    header = lines.take_row("its header")
    titles = [title.upper() for title in header]
    name_column = int(titles[0] == "GID")
    marked = [at for at, title in enumerate(titles) if title in _CLUSTER_COLUMNS]
    first = max([name_column, *marked]) + 1
    first += titles[first : first + 1] == ["NAME"]

    head = take_head(text)
    n_notes = _count_notes([line.split("\t") for line in head], first)
    lines.rest, lines.n_taken = chain(head[n_notes:], text), lines.n_taken + n_notes
    return lines.read_values(header, name_column, range(first, len(header)), decimal)


def _count_notes(rows: list[list[str]], first: int) -> int:
    """Rows above the weights are notes on the samples, as columns left of them are on genes.

    So is a row of tree nodes, which has the name of the gene AID but none of its numbers.
    """
    n_notes = 0
    for at, cells in enumerate(rows):
        name = cells[0].strip().strip('"').upper()
        kinds = {kind_of(cell.strip('"\r\n')) for cell in cells[first:]} if name == "AID" else set()
        if name in _CLUSTER_ROWS or (Kind.TEXT in kinds and Kind.NUMBER not in kinds):
            n_notes = at + 1
    return n_notes


def read_geo(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    lines, header = _open_table(
        text, "!series_matrix_table", ("for a plain table, use ", Parameter("format", "table"))
    )
    matrix = lines.read_values(header, 0, range(1, len(header)), decimal) if header else None
    if matrix is None or not matrix.shape[0]:
        raise ValueError(
            "it is a valid GEO series matrix, but holds no values; GEO keeps those of sequencing "
            "studies in the series' supplementary files"
        )
    return matrix


def read_soft(text: Iterator[str], *, decimal: str | None = None) -> Matrix:
    """A curated data set. Its "full" form has the genes' annotations after the samples."""
    remedy = "only a GDS data set has one, so for a GSE series take its series matrix"
    lines, header = _open_table(text, "!dataset_table", remedy)
    samples = [at for at, title in enumerate(header) if re.fullmatch(r"GSM\d+", title)]
    if not samples:
        raise ValueError("its table has no column that is named as a sample is, like GSM101")
    return lines.read_values(header, 0, range(samples[0], samples[-1] + 1), decimal)


def _open_table(text: Iterator[str], marker: str, remedy: Message) -> tuple[_Lines, list[str]]:
    """The lines between GEO's two markers, and their header if there are any."""
    lines = _Lines(text)
    for line in text:
        lines.n_taken += 1
        if _is_marker(line, f"{marker}_begin"):
            break
    else:
        raise ParameterError(f"it has no line {marker}_begin; ", remedy)
    header = lines.take_row("its header")
    lines.rest = _until(text, f"{marker}_end")
    return lines, [] if _is_marker(header[0], f"{marker}_end") else header


def _is_marker(line: str, marker: str) -> bool:
    return line[:40].lstrip(' "').lower().startswith(marker)


def _until(lines: Iterator[str], marker: str) -> Iterator[str]:
    for line in lines:
        if _is_marker(line, marker):
            return
        yield line
    raise ValueError(f"it ends before the line {marker}, so it may be cut short")
