"""Prints tables, and writes a run's files so that a failure leaves the earlier ones whole."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO, TypeAlias

import click

from gingham._cli.messages import note
from gingham._files import writing

Writer: TypeAlias = Callable[[TextIO], object]


def write_files(folder: Path, writers: Mapping[str, Writer | None]) -> None:
    """Replace the named files only once all are written. None removes an earlier run's file."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {name: writer for name, writer in writers.items() if writer is not None}
    with ExitStack() as drafts:
        for name, writer in wanted.items():
            file = drafts.enter_context(writing(folder / name))
            writer(file)
            file.flush()
    for name in writers.keys() - wanted.keys():
        (folder / name).unlink(missing_ok=True)
    note(f"Wrote {', '.join(wanted)} to {folder}")


def print_table(columns: Mapping[str, Sequence[str]], left: Sequence[str] = ()) -> None:
    """Print aligned columns. A user's text cannot send control codes to the terminal."""
    padded = []
    for title, cells in columns.items():
        texts = [text if text.isprintable() else repr(text) for text in (title, *cells)]
        pad, width = str.ljust if title in left else str.rjust, max(map(len, texts))
        padded.append([pad(text, width) for text in texts])
    for row in zip(*padded, strict=True):
        click.echo("  ".join(row).rstrip())
