"""The formats that can be read, and how each is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gingham._files import naming, plain_suffix
from gingham._matrix import Matrix
from gingham._readers.arrays import read_npy, read_npz
from gingham._readers.basket import read_basket
from gingham._readers.excel import read_xlsx
from gingham._readers.expression import read_cluster, read_gct, read_geo
from gingham._readers.fimi import read_fimi
from gingham._readers.gmt import read_gmt
from gingham._readers.hdf5 import read_h5ad
from gingham._readers.long import read_long
from gingham._readers.market import read_market
from gingham._readers.parquet import read_parquet
from gingham._readers.table import read_table
from gingham._readers.tenx import read_10x


@dataclass(frozen=True)
class Format:
    """A text format's reader takes lines, and any other's a path. Its keywords are its options."""

    title: str
    read: Callable[..., Matrix]
    suffixes: tuple[str, ...] = ()
    is_text: bool = True
    has_genes_in_rows: bool = False
    first_line: str | None = None


TABLE = Format("delimited table", read_table)
FORMATS = {
    "table": TABLE,
    "csv": TABLE,
    "tsv": TABLE,
    "xlsx": Format("Excel workbook", read_xlsx, (".xlsx", ".xlsm"), is_text=False),
    "gct": Format("GCT", read_gct, (".gct",), has_genes_in_rows=True, first_line=r"#1\.[23]\s*$"),
    "pcl": Format("PCL", read_cluster, (".pcl",), has_genes_in_rows=True),
    "cdt": Format(
        "CDT", read_cluster, (".cdt",), has_genes_in_rows=True, first_line="GID\t.*\tGWEIGHT\t"
    ),
    "geo": Format(
        "GEO series matrix", read_geo, has_genes_in_rows=True, first_line='"?![Ss]eries_'
    ),
    "mtx": Format("Matrix Market", read_market, (".mtx",), first_line="%%MatrixMarket"),
    "10x": Format("10x", read_10x, (".h5",), is_text=False, has_genes_in_rows=True),
    "h5ad": Format("h5ad", read_h5ad, (".h5ad",), is_text=False),
    "parquet": Format("Parquet", read_parquet, (".parquet", ".pq"), is_text=False),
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
    **dict.fromkeys((".json", ".rds", ".rdata", ".loom", ".gctx"), "save the matrix as CSV or TSV"),
}


def format_by_name(path: Path) -> Format | None:
    if path.is_dir():
        return FORMATS["10x"]
    suffix = plain_suffix(path)
    if suffix in _REMEDIES:
        with naming(path):
            raise ValueError(f"{suffix} files are not supported; {_REMEDIES[suffix]}")
    if re.search(r"series_matrix\.txt(\.\w+)?$", path.name.lower()):
        return FORMATS["geo"]
    return next((one for one in FORMATS.values() if suffix in one.suffixes), None)


def format_by_content(first_line: str) -> Format:
    marked = (
        one for one in FORMATS.values() if one.first_line and re.match(one.first_line, first_line)
    )
    return next(marked, TABLE)
