"""Opens files to be read, compressed or not, and within limits."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from gingham._io.limits import MAX_EXPANSION, MAX_LINE_BYTES, check_expansion, size_of
from gingham._io.progress import following
from gingham._util.errors import LimitError, ParameterError, WithParameters
from gingham._util.types import PathLike
from gingham._util.wording import Parameter

STANDARD_INPUT = "-"
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BUFFER_BYTES = 1 << 18


def plain_name(path: PathLike) -> str:
    """A file's name in lower case, and as it would be unpacked: ``a.tsv`` for ``A.TSV.gz``."""
    name = Path(Path(path).name.lower())
    return name.stem if name.suffix in _UNPACKERS else name.name


def plain_suffix(path: PathLike) -> str:
    return Path(plain_name(path)).suffix


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _UNPACKERS


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name before what a reader has to say of it."""
    try:
        yield
    except (LimitError, ValueError) as error:
        name = "standard input" if os.fspath(path) == STANDARD_INPUT else repr(os.fspath(path))
        if isinstance(error, WithParameters):
            raise type(error)(f"cannot read {name}: ", error.parts) from None
        raise ValueError(f"cannot read {name}: {' '.join(str(error).splitlines())}") from None


class _Watched(io.RawIOBase):
    """Shows ``watch`` each piece of a file as it is read. Closing it leaves the file open."""

    def __init__(self, file: Any, watch: Callable[[memoryview], object]) -> None:
        self._file, self._watch = file, watch

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        n_read: int = self._file.readinto(buffer)
        self._watch(memoryview(buffer).cast("B")[:n_read])
        return n_read


class _WatchedFile(_Watched):
    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def fileno(self) -> int:
        return int(self._file.fileno())


class _Meter:
    """Holds a text to the limits as it is read, so that a refusal never waits for its end."""

    def __init__(self, advance: Callable[[int], object], expansion: int, is_lines: bool) -> None:
        self._advance, self._expansion, self._is_lines = advance, expansion, is_lines
        self._n_stored = self._n_unpacked = self._n_in_line = 0

    def count_stored(self, piece: memoryview) -> None:
        self._n_stored += len(piece)
        self._advance(len(piece))

    def count_unpacked(self, piece: memoryview) -> None:
        self._n_unpacked += len(piece)
        remedy = "if the file is sound, unpack it"
        check_expansion(self._n_unpacked, self._n_stored, self._expansion, remedy)
        if not self._is_lines:
            return
        text = bytes(piece)
        end = max(text.rfind(b"\n"), text.rfind(b"\r"))
        self._n_in_line = len(text) - end - 1 + (self._n_in_line if end < 0 else 0)
        if self._n_in_line > MAX_LINE_BYTES:
            raise LimitError(f"it has a line over the limit of {MAX_LINE_BYTES // 10**6} MB")


@contextmanager
def _opening_text(
    path: PathLike, encoding: str | None, expansion: int, *, is_lines: bool
) -> Iterator[TextIO]:
    with ExitStack() as stack:
        if os.fspath(path) != STANDARD_INPUT:
            source: BinaryIO = stack.enter_context(Path(path).open("rb"))
            size = size_of(source) or None
        else:
            source, size = getattr(sys.stdin, "buffer", io.BytesIO()), None
        meter = _Meter(stack.enter_context(following(path, size)), expansion, is_lines)
        stream: Any = _Watched(source, meter.count_stored)
        if is_compressed(path):
            stream = stack.enter_context(_UNPACKERS[Path(path).suffix.lower()](stream))
        metered: Any = io.BufferedReader(_Watched(stream, meter.count_unpacked), _BUFFER_BYTES)
        # Text is decoded in small pieces, which bypass one buffer but not a second below it.
        buffered = io.BufferedReader(metered)
        stack.enter_context(naming(path))
        try:
            yield stack.enter_context(io.TextIOWrapper(buffered, encoding or "utf-8", newline=""))
        except UnicodeError:
            raise _refuse_encoding(encoding) from None
        except (EOFError, OSError, OverflowError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(error) from None


def _refuse_encoding(encoding: str | None) -> ValueError:
    if encoding is None:
        return ValueError("it is not UTF-8 text; save it as UTF-8")
    return ParameterError(
        f"it is not {encoding.upper()} text; name its encoding, as with ",
        Parameter("encoding", "cp1252"),
        " for Windows or ",
        Parameter("encoding", "utf-16"),
        " for Unicode text from Excel",
    )


@contextmanager
def reading(path: PathLike, encoding: str | None = None) -> Iterator[Iterator[str]]:
    """Yield a file's lines. Any fault in its content becomes a ValueError that names the file.

    Without an ``encoding`` it must be UTF-8, and the error does not offer that option.
    """
    with _opening_text(path, encoding, MAX_EXPANSION, is_lines=True) as file:
        first = [line.removeprefix("\ufeff") for line in islice(file, 1)]
        if "\0" in "".join(first):
            raise _refuse_encoding(encoding)
        yield chain(first, file)


@contextmanager
def reading_whole(path: PathLike, expansion: int) -> Iterator[str]:
    """As ``reading``, for a text that may be one long line."""
    with _opening_text(path, None, expansion, is_lines=False) as file:
        yield file.read().removeprefix("\ufeff")


@contextmanager
def parsing(path: PathLike, kind: str) -> Iterator[None]:
    """As ``naming``, around a binary format's library. ``kind`` is like "an Excel workbook"."""
    with naming(path):
        if is_compressed(path):
            raise ValueError(f"only text is read compressed, and this is {kind}; unpack it")
        try:
            yield
        except (ValueError, LimitError, ImportError, MemoryError, Warning):
            raise
        except Exception as error:  # On a damaged file these libraries raise errors of any class.
            raise ValueError(f"it is damaged, or is not {kind} ({error})") from None


@contextmanager
def reading_bytes(path: PathLike, kind: str) -> Iterator[BinaryIO]:
    """As ``reading``, for a binary format."""
    with (
        Path(path).open("rb", buffering=0) as file,
        parsing(path, kind),
        following(path, size_of(file)) as advance,
        io.BufferedReader(_WatchedFile(file, lambda piece: advance(len(piece)))) as watched,
    ):
        yield watched
