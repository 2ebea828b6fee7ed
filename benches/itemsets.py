"""Counts closed itemsets beside pyfim's fastest algorithm for each case."""

import csv
import statistics
from functools import partial
from pathlib import Path

import fim
import numpy as np

import gingham as gh
from common import make_parser, prepare_machine, print_header, print_row, race


def run_case(case: dict[str, str], folder: Path, repeats: int) -> float:
    """Print one row, and return how many times faster than the fastest peer gingham is."""
    matrix = gh.read(folder / case["file"])
    support, size = int(case["min_support"]), int(case["min_size"])
    ours = partial(gh.count_closed_itemsets, matrix, support, size)
    if ours() != int(case["n_closed"]):
        raise SystemExit(f"wrong count for {case['file']}")

    ones = matrix.values
    if case["pyfim_transposed"] == "1":
        ones, support, size = ones.T.tocsr(), size, support
    lists = [row.tolist() for row in np.split(ones.indices, ones.indptr[1:-1])]
    algorithm = getattr(fim, case["pyfim_algorithm"])
    peer = partial(algorithm, lists, target="c", supp=-support, zmin=size, report="#")

    pyfim, one, two = race(repeats, peer, partial(ours, n_jobs=1), partial(ours, n_jobs=2))
    fastest = pyfim / float(case["lcm3_lead"])
    print_row(
        f"{case['file'].removesuffix('.dat.gz')}, {case['min_support']}, {case['min_size']}",
        f"{int(case['n_closed']):,}",
        *(f"{1000 * seconds:,.0f}" for seconds in (pyfim, fastest, one, two)),
        f"{fastest / one:.1f}×",
    )
    return fastest / one


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--kind", choices=["wide", "dense", "sparse"], default="wide")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    folder = arguments.data / "itemsets"
    with (folder / "cases.tsv").open() as file:
        cases = [c for c in csv.DictReader(file, delimiter="\t") if c["kind"] == arguments.kind]

    prepare_machine()
    print_header(
        "Data, support, size",
        "Sets",
        "pyfim ms",
        "Fastest peer ms",
        "gingham ms",
        "Two threads ms",
        "Lead on one thread",
    )
    leads = [run_case(case, folder, arguments.repeats) for case in cases]
    print(f"\nGeometric mean of the leads: {statistics.geometric_mean(leads):.1f}×")


if __name__ == "__main__":
    main()
