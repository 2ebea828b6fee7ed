"""A planted grid of 4 × 3 blocks, and every model of Bregman co-clustering."""

import numpy as np

ROWS, COLUMNS = np.arange(120) % 4, np.arange(90) % 3
MEANS = np.array([[9.0, 1, 2], [1, 6, 3], [2, 2, 7], [4, 4, 1]])[ROWS][:, COLUMNS]


MODELS = [(name, basis) for name in ("euclidean", "kl") for basis in range(1, 7)]
MODELS += [("itakura-saito", 2), ("bernoulli", 2)]
