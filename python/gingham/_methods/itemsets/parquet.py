"""Itemsets as a folder of Parquet parts, which are written by whoever finds them."""

from __future__ import annotations

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gingham._methods.itemsets.flat import Flat, join_runs
from gingham._methods.itemsets.frames import as_one_type
from gingham._methods.itemsets.transactions import Transactions
from gingham._util.atomic import name_draft, reporting_as
from gingham._util.extras import require

_PART = "part-{:08}.parquet"
_COLUMNS = ["support", "count", "itemsets"]


@dataclass(frozen=True)
class PartWriter:
    draft: Path
    names: list[object]
    n_rows: int

    def __call__(self, sets: Flat) -> str:
        """Write a part and return its name. It is new each time, since a task may be run twice."""
        arrow = require("pyarrow", "parquet", "writing Parquet")
        (indptr, indices), supports = sets
        items = arrow.array(self.names).take(indices)
        columns = [
            supports / self.n_rows,
            supports.view(np.int64),
            arrow.LargeListArray.from_arrays(indptr.view(np.int64), items),
        ]
        if not self.draft.is_dir():
            raise FileNotFoundError(f"a worker cannot see {self.draft.parent}; use a shared folder")
        name = uuid.uuid4().hex
        parquet = require("pyarrow.parquet", "parquet", "writing Parquet")
        parquet.write_table(arrow.table(columns, _COLUMNS), self.draft / name)
        return name


def holds_own_parts(folder: Path) -> bool:
    """Whether it is a folder of itemsets and nothing else. Spark and Dask name parts much alike."""
    parts = [*folder.iterdir()] if folder.is_dir() and not folder.is_symlink() else []
    if not parts or not all(re.fullmatch(r"part-\d{8}\.parquet", part.name) for part in parts):
        return False
    try:
        parquet = require("pyarrow.parquet", "parquet", "writing Parquet")
        return all(parquet.read_schema(part).names == _COLUMNS for part in parts)
    except (ImportError, OSError, ValueError):
        return False


def check_parts_folder(folder: Path) -> None:
    require("pyarrow", "parquet", "writing Parquet")
    if folder.exists() and not holds_own_parts(folder.resolve()):
        for other in sorted(folder.iterdir(), key=lambda path: path.match("part-*.parquet")):
            raise ValueError(
                f"{str(folder)!r} holds other files than gingham's own Parquet parts, such as "
                f"{other.name!r}; choose a new folder"
            )


@contextmanager
def writing_parts(
    target: Path, source: Transactions, lock: AbstractContextManager[None]
) -> Iterator[tuple[PartWriter, list[str]]]:
    """Yield a writer, and a list for its parts in order. Only a whole result takes the folder.

    The ``lock`` is held while it does.
    """
    check_parts_folder(target)
    folder, names = target.resolve(), source.column_names
    draft = name_draft(folder)
    try:
        with reporting_as(target, draft):
            (draft / "new").mkdir(parents=True)
            items = as_one_type(names)
            write, parts = PartWriter(draft, items, len(source.row_names)), list[str]()
            yield write, parts
            for at, name in enumerate(parts or [write(join_runs([]))]):
                (draft / name).rename(draft / "new" / _PART.format(at))
            with lock:
                check_parts_folder(target)  # The search may have taken hours.
                if folder.exists():
                    folder.rename(draft / "old")
                (draft / "new").rename(folder)
    finally:
        if (draft / "old").exists() and not folder.exists():
            (draft / "old").rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
