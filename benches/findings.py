"""Counts the false alarms of the tests against traits, and times saving a large result."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gingham as gh
from common import best_times, make_parser, prepare_machine, print_header, print_row
from tests.support.known_groups import read_table

STUDIES = ("golub-1999-v2", "khan-2001", "lapointe-2004-v2", "bhattacharjee-2001")
N_SHUFFLES = 250


def count_alarms(result: gh.Biclusters, diagnoses: pd.Series) -> list[int]:
    """The shuffles in which ``associate``, and in which ``enrich``, finds anything."""
    rng, alarms = np.random.default_rng(0), []
    for _ in range(N_SHUFFLES):
        shuffled = rng.permutation(diagnoses.astype(str)).tolist()
        least_q = gh.associate(result, shuffled)["q_value"].min()
        alarms.append([least_q < 0.05, len(gh.enrich(result, annotations=shuffled).to_frame()) > 0])
    return np.sum(alarms, axis=0).tolist()


def run_shuffles(data: Path) -> None:
    print_header("Method", "`associate`", "`enrich`")
    folder = data / "real" / "tumours"
    for model in (
        gh.OverlappingCoclustering(random_state=0),
        gh.ItemsetBiclustering(),
        gh.BregmanCoclustering(4, 10, random_state=0),
        gh.FeaturePartitionMixture(random_state=0),
    ):
        alarms = [
            count_alarms(
                model.fit(read_table(folder / f"{name}.tsv.gz")).result_,
                read_table(folder / f"{name}.labels.tsv.gz")["class"],
            )
            for name in STUDIES
        ]
        shares = np.mean(alarms, axis=0) / N_SHUFFLES
        print_row(type(model).__name__, *(f"{share:.1%}" for share in shares))


def run_saving() -> None:
    rng = np.random.default_rng(0)
    activities, weights = rng.normal(size=(100_000, 50)), rng.normal(size=(50, 2000))
    result = gh.Biclusters(
        activities.T > 1.5, weights > 1.5, activities=activities, weights=weights
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "result.json"
        seconds = best_times(3, partial(result.save, path), partial(gh.load, path))
        print_header("MB", "Saving, s", "Loading, s")
        print_row(f"{path.stat().st_size / 1e6:.0f}", *(f"{taken:.2f}" for taken in seconds))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("job", choices=["shuffles", "saving"])
    arguments = parser.parse_args()
    prepare_machine()
    warnings.simplefilter("ignore", gh.DataWarning)
    if arguments.job == "shuffles":
        run_shuffles(arguments.data)
    else:
        run_saving()


if __name__ == "__main__":
    main()
