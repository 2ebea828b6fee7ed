"""Asks which divergence and basis predict held-out yeast expression best."""

import gingham as gh
from common import make_parser, prepare_machine, print_header, print_row


def main() -> None:
    folder = make_parser(__doc__).parse_args().data / "expression"
    prepare_machine()
    gasch, cycle = (
        gh.read(folder / f"yeast_{name}.tsv.gz", transpose=True) for name in ("gasch", "cellcycle")
    )
    print_header("Matrix", "Divergence", *(f"Basis {basis}" for basis in range(1, 7)), "Chosen")
    for name, matrix, n_conditions in [
        ("Gasch", gasch, [5, 10, 20]),
        ("Cell cycle", cycle, [2, 3, 5]),
    ]:
        selection = gh.select_bregman(matrix, n_conditions, [10, 30], random_state=0)
        least = selection.table.pivot_table("loss", "divergence", "basis", aggfunc="min")
        for divergence, losses in least.iterrows():
            chosen = selection.best_params
            is_chosen = divergence == chosen["divergence"]
            choice = "basis {basis}, {n_row_clusters} × {n_column_clusters}".format(**chosen)
            print_row(name, divergence, *(f"{x:.3g}" for x in losses), choice if is_chosen else "")


if __name__ == "__main__":
    main()
