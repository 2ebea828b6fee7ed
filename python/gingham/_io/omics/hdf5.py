"""The care that HDF5 files and Zarr folders need."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gingham._io.files import reading_bytes
from gingham._io.limits import check_count, count_values, size_of
from gingham._util.extras import require

# Other formats that are stored as HDF5, by a group that each has.
_OTHER_FORMATS = {"observation": "BIOM", "row_attrs": "loom"}
_REMEDIES = {
    "BIOM": "turn it into a table with: biom convert --to-tsv",
    "loom": "open it with anndata.io.read_loom, and save it as h5ad",
}


def describe_unsupported(name: str) -> str:
    return f"{name} files are not supported; {_REMEDIES[name]}"


@contextmanager
def open_hdf5(path: Path, kind: str) -> Iterator[tuple[Any, int]]:
    """Yield the file's root group, and its size in bytes."""
    with reading_bytes(path, kind) as file:
        h5py = require("h5py", "anndata", f"reading {kind}")
        with h5py.File(file, "r") as root:
            for group, name in _OTHER_FORMATS.items():
                if group in root:
                    raise ValueError(describe_unsupported(name))
            yield root, size_of(file)


def checked(element: Any, n_bytes: int) -> Any:
    """An array or a group of them. Both formats let one declare any size and store nothing."""
    for part in [element] if hasattr(element, "dtype") else [element[key] for key in element]:
        if not hasattr(part, "dtype"):
            checked(part, n_bytes)
            continue
        check_count(count_values(part.size or 0, part.dtype), n_bytes)
        if hasattr(part, "id"):
            _load_filters(part)
        elif "'pickle'" in str(part.metadata.to_dict()):
            raise ValueError("it holds pickled objects, which could run code; save it as numbers")
    return element


def _load_filters(dataset: Any) -> None:
    """Importing hdf5plugin teaches HDF5 such compression as Zstandard and Blosc."""
    h5py, settings = require("h5py", "anndata", "reading HDF5"), dataset.id.get_create_plist()
    filters = (settings.get_filter(at)[0] for at in range(settings.get_nfilters()))
    if not all(map(h5py.h5z.filter_avail, filters)):
        require("hdf5plugin", "anndata", "reading this file's compression")


def as_texts(names: Any) -> list[str]:
    return [name.decode() if isinstance(name, bytes) else str(name) for name in names]
