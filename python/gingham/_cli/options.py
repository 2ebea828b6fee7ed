"""The options that commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeAlias

import click

from gingham._cli.scheduler import scheduler_option
from gingham._methods.itemsets.query import DEFAULT_MAX_BYTES

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


class Setting(click.ParamType):  # type: ignore[type-arg]  # It is not generic in click 8.2.
    """A number, kept as an integer if it is typed as one, or one of a few words."""

    name = "number"

    def __init__(self, *words: str, percent: bool = False) -> None:
        self.words, self.percent = words, percent

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "|".join(("N", *self.words))

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip().lower()
        if text in self.words:
            return None if text == "none" else text
        try:
            if self.percent and text.endswith("%"):
                return float(text[:-1]) / 100
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
        except ValueError:
            self.fail(f"{value!r} is not {' or '.join(('a number', *self.words))}", param, ctx)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the full results to this folder.",
)

jobs_option = click.option(
    "--jobs", "n_jobs", type=int, metavar="N", help="Threads.  [default: all CPUs]"
)

max_time_option = click.option(
    "--max-time",
    type=float,
    metavar="SECONDS",
    help="After this long, end the search with its best so far.",
)

top_option = click.option(
    "--top", type=click.IntRange(min=0), default=15, metavar="N", help="Rows to print."
)

running_options = together(
    out_option,
    jobs_option,
    scheduler_option,
    max_time_option,
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="For the random choices. Mining makes none.",
    ),
)

enrichment_options = together(
    click.option(
        "--gene-sets",
        type=click.Path(path_type=Path),
        metavar="GMT",
        help="Test each co-cluster against these gene sets.",
    ),
    click.option(
        "--annotations",
        type=click.Path(path_type=Path),
        metavar="TABLE",
        help="Test each co-cluster against these traits of the samples: a table with their names, "
        "or for an AnnData some columns of obs, as in A,B.",
    ),
)

output_options = together(
    enrichment_options,
    click.option("--xlsx", is_flag=True, help="Add a workbook to the files of --out."),
    top_option,
)

result_options = together(
    output_options,
    click.option(
        "--stability", is_flag=True, help="Refit ten times, to see which co-clusters come back."
    ),
)

covariates_option = click.option(
    "--covariates",
    type=click.Path(path_type=Path),
    metavar="TABLE",
    help="Traits of the samples that should not be found, such as a batch. As for --annotations.",
)

min_support_option = click.option(
    "--min-support",
    type=Setting("auto", percent=True),
    default="auto",
    show_default=True,
    help="The fewest samples: a count (5) or a share (0.05 or 5%).",
)

tolerance_options = together(
    *(
        click.option(
            f"--{side}-tolerance",
            type=Setting(percent=True),
            default="0",
            help=f"The largest share of zeros in each {noun} of a block.",
        )
        for side, noun in (("row", "sample"), ("column", "feature"))
    )
)

max_bytes_option = click.option(
    "--max-bytes",
    type=Setting("none"),
    default=str(DEFAULT_MAX_BYTES),
    show_default=True,
    help="The most memory for the mined sets.",
)
