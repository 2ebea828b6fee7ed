"""``gingham demo``."""

from pathlib import Path

import click

import gingham
from gingham._cli.commands.overlap import report_layers
from gingham._cli.job import Job, claim_for_result
from gingham._cli.messages import Command, note
from gingham._cli.options import jobs_option, out_option
from gingham._cli.reading import Source

_N_BLOCKS = 5


@click.command(cls=Command, context_settings={"show_default": True})
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For the noise.")
@out_option
@jobs_option
def demo(seed: int, n_jobs: int | None, out: Path | None) -> None:
    """Hide overlapping blocks in noise, and find them again without being told how many."""
    folder = claim_for_result(out)
    X, truth = gingham.datasets.make_overlapping_blocks(
        n_clusters=_N_BLOCKS, signal=2, random_state=seed
    )
    n_rows, n_columns = truth[0].shape
    note(
        f"Hid {_N_BLOCKS} overlapping blocks of {n_rows} samples × {n_columns} features "
        f"in a noisy matrix of {X.shape[0]} × {X.shape[1]}"
    )
    model = gingham.OverlappingCoclustering(random_state=seed, n_jobs=n_jobs).fit(X)
    report_layers(model, Job(Source(gingham.Matrix(X), {}), folder, top=2 * _N_BLOCKS))
    score = gingham.metrics.ce_score(model, truth)
    click.echo(f"Agreement with the hidden blocks (1 is exact): {score:.2f}")
    note("Next, try your own table: gingham overlap FILE --out results")
