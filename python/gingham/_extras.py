"""Imports the libraries that only some users need."""

import importlib
from types import ModuleType


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """The ``module``, or an ImportError that names the ``extra`` which installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {module.partition('.')[0]}; run: pip install 'gingham[{extra}]'"
        ) from error
