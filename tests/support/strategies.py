import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


@st.composite
def binary_matrices(draw):
    """One side may straddle a word boundary. Repeats keep the number of closed sets small."""
    rng = np.random.default_rng(draw(seeds))
    long_side = draw(st.sampled_from([1, 2, 7, 63, 64, 65, 127, 128, 129, 257, 600]))
    density = draw(st.sampled_from([0.03, 0.3, 0.6, 0.95]))
    X = rng.random((draw(st.integers(1, 8)), long_side)) < density
    if n_repeated := draw(st.sampled_from([0, 0, 10, 63, 64, 65])):
        X = X[rng.integers(len(X), size=n_repeated)]
    for side in (X, X.T):
        for value in draw(st.lists(st.booleans(), max_size=2)):
            side[rng.integers(len(side))] = value
    return X.T if draw(st.booleans()) else X
