"""``gingham demo``."""

from pathlib import Path

import click

import gingham
from gingham._cli.messages import Command, note
from gingham._cli.options import describe_shape, jobs_option, out_option
from gingham._cli.output import report

_N_BLOCKS = 5


@click.command(cls=Command, context_settings={"show_default": True})
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For the noise.")
@out_option
@jobs_option
def demo(seed: int, n_jobs: int | None, out: Path | None) -> None:
    """Hide overlapping blocks in noise, and find them again."""
    X, truth = gingham.datasets.make_overlapping_blocks(n_clusters=_N_BLOCKS, random_state=seed)
    note(
        f"Hid {_N_BLOCKS} overlapping blocks of {truth[0].shape[0]} × {truth[0].shape[1]} cells "
        f"in a shuffled, noisy matrix of {describe_shape(gingham.Matrix(X))}"
    )
    # The generated rows already share one scale, so they need no normalising.
    model = gingham.ItemsetBiclustering(normalize=None, n_clusters=_N_BLOCKS, n_jobs=n_jobs).fit(X)
    note(f"Kept the best {model.n_clusters_} of {model.n_itemsets_:,} closed itemsets")
    report(model.result_, None, out, top=_N_BLOCKS)
    score = gingham.metrics.ce_score(model, truth)
    click.echo(f"Agreement with the hidden blocks (CE, where 1 is exact): {score:.2f}")
    note("Next, try your own table: gingham itemsets FILE --out results")
