"""Parses many plain numerals at once, each to the nearest float.

SciPy's Matrix Market parser does the work: on 17 digits NumPy's is much slower, and pandas' is not
exact. But it reads ``1-2`` as 1, so the text is checked first.
"""

import io

import numpy as np
from numpy.typing import NDArray

from gingham._values import Floats

# The marks that may follow each other, with digits between them and without.
_AROUND_DIGITS = (b"\n.", b"\ne", b"\n\n", b"-.", b"-e", b"-\n", b".e", b".\n", b"+\n")
_SIDE_BY_SIDE = (b"\n-", b"e+", b"\n\n", b"\nN", b"NA", b"A\n")
_IS_ALLOWED = np.zeros(1 << 17, dtype=bool)
_IS_ALLOWED[[int.from_bytes(pair) for pair in _SIDE_BY_SIDE]] = True
_IS_ALLOWED[[int.from_bytes(b"\1" + pair) for pair in _AROUND_DIGITS]] = True


def parse_numerals(rows: list[str], separator: str) -> Floats | None:
    """All the cells in order, or None unless each is like ``-1.5e-07``, or is empty or ``NA``."""
    from scipy.io import mmread  # It is slow to import.

    text = "\n".join(["", *rows, ""]).encode().translate(bytes.maketrans(separator.encode(), b"\n"))
    codes = np.frombuffer(text, np.uint8)
    places = np.flatnonzero(codes - np.uint8(ord("0")) > 9)
    marks = codes.take(places)
    pairs = _pair_marks(marks, np.diff(places) > 1)
    if not _IS_ALLOWED.take(pairs).all():
        return None

    is_missing = (pairs == int.from_bytes(b"\n\n")) | (pairs == int.from_bytes(b"\nN"))
    starts_cell = marks[:-1] == ord("\n")
    n_cells, n_missing = np.count_nonzero(starts_cell), np.count_nonzero(is_missing)
    if n_missing == n_cells:
        return None
    banner = b"%%%%MatrixMarket matrix array real general\n%d 1" % (n_cells - n_missing)
    body = text.translate(None, b"NA") if n_missing else text  # The parser passes over empty lines.
    try:
        known = np.asarray(mmread(io.BytesIO(banner + body))).ravel()
    except (ValueError, OverflowError):
        return None
    if not n_missing:
        return known
    values = np.full(n_cells, np.nan)
    values[~is_missing[starts_cell]] = known
    return values


def _pair_marks(marks: NDArray[np.uint8], has_digits: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Each mark, the next, and whether digits part them, as one number."""
    # Only digits may follow an exponent's minus, so it counts as a plus.
    marks[1:][(marks[:-1] == ord("e")) & (marks[1:] == ord("-"))] = ord("+")
    pairs = has_digits.astype(np.int32)
    for part in (marks[:-1], marks[1:]):
        pairs <<= 8
        pairs |= part
    return pairs
