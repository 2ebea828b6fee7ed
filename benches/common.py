"""What the benchmarks share: their data folder, their measures and their tables.

Importing this makes ``tests.support`` importable, which has the data sets and their scores.
"""

import argparse
import platform
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import gingham as gh
from gingham import _core

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(1, str(ROOT))


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    default = ROOT.parent / "shared" / "data"
    parser.add_argument("--data", type=Path, default=default, help="the folder of test data")
    return parser


def best_times(repeats: int, *runners: Callable[[], object]) -> list[float]:
    """The best seconds of each runner. They take turns, so that a slow spell falls on all."""
    best = [float("inf")] * len(runners)
    for _ in range(repeats):
        for at, runner in enumerate(runners):
            start = time.perf_counter()
            runner()
            best[at] = min(best[at], time.perf_counter() - start)
    return best


def prepare_machine() -> None:
    """Hold the peers' libraries to one thread, and say where the figures come from."""
    threadpool_limits(1)
    print(
        f"gingham {gh.__version__}, {platform.machine()}, {_core.available_cpus()} CPUs, "
        f"kernels up to {_core.instruction_sets()[-1]}\n"
    )


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def read_peak() -> int:
    """The most bytes that this process has held, on Linux."""
    import resource  # Windows has none, and most benchmarks need none.

    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_new_process(job: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()
