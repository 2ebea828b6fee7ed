"""AnnData, as an ``.h5ad`` file or a Zarr folder. Only one matrix and its names are loaded."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix
from gingham._data.names import check_names
from gingham._io.files import parsing
from gingham._io.limits import check_shape
from gingham._io.omics.hdf5 import as_texts, checked, open_hdf5
from gingham._io.progress import following
from gingham._util.errors import ParameterError
from gingham._util.extras import require
from gingham._util.wording import Parameter, listed, shown

# A block of so many stored cells takes a worker about 200 MB while it is worked on.
_BLOCK_CELLS = 1 << 23


def read_h5ad(path: Path, *, layer: str | None = None) -> Matrix:
    with _opening(path, is_zarr=False) as (root, n_bytes, read_element):
        return _read_matrix(root, n_bytes, read_element, layer)


def read_zarr(path: Path, *, layer: str | None = None) -> Matrix:
    with (
        _opening(path, is_zarr=True) as (root, n_bytes, read_element),
        following(path, 1, "matrix") as advance,
    ):
        matrix = _read_matrix(root, n_bytes, read_element, layer)
        advance(1)
        return matrix


def open_lazily(path: Path, layer: str | None, n_slots: int) -> LazyMatrix | None:
    """The matrix in blocks of rows, enough for so many threads. None if it is not stored by row."""
    from dask.array import map_blocks

    with _opening(path, is_zarr=path.is_dir()) as (root, n_bytes, read_element):
        key, element, names = _find_matrix(root, n_bytes, read_element, layer)
        is_dense = hasattr(element, "dtype")
        if not (is_dense or element.attrs.get("encoding-type") == "csr_matrix"):
            return None
        n_rows, n_columns = map(int, element.shape if is_dense else element.attrs["shape"])
        if not (n_stored := (element if is_dense else element["data"]).size):
            return None
        rows, columns = (
            check_names("obs", names[0], n_rows),
            check_names("var", names[1], n_columns),
        )
    height = -(-n_rows // (n_slots * -(-n_stored // (n_slots * _BLOCK_CELLS))))
    heights = tuple(np.diff([*range(0, n_rows, height), n_rows]).tolist())
    # A worker has a working folder of its own.
    read = partial(_read_rows, path.resolve(), key, height, n_bytes)
    values = map_blocks(read, chunks=(heights, (n_columns,)), meta=np.empty((0, 0)))
    return LazyMatrix(values, rows, columns)


def _read_rows(path: Path, key: str, height: int, n_bytes: int, block_id: tuple[int, int]) -> Any:
    opening = _open_zarr(path, n_bytes) if path.is_dir() else open_hdf5(path, "an h5ad file")
    with opening as (root, _):
        element, first = checked(root[key], n_bytes), block_id[0] * height
        if not hasattr(element, "dtype"):
            element = require("anndata", "anndata", "reading AnnData").io.sparse_dataset(element)
        return element[first : first + height]


def holds_anndata(path: Path) -> bool:
    return path.suffix.lower() in (".h5ad", ".zarr") or (path / "obs").is_dir()


def read_obs(path: Path) -> pd.DataFrame:
    with _opening(path, is_zarr=path.is_dir()) as (root, n_bytes, read_element):
        if "obs" not in root:
            raise ValueError("it is a plain array, and has no obs; give the traits as a table")
        obs = read_element(checked(root["obs"], n_bytes))
        if not isinstance(obs, pd.DataFrame):
            raise ValueError("its obs is in an old form; open it with anndata and save it again")
        return obs


@contextmanager
def _opening(path: Path, *, is_zarr: bool) -> Iterator[tuple[Any, int, Any]]:
    """Yield the root group, the size in bytes, and anndata's reader of an element."""
    with ExitStack() as stack:
        opening = _open_zarr(path) if is_zarr else open_hdf5(path, "an h5ad file")
        root, n_bytes = stack.enter_context(opening)
        anndata = require("anndata", "anndata", "reading AnnData")
        stack.enter_context(
            warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning)
        )
        # Zarr warns of the files that macOS leaves in a folder.
        warnings.filterwarnings("ignore", "Object at .* is not recognized")
        if not (isinstance(root, dict) or ("obs" in root and "var" in root)):
            raise ParameterError(
                "it lacks obs or var; if Cell Ranger wrote it, use ", Parameter("format", "10x")
            )
        yield root, n_bytes, anndata.io.read_elem


@contextmanager
def _open_zarr(path: Path, n_bytes: int = 0) -> Iterator[tuple[Any, int]]:
    """A plain array comes as the X of a dictionary. The size is measured unless it is given."""
    path.stat()  # A folder that is absent is not damaged.
    with parsing(path, "AnnData in Zarr"):
        zarr = require("zarr", "anndata", "reading a Zarr folder")
        n_bytes = n_bytes or sum(part.stat().st_size for part in path.rglob("*") if part.is_file())
        # The listing that Zarr keeps beside the arrays goes stale when one of them is replaced.
        root = zarr.open(path, mode="r", use_consolidated=False)
        yield {"X": root} if hasattr(root, "dtype") else root, n_bytes


def _read_matrix(root: Any, n_bytes: int, read_element: Any, layer: str | None) -> Matrix:
    _, element, names = _find_matrix(root, n_bytes, read_element, layer)
    return Matrix(element[...] if isinstance(root, dict) else read_element(element), *names)


def _find_matrix(
    root: Any, n_bytes: int, read_element: Any, layer: str | None
) -> tuple[str, Any, list[list[str] | None]]:
    """Its key, the matrix unread, and the names of its rows and of its columns."""
    key, features = _locate(root, layer)
    element = checked(root[key], n_bytes)
    shape = getattr(element, "shape", None) or element.attrs.get("h5sparse_shape")
    check_shape(element.attrs["shape"] if shape is None else shape)
    if isinstance(root, dict):
        return key, element, [None, None]
    return (
        key,
        element,
        [_read_index(root[side], n_bytes, read_element) for side in ("obs", features)],
    )


def _locate(root: Any, layer: str | None) -> tuple[str, str]:
    """Where the matrix is, and the table of its features."""
    raw = "raw." if "raw.X" in root else "raw/"  # The first is how it was before anndata 0.7.
    layers = {"raw": (f"{raw}X", f"{raw}var")} if f"{raw}X" in root else {}
    layers |= {name: (f"layers/{name}", "var") for name in root.get("layers", ())}
    if layer in layers:
        return layers[layer]
    others = f"its layers are {listed([*layers], 10)}" if layers else "it has no layers"
    if layer is not None:
        raise ValueError(f"it has no layer {shown(layer)}; {others}")
    if "X" not in root or root["X"].attrs.get("encoding-type") == "null":
        if layers:
            raise ParameterError(
                f"it has no X, but {others}; choose one, as with ", Parameter("layer", min(layers))
            )
        raise ValueError("it is a valid AnnData, but holds no values: it has no X and no layers")
    return "X", "var"


def _read_index(table: Any, n_bytes: int, read_element: Any) -> list[str]:
    if hasattr(table, "dtype"):  # Before anndata 0.7 a table was one dataset, its index first.
        return as_texts(checked(table, n_bytes)[table.dtype.names[0]])
    return as_texts(read_element(checked(table[table.attrs["_index"]], n_bytes)))
