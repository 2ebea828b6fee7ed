"""The result that every method gives."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol, SupportsIndex, TypeAlias, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gingham._data.names import Names
from gingham._io.files import is_compressed, plain_suffix
from gingham._results.display import MAX_HTML_ROWS, as_html, as_text
from gingham._results.export import write_gmt, write_table, write_workbook
from gingham._results.members import Members
from gingham._results.profiles import Profiles
from gingham._results.record import Origin, Plain, Record
from gingham._results.storage import read_record, write_record
from gingham._util.atomic import writing
from gingham._util.errors import ParameterError
from gingham._util.parameters import check_choice, check_index, check_integer, is_integer
from gingham._util.types import MatrixLike, PathLike
from gingham._util.wording import Parameter, counted, listed, shown

_Several: TypeAlias = slice | Sequence[int] | NDArray[np.bool_ | np.integer] | pd.Series | pd.Index


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bicluster:
    """One of :class:`Biclusters`. Each array and index has an entry for each member.

    Attributes
    ----------
    rows, columns : numpy.ndarray
        Positions in the matrix, ascending.
    row_names, column_names : pandas.Index
    row_signs, column_signs : numpy.ndarray
        1 for up, -1 for down, and 0 for no direction.
    row_strengths, column_strengths : numpy.ndarray
        How strongly each member belongs, by the method's own measure.
    score : float
        What the method ranks by.
    """

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    row_names: Names
    column_names: Names
    row_signs: NDArray[np.int8]
    column_signs: NDArray[np.int8]
    row_strengths: NDArray[np.float64]
    column_strengths: NDArray[np.float64]
    score: float

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of its rows and of its columns."""
        return len(self.rows), len(self.columns)

    def __repr__(self) -> str:
        rows, columns = listed(self.row_names.tolist()), listed(self.column_names.tolist())
        return f"<Bicluster: rows {rows} × columns {columns}>"


class Biclusters:
    """Biclusters of one matrix, best first. They may overlap, and there may be none.

    ``result[i]`` is a :class:`Bicluster`. A slice, a list of positions or a boolean mask gives
    ``Biclusters`` again. Estimators make these; use the constructor to bring in a known answer or
    the result of another program.

    Parameters
    ----------
    rows, columns : boolean arrays of shapes (k, n_rows) and (k, n_columns)
    row_names, column_names : iterable, optional
        The names of all of the matrix's rows and columns. By default their positions.
    scores : array of shape (k,), optional
        By default each bicluster's number of cells. The order is kept as given.
    activities, weights : arrays of shapes (n_rows, k) and (k, n_columns), optional

    Examples
    --------
    >>> import gingham as gh
    >>> result = gh.Biclusters([[1, 1, 0]], [[0, 1, 1, 1]], row_names=["a", "b", "c"])
    >>> result[0]
    <Bicluster: rows 'a', 'b' × columns 1, 2, 3>
    """

    def __init__(
        self,
        rows: MatrixLike,
        columns: MatrixLike,
        *,
        row_names: Iterable[Hashable] | None = None,
        column_names: Iterable[Hashable] | None = None,
        scores: ArrayLike | None = None,
        activities: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        of_rows = Members.from_mask("row", rows, row_names)
        of_columns = Members.from_mask("column", columns, column_names)
        count, other = len(of_rows.sizes), len(of_columns.sizes)
        if count != other:
            raise ValueError(f"rows has {counted(count, 'bicluster')}, but columns has {other}")
        ranks = _check_scores(of_rows.sizes * of_columns.sizes if scores is None else scores, count)
        levels = _check_table("activities", activities, (len(of_rows.names), count))
        loads = _check_table("weights", weights, (count, len(of_columns.names)))
        self._record = Record(
            of_rows,
            of_columns,
            ranks,
            Origin(),
            activities=None if levels is None else Profiles.of(levels.T),
            weights=None if loads is None else Profiles.of(loads),
        )

    @cached_property
    def rows(self) -> NDArray[np.bool_]:
        """Which rows each bicluster has, of shape (k, n_rows)."""
        return self._record.rows.to_sparse().toarray()

    @cached_property
    def columns(self) -> NDArray[np.bool_]:
        """Which columns each bicluster has, of shape (k, n_columns)."""
        return self._record.columns.to_sparse().toarray()

    @cached_property
    def activities(self) -> NDArray[np.float64] | None:
        """How strongly each bicluster acts in every row, member or not, of shape (n_rows, k).

        It is None for a result that has none, such as one that was saved in format 1.
        """
        profiles = self._record.activities
        return None if profiles is None else profiles.to_array().T

    @cached_property
    def weights(self) -> NDArray[np.float64] | None:
        """Every column's signed weight in each bicluster, of shape (k, n_columns), or None."""
        profiles = self._record.weights
        return None if profiles is None else profiles.to_array()

    @property
    def row_names(self) -> Names:
        """The names of all of the matrix's rows."""
        return self._record.rows.names

    @property
    def column_names(self) -> Names:
        """The names of all of the matrix's columns."""
        return self._record.columns.names

    @property
    def scores(self) -> NDArray[np.float64]:
        """What the method ranked by."""
        return self._record.scores

    @property
    def method(self) -> str | None:
        """The name of the estimator's class."""
        return self._record.origin.method

    @property
    def parameters(self) -> dict[str, Plain]:
        """The estimator's parameters as given, without those that cannot change a result."""
        return self._record.origin.parameters

    @property
    def fitted(self) -> dict[str, Plain]:
        """Values that the fit chose or counted, such as a threshold."""
        return self._record.origin.fitted

    @property
    def seed(self) -> int | None:
        """The seed that repeats the fit, if the method makes random choices."""
        return self._record.origin.seed

    @property
    def version(self) -> str:
        """The release of gingham that made the result."""
        return self._record.origin.version

    @property
    def traces(self) -> dict[str, list[float]]:
        """The histories of an iterative fit, by name."""
        return self._record.origin.traces

    @property
    def matrix_hash(self) -> str | None:
        """A digest of the values that were fitted."""
        return self._record.origin.matrix_hash

    def summary(self) -> pd.DataFrame:
        """A row for each bicluster: its size, its columns up and down, and its score.

        A command that was run with ``--stability`` adds a column of that name.
        """
        rows, columns = self._record.rows, self._record.columns
        table = {
            "n_rows": rows.sizes,
            "n_columns": columns.sizes,
            "n_up": columns.count_signs(1),
            "n_down": columns.count_signs(-1),
            "score": self.scores,
        }
        if self._record.stability is not None:
            table["stability"] = self._record.stability
        return pd.DataFrame(table).rename_axis("bicluster")

    def top_features(self, n: int = 10) -> pd.DataFrame:
        """The ``n`` most typical columns of each: ``bicluster``, ``name`` and ``weight``.

        They are its own columns, ranked by the size of their :attr:`weights`. A result without
        weights goes by the columns' strengths.

        >>> import gingham as gh
        >>> gh.Biclusters([[1]], [[1, 1, 0]], weights=[[1, -3, 0]]).top_features(1)
           bicluster name  weight
        0          0    1    -3.0
        """
        count = check_integer("n", n)
        tops = [self._record.top_columns(at, count) for at in range(len(self))]
        columns = np.concatenate([np.zeros(0, np.intp), *(own for own, _ in tops)])
        table = {
            "bicluster": np.repeat(np.arange(len(self)), [len(own) for own, _ in tops]),
            "name": pd.Series(self.column_names.take(columns).tolist(), dtype=object),
            "weight": np.concatenate([[], *(weights for _, weights in tops)]),
        }
        return pd.DataFrame(table)

    def to_frame(self) -> pd.DataFrame:
        """A row for each member: ``bicluster``, ``axis``, ``name``, ``sign`` and ``strength``."""
        sides = [
            pd.DataFrame(
                {
                    "bicluster": members.owners,
                    "axis": axis,
                    "name": pd.Series(members.names.take(members.indices).tolist(), dtype=object),
                    "sign": members.signs,
                    "strength": members.strengths,
                }
            )
            for axis, members in (("row", self._record.rows), ("column", self._record.columns))
        ]
        return pd.concat(sides).sort_values("bicluster", kind="stable", ignore_index=True)

    def save(self, path: PathLike) -> None:
        """Write JSON that :func:`load` opens. A failure leaves an earlier file whole."""
        write_record(self._record, path)

    def to_csv(self, path: PathLike, *, sep: str | None = None) -> None:
        """Write :meth:`to_frame` as text: between commas for ``.csv``, and otherwise tabs.

        A name that a spreadsheet would run as a formula gets a ``'`` in front.
        """
        if not (sep is None or (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n')):
            raise ParameterError(
                Parameter("sep"), f" must be one character, not a quote or a line end: {shown(sep)}"
            )
        with writing(path) as file:
            write_table(
                self.to_frame(), file, sep or ("," if plain_suffix(path) == ".csv" else "\t")
            )

    def to_excel(self, path: PathLike) -> None:
        """Write :meth:`summary` and :meth:`to_frame` as two sheets, with names in text cells."""
        if is_compressed(path):
            raise ValueError("a workbook is compressed already; end its name with .xlsx")
        sheets = {"biclusters": self.summary().reset_index(), "members": self.to_frame()}
        with writing(path) as file:
            write_workbook(sheets, file.buffer)

    def to_gmt(self, path: PathLike, *, axis: Literal["rows", "columns"] = "columns") -> None:
        """Write the columns, or the rows, of each bicluster as a gene set."""
        check_choice("axis", axis, ("rows", "columns"))
        with writing(path) as file:
            write_gmt(getattr(self._record, axis), self._record.describe_each(), file)

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Bicluster]:
        return (self[at] for at in range(len(self)))

    @overload
    def __getitem__(self, key: _Several) -> Biclusters: ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> Bicluster: ...
    def __getitem__(self, key: _Several | SupportsIndex) -> Bicluster | Biclusters:
        rows, columns = self._record.rows, self._record.columns
        if not is_integer(key):
            if (
                isinstance(key, str | float | tuple)
                or (chosen := np.arange(len(self))[key]).ndim != 1
            ):
                raise TypeError("choose biclusters by a position, a slice, a list or a mask")
            return from_record(self._record.take(chosen))
        at = check_index("bicluster", key, len(self))
        in_rows, in_columns = rows.span(at), columns.span(at)
        return Bicluster(
            rows=rows.indices[in_rows].copy(),
            columns=columns.indices[in_columns].copy(),
            row_names=rows.names.take(rows.indices[in_rows]),
            column_names=columns.names.take(columns.indices[in_columns]),
            row_signs=rows.signs[in_rows].copy(),
            column_signs=columns.signs[in_columns].copy(),
            row_strengths=rows.strengths[in_rows].copy(),
            column_strengths=columns.strengths[in_columns].copy(),
            score=float(self.scores[at]),
        )

    def __eq__(self, other: object) -> bool:
        """Whether names, members and scores are the same, however the two were made."""
        if not isinstance(other, Biclusters):
            return NotImplemented
        return (
            self._record.rows.equals(other._record.rows)
            and self._record.columns.equals(other._record.columns)
            and np.array_equal(self.scores, other.scores)
        )

    def __repr__(self) -> str:
        return as_text(*self._overview())

    def _repr_html_(self) -> str:
        title, table = self._overview()
        listed_first, rows = self._record.first(MAX_HTML_ROWS), self._record.rows
        first = (rows.indices[rows.span(at)][:4] for at in range(len(listed_first.scores)))
        names = [", ".join(map(str, rows.names.take(at))) for at in first]
        table["first rows"] = pd.Series(names, dtype=object)
        table["leading columns"] = pd.Series(listed_first.name_top_columns(4), dtype=object)
        return as_html(title, table)

    def _overview(self) -> tuple[str, pd.DataFrame]:
        shape = f"{len(self.row_names)} × {len(self.column_names)}"
        return (
            f"{counted(len(self), 'bicluster')} of a {shape} matrix",
            self.summary().reset_index(),
        )


def _check_scores(scores: ArrayLike, count: int) -> NDArray[np.float64]:
    with suppress(TypeError, ValueError, OverflowError):
        ranks = np.array(scores, dtype=np.float64)
        if ranks.shape == (count,) and np.isfinite(ranks).all():
            return ranks
    raise ParameterError(
        Parameter("scores"), f" must be {counted(count, 'finite number')}, one a bicluster"
    )


def _check_table(
    name: str, given: ArrayLike | None, shape: tuple[int, int]
) -> NDArray[np.float32] | None:
    if given is None:
        return None
    with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
        table = np.asarray(given, dtype=np.float32)
        if table.shape == shape and np.isfinite(table).all():
            return table
    raise ParameterError(Parameter(name), f" must be finite numbers, in the shape {shape}")


class _Fitted(Protocol):
    @property
    def result_(self) -> Biclusters: ...


ResultLike: TypeAlias = Biclusters | _Fitted | tuple[MatrixLike, MatrixLike]


def from_record(record: Record) -> Biclusters:
    result = Biclusters.__new__(Biclusters)
    result._record = record
    return result


def record_of(result: object) -> Record:
    """The content of ``Biclusters``, of a fitted estimator or of a ``(rows, columns)`` pair."""
    if isinstance(result, tuple | list) and len(result) == 2:
        result = Biclusters(*result)
    if isinstance(result, Bicluster):
        raise TypeError("expected Biclusters; for one of them, write result[[i]] and not result[i]")
    found = getattr(result, "result_", result)
    if not isinstance(found, Biclusters):
        raise TypeError(
            "expected Biclusters, a fitted estimator or a pair of boolean arrays, not "
            f"{'an unfitted ' if hasattr(result, 'fit') else ''}{type(result).__name__}"
        )
    return found._record


def load(path: PathLike) -> Biclusters:
    """Open what :meth:`Biclusters.save` or the command line wrote. It never runs code."""
    return from_record(read_record(path))
