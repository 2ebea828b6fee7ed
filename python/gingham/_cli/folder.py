"""``--out``: holds the whole of one run, and never costs the user a file."""

from __future__ import annotations

import os
import signal
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NoReturn, TextIO, TypeAlias

import click

from gingham._cli.messages import note
from gingham._cli.ownership import digest, find_own, write_manifest
from gingham._util.atomic import filling, replacing

Writer: TypeAlias = Callable[[TextIO], object]

# Windows has no SIGHUP.
_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@dataclass(frozen=True)
class Folder:
    path: Path
    # Of these files, a run removes any of an earlier run's that it does not write itself.
    family: Collection[str]
    inputs: Sequence[Path]

    @classmethod
    def claim(
        cls,
        path: Path,
        names: Collection[str],
        family: Collection[str],
        inputs: Iterable[Path | None],
    ) -> Folder:
        """Fail now, and not after the fit, unless the files of these ``names`` can be written."""
        folder = cls(path, family, [one for one in inputs if one is not None and one.exists()])
        try:
            absent = [*takewhile(lambda place: not place.exists(), (path, *path.parents))]
            click.get_current_context().call_on_close(lambda: _remove_empty(absent))
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            raise ValueError(f"cannot write to --out {str(path)!r}: {error.strerror}") from None
        folder._check(names)
        return folder

    def refuse_input(self, name: str) -> None:
        place = self.path / name
        for given in self.inputs if place.exists() else ():
            if any(map(place.samefile, (given, *given.resolve().parents))):
                raise ValueError(
                    f"{str(place)!r} is an input, and this run would replace or remove it; choose "
                    "another --out"
                )

    def _check(self, names: Collection[str]) -> dict[str, str]:
        """The folder's own files, given that writing the ``names`` loses nothing else."""
        own = find_own(self.path)
        for name in (*names, *(name for name in self.family if name in own)):
            self.refuse_input(name)
            if name not in own and os.path.lexists(self.path / name):
                raise ValueError(
                    f"this run would replace {str(self.path / name)!r}, which gingham did not "
                    "write or which has changed since; move it, or choose another --out"
                )
        return own

    def write(self, writers: Mapping[str, Writer], then: Callable[[], None] = lambda: None) -> None:
        """Replace the named files only once all are written. ``then`` runs under the same lock."""
        self.path.mkdir(parents=True, exist_ok=True)
        with _raising_after() as held, _handling(_ENDINGS, _unwind), ExitStack() as drafts:
            new = {}
            for name, writer in writers.items():
                if os.path.lexists(self.path / name) and not (self.path / name).is_file():
                    self._check([name])
                draft = drafts.enter_context(replacing(self.path / name))
                with filling(draft, self.path / name) as file:
                    writer(file)
                new[name] = digest(draft)
            with self._locked(new, held):
                drafts.close()
                then()
            note(f"Wrote {', '.join(writers)} to {self.path}")

    @contextmanager
    def clearing(self) -> Iterator[None]:
        """For a run whose block puts a folder in place, and none of the family's files."""
        with _raising_after() as held, self._locked({}, held):
            yield

    @contextmanager
    def _locked(self, new: Mapping[str, str], held: list[int]) -> Iterator[None]:
        """The block puts files of the ``new`` digests in place. The family's others then go.

        To stop, or to let another run in, between two of these steps would leave a mixture.
        """
        from filelock import SoftFileLock  # It is slow to import.

        with (
            SoftFileLock(self.path / ".gingham.lock", timeout=600),
            _handling([*_ENDINGS, signal.SIGINT], held.append),
        ):
            own = self._check(new)
            write_manifest(self.path, own, new)
            yield
            for name in {*self.family} & own.keys() - new.keys():
                (self.path / name).unlink()
                del own[name]
            write_manifest(self.path, {**own, **new})


@contextmanager
def _raising_after() -> Iterator[list[int]]:
    """Yield a list for signals that must wait until the block has ended."""
    held: list[int] = []
    yield held
    for number in held:
        signal.raise_signal(number)


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _unwind(number: int) -> NoReturn:
    """End with the status that a shell gives for the signal, removing the drafts on the way."""
    raise SystemExit(128 + number)


@contextmanager
def _handling(numbers: Sequence[int], handle: Callable[[int], object]) -> Iterator[None]:
    """Signals that are ignored, as under nohup, stay so. Only the main thread may set handlers."""
    with ExitStack() as earlier:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                earlier.callback(signal.signal, number, handler)
                signal.signal(number, lambda number, _: handle(number))
        yield
