"""Writes results for other programs, so that names stay text."""

import csv
import re
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, BinaryIO, TextIO

import pandas as pd

from gingham._data.names import Names
from gingham._results.members import Members
from gingham._results.profiles import Profiles
from gingham._util.errors import LimitError
from gingham._util.extras import require
from gingham._util.wording import counted, shown

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?!\d+(\.\d+)?$)|[\t\r]")
# A workbook spells these as _xHHHH_, and so must also escape text that already looks like that.
_UNFIT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MAX_SHEET_ROWS = (1 << 20) - 1


def write_table(frame: pd.DataFrame, file: TextIO, separator: str = "\t") -> None:
    """Write a delimited table in which a spreadsheet takes no name for a formula."""
    table = _make_writer(lambda line: file.write(line + "\n"), separator)
    table.writerow(frame.columns)
    table.writerows([*map(_escape, row)] for row in frame.itertuples(index=False))


def tabulate_profiles(profiles: Profiles, names: Names, noun: str) -> pd.DataFrame:
    """A row for each of the ``names``, and a column for each bicluster."""
    titles = [f"bicluster_{at}" for at in range(len(profiles.used))]
    index = pd.Index(names.tolist(), dtype=object, name=noun, tupleize_cols=False)
    return pd.DataFrame(profiles.table[profiles.used].T, index, titles)


def write_profiles(frame: pd.DataFrame, file: TextIO) -> None:
    """As ``write_table``, but many times quicker for a frame of numbers with names in its index."""
    file.write("\t".join([str(frame.index.name), *frame.columns]) + "\n")
    names, numbers = _make_writer(file.write, "\t"), "\t%.6g" * frame.shape[1] + "\n"
    for name, row in zip(frame.index, frame.to_numpy(), strict=True):
        names.writerow([_escape(name)])
        file.write(numbers % tuple(row.tolist()))


def _make_writer(write: Callable[[str], object], separator: str) -> Any:
    # Before Python 3.13, csv quotes a carriage return only if its own lines end with one.
    lines = SimpleNamespace(write=lambda line: write(line.removesuffix("\r\n")))
    return csv.writer(lines, delimiter=separator, lineterminator="\r\n")


def _escape(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def find_unfit_for_gmt(members: Members) -> str | None:
    """A member's name that no GMT file can hold."""
    names = map(str, members.names.take(pd.unique(members.indices)))
    return next((name for name in names if not name or {"\t", "\n", "\r"} & set(name)), None)


def write_gmt(members: Members, descriptions: list[str], file: TextIO) -> None:
    if (name := find_unfit_for_gmt(members)) is not None:
        raise ValueError(f"GMT cannot hold the name {shown(name)}; rename it, or save a table")
    for at, description in enumerate(descriptions):
        names = map(str, members.names.take(members.indices[members.span(at)]))
        file.write("\t".join([f"bicluster_{at}", description, *names]) + "\n")


def write_workbook(sheets: Mapping[str, pd.DataFrame], file: BinaryIO) -> None:
    """Write xlsx in which all text is in text cells, so that none becomes a date or a formula."""
    openpyxl = require("openpyxl", "excel", "writing xlsx")
    for title, frame in sheets.items():
        if len(frame) > _MAX_SHEET_ROWS:
            raise LimitError(
                f"the sheet {title!r} would have {counted(len(frame), 'row')}, and a workbook "
                f"holds {_MAX_SHEET_ROWS:,}; keep fewer co-clusters, or use a delimited table"
            )

    def as_cell(value: object) -> object:
        if value is None or (isinstance(value, int | float) and abs(value) < 1e15):
            return value
        text = _UNFIT_FOR_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    book = openpyxl.Workbook(write_only=True)
    for title, frame in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        sheet.append([as_cell(name) for name in frame.columns])
        for row in frame.itertuples(index=False):
            sheet.append([as_cell(value) for value in row])
    book.save(file)
