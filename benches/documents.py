"""Scores Bregman co-clustering on document collections whose classes are known."""

from pathlib import Path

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


def main() -> None:
    data = make_parser(__doc__).parse_args().data
    prepare_machine()
    print_header("Collection", "Method", "Accuracy", "NMI", "ms", "Time against the peer")
    for name in ("classic3", "cstr"):
        run_collection(data, name)


if __name__ == "__main__":
    main()
