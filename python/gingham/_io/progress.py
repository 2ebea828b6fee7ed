"""The bar that follows the reading of a large file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from tqdm import tqdm

# A reader may open several files, so it would otherwise have to hand this on to each.
_is_wanted: ContextVar[bool] = ContextVar("is_wanted", default=False)
_QUIET_SECONDS = 1.0


@contextmanager
def showing_progress(is_wanted: bool) -> Iterator[None]:
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


@contextmanager
def following(
    path: str | os.PathLike[str], total: int | None, unit: str = "B"
) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes each further amount read. A quick reading draws nothing."""
    if not _is_wanted.get():
        yield lambda _: None
        return
    title = f"reading {Path(path).name!r}"
    with tqdm(desc=title, total=total, unit=unit, unit_scale=True, delay=_QUIET_SECONDS) as bar:
        yield bar.update
