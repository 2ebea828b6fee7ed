"""NumPy's ``.npy`` and SciPy's ``.npz``. Nothing is ever unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from gingham._data.matrix import Matrix
from gingham._io.files import reading_bytes
from gingham._io.limits import check_count, check_shape, count_values, size_of
from gingham._util.wording import listed


def read_npy(path: Path) -> Matrix:
    with reading_bytes(path, "a NumPy array") as file:
        shape, dtype = _check_header(file, size_of(file))
        check_shape(shape)
        if dtype.kind not in "biuf":
            raise ValueError(f"it holds values of type {dtype}, not real numbers")
        file.seek(0)
        return Matrix(npy.read_array(file, allow_pickle=False))


def read_npz(path: Path) -> Matrix:
    with reading_bytes(path, "a SciPy sparse matrix") as file:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "format.npy" not in names:
                raise ValueError(
                    f"it holds {listed(names) or 'nothing'}, not a sparse matrix; save one with "
                    "scipy.sparse.save_npz, or a dense one with numpy.save"
                )
            for name in names:
                with archive.open(name) as member:
                    _check_header(member, size_of(file))
            with archive.open("shape.npy") as member:
                check_shape(npy.read_array(member, allow_pickle=False).tolist())
        file.seek(0)
        cells: Any = sparse.load_npz(file)  # The stubs give a base class without its methods.
        return Matrix(cells)


def _check_header(file: IO[bytes], n_bytes: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which could run code; save it as numbers")
    check_count(count_values(math.prod(shape), dtype), n_bytes)
    return shape, dtype
