"""Writes files, compressed or not, without ever leaving half of one."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from gingham._util.types import PathLike

_PACKERS: dict[str, Callable[[BinaryIO, str], Any]] = {
    # gzip records a name, which some programs give to what they unpack.
    ".gz": lambda file, name: gzip.GzipFile(name, "wb", fileobj=file),
    ".bz2": lambda file, _: bz2.BZ2File(file, "wb"),
    ".xz": lambda file, _: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}


@contextmanager
def writing(path: PathLike) -> Iterator[TextIO]:
    """Yield a draft that takes the place of ``path`` only if the block ends without an error."""
    with replacing(path) as draft, filling(draft, Path(path)) as file:
        yield file


def name_draft(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}")


@contextmanager
def reporting_as(target: Path, draft: Path) -> Iterator[None]:
    """An error of the disk names a draft or no file at all. Make it name the user's file."""
    try:
        yield
    except OSError as error:
        if error.errno is None or not str(error.filename or draft).startswith(str(draft)):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(target)) from None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield the path of a draft, which the block fills, and then move the draft to ``path``."""
    target = Path(path)
    if target.exists() and not target.is_file():
        # A pipe or a device must not be replaced, and a folder gives the right error when opened.
        with reporting_as(target, target):
            yield target
        return
    real = target.resolve()
    draft = name_draft(real)
    try:
        with reporting_as(target, draft):
            yield draft
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    finally:
        with suppress(OSError):  # It is gone, or could never be made.
            draft.unlink()


@contextmanager
def filling(draft: Path, target: Path) -> Iterator[TextIO]:
    """Yield a file whose content is on the disk when the block ends, packed as ``target`` says."""
    with ExitStack() as layers:
        file = layers.enter_context(draft.open("wb"))
        if pack := _PACKERS.get(target.suffix.lower()):
            file = layers.enter_context(pack(file, target.name))
        yield layers.enter_context(io.TextIOWrapper(file, "utf-8", newline=""))
    if draft.is_file():
        # Otherwise a power cut could keep the renaming and lose the content.
        with draft.open("ab") as written:
            os.fsync(written.fileno())
