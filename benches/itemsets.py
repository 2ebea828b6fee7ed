"""Mines closed itemsets and rules beside pyfim and mlxtend."""

import csv
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import fim
import numpy as np
from mlxtend import frequent_patterns
from scipy import sparse

import gingham as gh
from common import (
    best_times,
    in_new_process,
    make_parser,
    prepare_machine,
    print_header,
    print_row,
)
from gingham import _core
from gingham._runtime.cells import to_pattern

# A file, a support that gives few rules and one that gives many, and a confidence.
RULE_CASES = [
    ("formats/groceries_basket.csv", (3, 2), 0.5),
    ("itemsets/mushroom.dat.gz", (2000, 1200), 0.8),
    ("itemsets/chess.dat.gz", (2600, 2100), 0.9),
    ("itemsets/retail.dat.gz", (40, 10), 0.5),
]


@dataclass
class Case:
    ones: Any
    support: int
    size: int
    facts: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.facts['file'].removesuffix('.dat.gz')}, {self.support}, {self.size}"

    def peer(self, report: str) -> Callable[[], object]:
        ones, support, size = self.ones, self.support, self.size
        if self.facts["pyfim_transposed"] == "1":
            ones, support, size = ones.T.tocsr(), size, support
        lists = [row.tolist() for row in np.split(ones.indices, ones.indptr[1:-1])]
        algorithm = getattr(fim, self.facts["pyfim_algorithm"])
        return partial(algorithm, lists, target="c", supp=-support, zmin=size, report=report)


def count(cases: list[Case], repeats: int) -> None:
    print_header(
        "Data, support, size",
        "Sets",
        "Fastest peer ms",
        "gingham ms",
        "Lead",
        "Gain from two threads",
        "Largest task",
    )
    leads = []
    for case in cases:
        miner, runner = _core.Miner(case.support, case.size), _core.Runner(2)
        n_sets, work, longest = miner.measure_work(to_pattern(case.ones), runner)
        if case.support == int(case.facts["min_support"]) and n_sets != int(case.facts["n_closed"]):
            raise SystemExit(f"wrong count for {case.name}")
        ours = partial(gh.count_closed_itemsets, case.ones, case.support, case.size)
        # Our runs are short, so they take more turns for the same chance of a quiet spell.
        pyfim, *times = best_times(
            repeats, case.peer("#"), *[partial(ours, n_jobs=n) for n in (1, 2)] * 3
        )
        peer, one, two = pyfim / float(case.facts["lcm3_lead"]), min(times[::2]), min(times[1::2])
        leads.append(peer / one)
        print_row(
            case.name,
            f"{n_sets:,}",
            f"{1000 * peer:,.0f}",
            f"{1000 * one:,.0f}",
            f"{peer / one:.1f}×",
            f"{one / two:.2f}×",
            f"{longest / work:.1%}",
        )
    print(f"\nGeometric mean of the leads: {statistics.geometric_mean(leads):.1f}×")


def store(cases: list[Case], repeats: int) -> None:
    print_header(
        "Data, support, size", "pyfim ms", "gingham ms", "Lead", "Input MB", "Arrays MB", "Peak MB"
    )
    leads = []
    for case in cases:
        ours = partial(gh.closed_itemsets, case.ones, case.support, case.size, n_jobs=2)
        peer, own = best_times(repeats, case.peer("a"), ours)
        leads.append(peer / own)
        *sizes, _, _ = in_new_process(measure_memory, case.ones, case.support, case.size)
        print_row(
            case.name,
            f"{1000 * peer:,.0f}",
            f"{1000 * own:,.0f}",
            f"{peer / own:.1f}×",
            *(f"{size / 1e6:.1f}" for size in sizes),
        )
    print(f"\nGeometric mean of the leads: {statistics.geometric_mean(leads):.1f}×")


def compare_rules(
    name: str, matrix: gh.Matrix, support: int, confidence: float, repeats: int, *, is_small: bool
) -> None:
    ones, n_rows = matrix.values, matrix.shape[0]
    lists = [row.tolist() for row in np.split(ones.indices, ones.indptr[1:-1])]
    frame, found = gh.Matrix(ones).to_frame(), {}

    def with_gingham() -> None:
        every = {"max_q": None, "redundant": True}
        found["gingham"] = gh.association_rules(ones, support, confidence, n_jobs=1, **every)

    def with_pyfim() -> None:
        # In this mode the support is that of the whole rule, and not of its antecedent.
        options = {"supp": -support, "conf": 100 * confidence, "zmin": 2, "report": "a"}
        found["pyfim"] = fim.fpgrowth(lists, target="r", mode="o", **options)

    def with_mlxtend() -> None:
        found["sets"] = frequent_patterns.fpgrowth(frame, (support - 0.5) / n_rows)
        least = confidence - 1e-9
        found["mlxtend"] = frequent_patterns.association_rules(
            found["sets"], n_rows, min_threshold=least
        )

    own, pyfim = best_times(repeats, with_gingham, with_pyfim)
    sides = found["gingham"].to_frame()[["antecedents", "consequents"]].to_numpy()
    ours = {(a, *c): n for (a, c), n in zip(sides, found["gingham"].supports, strict=True)}
    sets = {items for items, _ in gh.frequent_itemsets(ones, support)}
    everywhere = {items for items, _ in gh.frequent_itemsets(ones, n_rows)}
    agreements = [
        ours == {(frozenset(a), c): n for c, a, n in found["pyfim"]},
        # pyfim leaves out the sets that every row holds.
        sets - everywhere
        == {frozenset(s) for s, _ in fim.fpgrowth(lists, supp=-support)} - everywhere,
    ]
    leads = [f"{pyfim / own:.1f}×", ""]
    # mlxtend makes consequents of every size, and at the lower supports those are millions.
    if is_small:
        leads[1] = f"{best_times(1, with_mlxtend)[0] / own:,.0f}×"
        theirs = found["mlxtend"][["antecedents", "consequents", "support"]].to_numpy()
        agreements += [
            ours == {(a, *c): round(share * n_rows) for a, c, share in theirs if len(c) == 1},
            sets == set(found["sets"]["itemsets"]),
        ]
    print_row(
        f"{name}, {support}, {confidence}",
        f"{len(ours):,}",
        f"{1000 * own:,.0f}",
        *leads,
        all(agreements),
    )


def rules(data: Path, repeats: int) -> None:
    print_header(
        "Data, support, confidence",
        "Rules",
        "gingham ms",
        "Lead on pyfim",
        "On mlxtend",
        "The same",
    )
    for file, supports, confidence in RULE_CASES:
        matrix, name = (
            gh.read(data / file, format="basket" if "basket" in file else None),
            Path(file).name.split(".")[0],
        )
        for support in supports:
            compare_rules(
                name.removesuffix("_basket"),
                matrix,
                support,
                confidence,
                repeats,
                is_small=support == supports[0],
            )


def baskets() -> None:
    """Two million baskets, whose items are as uneven as words."""
    rng, n_rows, n_items = np.random.default_rng(0), 2_000_000, 300_000
    odds = 1 / np.arange(10, n_items + 10)
    items = rng.choice(n_items, 20_100_000, p=odds / odds.sum()).astype(np.int32)
    rows = rng.integers(n_rows, size=len(items), dtype=np.int32)
    ones = sparse.csr_array((np.ones(len(items), dtype=bool), (rows, items)))
    print(f"{ones.nnz:,} non-zeros\n")
    print_header("Support", "Sets", "Seconds", "Input MB", "Arrays MB", "Peak MB")
    for support in (200, 20, 5):
        *sizes, n_sets, seconds = in_new_process(measure_memory, ones, support, 1)
        print_row(
            support, f"{n_sets:,}", f"{seconds:.1f}", *(f"{size / 1e6:.0f}" for size in sizes)
        )


def measure_memory(ones: Any, support: int, size: int) -> tuple[int, int, int, int, float]:
    """The bytes of the input, of the result, and that mining adds at its peak; sets and seconds."""

    def read(field: str) -> int:
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.findall(rf"{field}:\s+(\d+)", status)[0])

    gh.closed_itemsets(ones[:5], 2)  # The extension's own pages are no part of the job.
    Path("/proc/self/clear_refs").write_text("5")  # This makes Linux forget the peak so far.
    before, start = read("VmRSS"), time.perf_counter()
    sets = gh.closed_itemsets(ones, support, size, n_jobs=2)
    seconds = time.perf_counter() - start
    given = ones.data.nbytes + ones.indices.nbytes + ones.indptr.nbytes
    found = sets.supports.nbytes + sets.indices.nbytes + sets.indptr.nbytes
    return given, found, read("VmHWM") - before, len(sets), seconds


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "job", choices=["count", "store", "baskets", "rules"], nargs="?", default="count"
    )
    parser.add_argument("--kind", choices=["dense", "sparse", "wide"])
    parser.add_argument("--scale", type=float, default=1, help="multiply each support by this")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    prepare_machine()
    if arguments.job == "baskets":
        return baskets()
    if arguments.job == "rules":
        return rules(arguments.data, arguments.repeats)
    folder, kinds = (
        arguments.data / "itemsets",
        [arguments.kind] if arguments.kind else ["dense", "sparse", "wide"],
    )
    with (folder / "cases.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] in kinds]
    cases = [
        Case(
            gh.read(folder / row["file"]).values,
            round(arguments.scale * int(row["min_support"])),
            int(row["min_size"]),
            row,
        )
        for row in rows
    ]
    return {"count": count, "store": store}[arguments.job](cases, arguments.repeats)


if __name__ == "__main__":
    main()
