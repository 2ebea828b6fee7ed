"""Times an untuned OverlappingCoclustering beside a PCA and other peers, up to a million cells."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nmf_rs
import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF, PCA, FastICA, TruncatedSVD
from sklearn.preprocessing import scale

import gingham as gh
from common import best_times, in_new_process, make_parser, prepare_machine, print_header, print_row
from drawn_cells import draw_cells, read_kang
from real import find_communities, log_normalised
from tests.support.known_groups import read_table


def fit(X: Any, n_jobs: int = 1) -> gh.OverlappingCoclustering:
    with warnings.catch_warnings(action="ignore", category=gh.CutShortWarning):
        return gh.OverlappingCoclustering(random_state=0, n_jobs=n_jobs).fit(X)


def make_layers(n_rows: int, n_columns: int = 1000) -> tuple[Any, gh.Biclusters]:
    """Twenty blocks, two standard deviations high, that each overlap the next."""
    return gh.datasets.make_overlapping_blocks(
        (n_rows, n_columns),
        20,
        block_shape=(n_rows // 40, n_columns // 25),
        signal=2,
        random_state=0,
    )


def list_peers(X: Any, is_of_genes: bool) -> list[Callable[[], object]]:
    """NMF, FastICA, PCA with Leiden, and nmf-rs. What each needs first is made now, untimed."""
    if sparse.issparse(X):
        positive = log_normalised(X)
        variances = positive.power(2).mean(axis=0) - positive.mean(axis=0) ** 2
        dense = positive[:, np.argsort(-variances)[:2000]].toarray()
        points, dense_positive = scale(dense.astype(float)).clip(max=10).astype("f4"), dense
    else:
        points = (X - X.mean(axis=0)).T if is_of_genes else X
        positive = dense_positive = X.clip(0)
    return [
        partial(NMF(20, random_state=0).fit, positive),
        partial(FastICA(100 if is_of_genes else 20, random_state=0).fit, points),
        lambda: find_communities(PCA(30, random_state=0).fit_transform(points)),
        partial(nmf_rs.nmf, dense_positive, 20, method="dnmf", max_iter=25, seed=0, num_threads=1),
    ]


def run_peers(data: Path) -> None:
    print_header("Matrix", "Unit, s", "gingham", "NMF", "FastICA", "Leiden", "nmf-rs", "Score")

    def compare(name: str, X: Any, score: Callable[[Any], str], is_of_genes: bool = False) -> None:
        unit, ours = best_times(2, partial(TruncatedSVD(50).fit, X), lambda: fits.append(fit(X)))
        times = [ours, *best_times(1, *list_peers(X, is_of_genes))]
        print_row(name, f"{unit:.2f}", *(f"{t / unit:.1f}" for t in times), score(fits.pop()))

    fits: list[gh.OverlappingCoclustering] = []
    kang = read_kang(data)
    for count in (None, 5_000, 20_000, 100_000):
        study = kang if count is None else draw_cells(kang, count)
        name = "kang_ifnb" if count is None else f"{count:,} cells drawn from it"
        compare(name, study.X, lambda model, own=study: f"{own.score(model.rows_):.2f}")
    X, truth = make_layers(20_000)
    compare("20,000 × 1,000", X, lambda model: f"{gh.metrics.ce_score(model, truth):.2f}")
    X = read_table(data / "real" / "regulons" / "ecoli_precise.tsv.gz").to_numpy(float)
    compare("ecoli_precise", X, lambda _: "", is_of_genes=True)


def read_status(field: str) -> int:
    """A line of Linux's account of this process's memory, in bytes."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def fit_measured(X: Any) -> tuple[gh.OverlappingCoclustering, float, float]:
    """The model, the seconds, and the input with the most that the fit adds, over the input."""
    n_bytes = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
    fit(np.eye(9))
    Path("/proc/self/clear_refs").write_text("5")
    before, start = read_status("VmRSS"), time.perf_counter()
    model = fit(X, 2)
    return model, time.perf_counter() - start, 1 + (read_status("VmHWM") - before) / n_bytes


def measure_peak(make: Callable[[], Any]) -> float:
    return fit_measured(make())[2]


def make_cells(data: Path, n_cells: int, n_copies: int = 1) -> Any:
    kang = read_kang(data)
    return draw_cells(kang, n_cells, n_copies * kang.X.shape[1]).X


def make_dense(n_rows: int, n_columns: int = 1000) -> Any:
    return make_layers(n_rows, n_columns)[0]


def run_scaling(data: Path) -> None:
    cells = partial(make_cells, data)
    print_header("Matrix", "One thread, s", "Two threads gain", "Peak over input")
    cases = {"kang_ifnb": None, "100,000 cells": partial(cells, 100_000)}
    for name, make in (cases | {"20,000 × 1,000": partial(make_dense, 20_000)}).items():
        X = make() if make else read_kang(data).X
        one, two = best_times(3, partial(fit, X), partial(fit, X, 2))
        peak = f"{in_new_process(measure_peak, make):.1f}" if make else ""
        print_row(name, f"{one:.2f}", f"{one / two:.2f}", peak)
    print()
    print_header("From", "Ten times the", "Seconds", "Ratio")
    for name, side, small, large in (
        ("10,000 cells", "rows", partial(cells, 10_000), partial(cells, 100_000)),
        ("10,000 cells", "columns", partial(cells, 10_000), partial(cells, 10_000, 10)),
        ("2,000 × 1,000", "rows", partial(make_dense, 2000), partial(make_dense, 20_000)),
        ("20,000 × 1,000", "rows", partial(make_dense, 20_000), partial(make_dense, 200_000)),
        (
            "20,000 × 1,000",
            "columns",
            partial(make_dense, 20_000),
            partial(make_dense, 20_000, 10_000),
        ),
    ):
        before, after = best_times(1, partial(fit, small()), partial(fit, large()))
        print_row(name, side, f"{before:.1f} and {after:.1f}", f"{after / before:.1f}")


def run_million(data: Path) -> None:
    study = draw_cells(read_kang(data), 1_000_000, 20_000)
    model, seconds, peak = fit_measured(study.X)
    print_header("Stored", "GB", "Seconds on two threads", "Peak over input", "Found", "Score")
    sizes = f"{study.X.nnz:,}", f"{8 * study.X.nnz / 1e9:.1f}"
    found = model.n_clusters_, f"{study.score(model.rows_):.2f}"
    print_row(*sizes, f"{seconds:.0f}", f"{peak:.1f}", *found)


def main() -> None:
    kinds = {"peers": run_peers, "scaling": run_scaling, "million": run_million}
    parser = make_parser(__doc__)
    parser.add_argument("kind", choices=kinds)
    arguments = parser.parse_args()
    prepare_machine()
    warnings.simplefilter("ignore")
    kinds[arguments.kind](arguments.data)


if __name__ == "__main__":
    main()
