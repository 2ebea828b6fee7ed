"""What every method's command does around its fit: read, enrich, write and print."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gingham._analysis.enrichment import (
    choose_axis,
)
from gingham._analysis.findings import Findings, gather_findings
from gingham._analysis.traits import MAX_Q, Trait, check_testable, list_traits
from gingham._cli.folder import Folder
from gingham._cli.messages import is_terminal, note
from gingham._cli.ownership import RESULT_FILES
from gingham._cli.reading import Source, find_traits, open_on_workers, read_file
from gingham._cli.scheduler import connect
from gingham._cli.tables import list_writers, print_result
from gingham._data.matrix import Matrix
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._io.items.gmt import GeneSet, as_gene_sets
from gingham._io.traits import as_traits
from gingham._report.shown import Shown, sample_rows_to_show
from gingham._results.biclusters import record_of
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._util.errors import DataWarning, muting
from gingham._util.extras import require

if TYPE_CHECKING:
    from distributed import Client
from gingham._util.wording import counted

_USUAL_FILES = (
    *("report.html", "result.json", "biclusters.gmt"),
    *("biclusters.tsv", "members.tsv", "activities.tsv", "weights.tsv"),
)


@dataclass
class Job:
    source: Source
    out: Folder | None
    top: int = 0
    xlsx: bool = False
    gene_sets: list[GeneSet] = field(default_factory=list)
    client: Client | None = None
    # The samples' traits, from --annotations.
    sheet: pd.DataFrame | None = None
    traits: list[Trait] = field(default_factory=list)
    wants_stability: bool = False

    @classmethod
    def start(
        cls,
        options: dict[str, Any],
        tables: Sequence[str] = (),
        inputs: Sequence[Path] = (),
        features: Names | None = None,
        *,
        fits_in_blocks: bool = False,
        keeps_text: bool = False,
    ) -> Job:
        """Take the shared options out of ``options``. What can fail does so now, before the fit.

        ``tables`` are the names of the method's own, and ``inputs`` any files of the command's own.
        ``features`` and ``keeps_text`` are as for ``read_file``. If the method ``fits_in_blocks``,
        a cluster may read the file itself.
        """
        out, xlsx, top = options.pop("out"), options.pop("xlsx", False), options.pop("top", 0)
        if xlsx and out is None:
            raise ValueError("--xlsx needs --out, to say where the workbook goes")
        if xlsx:
            require("openpyxl", "excel", "--xlsx")
        file, gene_sets, annotations = (
            options["file"],
            options.pop("gene_sets"),
            options.pop("annotations"),
        )
        wanted = {"enrichment.tsv": gene_sets, "result.xlsx": xlsx}
        wanted |= dict.fromkeys(("annotations.tsv", "associations.tsv"), annotations)
        names = [*(name for name in wanted if wanted[name]), *(f"{name}.tsv" for name in tables)]
        folder = claim_for_result(
            out, names, [file, gene_sets, annotations, options.get("covariates"), *inputs]
        )
        sets = [] if gene_sets is None else as_gene_sets(gene_sets)
        client = connect(options.pop("scheduler", None))
        source = open_on_workers(options, client) if client and fits_in_blocks else None
        job = cls(
            source or read_file(options, features, keeps_text=keeps_text),
            folder,
            top,
            xlsx,
            sets,
            client,
        )
        job.wants_stability = options.pop("stability", False)
        if sets:
            choose_axis(job.source.matrix.row_names, job.source.matrix.column_names, sets, None)
        if annotations is not None:
            job.sheet = as_traits(
                find_traits(annotations, file), job.source.matrix.row_names, "annotation"
            )
            job.traits = list_traits(job.sheet)
            check_testable(job.traits)
        return job

    @property
    def matrix(self) -> Matrix:
        assert isinstance(self.source.matrix, Matrix)
        return self.source.matrix

    def test(self, record: Record) -> Findings:
        """Against the gene sets, and against the samples' traits."""
        findings = gather_findings(record, self.gene_sets, self.sheet, self.traits)
        if (terms := findings.terms) is not None:
            note(f"{terms.n_matched} of {terms.n_names} names matched the gene sets")
        if self.sheet is not None:
            note(
                f"{len(self.sheet)} of {self.source.matrix.shape[0]} names matched the annotations"
            )
        tests = findings.associations
        if tests is not None and len(tests) and tests["q_value"].min() > MAX_Q:
            best = tests.sort_values("p_value", kind="stable").iloc[0]
            note(
                f"No trait is significant, allowing for {counted(len(tests), 'test')}. The nearest "
                f"is {best['trait']} with co-cluster {best['bicluster']} (p {best['p_value']:.2g}, "
                f"q {best['q_value']:.2g})"
            )
        return findings

    def finish(
        self,
        fitted: Any,
        tables: Mapping[str, pd.DataFrame] | None = None,
        print_first: Callable[[], None] = lambda: None,
        score_title: str | None = None,
    ) -> None:
        """Write an estimator's or a result's files, with its own ``tables``, and print its start.

        In that order, a closed stdout loses no result. Scores are printed under a ``score_title``.
        """
        record = record_of(fitted)
        record = replace(record, origin=replace(record.origin, source=self.source.record))
        if record.scoring is not None:
            fields = record.scoring.fields | {"preparation": self.source.preparation}
            record = replace(record, scoring=replace(record.scoring, fields=fields))
        if self.wants_stability:
            record = replace(record, stability=self._find_stability(fitted, record.origin.seed))
        findings = self.test(record)
        if self.out is not None:
            shown = self._choose_shown(record)
            self.out.write(list_writers(record, shown, findings, tables or {}, self.xlsx))
        print_first()
        print_result(record, findings, self.top, score_title)

    def _choose_shown(self, record: Record) -> Shown:
        if isinstance(matrix := self.source.matrix, Matrix):
            return Shown(matrix)
        from gingham._runtime.rounds import gather_rows

        rows = sample_rows_to_show(record)
        return Shown(gather_rows(matrix, rows, Call(client=self.client)), rows)

    def _find_stability(self, estimator: Any, seed: int | None) -> Floats:
        from gingham._analysis.stability import stability  # It loads scikit-learn, which is slow.

        note("Refitting 10 times, each on 80% of the samples, to see what comes back")
        estimator.set_params(verbose=0)
        # Each refit would repeat what the fit has said.
        with muting(DataWarning):
            matches = stability(
                estimator, self.matrix, random_state=seed or 0, verbose=is_terminal()
            )
        return matches["mean"].to_numpy()


def claim_for_result(
    out: Path | None, more: Sequence[str] = (), inputs: Iterable[Path | None] = ()
) -> Folder | None:
    return None if out is None else Folder.claim(out, [*_USUAL_FILES, *more], RESULT_FILES, inputs)
