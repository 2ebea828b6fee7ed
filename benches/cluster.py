"""The engines on a Dask cluster of one-thread worker processes, on this machine."""

import argparse
import logging
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import gingham as gh
from bregman import ITERATIONS, K, L, fit, per_iteration
from common import best_times, prepare_machine, print_header, print_row, read_peak

WORKER_BYTES = 600_000_000


@contextmanager
def start_cluster(n_workers: int, memory_limit: int | str = "auto") -> Iterator[Client]:
    options = {"threads_per_worker": 1, "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(
            n_workers=n_workers, host="127.0.0.1", memory_limit=memory_limit, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(lambda: gh.BregmanCoclustering.__name__)  # Importing is not timed.
        yield client


def persist(X: da.Array, client: Client) -> da.Array:
    wait(kept := client.persist(X))
    return kept


def make_rows(labels: NDArray[np.intp], n_columns: int, block_id: tuple[int, int]) -> Any:
    means = np.random.default_rng(0).normal(size=(8, 5))[:, np.arange(n_columns) % 5]
    rng = np.random.default_rng([1, block_id[0]])
    noise = rng.standard_normal((len(labels), n_columns), np.float32)
    return 4 * noise + means.astype(np.float32)[labels[:, 0]]


def run_disk(_: int) -> None:
    n_columns, n_each = 2000, 4000
    labels = np.random.default_rng(2).integers(8, size=(3 * 2 * WORKER_BYTES // 4 // n_columns, 1))
    rows = da.from_array(labels, (n_each, 1))
    made = rows.map_blocks(
        make_rows, n_columns, chunks=(rows.chunks[0], n_columns), meta=np.empty((0, 0), np.float32)
    )
    with tempfile.TemporaryDirectory() as folder:
        made.to_zarr(folder, compressors=None)
        X = da.from_zarr(folder)
        with start_cluster(2, WORKER_BYTES) as client:
            model, pids = (
                gh.BregmanCoclustering(8, 5, n_init=2, random_state=0),
                client.run(os.getpid),
            )
            (seconds,) = best_times(1, partial(model.fit, X, client=client))
            if client.run(os.getpid) != pids:
                raise SystemExit("a worker was restarted")
            peak = max(client.run(read_peak).values())
    print_header("Matrix, GB", "Workers' limits, GB", "A worker's peak, GB", "Fit, s", "ARI")
    sizes = (f"{n_bytes / 1e9:.2f}" for n_bytes in (X.nbytes, 2 * WORKER_BYTES, peak))
    agreement = adjusted_rand_score(labels[:, 0], model.row_labels_)
    print_row(*sizes, f"{seconds:.0f}", f"{agreement:.3f}")


def make_counts(n_rows: int, n_per_row: int, n_blocks: int) -> da.Array:
    """Sparse blocks of 20,000 columns, which the workers make themselves."""
    n_each, width = n_rows // n_blocks, 20_000 // n_per_row

    def make_block(block_id: tuple[int, int]) -> sparse.csr_array:
        rng = np.random.default_rng(block_id[0])
        indices = rng.integers(width, size=(n_each, n_per_row), dtype=np.int32)
        indices += np.arange(0, 20_000, width, dtype=np.int32)
        values = np.ceil(5 * rng.random(indices.size, np.float32))
        indptr = np.arange(0, indices.size + 1, n_per_row, dtype=np.int32)
        return sparse.csr_array((values, indices.ravel(), indptr), shape=(n_each, 20_000))

    meta = sparse.csr_array((0, 0), dtype=np.float32)
    return da.map_blocks(make_block, chunks=((n_each,) * n_blocks, (20_000,)), meta=meta)


def count_sent(job: Callable[[], object]) -> int:
    """Every byte on loopback: among the client, the scheduler and the workers, with headers."""
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    job()
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before


def run_traffic(repeats: int) -> None:
    print_header("Rows", "Non-zeros", "Blocks", "MB sent per iteration", "ms per iteration")
    cases = [(100_000, 20, 2), (100_000, 200, 2), (100_000, 2000, 2), (1_000_000, 200, 2)]
    with start_cluster(2) as client:
        for n_rows, n_per_row, n_blocks in [*cases, (100_000, 200, 16)]:
            X = persist(make_counts(n_rows, n_per_row, n_blocks), client)
            job = partial(fit, X, client=client)
            short, long = (count_sent(partial(job, n)) for n in (1, ITERATIONS))
            (seconds,) = per_iteration(repeats, job)
            figures = f"{(long - short) / (ITERATIONS - 1) / 1e6:.1f}", f"{1000 * seconds:.0f}"
            print_row(f"{n_rows:,}", f"{n_rows * n_per_row:,}", n_blocks, *figures)


def list_jobs() -> dict[str, Callable[..., object]]:
    baskets = np.random.default_rng(0).random((4000, 100)) < 0.4
    views = gh.datasets.make_views(3000, 4, [2, 3, 3, 4], random_state=0)[0]
    blocks = gh.datasets.make_overlapping_blocks((400, 1000), 8, random_state=0)[0]
    seeded = {"n_jobs": 1, "random_state": 0}
    grid = partial(fit, n_iter=10, temperature=0.1)
    return {
        "Closed itemsets": partial(gh.count_closed_itemsets, baskets, 24, n_jobs=1),
        "Annealing chains": partial(gh.FeaturePartitionMixture(n_chains=8, **seeded).fit, views),
        "Overlap restarts": partial(gh.OverlappingCoclustering(n_init=12, **seeded).fit, blocks),
        "Bregman, 80 million non-zeros": partial(grid, make_counts(200_000, 400, 2)),
        "Bregman, 200 million": partial(grid, make_counts(200_000, 1000, 2)),
    }


def run_scaling(repeats: int) -> None:
    print_header("Job", "One worker, s", "Two, s", "Gain")
    with start_cluster(1) as one, start_cluster(2) as two:
        for name, job in list_jobs().items():
            slow, fast = best_times(repeats, partial(job, client=one), partial(job, client=two))
            print_row(name, f"{slow:.1f}", f"{fast:.1f}", f"{slow / fast:.2f}×")


def fit_cgc(X: da.Array, n_iter: int) -> None:
    from cgc.coclustering_dask import coclustering

    _, n_done, *labels, _ = coclustering(X, K, L, errobj=-1.0, niters=n_iter)
    wait(labels)
    if n_done != n_iter:
        raise SystemExit("cgc stopped early")


def run_cgc(repeats: int) -> None:
    print_header("Matrix", "Blocks", "gingham ms per iteration", "cgc ms", "Lead")
    with start_cluster(2) as client:
        for n_rows, n_blocks in ((10_000, 2), (100_000, 2), (100_000, 12)):
            shape, chunks = (n_rows, 2000), (-(-n_rows // n_blocks), -1)
            X = persist(da.random.default_rng(0).gamma(2.0, size=shape, chunks=chunks), client)
            ours, theirs = per_iteration(repeats, partial(fit, X), partial(fit_cgc, X))
            times = f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}"
            print_row(f"{n_rows:,} × 2,000", n_blocks, *times, f"{theirs / ours:.1f}×")


def main() -> None:
    kinds = {"disk": run_disk, "traffic": run_traffic, "scaling": run_scaling, "cgc": run_cgc}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    prepare_machine()
    kinds[arguments.kind](arguments.repeats)


if __name__ == "__main__":
    main()
