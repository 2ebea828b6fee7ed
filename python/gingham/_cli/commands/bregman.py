"""``gingham bregman``."""

from typing import Any

import click

import gingham
from gingham._cli.job import Job
from gingham._cli.messages import Command, is_terminal, note
from gingham._cli.options import (
    Setting,
    result_options,
    running_options,
)
from gingham._cli.reading import reading_options
from gingham._data.divergences import DIVERGENCES
from gingham._util.wording import counted


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@click.option("-k", "--n-row-clusters", type=Setting("auto"), default="auto", help="Of samples.")
@click.option(
    "-l", "--n-column-clusters", type=Setting("auto"), default="auto", help="Of features."
)
@click.option(
    "--divergence",
    type=click.Choice(["auto", *DIVERGENCES], case_sensitive=False),
    default="auto",
    help="The loss: for any numbers, for counts, for positive intensities, or for 0 to 1.",
)
@click.option(
    "--basis",
    type=Setting("auto"),
    default="auto",
    help="The means to preserve, 1 to 6. 2 is each block's; 5 adds each row's and column's.",
)
@click.option("--temperature", type=Setting("auto"), default="auto", help="0 gives hard clusters.")
@click.option(
    "--threshold",
    type=Setting(percent=True),
    default="0.1",
    help="The least membership that puts a sample or feature in a co-cluster.",
)
@click.option(
    "--init",
    type=click.Choice(["auto", "kmeans", "spectral", "random"], case_sensitive=False),
    default="auto",
    help="The kind of start.",
)
@click.option("--n-init", type=int, default=10, metavar="N", help="How many starts.")
@click.option("--max-iter", type=int, default=300, metavar="N", help="The most iterations.")
@click.option(
    "--stop",
    type=click.Choice(["memberships", "objective"], case_sensitive=False),
    default="memberships",
    help="Stop when this changes by at most --tol.",
)
@click.option("--tol", type=float, default=1e-4, metavar="N", help="The share that may change.")
@result_options
@running_options
def bregman(seed: int, **options: Any) -> None:
    """Cluster samples and features together, with soft memberships.

    Each co-cluster is one cluster of samples on one cluster of features. They are ranked by how
    far they stand out.
    """
    job = Job.start(options, fits_in_blocks=True)
    model = gingham.BregmanCoclustering(**options, random_state=seed, verbose=is_terminal())
    model.fit(job.source.matrix, client=job.client)
    if "auto" in (model.divergence, model.basis):
        kind = " for these counts or intensities" * (
            model.divergence == "auto" and model.divergence_ == "kl"
        )
        note(f"Chose --divergence {model.divergence_} --basis {model.basis_}{kind}")
    note(
        f"Fitted {model.n_row_clusters_} × {model.n_column_clusters_} clusters in "
        f"{counted(model.n_iter_, 'iteration')} (inertia {model.inertia_:.4g}, temperatures "
        f"{model.temperature_[0]:.3g} and {model.temperature_[1]:.3g})"
    )
    if (distinct := model.n_distinct_clusters_) != (
        model.n_row_clusters_,
        model.n_column_clusters_,
    ):
        note(
            f"Only {distinct[0]} × {distinct[1]} of them are clearly distinct; the rest are empty, "
            "or hard to tell from noise"
        )
    job.finish(model)
