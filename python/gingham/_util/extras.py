"""Imports the libraries that only some users need."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, TypeGuard

if TYPE_CHECKING:
    from anndata import AnnData
    from dask.array import Array


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """The ``module``, or an ImportError that names the ``extra`` which installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {module.partition('.')[0]}; run: pip install 'gingham[{extra}]'"
        ) from error


def is_dask_array(X: object) -> "TypeGuard[Array]":
    """Whoever has one has imported Dask, so this need not."""
    return "dask.array" in sys.modules and isinstance(X, sys.modules["dask.array"].Array)


def is_anndata(X: object) -> "TypeGuard[AnnData]":
    return "anndata" in sys.modules and isinstance(X, sys.modules["anndata"].AnnData)
