"""Excel workbooks. A sheet is turned into text, so that the rules for tables apply to it."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import zip_longest
from pathlib import Path
from typing import Any, BinaryIO

from gingham._data.matrix import Matrix
from gingham._io.files import reading_bytes
from gingham._io.limits import check_count, check_expansion, size_of
from gingham._io.tables.columns import Wanted
from gingham._io.tables.delimited import read_table
from gingham._io.text.cells import Kind, find_decimal, kind_of
from gingham._util.errors import LimitError, ReadWarning, warn
from gingham._util.extras import require
from gingham._util.wording import Parameter, counted, listed, shown

_KIND = "an xlsx workbook"
_MAX_ROWS = 1 << 20  # Excel's own limit.


def read_xlsx(
    path: Path,
    *,
    wanted: Wanted,
    sheet: str | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
    decimal: str | None = None,
) -> Matrix:
    with reading_bytes(path, _KIND) as file:
        rows = _read_cells(file, sheet)
        decimal = decimal or find_decimal(_find_typed_numbers(rows)) or "."
        lines = _as_lines(rows, decimal, size_of(file))
        options = {"header": header, "row_names": row_names}
        return read_table(lines, "\t", wanted=wanted, decimal=decimal, **options)


@contextmanager
def sheet_lines(path: Path, *, sheet: str | None = None) -> Iterator[Iterator[str]]:
    """The sheet as text, for the readers of lists of items."""
    with reading_bytes(path, _KIND) as file:
        yield _as_lines(_read_cells(file, sheet), ".", size_of(file))


def _find_typed_numbers(rows: list[list[Any]]) -> Iterator[str]:
    """Only numbers that were typed as text have a decimal mark of their own. Names have none."""
    for column in zip_longest(*rows):
        below_title = [cell for cell in column if cell is not None][1:]
        texts = Counter(cell for cell in below_title if isinstance(cell, str))
        n_words = sum(count for text, count in texts.items() if kind_of(text) is Kind.TEXT)
        if 2 * n_words < len(below_title):
            yield from texts


@contextmanager
def _open_workbook(file: BinaryIO, *, data_only: bool) -> Iterator[Any]:
    openpyxl = require("openpyxl", "excel", "reading an xlsx workbook")
    with zipfile.ZipFile(file) as archive:
        check_expansion(sum(part.file_size for part in archive.infolist()), size_of(file))
    with warnings.catch_warnings():
        # It warns of the styles and extensions that it would lose on saving.
        warnings.filterwarnings("ignore", module="openpyxl")
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)) as book:
            yield book


def _read_cells(file: BinaryIO, sheet: str | None) -> list[list[Any]]:
    rows: list[list[Any]] = []
    formulas, width = [], 0
    with _open_workbook(file, data_only=False) as book:
        sheet = _choose_sheet(book, sheet)
        for cells in _iter_rows(book[sheet]):
            filled = [at for at, cell in enumerate(cells) if cell.value is not None]
            formulas += [(len(rows), at) for at in filled if cells[at].data_type == "f"]
            rows.append([cell.value for cell in cells[: filled[-1] + 1]] if filled else [])
            if filled:
                width = max(width, len(rows[-1]))
                check_count(len(rows) * width, size_of(file))
    if formulas:
        _fill_in_results(file, sheet, rows, formulas)
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _iter_rows(worksheet: Any) -> Iterator[Any]:
    worksheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    for number, cells in enumerate(worksheet.iter_rows(), start=1):
        if number > _MAX_ROWS:
            raise LimitError(f"it declares more than the {_MAX_ROWS:,} rows that a sheet holds")
        yield cells


def _choose_sheet(book: Any, sheet: str | None) -> str:
    titles: list[str] = [worksheet.title for worksheet in book.worksheets]
    if sheet is not None:
        if sheet not in titles:
            raise ValueError(f"it has no sheet {shown(sheet)}; its sheets are {listed(titles, 10)}")
        return sheet
    titles = [title for title in titles if book[title].sheet_state == "visible"] or titles
    filled = [title for title in titles if any(_iter_rows(book[title]))] or titles
    if len(filled) > 1:
        warn(
            ReadWarning,
            f"read the first of {counted(len(filled), 'sheet')}, {listed(filled, 10)}; to "
            "choose, name one, as with ",
            Parameter("sheet", filled[1]),
        )
    return filled[0]


def _fill_in_results(
    file: BinaryIO, sheet: str, rows: list[list[Any]], formulas: list[tuple[int, int]]
) -> None:
    """Put each formula's saved result in its place. Without one it would pass for missing."""
    is_pending = _awaits_calculation(file)
    with _open_workbook(file, data_only=True) as book:
        results = enumerate(_iter_rows(book[sheet]))
        at, cells = next(results)
        for row, column in formulas:
            while at < row:
                at, cells = next(results)
            cell = cells[column]
            if cell.data_type == "n" and (cell.value is None or (is_pending and cell.value == 0)):
                raise ValueError(
                    f"cell {cell.coordinate} has a formula but no result; open the workbook in a "
                    "spreadsheet and save it"
                )
            rows[row][column] = cell.value


def _awaits_calculation(file: BinaryIO) -> bool:
    """Libraries that cannot calculate save 0 for each formula, and ask Excel to do it on opening.

    openpyxl reports that request even where there is none, so the file itself is asked.
    """
    with zipfile.ZipFile(file) as archive:
        parts = (name for name in archive.namelist() if name.endswith("workbook.xml"))
        return any(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(name)) for name in parts)


def _as_lines(rows: list[list[Any]], decimal: str, n_bytes: int) -> Iterator[str]:
    # One long string may be shared by every cell.
    lengths = (len(cell) for row in rows for cell in row if isinstance(cell, str))
    check_expansion(sum(lengths), n_bytes)
    width = max(map(len, rows), default=0)
    for row in rows:
        line = io.StringIO()
        texts = [_as_text(cell, decimal) for cell in row]
        csv.writer(line, delimiter="\t").writerow(texts + [""] * (width - len(row)))
        yield line.getvalue()


def _as_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).replace(".", decimal)
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return "" if cell is None else str(cell)
