"""``gingham report``."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
from click.core import ParameterSource

from gingham._analysis.comparison import is_fitted_matrix
from gingham._analysis.enrichment import Enrichment
from gingham._cli.folder import Folder
from gingham._cli.job import Job
from gingham._cli.messages import Command, note
from gingham._cli.options import enrichment_options, out_option
from gingham._cli.ownership import digest, find_own
from gingham._cli.reading import PREPARING, READING, find_result, reading_options
from gingham._io.files import naming
from gingham._report.shown import Shown
from gingham._results.export import unescape
from gingham._results.storage import read_record


@click.command(cls=Command)
@click.argument("result", type=click.Path(path_type=Path))
@reading_options
@enrichment_options
@out_option
def report(result: Path, **options: Any) -> None:
    """Rebuild report.html from a saved RESULT and its data FILE.

    RESULT is a result.json, or the folder that holds one. FILE is read and prepared as it was for
    the fit, unless options say otherwise, and its tests are kept. To draw the activities by
    trait, give --annotations again. The page goes beside RESULT, or to --out.
    """
    from gingham._report.page import render  # It loads matplotlib, which is slow.

    saved = find_result(result)
    record, source_of = read_record(saved), click.get_current_context().get_parameter_source
    inputs = [saved, options["file"], options["gene_sets"], options["annotations"]]
    folder = Folder.claim(options["out"] or saved.parent, ["report.html"], (), inputs)
    if (held := find_own(folder.path).get("result.json")) and held != digest(saved):
        raise ValueError(
            f"{str(folder.path / 'result.json')!r} is another result, which the page would not "
            "match; choose another --out"
        )
    # A run that says nothing of it did not transpose.
    fitted = {"transpose": False} | record.origin.source if record.origin.source else {}
    for name in {*READING, *PREPARING} & fitted.keys():
        if source_of(name) is ParameterSource.DEFAULT:
            options[name] = fitted[name]
    job = Job.start(options | {"out": None}, keeps_text="categories" in record.origin.source)
    if not is_fitted_matrix(record, job.matrix):
        shape = f"{len(record.rows.names)} × {len(record.columns.names)}"
        raise ValueError(
            f"the file does not give the {shape} matrix that was fitted; give the same file, and "
            "any options that it was read with, such as --transpose"
        )
    findings = job.test(record)
    own = find_own(saved.parent) if saved.name == "result.json" else {}
    if findings.terms is None and "enrichment.tsv" in own:
        findings = findings._replace(terms=_read_terms(saved.with_name("enrichment.tsv")))
    if job.sheet is None and "annotations.tsv" in own:
        findings = findings._replace(labels=_read_terms(saved.with_name("annotations.tsv")))
    if job.sheet is None and "associations.tsv" in own:
        table = _read_table(saved.with_name("associations.tsv"), ["trait", "level"], ["effect"])
        levels = pd.Series([level or None for level in table["level"]], dtype=object)
        findings = findings._replace(associations=table.assign(level=levels))
    page = render(record, Shown(job.matrix), findings)
    folder.write({"report.html": lambda file: file.write(page)})


def _read_terms(path: Path) -> Enrichment:
    """How many names matched is not kept."""
    table = _read_table(path, ["term", "description"], ["overlap", "term_size", "fold_enrichment"])
    return Enrichment(table, "columns", n_names=0, n_matched=0)


def _read_table(path: Path, texts: list[str], numbers: list[str]) -> pd.DataFrame:
    """What the fit's own run found."""
    numbers = ["bicluster", "q_value", *numbers]
    with naming(path):
        converters = dict.fromkeys(texts, unescape)
        table = pd.read_csv(
            path, sep="\t", usecols=[*texts, *numbers], converters=converters, na_filter=False
        )
        table[numbers] = table[numbers].apply(pd.to_numeric)
    note(f"Took the tests from {path.name}")
    return table
