"""The options that say how to read and prepare a file, and the reading of it."""

from pathlib import Path
from typing import Any, NamedTuple

import click

from gingham._cli.messages import note
from gingham._cli.options import together
from gingham._matrix import Matrix
from gingham._readers import FORMATS, read
from gingham._text import counted

_READING = ("format", "transpose", "header", "row_names", "decimal")


class Source(NamedTuple):
    matrix: Matrix
    record: dict[str, Any]
    """The file's name under ``file``, and the options that were given, as plain JSON values."""


reading_options = together(
    click.argument("file", type=click.Path(path_type=Path)),
    click.option("--transpose", is_flag=True, help="The file has its features (genes) in rows."),
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="By default .dat and .fimi files are FIMI, and others are tables.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option(
        "--row-names/--no-row-names", default=None, help="Whether the first column holds names."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark."),
)


def read_file(options: dict[str, Any]) -> Source:
    """Take the reading options out of ``options``, read the file, and say what it held.

    Any but ``file`` may be absent, so a source's record with its path reads the same matrix again.
    """
    path = options.pop("file")
    given = {name: options.pop(name, None) for name in _READING}
    given = {name: value for name, value in given.items() if value is not None}
    if not given.get("transpose"):
        given.pop("transpose", None)
    matrix = read(path, **given)
    note(f"Read {describe_shape(matrix)}")
    return Source(matrix, {"file": path.name, **given})


def describe_shape(matrix: Matrix) -> str:
    sides = zip(matrix.shape, ("sample", "feature"), strict=True)
    return " × ".join(counted(count, noun).replace(",", "") for count, noun in sides)
