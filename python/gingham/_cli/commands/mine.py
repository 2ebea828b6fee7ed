"""``gingham mine``."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import click
import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._cli.folder import Folder
from gingham._cli.messages import Command, is_terminal, note
from gingham._cli.options import (
    max_bytes_option,
    min_support_option,
    running_options,
    tolerance_options,
)
from gingham._cli.ownership import ITEMSET_FILES
from gingham._cli.reading import read_file, reading_options
from gingham._cli.scheduler import connect
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.values import take_spans
from gingham._methods.itemsets.mining import DEFAULT_BATCH_SIZE
from gingham._methods.itemsets.parquet import check_parts_folder, holds_own_parts
from gingham._methods.itemsets.query import check_tolerance, count_support, make_miner
from gingham._methods.itemsets.searches import count_all, grow_all, mine_top, stream, write_all
from gingham._methods.itemsets.sets import Itemsets
from gingham._methods.itemsets.thresholds import choose_thresholds, explain_nothing_found
from gingham._methods.itemsets.transactions import Transactions, find_ones
from gingham._runtime.call import Call
from gingham._util.errors import EmptyResultWarning, warn
from gingham._util.parameters import check_integer, is_auto
from gingham._util.wording import Parameter, counted

# An automatic support aims at a list that a person can still search.
_MAX_AUTO_SETS = 10_000
_PARTS = "itemsets.parquet"


@click.command(cls=Command, context_settings={"show_default": True})
@reading_options
@min_support_option
@click.option("--min-size", type=int, default=1, metavar="N", help="The fewest items.")
@click.option("--max-size", type=int, metavar="N", help="Leave out sets of more items.")
@click.option("--maximal", is_flag=True, help="Only sets that lie in no larger frequent one.")
@click.option("-k", "--top-k", "k", type=int, metavar="N", help="The N most frequent sets.")
@tolerance_options
@click.option("--count", is_flag=True, help="Print only how many sets there are.")
@click.option("--parquet", is_flag=True, help="Write itemsets.parquet to --out, in parts.")
@max_bytes_option
@running_options
def mine(
    min_support: Any,
    min_size: int,
    max_size: int | None,
    maximal: bool,
    k: int | None,
    count: bool,
    parquet: bool,
    max_bytes: int | None,
    scheduler: str | None,
    out: Path | None,
    seed: int,
    **options: Any,
) -> None:
    """List the closed itemsets of transactions.

    FILE lists transactions, or is a table of zeros and ones or of quantities. Each line of output
    is a set's items and then its support in brackets. With --out they go to itemsets.txt instead.
    A short list is sorted by support. A long one is written as it is found, so it may be of any
    length.
    """
    tolerance = check_tolerance(options.pop("row_tolerance"), options.pop("column_tolerance"))
    is_tolerant, n_jobs = any(tolerance), options.pop("n_jobs")
    is_ranked, max_time = k is not None or is_tolerant, options.pop("max_time")
    _refuse_together({"--count": count, "--out": out})
    _refuse_together({"--maximal": maximal, "--top-k": k, "a tolerance": is_tolerant})
    _refuse_together({"--top-k": k, "--min-support": not is_auto(min_support)})
    _refuse_together({"--max-size": max_size, "a tolerance": is_tolerant})
    for flag, value in (("--parquet", parquet), ("--scheduler", scheduler)):
        _refuse_together({flag: value, "--top-k": k, "a tolerance": is_tolerant})
    if parquet and out is None:
        raise ValueError("--parquet needs --out, to say where the parts go")
    check_integer("min_size", min_size)
    folder = None if out is None else _claim(out, options["file"], parquet)
    client = connect(scheduler)
    matrix = as_matrix(read_file(options).matrix)
    source, call = Transactions(matrix), Call(n_jobs, is_terminal(), None, max_time, client)
    support = 1 if k is not None else _find_support(matrix, source, min_support, min_size, call)
    miner = make_miner(
        support,
        min_size,
        max_size=max_size,
        max_bytes=max_bytes if is_ranked else None,
        maximal=maximal,
        tolerance=tolerance,
    )

    batches: Iterable[Itemsets]
    if k is not None:
        batches = [mine_top(source, miner, k, call)]
        support = int(min(batches[0].supports, default=1))
    elif is_tolerant:
        batches = [grow_all(source, miner, call)]
    else:
        batches = stream(source, miner, DEFAULT_BATCH_SIZE, call)

    listing = _Listing(batches, matrix, call.runner, is_ranked)
    if count:
        listing.n_sets = sum(map(len, batches)) if is_ranked else count_all(source, miner, call)
    elif folder is None:
        listing.write(sys.stdout.buffer)
    elif parquet:
        listing.n_sets = write_all(source, miner, folder.path / _PARTS, call, folder.clearing())
        note(f"Wrote {_PARTS} to {out}")
    else:
        remove_parts = partial(_remove_own_parts, folder.path / _PARTS)
        folder.write({"itemsets.txt": lambda file: listing.write(file.buffer)}, remove_parts)

    kind = "maximal" if maximal else "tolerant" if is_tolerant else "closed"
    note(f"Found {counted(listing.n_sets, f'{kind} itemset')} (support {support}, size {min_size})")
    if not (listing.n_sets or call.was_late):
        advice = explain_nothing_found(find_ones(matrix), support, min_size, None)
        warn(
            EmptyResultWarning,
            advice
            if max_size is None
            else (
                "no set qualifies; raise ",
                Parameter("max_size"),
                " or lower ",
                Parameter("min_support"),
            ),
        )
    if count:
        click.echo(listing.n_sets)


def _claim(out: Path, source: Path, is_parquet: bool) -> Folder:
    folder = Folder.claim(out, () if is_parquet else ITEMSET_FILES, ITEMSET_FILES, [source])
    if is_parquet or holds_own_parts(out / _PARTS):
        folder.refuse_input(_PARTS)
        check_parts_folder(out / _PARTS)
    return folder


def _remove_own_parts(parts: Path) -> None:
    if holds_own_parts(parts):
        shutil.rmtree(parts)


def _refuse_together(options: dict[str, object]) -> None:
    given = [name for name, value in options.items() if value is not None and value is not False]
    if len(given) > 1:
        raise ValueError(f"{given[0]} cannot be used with {given[1]}")


def _find_support(
    matrix: Matrix, source: Transactions, min_support: object, min_size: int, call: Call
) -> int:
    if not is_auto(min_support):
        return count_support(min_support, matrix.shape[0])
    ones = find_ones(matrix)
    return choose_thresholds(ones, source.pattern, None, min_size, _MAX_AUTO_SETS, call)[0]


class _Listing:
    """Batches of sets on their way to a file."""

    def __init__(
        self, batches: Iterable[Itemsets], matrix: Matrix, runner: _core.Runner, is_ranked: bool
    ) -> None:
        self.batches, self.names, self.runner = iter(batches), matrix.column_names, runner
        self.is_ranked, self.n_sets = is_ranked, 0

    def write(self, file: BinaryIO) -> None:
        words = _core.Words([_as_word(str(name)) for name in self.names])
        for indptr, indices, supports in self._arrays():
            parts = indptr.view(np.uintp), indices.view(np.uint32)
            sets = _core.BinaryMatrix(len(self.names), *parts)
            for lines in words.lines(sets, supports.view(np.uint64), self.runner):
                file.write(lines)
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
