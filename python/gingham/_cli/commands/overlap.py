"""``gingham overlap``."""

from __future__ import annotations

from typing import Any

import click

import gingham
from gingham._cli.job import Job
from gingham._cli.messages import Command, is_terminal, note
from gingham._cli.options import (
    Setting,
    covariates_option,
    result_options,
    running_options,
)
from gingham._cli.reading import find_traits, reading_options
from gingham._io.formats import FORMATS
from gingham._methods.overlap.settings import DIVERGENCES, OVERLAPS, PATTERNS
from gingham._util.wording import counted

_KINDS = {
    "euclidean": "plain numbers",
    "log-normal": "skewed intensities, and took their logarithms",
    "kl": "counts, and allowed for each sample's depth",
    "bernoulli": "0/1 data",
}
_HOW_THEY_MEET = {
    "add": "where they overlap, their effects add up",
    "replace": "where they overlap, a value comes from just one of them",
    "partition-rows": "each sample is listed only in its strongest",
    "partition-columns": "each feature is listed only in its strongest",
}


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@click.option("-k", "--n-clusters", type=Setting("auto"), default="auto", help="An upper limit.")
@click.option(
    "--pattern",
    type=click.Choice(["auto", *PATTERNS], case_sensitive=False),
    default=["auto"],
    multiple=True,
    help="What a co-cluster may add to its cells. Repeat it to allow several.",
)
@click.option(
    "--divergence",
    type=click.Choice(["auto", *DIVERGENCES], case_sensitive=False),
    default="auto",
    help="The kind of values: any numbers, skewed intensities, counts, or 0/1 data.",
)
@covariates_option
@click.option(
    "--overlap",
    type=click.Choice(OVERLAPS, case_sensitive=False),
    default="auto",
    help="What happens to a cell in several co-clusters.",
)
@click.option("--n-init", type=int, default=1, metavar="N", help="How many independent searches.")
@result_options
@running_options
def overlap(seed: int, **options: Any) -> None:
    """Find overlapping co-clusters, with nothing to tune. Start here.

    Give it the data as they are: it recognises counts, intensities and 0/1 data. It chooses how
    many co-clusters there are, lists the most distinct first, and finds none in noise.
    """
    file, job = options["file"], Job.start(options, fits_in_blocks=True)
    covariates = (given := options.pop("covariates")) and find_traits(given, file)
    verbose = is_terminal()
    model = gingham.OverlappingCoclustering(**options, random_state=seed, verbose=verbose)
    report_layers(model.fit(job.source.matrix, covariates=covariates, client=job.client), job)


def report_layers(model: gingham.OverlappingCoclustering, job: Job) -> None:
    note(f"Treated the values as {_KINDS[model.divergence_]} (--divergence {model.divergence_})")
    if covariates := model.result_.fitted.get("covariates"):
        note(f"Allowed for the covariates {covariates}")
    how = f"; {_HOW_THEY_MEET[model.overlap_]}" if model.n_clusters_ > 1 else ""
    note(f"Found {counted(model.n_clusters_, 'co-cluster')}{how}")
    job.finish(model, score_title="bits")
    if job.source.format in [
        FORMATS[name] for name in ("basket", "fimi", "long")
    ] and model.divergence_ in ("bernoulli", "kl"):
        note("To see which items are bought with which others, try gingham rules")
