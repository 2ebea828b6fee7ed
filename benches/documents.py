"""Scores Bregman co-clustering on document collections whose classes are known."""

from pathlib import Path

import pandas as pd
from scipy import sparse
from sklearn.cluster import SpectralCoclustering

from common import best_times, make_parser, prepare_machine, print_header, print_row
from tests.support.documents import make_model, read_documents, score_documents, score_labels


def run_collection(data: Path, name: str) -> None:
    counts, classes = read_documents(data, name)
    peer = SpectralCoclustering(len(set(classes)), random_state=0)
    hard, soft = (make_model(classes, 0, temperature=t, n_jobs=1) for t in (0, "auto"))
    seconds = best_times(
        9, *(lambda model=model: model.fit(counts) for model in (peer, hard, soft))
    )
    scores = {
        "SpectralCoclustering": score_labels(classes, peer.row_labels_),
        "gingham, hard": score_documents(counts, classes, temperature=0),
        "gingham, soft": score_documents(counts, classes),
    }
    for (method, score), taken in zip(scores.items(), seconds, strict=True):
        figures = f"{score.accuracy:.3f}", f"{score.nmi:.3f}", f"{1000 * taken:.0f}"
        print_row(name, method, *figures, f"{taken / seconds[0]:.1f}×")


def run_defaults(data: Path) -> None:
    """What the default model gains over squared error, which suits other kinds of data."""
    print_header("Collection", "NMI by default", 'With `"euclidean"`')
    collections = {name: read_documents(data, name) for name in ("classic3", "cstr")}
    for path in sorted((data / "real" / "documents").glob("*.npz")):
        labels = pd.read_csv(path.with_suffix(".labels.tsv.gz"), sep="\t")
        collections[path.stem] = sparse.load_npz(path), labels.iloc[:, 0].to_numpy()
    for name, (counts, classes) in collections.items():
        scores = (score_documents(counts, classes, divergence=d) for d in ("auto", "euclidean"))
        print_row(name, *(f"{score.nmi:.2f}" for score in scores))


def main() -> None:
    data = make_parser(__doc__).parse_args().data
    prepare_machine()
    print_header("Collection", "Method", "Accuracy", "NMI", "ms", "Time against the peer")
    for name in ("classic3", "cstr"):
        run_collection(data, name)
    print()
    run_defaults(data)


if __name__ == "__main__":
    main()
