"""What a method says of its result, in a form that tables and plots show for any method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class ViewShape:
    """Some columns, and how many clusters the rows fall in there."""

    columns: list[int]
    n_clusters: int
    # What the clusters are like: rows of text, of which the first is a header.
    profile: list[list[str]] = field(default_factory=list)
    # The share of the rows that are expected to have the right label.
    certainty: float | None = None


@dataclass(frozen=True)
class Details:
    score_title: str = "score"
    # Of the traces' two axes.
    trace_titles: Sequence[str] = ("iteration", "objective")
    # Under each title, a value for each bicluster: all words, all counts or all signed sizes.
    table: dict[str, list[Any]] = field(default_factory=dict)
    # The fitted values that have an entry for each bicluster, and so follow a choice among them.
    sliced: Sequence[str] = ()
    # If there are views, the table gives each bicluster's ``view`` and ``cluster``.
    views: list[ViewShape] | None = None
    # What a title or a word of the table means, and "activity", "weight" and the score's title.
    explanations: dict[str, str] = field(default_factory=dict)

    def take(self, chosen: Sequence[int]) -> Details:
        table = {title: [values[at] for at in chosen] for title, values in self.table.items()}
        return replace(self, table=table)
