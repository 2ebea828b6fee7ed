"""Sets error-tolerant biclusters beside exact ones, on noisy planted blocks."""

import time

import numpy as np

import gingham as gh
from common import make_parser, prepare_machine, print_header, print_row
from tests.support.simulated import make_noisy_blocks


def main() -> None:
    make_parser(__doc__).parse_args()
    prepare_machine()
    print_header("Tolerance", "Mean CE", "Worst", "ms")
    for share in (0, 0.1, 0.2, 0.25, 0.3):
        model = gh.ItemsetBiclustering(binarize=None, min_support=30, min_size=4, n_clusters=5)
        model.set_params(row_tolerance=share, column_tolerance=share)
        start = time.perf_counter()
        scores = [
            gh.metrics.ce_score(model.fit(X), truth)
            for X, truth in map(make_noisy_blocks, range(5))
        ]
        each = 1000 * (time.perf_counter() - start) / len(scores)
        print_row(share, f"{np.mean(scores):.3f}", f"{min(scores):.3f}", f"{each:.0f}")


if __name__ == "__main__":
    main()
