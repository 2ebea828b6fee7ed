"""What tables and reports say of overlapping co-clusters."""

from gingham._data.values import Floats
from gingham._results.details import Details

_RATIO = "as a natural logarithm of the ratio: +0.7 is twice as much, and -0.7 half."
_EFFECTS = {
    "euclidean": "in the units of the data.",
    "log-normal": _RATIO,
    "kl": _RATIO,
    "bernoulli": "as a natural logarithm of the odds ratio: +0.7 doubles the odds.",
}
_PATTERNS = {
    "constant": "All of its values change by the same amount.",
    "constant-rows": "Each row changes by its own amount.",
    "constant-columns": "Each column changes by its own amount.",
    "additive": "Each row and each column adds its own amount.",
    "multiplicative": "Its rows follow one profile, each on its own scale.",
    "affine-rows": "Its rows follow one profile, each scaled and shifted.",
    "affine-columns": "Its columns follow one profile, each scaled and shifted.",
}


def describe_layers(patterns: list[str], effects: Floats, divergence: str) -> Details:
    return Details(
        score_title="bits saved",
        trace_titles=("move", "description length, bits"),
        table={"pattern": [*patterns], "effect": effects.tolist()},
        sliced=["patterns", "effects"],
        explanations={
            "bits saved": "How much of the data it explains: knowing it, the matrix can be stored "
            "in this many fewer bits. Compare it only within one run.",
            "effect": f"The mean change in its values, {_EFFECTS[divergence]}",
            "pattern": "How that change varies among its rows and columns.",
            "activity": "About 1 in a typical member, and 0 on average elsewhere.",
            "weight": "How far an activity of 1 moves it, in standard deviations of its noise.",
            **{pattern: _PATTERNS[pattern] for pattern in patterns},
        },
    )
