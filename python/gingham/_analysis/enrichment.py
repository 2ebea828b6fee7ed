"""Which gene sets each bicluster holds more of than chance would give it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from gingham._analysis.labels import as_label_sets
from gingham._data.names import Names, are_positions, check_list, find_names
from gingham._data.values import Sparse
from gingham._io.items.gmt import GeneSet, as_gene_sets
from gingham._results.biclusters import ResultLike, record_of
from gingham._results.display import as_html, as_text
from gingham._results.members import Members
from gingham._results.record import Record
from gingham._util.errors import ParameterTypeError
from gingham._util.parameters import check_choice, check_number
from gingham._util.types import Annotations, Key, PathLike
from gingham._util.wording import LEAST_P, Parameter, counted, listed, shown

Axis: TypeAlias = Literal["rows", "columns"]


class Enrichment:
    """The gene sets that :func:`enrich` found.

    Attributes
    ----------
    axis : {"rows", "columns"}
        The side that carries the genes.
    n_names : int
        How many distinct names that side has.
    n_matched : int
        How many of them some gene set has.
    """

    def __init__(self, table: pd.DataFrame, axis: Axis, n_names: int, n_matched: int) -> None:
        self._table = table
        self.axis: Axis = axis
        self.n_names = n_names
        self.n_matched = n_matched

    def to_frame(self) -> pd.DataFrame:
        """A row for each bicluster and enriched term, by bicluster and then by p-value."""
        return self._table.copy()

    def best(self) -> pd.DataFrame:
        """The best term of each bicluster that has one, indexed by bicluster."""
        return self._table.drop_duplicates("bicluster").set_index("bicluster")

    def __repr__(self) -> str:
        return as_text(*self._overview())

    def _repr_html_(self) -> str:
        return as_html(*self._overview())

    def _overview(self) -> tuple[str, pd.DataFrame]:
        best = self.best().reset_index()[["bicluster", "term", "description", "overlap", "q_value"]]
        title = (
            f"{self.n_matched} of {self.n_names} {self.axis[:-1]} names matched; "
            f"{counted(len(best), 'bicluster')} enriched"
        )
        return title, best


def name_terms(table: pd.DataFrame) -> list[str]:
    """Each term with its description. Many GMT files hold a link or a filler in place of one."""
    n_terms = table.groupby("description")["term"].transform("nunique")
    return [
        str(term)
        if n > 1 or "://" in text or text.lower() in ("", "na", str(term).lower())
        else f"{term} {text}"
        for term, text, n in zip(table["term"], table["description"], n_terms, strict=True)
    ]


def enrich(
    result: ResultLike,
    gene_sets: PathLike | Mapping[Key, Iterable[Hashable]] | None = None,
    background: Iterable[Hashable] | None = None,
    *,
    annotations: Annotations | None = None,
    axis: Axis | None = None,
    max_q: float = 0.05,
) -> Enrichment:
    """Test each bicluster against gene sets, or labels of the samples, by the hypergeometric test.

    Parameters
    ----------
    result : Biclusters or fitted estimator
    gene_sets : path or mapping
        A GMT file, or the genes of each term. Names match as text, and letter case counts only
        where it tells two of the matrix's names apart.
    background : iterable, optional
        The genes that could have been found. By default, those of the matrix that some set has.
    annotations : labels, mapping, Series, frame or path, optional
        In place of ``gene_sets``: a label for each row, in order or by name; a frame with a column
        for each kind of label; or a delimited file of names and labels.
    axis : {"rows", "columns"}, optional
        The side to test. By default the rows for annotations, and for gene sets the side on which
        more names match.
    max_q : float, default=0.05
        Keep terms up to this false discovery rate, by Benjamini-Hochberg. Gene sets are corrected
        within each bicluster, and labels over all the biclusters.

    Raises
    ------
    ValueError
        If no name matches.
    """
    record = record_of(result)
    if annotations is None and isinstance(gene_sets, pd.Series | pd.DataFrame):
        gene_sets, annotations = None, gene_sets
    if (gene_sets is None) == (annotations is None):
        raise ParameterTypeError("give either ", Parameter("gene_sets"), " or annotations")
    if background is not None:
        check_list("background", background, "genes" if annotations is None else "names")
    if gene_sets is not None:
        return find_enrichment(record, as_gene_sets(gene_sets), background, axis, max_q)
    check_choice("axis", axis, ("rows", "columns", None))
    names = (record.columns if axis == "columns" else record.rows).names
    positions = None if background is None else np.flatnonzero(find_names(background, names) >= 0)
    return find_labels(record, as_label_sets(annotations, names), positions, axis or "rows", max_q)


def find_labels(
    record: Record,
    sets: list[GeneSet],
    background: Iterable[Hashable] | None = None,
    axis: Axis = "rows",
    max_q: float = 0.05,
) -> Enrichment:
    """For sets of positions. Unlike genes, samples that share a name are still several."""
    members = getattr(record, axis)
    numbered: dict[str, Any] = {axis: replace(members, names=pd.RangeIndex(len(members.names)))}
    found = find_enrichment(
        replace(record, **numbered), sets, background, axis, max_q, is_pooled=True
    )
    table = found.to_frame()
    named = [tuple(members.names[list(positions)]) for positions in table["members"]]
    table["members"] = pd.Series(named, dtype=object)
    return Enrichment(table, axis, found.n_names, found.n_matched)


def find_enrichment(
    record: Record,
    sets: list[GeneSet],
    background: Iterable[Hashable] | None = None,
    axis: Axis | None = None,
    max_q: float = 0.05,
    *,
    is_pooled: bool = False,
) -> Enrichment:
    max_q = check_number("max_q", max_q, 0, 1)
    axis = choose_axis(record.rows.names, record.columns.names, sets, axis)
    members = record.rows if axis == "rows" else record.columns
    genes = _Genes(members.names)
    n_names, n_matched = len(genes.names), genes.count_matches(sets)
    universe = None if background is None else genes.add_background(background)

    in_terms = genes.incidence([gene_set.genes for gene_set in sets])
    if universe is None:
        universe = np.unique(in_terms.indices)
    in_terms, in_biclusters = in_terms[:, universe], genes.of_biclusters(members)[:, universe]
    if not in_terms.nnz:
        raise ValueError("no gene of the background is in any gene set")

    table = _test_overlaps(in_biclusters, in_terms)
    n_tests = int(np.count_nonzero(np.diff(in_terms.indptr))) * (
        len(record.scores) if is_pooled else 1
    )
    table["q_value"] = _correct(table["p_value"], table["bicluster"] * (not is_pooled), n_tests)
    table = table[table["q_value"] <= max_q].reset_index(drop=True)
    pairs = list(zip(table["bicluster"], table["term"], strict=True))
    shared = (np.intersect1d(_row(in_biclusters, b), _row(in_terms, t), True) for b, t in pairs)
    table["members"] = pd.Series(
        [tuple(genes.names[gene] for gene in universe[at]) for at in shared], dtype=object
    )
    table["term"] = [sets[term].term for _, term in pairs]
    table.insert(2, "description", [sets[term].description for _, term in pairs])
    return Enrichment(table, axis, n_names, n_matched)


def choose_axis(rows: Names, columns: Names, sets: list[GeneSet], axis: Axis | None) -> Axis:
    """The side that carries the genes. Raises ValueError if no name matches."""
    check_choice("axis", axis, ("rows", "columns", None))
    sides: dict[Axis, Names] = {"columns": columns, "rows": rows}
    if axis is not None:
        sides = {axis: sides[axis]}
    elif are_positions(rows) != are_positions(columns):
        # Positions would match numeric gene ids by accident.
        sides = {side: names for side, names in sides.items() if not are_positions(names)}
    matches = {side: _Genes(names).count_matches(sets) for side, names in sides.items()}
    if not any(matches.values()):
        ours = " and ".join(f"{side} {listed(names.tolist(), 2)}" for side, names in sides.items())
        example = shown(next(gene for gene_set in sets for gene in gene_set.genes))
        raise ValueError(
            f"no name matches the gene sets: the matrix has {ours}, but the sets have names like "
            f"{example}; use sets with the same kind of identifier"
        )
    return max(matches, key=matches.__getitem__)


class _Genes:
    """Numbers the distinct names of one side, and finds them by their text."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self.names: list[Hashable] = []
        self._exact: dict[str, int] = {}
        self._of_position = np.array([self._add(name) for name in names], dtype=np.intp)
        spellings = Counter(map(str.casefold, self._exact))
        self._folded = {
            text.casefold(): gene
            for text, gene in self._exact.items()
            if spellings[text.casefold()] == 1
        }

    def _add(self, name: Hashable) -> int:
        gene = self._exact.setdefault(str(name).strip(), len(self.names))
        if gene == len(self.names):
            self.names.append(name)
        return gene

    def _find(self, name: Hashable) -> int:
        text = str(name).strip()
        return self._exact.get(text, self._folded.get(text.casefold(), -1))

    def count_matches(self, sets: list[GeneSet]) -> int:
        named = {gene for gene_set in sets for gene in gene_set.genes}
        return len(set(map(self._find, named)) - {-1})

    def add_background(self, background: Iterable[Hashable]) -> NDArray[np.intp]:
        """The numbers of these genes, which need not all be in the matrix."""
        n_own, found = len(self.names), []
        for name in background:
            if (gene := self._find(name)) < 0:
                gene = self._folded[str(name).strip().casefold()] = self._add(name)
            found.append(gene)
        if min(found, default=n_own) >= n_own:
            raise ValueError("no gene of the background is in the matrix")
        return np.unique(found)

    def incidence(self, groups: list[list[Hashable]]) -> Sparse:
        genes = np.array([self._find(name) for group in groups for name in group], dtype=np.intp)
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return self._ones(owners[genes >= 0], genes[genes >= 0], len(groups))

    def of_biclusters(self, members: Members) -> Sparse:
        return self._ones(members.owners, self._of_position[members.indices], len(members.sizes))

    def _ones(self, owners: NDArray[np.intp], genes: NDArray[np.intp], count: int) -> Sparse:
        cells = (np.ones(len(genes), dtype=bool), (owners, genes))
        ones: Sparse = sparse.csr_array(cells, shape=(count, len(self.names)))
        return ones.astype(np.int64)


def _row(ones: Sparse, row: int) -> NDArray[Any]:
    return ones.indices[ones.indptr[row] : ones.indptr[row + 1]]


def _test_overlaps(in_biclusters: Sparse, in_terms: Sparse) -> pd.DataFrame:
    """The test of each bicluster and term that share a gene. Every other pair has p = 1."""
    from scipy.stats import hypergeom  # Slow to import, and few programs need it.

    n_background, term_sizes = in_terms.shape[1], np.diff(in_terms.indptr)
    shared = (in_biclusters @ in_terms.T).tocoo()
    overlap, size = shared.data, term_sizes[shared.col].astype(np.int64)
    drawn = np.diff(in_biclusters.indptr)[shared.row].astype(np.int64)
    cases, case_of = np.unique([overlap, size, drawn], axis=1, return_inverse=True)
    p_values = hypergeom.sf(cases[0] - 1, n_background, *cases[1:]).clip(LEAST_P)
    return pd.DataFrame(
        {
            "bicluster": shared.row.astype(np.int64),
            "term": shared.col,
            "overlap": overlap,
            "term_size": size,
            "n_members": drawn,
            "fold_enrichment": overlap * n_background / (size * drawn),
            "p_value": p_values[case_of.ravel()],
        }
    ).sort_values(["bicluster", "p_value", "overlap", "term"], ascending=[True, True, False, True])


def _correct(
    p_values: pd.Series[float], families: pd.Series[int], n_tests: int
) -> pd.Series[float]:
    """Benjamini-Hochberg within each family of ``n_tests``. Those not listed have p = 1."""
    rising = p_values.sort_values(kind="stable")
    scaled = (rising * n_tests / (rising.groupby(families).cumcount() + 1)).clip(upper=1.0)
    return scaled[::-1].groupby(families).cummin()
