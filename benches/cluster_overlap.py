"""OverlappingCoclustering of cells in a Dask array, on two one-thread worker processes."""

import os
import signal
import tempfile
import threading
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import dask.array as da
import h5py
from distributed import Client

import gingham as gh
from cluster import WORKER_BYTES, count_sent, persist, start_cluster
from common import best_times, make_parser, prepare_machine, print_header, print_row
from drawn_cells import draw_cells, read_kang
from tests.support.known_groups import Study


def measure(study: Study, X: Any, client: Client | None = None) -> list[str]:
    """The seconds, the megabytes on loopback, and the score."""
    model, sent = gh.OverlappingCoclustering(random_state=0), []
    (seconds,) = best_times(
        1, lambda: sent.append(count_sent(partial(model.fit, X, client=client)))
    )
    return [f"{seconds:.1f}", f"{sent[0] / 1e6:,.0f}", f"{study.score(model.rows_):.3f}"]


def run_chunks(data: Path) -> None:
    kang = read_kang(data)
    atlas = draw_cells(kang, 100_000)
    print_header("Cells", "Chunks", "Seconds", "MB sent", "Score")
    cases = [(kang, [(1400, -1), (333, 5000), (100, -1)]), (atlas, [(50_000, -1), (6250, -1)])]
    for study, chunkings in cases:
        count = f"{study.X.shape[0]:,}"
        print_row(count, "In one process", *measure(study, study.X))
        with start_cluster(2) as client:
            for chunks in chunkings:
                X = persist(da.from_array(study.X, chunks, asarray=False, name=False), client)
                print_row(count, "{} × {}".format(*X.numblocks), *measure(study, X, client))


def run_disk(data: Path) -> None:
    study = draw_cells(read_kang(data), 750_000)
    with tempfile.TemporaryDirectory() as folder:
        anndata.AnnData(study.X).write_h5ad(path := Path(folder) / "cells.h5ad")
        with h5py.File(path) as file:
            X = anndata.experimental.read_elem_lazy(file["X"], (6250, study.X.shape[1]))
        print_header("Fit", "Seconds", "MB sent", "Score")
        print_row(f"{path.stat().st_size / 1e9:.2f} GB in one process", *measure(study, study.X))
        with start_cluster(2, WORKER_BYTES) as client:
            pids = client.run(os.getpid)
            victim, survivor = pids
            threading.Timer(60, os.kill, (pids[victim], signal.SIGKILL)).start()
            figures = measure(study, X, client)
            if client.run(os.getpid).get(survivor) != pids[survivor]:
                raise SystemExit("the other worker was restarted")
            print_row("From disk, with a worker killed", *figures)


def main() -> None:
    kinds = {"chunks": run_chunks, "disk": run_disk}
    parser = make_parser(__doc__)
    parser.add_argument("kind", choices=kinds)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    prepare_machine()
    kinds[arguments.kind](arguments.data)


if __name__ == "__main__":
    main()
