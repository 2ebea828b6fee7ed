"""Prints tables, and writes a run's files so that a failure leaves the earlier ones whole."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TextIO, TypeAlias

import click
import pandas as pd

from gingham._cli.messages import note
from gingham._files import writing
from gingham._readers.gmt import GeneSet
from gingham._results.biclusters import Biclusters, record_of
from gingham._results.enrichment import Enrichment, find_enrichment
from gingham._results.storage import to_json
from gingham._text import counted

Writer: TypeAlias = Callable[[TextIO], object]

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?!\d+(\.\d+)?$)|[\t\r]")
_MAX_DESCRIPTION = 50
_OWN_TABLES = ("feature_views.tsv", "sample_clusters.tsv")


def report(
    result: Biclusters,
    sets: list[GeneSet] | None,
    out: Path | None,
    top: int,
    tables: Mapping[str, pd.DataFrame] | None = None,
    details: Mapping[str, Sequence[object]] | None = None,
) -> None:
    """The end of every method's command: enrich, write the files and print the first rows.

    ``tables`` are the method's own files, by their names in ``_OWN_TABLES``. ``details`` are its
    own printed columns, with a value for each co-cluster.
    """
    enrichment = find_enrichment(record_of(result), sets) if sets else None
    if enrichment is not None:
        note(f"{enrichment.n_matched} of {enrichment.n_names} names matched the gene sets")
    if out is not None:
        _write_result(out, result, enrichment, tables or {})
    _print_result(result, enrichment, top, details or {})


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


def write_rows(header: Sequence[str], rows: Iterable[Iterable[object]], file: TextIO) -> None:
    """Write TSV in which a spreadsheet takes no name for a formula."""
    table = csv.writer(file, delimiter="\t", lineterminator="\n")
    table.writerow(header)
    table.writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )


def _frame_writer(frame: pd.DataFrame) -> Writer:
    return partial(write_rows, list(frame.columns), frame.itertuples(index=False))


def _write_result(
    folder: Path,
    result: Biclusters,
    enrichment: Enrichment | None,
    tables: Mapping[str, pd.DataFrame],
) -> None:
    terms = None if enrichment is None else enrichment.to_frame()
    if terms is not None:
        terms["genes"] = [",".join(map(str, genes)) for genes in terms["genes"]]
    writers: dict[str, Writer | None] = {
        "result.json": lambda file: file.write(to_json(record_of(result))),
        "biclusters.tsv": _frame_writer(result.summary().reset_index()),
        "members.tsv": _frame_writer(result.to_frame()),
        "enrichment.tsv": None if terms is None else _frame_writer(terms),
    }
    writers |= {
        name: _frame_writer(tables[name]) if name in tables else None for name in _OWN_TABLES
    }
    write_files(folder, writers)


def _print_result(
    result: Biclusters,
    enrichment: Enrichment | None,
    top: int,
    details: Mapping[str, Sequence[object]],
) -> None:
    """The first ``top`` biclusters: their sizes, their directions and their best terms."""
    summary = result[:top].summary()
    columns = {"#": summary.index, "samples": summary["n_rows"], "features": summary["n_columns"]}
    if summary["n_up"].any() or summary["n_down"].any():
        columns |= {"up": summary["n_up"], "down": summary["n_down"]}
    table = {title: [str(cell) for cell in cells] for title, cells in columns.items()}
    table |= {title: [str(cell) for cell in cells[:top]] for title, cells in details.items()}
    if enrichment is not None:
        best = enrichment.best().to_dict("index")
        terms = [best.get(at) for at in summary.index]
        table["q"] = [f"{term['q_value']:.0e}" if term else "-" for term in terms]
        table["best term"] = [
            _name_term(term["term"], term["description"]) if term else "-" for term in terms
        ]
    if len(summary):
        print_table(table, left=["best term"])
    if 0 < len(summary) < len(result):
        note(f"Showing {len(summary)} of {counted(len(result), 'bicluster')}; --top shows more")


def _name_term(term: object, description: str) -> str:
    """Many GMT files hold a link or a filler where the description belongs."""
    if "://" in description or description.lower() in ("", "na", str(term).lower()):
        return str(term)
    if len(description) > _MAX_DESCRIPTION:
        description = f"{description[: _MAX_DESCRIPTION - 3]}..."
    return f"{term} {description}"


def print_table(columns: Mapping[str, Sequence[str]], left: Sequence[str] = ()) -> None:
    """Print aligned columns. A user's text cannot send control codes to the terminal."""
    padded = []
    for title, cells in columns.items():
        texts = [text if text.isprintable() else repr(text) for text in (title, *cells)]
        pad, width = str.ljust if title in left else str.rjust, max(map(len, texts))
        padded.append([pad(text, width) for text in texts])
    for row in zip(*padded, strict=True):
        click.echo("  ".join(row).rstrip())
