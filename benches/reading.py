"""Times gh.read beside pandas.read_csv on tables of 20,000 genes × 1,000 samples, either way up."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import gingham as gh
from common import best_times, prepare_machine, print_header, print_row

# The separator, the cells' format, the row names' format, and the share of missing cells.
STYLES = {
    "4 decimals, tabs": ("\t", "%.4f", "g%d", 0.0),
    "4 decimals, 1% NA, quoted names": (",", "%.4f", '"g%d"', 0.01),
    "17 digits": (",", "%.17g", "g%d", 0.0),
    "counts": ("\t", "%d", "g%d", 0.0),
}


def write_table(path: Path, style: str, n_rows: int, n_columns: int) -> None:
    separator, cell, name, missing = STYLES[style]
    rng = np.random.default_rng(0)
    pattern = separator.join([name, *[cell] * n_columns]) + "\n"
    with path.open("w") as file:
        print("gene", *(f"s{at}" for at in range(n_columns)), sep=separator, file=file)
        for row in range(n_rows):
            values = rng.normal(size=n_columns)
            if cell == "%d":
                values = np.exp(2 * values + 1)
            values[rng.random(n_columns) < missing] = np.nan
            file.write((pattern % (row, *values.tolist())).replace("nan", "NA"))


def compare(path: Path, style: str, title: str, repeats: int) -> None:
    readers = (
        lambda: gh.read(path),
        lambda: pd.read_csv(path, sep=STYLES[style][0], index_col=0),
    )
    cpu: list[list[float]] = [[], []]

    def run(at: int) -> None:
        start = time.process_time()
        readers[at]()
        cpu[at].append(time.process_time() - start)

    ours, theirs = best_times(repeats, lambda: run(0), lambda: run(1))
    figures = ours, theirs, theirs / ours, min(cpu[1]) / min(cpu[0])
    print_row(title, f"{path.stat().st_size / 1e6:.0f}", *(f"{one:.2f}" for one in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--columns", type=int, default=1_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    prepare_machine()
    print_header("Table", "MB", "gh.read, s", "pandas.read_csv, s", "Times faster", "By CPU time")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.txt"
        tall = options.rows, options.columns
        for shape in (tall, tall[::-1]):
            for style in STYLES:
                write_table(path, style, *shape)
                compare(path, style, f"{shape[0]:,} × {shape[1]:,}, {style}", options.repeats)


if __name__ == "__main__":
    main()
