"""``gingham rules``."""

from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from gingham._cli.folder import Folder
from gingham._cli.messages import Command, is_terminal, note
from gingham._cli.options import (
    Decorator,
    Setting,
    jobs_option,
    max_bytes_option,
    max_time_option,
    min_support_option,
    out_option,
    top_option,
)
from gingham._cli.output import print_table, shorten
from gingham._cli.ownership import RESULT_FILES
from gingham._cli.reading import file_options, read_file
from gingham._data.matrix import as_matrix
from gingham._methods.itemsets.association import association_rules
from gingham._methods.itemsets.rules import Rules, searched_of, spell_rules
from gingham._results.export import write_table
from gingham._util.wording import counted, format_q

_FILES = ("report.html", "rules.tsv", "items.tsv")
_MAX_ANTECEDENT, _MAX_CONSEQUENT = 56, 28


def _items_option(flag: str, help: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="ITEM", help=f"{help} Repeat it for several.")


@click.command(cls=Command, context_settings={"show_default": True})
@file_options
@min_support_option
@click.option(
    "--min-confidence",
    type=Setting(percent=True),
    default="0",
    help="The least share of the baskets with a rule's first items that have its last.",
)
@click.option("--max-size", type=int, metavar="N", help="The most items in a rule.")
@_items_option("--consequent", "Only rules that lead to this item.")
@_items_option("--require", "Only rules with this item, on either side.")
@_items_option("--forbid", "Only rules without this item.")
@click.option(
    "--max-q", type=Setting("none"), default="0.05", help="The largest corrected p-value."
)
@click.option("--redundant", is_flag=True, help="Keep rules that a shorter one does as well as.")
@max_bytes_option
@top_option
@out_option
@jobs_option
@max_time_option
def rules(out: Path | None, top: int, **options: Any) -> None:
    """Find which items are bought with which others.

    FILE lists baskets, is an export of orders (--format long), or is a table of zeros and ones or
    of quantities. It needs no threshold, and leaves out the rules that chance explains.
    """
    folder = None if out is None else Folder.claim(out, _FILES, RESULT_FILES, [options["file"]])
    source = read_file(options)
    found = association_rules(as_matrix(source.matrix), **options, verbose=is_terminal())
    note(f"Found {counted(len(found), 'rule')} (support {found.min_support})")
    if folder is not None:
        from gingham._report.rules import render_rules  # Its package loads matplotlib.

        settings = {name: value for name, value in options.items() if name != "n_jobs"}
        page = render_rules(found, source.record["file"], settings)
        tables = {"rules.tsv": spell_rules(found), "items.tsv": _tabulate_items(found)}
        writers = {name: partial(write_table, table) for name, table in tables.items()}
        folder.write({"report.html": lambda file: file.write(page), **writers})
    _print_rules(found[:top])
    if 0 < top < len(found):
        note(f"Showing {top} of {counted(len(found), 'rule')}; --top shows more")


def _tabulate_items(found: Rules) -> pd.DataFrame:
    searched, width = searched_of(found), len(found.column_names)
    n_rules = np.bincount(np.r_[found.indices, found.consequents], minlength=width)
    counts = searched.item_supports.astype(np.int64)
    table = {"item": [*found.column_names], "count": counts, "support": counts / searched.n_rows}
    return pd.DataFrame(table | {"n_rules": n_rules}).sort_values(
        "count", ascending=False, kind="stable"
    )


def _print_rules(first: Rules) -> None:
    if len(spelt := spell_rules(first)):
        table = {
            "with": [shorten(text, _MAX_ANTECEDENT) for text in spelt["antecedent"]],
            "also": [shorten(text, _MAX_CONSEQUENT) for text in spelt["consequent"]],
            "baskets": [f"{count:,}" for count in spelt["count"]],
            "confidence": [f"{share:.0%}" for share in spelt["confidence"]],
            "lift": [f"{lift:,.1f}" for lift in spelt["lift"]],
            "q": [format_q(q) for q in spelt["q_value"]],
        }
        print_table(table, left=["with", "also"])
