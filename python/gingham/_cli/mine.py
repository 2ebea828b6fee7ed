"""``gingham mine``."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy import sparse

from gingham._cells import to_pattern
from gingham._cli.messages import Command, note
from gingham._cli.options import (
    max_bytes_option,
    min_support_option,
    read_file,
    reading_options,
    running_options,
)
from gingham._cli.output import write_files, write_rows
from gingham._engine import running
from gingham._errors import warn
from gingham._itemsets.mining import (
    Itemsets,
    as_ones,
    closed_itemsets,
    count_closed_itemsets,
    count_support,
)
from gingham._itemsets.thresholds import choose_thresholds, explain_nothing_found
from gingham._matrix import as_matrix
from gingham._parameters import check_integer, is_auto
from gingham._text import counted
from gingham._values import take_spans

# An automatic support aims at a list that a person can still search.
_MAX_AUTO_SETS = 10_000
_SETS_AT_ONCE = 1 << 14


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@min_support_option
@click.option("--min-size", type=int, default=1, metavar="N", help="The fewest items.")
@click.option("--count", is_flag=True, help="Print how many sets there are, and store none.")
@max_bytes_option
@running_options
def mine(
    min_support: Any,
    min_size: int,
    count: bool,
    max_bytes: int | None,
    out: Path | None,
    n_jobs: int | None,
    seed: int,
    **options: Any,
) -> None:
    """List the closed itemsets of transactions.

    FILE is a FIMI file or a table of zeros and ones. Each line of output is a set's items and
    then its support in brackets, most frequent first. With --out they go to itemsets.tsv instead.
    """
    if count and out is not None:
        raise click.UsageError("--count stores no sets, so there is nothing for --out to write")
    check_integer("min_size", min_size)
    matrix = as_ones(as_matrix(read_file(options)))
    ones, verbose = sparse.csr_array(matrix.values), sys.stderr.isatty()
    if is_auto(min_support):
        with running("choosing the support", n_jobs, verbose=0) as runner:
            support, _ = choose_thresholds(
                ones, to_pattern(ones), None, min_size, _MAX_AUTO_SETS, runner
            )
    else:
        support = count_support(min_support, matrix.shape[0])

    if count:
        n_sets = count_closed_itemsets(matrix, support, min_size, n_jobs=n_jobs, verbose=verbose)
    else:
        sets = closed_itemsets(
            matrix, support, min_size, max_bytes=max_bytes, n_jobs=n_jobs, verbose=verbose
        )
        n_sets = len(sets)
    note(f"Found {counted(n_sets, 'closed itemset')} (support {support}, size {min_size})")
    if not n_sets:
        warn(explain_nothing_found(ones, support, min_size, None))

    if count:
        click.echo(n_sets)
    elif out is None:
        lines = (f"{items} ({support})" for support, _, items in _list_sets(sets))
        while batch := list(islice(lines, _SETS_AT_ONCE)):
            click.echo("\n".join(batch))
    else:
        header = ["support", "size", "items"]
        write_files(out, {"itemsets.tsv": partial(write_rows, header, _list_sets(sets))})


def _list_sets(sets: Itemsets) -> Iterator[tuple[int, int, str]]:
    """Each set's support, size and items, most frequent first."""
    words = np.array([_as_word(str(name)) for name in sets.column_names], dtype=object)
    order = np.argsort(-sets.supports, kind="stable")
    for first in range(0, len(order), _SETS_AT_ONCE):
        chosen = order[first : first + _SETS_AT_ONCE]
        indptr, at = take_spans(sets.indptr, chosen)
        items, spans = words[sets.indices[at]].tolist(), pairwise(indptr.tolist())
        for support, (start, end) in zip(sets.supports[chosen].tolist(), spans, strict=True):
            yield support, end - start, " ".join(items[start:end])


def _as_word(name: str) -> str:
    """A name, quoted if spaces alone would not mark where it ends."""
    is_plain = name and name.isprintable() and not {" ", '"'} & set(name)
    return name if is_plain else json.dumps(name, ensure_ascii=False)
