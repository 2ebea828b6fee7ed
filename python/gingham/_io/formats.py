"""The formats that can be read, and how each is recognised."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from gingham._data.matrix import Matrix
from gingham._io.files import naming, plain_suffix
from gingham._io.items.basket import read_basket
from gingham._io.items.fimi import read_fimi
from gingham._io.items.gmt import read_gmt
from gingham._io.items.long import read_long
from gingham._io.matrices.arrays import read_npy, read_npz
from gingham._io.matrices.market import read_market
from gingham._io.omics.anndata import read_h5ad, read_zarr
from gingham._io.omics.expression import read_cluster, read_gct, read_geo, read_soft
from gingham._io.omics.hdf5 import describe_unsupported
from gingham._io.omics.tenx import has_names_beside, read_10x
from gingham._io.tables.delimited import read_table
from gingham._io.tables.excel import read_xlsx, sheet_lines
from gingham._io.tables.parquet import find_parts, parquet_lines, read_parquet


@dataclass(frozen=True)
class Format:
    """A text format's reader takes lines, and any other's a path. Its keywords are its options."""

    title: str
    read: Callable[..., Matrix]
    suffixes: tuple[str, ...] = ()
    is_text: bool = True
    has_genes_in_rows: bool = False
    first_line: str | None = None
    # For a binary format that may hold a long table or baskets.
    as_lines: Callable[..., AbstractContextManager[Iterator[str]]] | None = None


TABLE = Format("delimited table", read_table)
FORMATS = {
    "table": TABLE,
    "csv": TABLE,
    "tsv": TABLE,
    "xlsx": Format(
        "Excel workbook", read_xlsx, (".xlsx", ".xlsm"), is_text=False, as_lines=sheet_lines
    ),
    "gct": Format("GCT", read_gct, (".gct",), has_genes_in_rows=True, first_line=r"#1\.[23]\s*$"),
    "pcl": Format("PCL", read_cluster, (".pcl",), has_genes_in_rows=True),
    "cdt": Format(
        "CDT", read_cluster, (".cdt",), has_genes_in_rows=True, first_line="GID\t.*\tGWEIGHT\t"
    ),
    "geo": Format(
        "GEO series matrix", read_geo, has_genes_in_rows=True, first_line='"?![Ss]eries_'
    ),
    "soft": Format(
        "GEO data set",
        read_soft,
        (".soft",),
        has_genes_in_rows=True,
        first_line=r"\^(DATABASE|DATASET) =",
    ),
    "mtx": Format("Matrix Market", read_market, (".mtx",), first_line="%%MatrixMarket"),
    "10x": Format("10x", read_10x, (".h5", ".hdf5"), is_text=False, has_genes_in_rows=True),
    "h5ad": Format("h5ad", read_h5ad, (".h5ad",), is_text=False),
    "zarr": Format("AnnData in Zarr", read_zarr, (".zarr",), is_text=False),
    "parquet": Format(
        "Parquet", read_parquet, (".parquet", ".pq"), is_text=False, as_lines=parquet_lines
    ),
    "npy": Format("NumPy array", read_npy, (".npy",), is_text=False),
    "npz": Format("SciPy sparse matrix", read_npz, (".npz",), is_text=False),
    "fimi": Format("FIMI", read_fimi, (".dat", ".fimi")),
    "basket": Format("basket", read_basket, (".basket",)),
    "long": Format("long table", read_long),
    "gmt": Format("GMT", read_gmt, (".gmt",)),
}

# Read as plain tables, these would give wrong numbers or a baffling error.
_REMEDIES = {
    **dict.fromkeys((".xls", ".ods"), "save the sheet as xlsx or CSV"),
    **dict.fromkeys((".zip", ".tar", ".tgz"), "unpack it"),
    **dict.fromkeys((".json", ".rds", ".rdata", ".gctx"), "save the matrix as CSV or TSV"),
}
_NAMED_SUFFIXES = {".biom": "BIOM", ".loom": "loom"}


def format_by_name(path: Path) -> Format | None:
    if path.is_dir():
        return _format_of_folder(path)
    suffix = plain_suffix(path)
    with naming(path):
        if name := _NAMED_SUFFIXES.get(suffix):
            raise ValueError(describe_unsupported(name))
        if suffix in _REMEDIES:
            raise ValueError(f"{suffix} files are not supported; {_REMEDIES[suffix]}")
    if suffix == ".mtx" and has_names_beside(path):
        return FORMATS["10x"]
    if re.search(r"series_matrix\.txt(\.\w+)?$", path.name.lower()):
        return FORMATS["geo"]
    return next((one for one in FORMATS.values() if suffix in one.suffixes), None)


def _format_of_folder(folder: Path) -> Format:
    if any((folder / name).exists() for name in ("zarr.json", ".zgroup", ".zarray")):
        return FORMATS["zarr"]
    # Cell Ranger's folders for tissue slides hold Parquet files too.
    is_parquet = not any(folder.glob("*.mtx*")) and not any(folder.glob("*_bc_matri*"))
    return FORMATS["parquet" if is_parquet and find_parts(folder) else "10x"]


def format_by_content(first_line: str) -> Format:
    if first_line.startswith('{"') and "Biological Observation Matrix" in first_line:
        raise ValueError(describe_unsupported("BIOM"))
    marked = (
        one for one in FORMATS.values() if one.first_line and re.match(one.first_line, first_line)
    )
    return next(marked, TABLE)
