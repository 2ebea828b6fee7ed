"""The ``gingham`` command. Results go to stdout and ``--out``; all else goes to stderr."""

import click

from gingham._cli.commands.apply import apply
from gingham._cli.commands.bregman import bregman
from gingham._cli.commands.demo import demo
from gingham._cli.commands.info import info
from gingham._cli.commands.itemsets import itemsets
from gingham._cli.commands.mine import mine
from gingham._cli.commands.overlap import overlap
from gingham._cli.commands.partition import partition
from gingham._cli.commands.report import report
from gingham._cli.commands.rules import rules
from gingham._core import __version__


@click.group(
    commands=[overlap, itemsets, bregman, partition, apply, rules, mine, info, report, demo]
)
@click.help_option("-h", "--help")
@click.version_option(__version__, prog_name="gingham")
def main() -> None:
    """Find overlapping co-clusters: groups of rows that behave alike on groups of columns.

    Rows are samples and columns are features. For a file with genes in its rows, add --transpose.
    """
