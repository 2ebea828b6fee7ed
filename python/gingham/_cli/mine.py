"""``gingham mine``."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import click
import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._cells import to_pattern
from gingham._cli.messages import Command, note
from gingham._cli.options import (
    max_bytes_option,
    min_support_option,
    running_options,
    tolerance_options,
)
from gingham._cli.output import write_files
from gingham._cli.reading import read_file, reading_options
from gingham._engine import running
from gingham._errors import warn
from gingham._itemsets.mining import DEFAULT_BATCH_SIZE, stream, tolerant_itemsets, top_k_itemsets
from gingham._itemsets.query import count_support, make_miner
from gingham._itemsets.sets import Itemsets
from gingham._itemsets.thresholds import choose_thresholds, explain_nothing_found
from gingham._itemsets.transactions import Transactions, find_ones
from gingham._matrix import Matrix, as_matrix
from gingham._parameters import check_integer, is_auto
from gingham._text import counted
from gingham._values import take_spans

# An automatic support aims at a list that a person can still search.
_MAX_AUTO_SETS = 10_000


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@min_support_option
@click.option("--min-size", type=int, default=1, metavar="N", help="The fewest items.")
@click.option("--max-size", type=int, metavar="N", help="Leave out sets of more items.")
@click.option("--maximal", is_flag=True, help="Only sets that lie in no larger frequent one.")
@click.option("-k", "--top-k", "k", type=int, metavar="N", help="The N most frequent sets.")
@tolerance_options
@click.option("--count", is_flag=True, help="Print only how many sets there are.")
@max_bytes_option
@running_options
def mine(
    min_support: Any,
    min_size: int,
    max_size: int | None,
    maximal: bool,
    k: int | None,
    count: bool,
    out: Path | None,
    seed: int,
    **options: Any,
) -> None:
    """List the closed itemsets of transactions.

    FILE is a FIMI file or a table of zeros and ones. Each line of output is a set's items and then
    its support in brackets. With --out they go to itemsets.txt instead. A short list is sorted by
    support. A long one is written as it is found, so it may be of any length.
    """
    tolerance = {name: options.pop(name) for name in ("row_tolerance", "column_tolerance")}
    max_bytes, n_jobs = options.pop("max_bytes"), options.pop("n_jobs")
    is_tolerant, verbose = any(tolerance.values()), sys.stderr.isatty()
    _refuse_together({"--count": count, "--out": out})
    _refuse_together({"--maximal": maximal, "--top-k": k, "a tolerance": is_tolerant})
    _refuse_together({"--top-k": k, "--min-support": not is_auto(min_support)})
    _refuse_together({"--max-size": max_size, "a tolerance": is_tolerant})
    check_integer("min_size", min_size)
    matrix = as_matrix(read_file(options).matrix)
    support = 1 if k is not None else _find_support(matrix, min_support, min_size, n_jobs)

    miner = make_miner(support, min_size, max_size=max_size, maximal=maximal)
    shared = {"max_bytes": max_bytes, "n_jobs": n_jobs, "verbose": verbose}
    batches: Iterable[Itemsets]
    if k is not None:
        batches = [top_k_itemsets(matrix, k, min_size, max_size=max_size, **shared)]
        support = int(min(batches[0].supports, default=1))
    elif is_tolerant:
        batches = [tolerant_itemsets(matrix, support, min_size, **tolerance, **shared)]
    else:
        batches = stream(Transactions(matrix), miner, DEFAULT_BATCH_SIZE, n_jobs, verbose)

    listing = _Listing(batches, matrix, n_jobs, is_ranked=k is not None or is_tolerant)
    if count and listing.is_ranked:
        listing.n_sets = sum(map(len, batches))
    elif count:
        with running("counting", n_jobs, verbose) as runner:
            listing.n_sets = miner.count(to_pattern(find_ones(matrix)), runner)
    elif out is None:
        listing.write(sys.stdout.buffer)
    else:
        write_files(out, {"itemsets.txt": lambda file: listing.write(file.buffer)})

    kind = "maximal" if maximal else "tolerant" if is_tolerant else "closed"
    note(f"Found {counted(listing.n_sets, f'{kind} itemset')} (support {support}, size {min_size})")
    if not listing.n_sets:
        advice = explain_nothing_found(find_ones(matrix), support, min_size, None)
        warn(
            advice if max_size is None else "no set qualifies; raise max_size or lower min_support"
        )
    if count:
        click.echo(listing.n_sets)


def _refuse_together(options: dict[str, object]) -> None:
    given = [name for name, value in options.items() if value is not None and value is not False]
    if len(given) > 1:
        raise ValueError(f"{given[0]} cannot be used with {given[1]}")


def _find_support(matrix: Matrix, min_support: object, min_size: int, n_jobs: int | None) -> int:
    if not is_auto(min_support):
        return count_support(min_support, matrix.shape[0])
    ones = find_ones(matrix)
    with running("choosing the support", n_jobs, verbose=0) as runner:
        return choose_thresholds(ones, to_pattern(ones), None, min_size, _MAX_AUTO_SETS, runner)[0]


class _Listing:
    """Batches of sets on their way to a file."""

    def __init__(
        self, batches: Iterable[Itemsets], matrix: Matrix, n_jobs: int | None, is_ranked: bool
    ) -> None:
        self.batches, self.names, self.n_jobs = iter(batches), matrix.column_names, n_jobs
        self.is_ranked, self.n_sets = is_ranked, 0

    def write(self, file: BinaryIO) -> None:
        words = _core.Words([_as_word(str(name)) for name in self.names])
        with running("writing", self.n_jobs, verbose=0) as runner:
            for indptr, indices, supports in self._arrays():
                sets = _core.BinaryMatrix(
                    len(self.names), indptr.view(np.uintp), indices.view(np.uint32)
                )
                for piece in words.lines(sets, supports.view(np.uint64), runner):
                    file.write(piece)
                self.n_sets += len(supports)
        file.flush()

    def _arrays(self) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        first = list(islice(self.batches, 2))
        if len(first) == 1 and not self.is_ranked:
            (sets,) = first
            order = np.argsort(-sets.supports, kind="stable")
            indptr, at = take_spans(sets.indptr, order)
            yield indptr, sets.indices[at], sets.supports[order]
        else:
            yield from ((s.indptr, s.indices, s.supports) for s in chain(first, self.batches))


def _as_word(name: str) -> str:
    """A name, quoted if spaces alone would not mark where it ends."""
    is_plain = name and name.isprintable() and not {" ", '"'} & set(name)
    return name if is_plain else json.dumps(name, ensure_ascii=False)
