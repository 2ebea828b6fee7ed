"""Collects a table's numbers, whose count is not known until the file ends."""

import numpy as np

from gingham._data.values import Floats

_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 10, 1 << 22


class Numbers:
    """Fills one block after another. NumPy gives large blocks huge pages, which a growing array
    does not get, and waiting for small pages takes a third of the time for a table of counts.
    """

    def __init__(self) -> None:
        self._blocks = [np.empty(_FIRST_BLOCK)]
        self._n_in_last = self._count = 0

    def __len__(self) -> int:
        return self._count

    def extend(self, values: Floats) -> None:
        self._count += len(values)
        while len(values) > len(room := self._blocks[-1][self._n_in_last :]):
            room[:], values = values[: len(room)], values[len(room) :]
            self._blocks.append(np.empty(min(self._count, _LARGEST_BLOCK)))
            self._n_in_last = 0
        room[: len(values)] = values
        self._n_in_last += len(values)

    def finish(self) -> Floats:
        """All the numbers. Each block is freed once copied, so they are never held twice."""
        whole, start = np.empty(self._count), 0
        while self._blocks:
            block = self._blocks.pop(0)[: self._count - start]
            whole[start : start + len(block)] = block
            start += len(block)
        return whole
