"""Hands a text to the engine in large pieces, which threads parse while the next are read."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from gingham._util.threads import count_threads

_Parsed = TypeVar("_Parsed")

_PIECE_CHARACTERS = 1 << 20
# One thread reads the lines, and it cannot feed more than these.
_MAX_THREADS = 4


def parse_pieces(
    lines: Iterable[str], parse: Callable[[str], _Parsed]
) -> Generator[tuple[str, _Parsed]]:
    """Each piece of whole lines, in order, with what ``parse`` made of it."""
    n_threads = min(_MAX_THREADS, count_threads(None))
    pending: deque[tuple[str, Future[_Parsed]]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for piece in _join_lines(lines):
            if not pending and (n_threads == 1 or len(piece) < _PIECE_CHARACTERS // 4):
                yield piece, parse(piece)
                continue
            pending.append((piece, pool.submit(parse, piece)))
            if len(pending) > n_threads:
                piece, parsed = pending.popleft()
                yield piece, parsed.result()
        yield from ((piece, parsed.result()) for piece, parsed in pending)


def _join_lines(lines: Iterable[str]) -> Iterator[str]:
    """Taking many lines at once is far quicker than counting each."""
    rest, count = iter(lines), 1
    while piece := "".join(islice(rest, count)):
        yield piece if piece[-1] in "\r\n" else piece + "\n"
        count = max(1, min(2 * count, count * _PIECE_CHARACTERS // len(piece)))
