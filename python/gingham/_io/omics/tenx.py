"""What Cell Ranger writes, as a folder or as ``.h5``. Genes are in rows."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gingham._data.matrix import Matrix
from gingham._data.names import encode
from gingham._io.files import naming, plain_name, plain_suffix, reading
from gingham._io.limits import check_shape
from gingham._io.matrices.market import read_market
from gingham._io.omics.hdf5 import as_texts, checked, open_hdf5
from gingham._util.errors import ParameterError, ReadWarning, warn
from gingham._util.wording import Parameter, counted, listed, shown

_GENES, _CELLS = ("features", "genes"), ("barcodes", "cells")
_EXPRESSION = "Gene Expression"
# Where Cell Ranger puts the cells that passed its filter.
_FILTERED = ("filtered_*_bc_matri*", "outs/filtered_*_bc_matri*")


class _Counts(NamedTuple):
    matrix: Matrix
    feature_types: list[str]


def read_10x(
    path: Path,
    *,
    encoding: str = "utf-8",
    gene_symbols: bool = False,
    feature_type: str | None = None,
) -> Matrix:
    if path.is_dir():
        counts = _read_triplet(_find_matrix(path), encoding, gene_symbols)
    elif plain_suffix(path) == ".mtx":
        counts = _read_triplet(path, encoding, gene_symbols)
    else:
        counts = _read_h5(path, gene_symbols)
    with naming(path):
        return _keep_type(counts, feature_type)


def has_names_beside(matrix: Path) -> bool:
    return all(_find_beside(matrix, stems) for stems in (_GENES, _CELLS))


def _list_files(folder: Path) -> list[Path]:
    """Without the ``._`` files that macOS adds to an archive or a shared disk."""
    return sorted(path for path in folder.glob("[!.]*") if path.is_file())


def _find_matrix(folder: Path) -> Path:
    filtered = [inner for pattern in _FILTERED for inner in folder.glob(pattern) if inner.is_dir()]
    genomes = [genome for inner in filtered for genome in sorted(inner.glob("*/"))]
    for places in ([folder], filtered + genomes):
        files = (path for place in places for path in _list_files(place))
        found = {(p.parent, plain_name(p)): p for p in files if plain_suffix(p) == ".mtx"}
        if found:
            break
    with naming(folder):
        if not found:
            raise ValueError("it is a folder without the matrix.mtx that a 10x folder has")
        if len(found) > 1:
            names = listed([str(path.relative_to(folder)) for path in found.values()])
            raise ValueError(f"it holds {names}; name one of them")
    return next(iter(found.values()))


def _find_beside(matrix: Path, stems: tuple[str, ...]) -> Path | None:
    """GEO puts the sample's name before, or after, each of the three files' names."""
    name = plain_name(matrix).removesuffix(".mtx")
    before, word, after = name.rpartition("matrix")
    if not word:
        before, after = name.removesuffix("counts"), ""
    # They may share just the start of the name, as GSE1_count_matrix and GSE1_barcodes do.
    starts = [before[: mark.start()] for mark in re.finditer(r"[._-]|\Z", before)][::-1]
    if word or name.startswith("uniqueandmult"):  # STARsolo's further matrices
        starts.append("")
    patterns = [
        rf"{re.escape(start)}[._-]?{stem}{re.escape(after)}\.(tsv|csv|txt)"
        for start in starts
        for stem in stems
    ]
    files = {plain_name(path): path for path in reversed(_list_files(matrix.parent))}
    return next((files[name] for p in patterns for name in files if re.fullmatch(p, name)), None)


def _read_triplet(path: Path, encoding: str, gene_symbols: bool) -> _Counts:
    with reading(path, encoding) as lines:
        values = read_market(lines).values
    genes = _read_beside(path, _GENES, encoding, values.shape[0], 1 + gene_symbols)
    cells = _read_beside(path, _CELLS, encoding, values.shape[1], 1)
    matrix = Matrix(values, [gene[gene_symbols] for gene in genes], [cell[0] for cell in cells])
    # Other programs use the third column for other things, such as the chromosome.
    types = [gene[2] if len(gene) > 2 else "" for gene in genes]
    is_typed = any(re.search(r"Expression|Capture|Peaks|Custom", kind) for kind in set(types))
    return _Counts(matrix, types if is_typed else [])


def _read_beside(
    matrix: Path, stems: tuple[str, ...], encoding: str, length: int, width: int
) -> list[list[str]]:
    with naming(matrix):
        if (path := _find_beside(matrix, stems)) is None:
            prefix = matrix.name.rpartition(".mtx")[0].removesuffix("matrix")
            raise ValueError(f"there is no {prefix}{stems[0]}.tsv beside it")
    with reading(path, encoding) as lines:
        rows = _split_names([line for line in lines if line.strip()], plain_suffix(path))
        if len(rows) == length + 1:
            warn(
                ReadWarning,
                f"took the first line of {path.name!r} as a header: {listed(rows.pop(0))}",
            )
        if len(rows) != length:
            raise ParameterError(
                f"it has {counted(len(rows), 'name')}, but the matrix has {length:,}; to read "
                "the matrix without names, name its file with ",
                Parameter("format", "mtx"),
            )
        # R and pandas number the rows that they write.
        if all(len(row) > 1 for row in rows) and any(
            all(row[0] == str(at) for at, row in enumerate(rows, start)) for start in (0, 1)
        ):
            rows = [row[1:] for row in rows]
        if any(len(row) < width for row in rows):
            raise ValueError("it has no second column, of gene symbols")
    return rows


def _split_names(lines: list[str], suffix: str) -> list[list[str]]:
    # R's write.table parts cells with spaces, whatever the file is called.
    marks = ("\t", "," if suffix == ".csv" else " ")
    separator = next(
        (mark for mark in marks if all(mark in line.strip() for line in lines[1:] or lines)), "\t"
    )
    try:
        return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except csv.Error as error:
        raise ValueError(f"it has a stray quote or an endless cell ({error})") from None


def _read_h5(path: Path, gene_symbols: bool) -> _Counts:
    with open_hdf5(path, "a 10x .h5 file") as (root, n_bytes):
        # Before Cell Ranger 3, each genome had a group of its own.
        groups = [checked(root[name], n_bytes) for name in root if f"{name}/barcodes" in root]
        if not groups:
            raise ParameterError(
                "it holds no 10x matrix; if anndata wrote it, use ", Parameter("format", "h5ad")
            )
        first, *others = (_read_group(group, gene_symbols) for group in groups)
        return _stack_genomes([first, *others]) if others else first


def _read_group(group: Any, gene_symbols: bool) -> _Counts:
    check_shape(shape := tuple(group["shape"][:].tolist()))
    keys = ["features/id", "genes", "features/name", "gene_names"]
    # Tools that clean the counts may keep only the symbols.
    key = next((key for key in keys[:: -1 if gene_symbols else 1] if key in group), keys[0])
    arrays = group["data"][:], group["indices"][:], group["indptr"][:]
    names = (as_texts(group[name][:]) for name in (key, "barcodes"))
    types = group.get("features/feature_type")
    matrix = Matrix(sparse.csc_array(arrays, shape=shape), *names)
    return _Counts(matrix, [] if types is None else as_texts(types[:]))


def _stack_genomes(genomes: list[_Counts]) -> _Counts:
    """Each genome may list only the cells that passed its own filter."""
    matrices = [genome.matrix for genome in genomes]
    places, cells = encode([c for one in matrices for c in one.column_names], sort=False)
    parts, start = [], 0
    for matrix in matrices:
        counts = sparse.coo_array(matrix.values)
        entries = counts.data, (counts.row, places[start + counts.col])
        parts.append(sparse.csr_array(entries, shape=(matrix.shape[0], len(cells))))
        start += matrix.shape[1]
    genes = [gene for matrix in matrices for gene in matrix.row_names]
    return _Counts(Matrix(sparse.vstack(parts), genes, cells), [])


def _keep_type(counts: _Counts, wanted: str | None) -> Matrix:
    """Antibodies' counts dwarf those of genes, so by default only the genes are kept."""
    matrix, sizes = counts.matrix, Counter(counts.feature_types)
    if wanted == "all" or (wanted is None and len(sizes) < 2):
        return matrix
    if sizes and len(counts.feature_types) != matrix.shape[0]:
        raise ValueError("its feature types are not as many as its features")
    name = (wanted or _EXPRESSION).casefold()
    kept = next((kind for kind in sizes if kind.casefold() == name), None)
    if kept is None:
        if not sizes and name == _EXPRESSION.casefold():
            return matrix
        raise ParameterError(
            f"it has no features of the type {shown(wanted or _EXPRESSION)}, only "
            f"{listed([*sizes] or [_EXPRESSION], 10)}; name one, or use ",
            Parameter("feature_type", "all"),
        )
    if wanted is None:
        others = [kind for kind in sizes if kind != kept]
        count = counted(matrix.shape[0] - sizes[kept], "feature")
        warn(
            ReadWarning,
            f"set aside {count} of the types {listed(others)}; to keep them, use ",
            Parameter("feature_type", "all"),
        )
    rows = np.flatnonzero(np.array(counts.feature_types) == kept)
    return Matrix(matrix.values[rows], matrix.row_names[rows], matrix.column_names)
