"""Prints tables."""

from collections.abc import Mapping, Sequence

import click


def print_table(columns: Mapping[str, Sequence[str]], left: Sequence[str] = ()) -> None:
    """Print aligned columns. A user's text cannot send control codes to the terminal."""
    padded = []
    for title, cells in columns.items():
        texts = [text if text.isprintable() else repr(text) for text in (title, *cells)]
        pad, width = str.ljust if title in left else str.rjust, max(map(len, texts))
        padded.append([pad(text, width) for text in texts])
    for row in zip(*padded, strict=True):
        click.echo("  ".join(row).rstrip())


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."
