"""What every method's command does around its fit: read, enrich, write and print."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gingham._analysis.enrichment import (
    Enrichment,
    choose_axis,
    find_enrichment,
    find_labels,
    name_term,
)
from gingham._analysis.labels import as_label_sets
from gingham._cli.folder import Folder, Writer
from gingham._cli.messages import note
from gingham._cli.output import print_table
from gingham._cli.ownership import RESULT_FILES
from gingham._cli.reading import Source, read_file
from gingham._cli.scheduler import connect
from gingham._data.matrix import Matrix
from gingham._io.items.gmt import GeneSet, as_gene_sets
from gingham._results.biclusters import Biclusters, from_record, record_of
from gingham._results.export import find_unfit_for_gmt, write_gmt, write_table, write_workbook
from gingham._results.record import Record
from gingham._results.storage import to_json
from gingham._util.errors import DataWarning, warn
from gingham._util.extras import require
from gingham._util.wording import counted, format_detail, shown

if TYPE_CHECKING:
    from distributed import Client

_MAX_TERM = 62
_USUAL_FILES = ("report.html", "result.json", "biclusters.tsv", "members.tsv", "biclusters.gmt")


@dataclass
class Job:
    source: Source
    out: Folder | None
    top: int = 0
    xlsx: bool = False
    gene_sets: list[GeneSet] = field(default_factory=list)
    client: Client | None = None
    labels: list[GeneSet] = field(default_factory=list)

    @classmethod
    def start(cls, options: dict[str, Any], tables: Sequence[str] = ()) -> Job:
        """Take the shared options out of ``options``. What can fail does so now, before the fit.

        ``tables`` are the names of the method's own.
        """
        out, xlsx, top = options.pop("out"), options.pop("xlsx", False), options.pop("top", 0)
        if xlsx and out is None:
            raise ValueError("--xlsx needs --out, to say where the workbook goes")
        if xlsx:
            require("openpyxl", "excel", "--xlsx")
        gene_sets, annotations = options.pop("gene_sets"), options.pop("annotations")
        wanted = {"enrichment.tsv": gene_sets, "annotations.tsv": annotations, "result.xlsx": xlsx}
        names = [*(name for name in wanted if wanted[name]), *(f"{name}.tsv" for name in tables)]
        inputs = [options["file"], gene_sets, annotations, options.get("covariates")]
        folder = claim_for_result(out, names, inputs)
        sets = [] if gene_sets is None else as_gene_sets(gene_sets)
        client = connect(options.pop("scheduler", None))
        job = cls(read_file(options), folder, top, xlsx, sets, client)
        if sets:
            choose_axis(job.matrix.row_names, job.matrix.column_names, sets, None)
        if annotations is not None:
            job.labels = as_label_sets(annotations, job.matrix.row_names)
        return job

    @property
    def matrix(self) -> Matrix:
        return self.source.matrix

    def enrich(self, record: Record) -> tuple[Enrichment | None, Enrichment | None]:
        """By the gene sets, and by the samples' labels."""
        terms = find_enrichment(record, self.gene_sets) if self.gene_sets else None
        labels = find_labels(record, self.labels) if self.labels else None
        for found, what in ((terms, "gene sets"), (labels, "annotations")):
            if found is not None:
                note(f"{found.n_matched} of {found.n_names} names matched the {what}")
        return terms, labels

    def finish(
        self,
        result: Biclusters,
        tables: Mapping[str, pd.DataFrame] | None = None,
        print_first: Callable[[], None] = lambda: None,
        score_title: str | None = None,
    ) -> None:
        """Write the files, with the method's own ``tables``, and then print the first rows.

        In that order, a closed stdout loses no result. Scores are printed under a ``score_title``.
        """
        record = record_of(result)
        record = replace(record, origin=replace(record.origin, source=self.source.record))
        terms, labels = self.enrich(record)
        if self.out is not None:
            self.out.write(self._writers(record, terms, labels, tables or {}))
        print_first()
        _print_result(result, terms, labels, self.top, score_title)

    def _writers(
        self,
        record: Record,
        terms: Enrichment | None,
        labels: Enrichment | None,
        own: Mapping[str, pd.DataFrame],
    ) -> dict[str, Writer]:
        from gingham._report.page import render  # It loads matplotlib, which is slow.

        result = from_record(record)
        tables = {"biclusters": result.summary().reset_index(), "members": result.to_frame(), **own}
        for name, found in (("enrichment", terms), ("annotations", labels)):
            if found is not None:
                table = found.to_frame()
                tables[name] = table.assign(
                    members=[",".join(map(str, names)) for names in table["members"]]
                )
        writers: dict[str, Writer] = {
            "report.html": lambda file: file.write(render(record, self.matrix, terms, labels)),
            "result.json": lambda file: file.write(to_json(record)),
        }
        writers |= {f"{name}.tsv": partial(write_table, table) for name, table in tables.items()}
        if (unfit := find_unfit_for_gmt(record.columns)) is None:
            writers["biclusters.gmt"] = partial(write_gmt, record.columns, record.describe_each())
        else:
            warn(
                DataWarning,
                f"left out biclusters.gmt, since that format cannot hold the name {shown(unfit)}",
            )
        if self.xlsx:
            writers["result.xlsx"] = lambda file: write_workbook(tables, file.buffer)
        return writers


def claim_for_result(
    out: Path | None, more: Sequence[str] = (), inputs: Iterable[Path | None] = ()
) -> Folder | None:
    return None if out is None else Folder.claim(out, [*_USUAL_FILES, *more], RESULT_FILES, inputs)


def _print_result(
    result: Biclusters,
    terms: Enrichment | None,
    labels: Enrichment | None,
    top: int,
    score_title: str | None,
) -> None:
    """The first ``top`` co-clusters: their sizes, their directions and their best terms."""
    summary = result[:top].summary()
    columns = {"#": summary.index, "samples": summary["n_rows"], "features": summary["n_columns"]}
    if summary["n_up"].any() or summary["n_down"].any():
        columns |= {"up": summary["n_up"], "down": summary["n_down"]}
    table = {title: [str(cell) for cell in cells] for title, cells in columns.items()}
    for title, cells in record_of(result[:top]).details.table.items():
        table[title] = [*map(format_detail, cells)]
    if score_title is not None:
        table[score_title] = [f"{score:,.0f}" for score in summary["score"]]
    for found, q_title, title in ((labels, "label q", "best label"), (terms, "q", "best term")):
        if found is not None:
            best = found.best().to_dict("index")
            own = [best.get(at) for at in summary.index]
            table[q_title] = [f"{term['q_value']:.0e}" if term else "-" for term in own]
            names = [name_term(term["term"], term["description"]) if term else "-" for term in own]
            table[title] = [
                name if len(name) <= _MAX_TERM else f"{name[: _MAX_TERM - 3]}..." for name in names
            ]
    if len(summary):
        print_table(table, left=["best label", "best term"])
    if 0 < len(summary) < len(result):
        note(f"Showing {len(summary)} of {counted(len(result), 'co-cluster')}; --top shows more")
