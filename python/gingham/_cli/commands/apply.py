"""``gingham apply``."""

from pathlib import Path
from typing import Any

import click

from gingham._cli.job import Job
from gingham._cli.messages import Command, note
from gingham._cli.options import covariates_option, jobs_option, out_option, output_options
from gingham._cli.reading import file_options, find_result, find_traits
from gingham._results.biclusters import load


@click.command(cls=Command, context_settings={"show_default": True})
@click.argument("result", type=click.Path(path_type=Path))
@file_options
@covariates_option
@output_options
@out_option
@jobs_option
def apply(result: Path, n_jobs: int | None, **options: Any) -> None:
    """Score the samples of a new FILE with the co-clusters of a saved RESULT.

    RESULT is a result.json from gingham overlap, or the folder that holds one. Features are matched
    by name, so FILE may have them in rows or in columns. It is prepared as the fitted file was.
    """
    from gingham._analysis.apply import (
        apply as apply_result,  # It loads scikit-learn, which is slow.
    )

    fitted, file = load(saved := find_result(result)), options["file"]
    job = Job.start(options, inputs=[saved], features=fitted.column_names)
    covariates = (given := options["covariates"]) and find_traits(given, file)
    if covariates is None and (described := fitted.fitted.get("covariates")):
        note(
            f"Warning: the fit allowed for {described}; without --covariates, these samples "
            "count as average"
        )
    applied = apply_result(fitted, job.matrix, covariates=covariates, n_jobs=n_jobs)
    note(f"Scored them with the co-clusters of {saved}")
    job.finish(applied)
