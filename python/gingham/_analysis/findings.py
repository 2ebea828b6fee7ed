"""All that is tested of one result, as the commands and the report show it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from gingham._analysis.enrichment import Enrichment, find_enrichment, find_labels, name_terms
from gingham._analysis.labels import list_labels
from gingham._analysis.traits import MAX_Q, Trait
from gingham._io.items.gmt import GeneSet
from gingham._results.record import Record


class Best(NamedTuple):
    name: str
    q_value: float


class Findings(NamedTuple):
    terms: Enrichment | None = None
    labels: Enrichment | None = None
    associations: pd.DataFrame | None = None
    traits: Sequence[Trait] = ()

    def find_best(self) -> dict[str, dict[int, Best]]:
        """Under "trait" and "term", the best one of each bicluster that has any."""
        tables: dict[str, tuple[pd.DataFrame, list[str]]] = {}
        if self.associations is not None:
            table = self.associations[self.associations["q_value"] <= MAX_Q]
            tables["trait"] = table, [*map(_name_association, table.to_dict("records"))]
        if self.terms is not None:
            table = self.terms.to_frame()
            tables["term"] = table, name_terms(table)
        return {
            title: {
                at: Best(name, q_value)
                for at, name, q_value in reversed(
                    [*zip(table["bicluster"], names, table["q_value"], strict=True)]
                )
            }
            for title, (table, names) in tables.items()
        }


def _name_association(row: dict[Any, Any]) -> str:
    title = row["trait"] if isinstance(row["trait"], str) else None
    if row["level"] is None:
        return f"{'high' if row['effect'] > 0 else 'low'} {title or 'values'}"
    return f"{title}={row['level']}" if title else str(row["level"])


def gather_findings(
    record: Record, gene_sets: list[GeneSet], sheet: pd.DataFrame | None, traits: list[Trait]
) -> Findings:
    """``sheet`` is as ``as_traits`` gives it, and ``traits`` are its columns, already read."""
    terms = find_enrichment(record, gene_sets) if gene_sets else None
    if sheet is None:
        return Findings(terms)
    from gingham._analysis.association import find_associations  # scipy.stats is slow to import.

    sets = list_labels(sheet)[0]
    labels = find_labels(record, sets) if sets else None
    return Findings(terms, labels, find_associations(record, traits), traits)
