"""What the report lists of each co-cluster: its terms, its leading features and its traits."""

from typing import Any

import numpy as np
import pandas as pd

from gingham._analysis.enrichment import Enrichment, name_terms
from gingham._analysis.findings import Findings
from gingham._analysis.traits import MAX_Q
from gingham._results.record import Record
from gingham._util.wording import format_q

_MAX_TERMS, _MAX_FEATURES, _MAX_TRAITS, _MAX_LEVELS = 10, 12, 3, 10

# A list for each co-cluster.
Lists = list[list[dict[str, Any]]]


def list_terms(enrichment: Enrichment, count: int) -> Lists:
    lists: Lists = [[] for _ in range(count)]
    table = enrichment.to_frame()
    table = table.assign(name=name_terms(table)).groupby("bicluster").head(_MAX_TERMS)
    for term in table[table["bicluster"] < count].to_dict("records"):
        lists[term["bicluster"]].append(
            {
                "name": term["name"],
                "overlap": f"{term['overlap']} of {term['term_size']}",
                "fold": f"{term['fold_enrichment']:.1f}",
                "q": format_q(term["q_value"]),
            }
        )
    return lists


def list_leading(record: Record) -> Lists:
    tops = (record.top_columns(at, _MAX_FEATURES) for at in range(len(record.scores)))
    return [
        [
            {"name": str(name), "weight": float(f"{weight:.3g}")}
            for name, weight in zip(record.columns.names[columns], weights, strict=True)
        ]
        for columns, weights in tops
    ]


def list_traits(record: Record, findings: Findings) -> Lists:
    """The strongest significant traits, each with the activity's quantiles in its levels."""
    lists: Lists = [[] for _ in record.scores]
    if (table := findings.associations) is None:
        return lists
    table = table[(table["q_value"] <= MAX_Q) & (table["bicluster"] < len(lists))]
    traits, profiles = (
        {t.title: t.in_classes() for t in findings.traits},
        record.activities_or_members(),
    )
    for test in table.groupby("bicluster").head(_MAX_TRAITS).to_dict("records"):
        at, trait = test["bicluster"], traits.get(test["trait"])
        entry = {
            "name": str(test["trait"]),
            "effect": f"{test['effect']:.2f}",
            "q": format_q(test["q_value"]),
        }
        boxes, n_more = [], 0
        if trait is not None and trait.levels is not None:
            activities = profiles.table[profiles.used[at], trait.rows]
            groups = pd.Series(activities).groupby(trait.values.astype(int))
            spans = groups.quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95])).unstack()
            sizes, means = groups.size(), groups.mean()
            if test["level"] is not None:
                spans = spans.loc[means.sort_values(ascending=False, kind="stable").index]
            n_more = len(spans) - _MAX_LEVELS - 2 if len(spans) > _MAX_LEVELS + 4 else 0
            # The lowest two show what the highest stand out from.
            spans = pd.concat([spans.head(_MAX_LEVELS), spans.tail(2)]) if n_more else spans
            boxes = [
                {
                    "name": trait.levels[code],
                    "n": int(sizes[code]),
                    "mean": round(float(means[code]), 3),
                    "span": [round(x, 3) for x in span],
                }
                for code, span in zip(spans.index, spans.to_numpy().tolist(), strict=True)
            ]
            entry["name"] = trait.name
        lists[at].append(entry | {"boxes": boxes, "more": n_more})
    return lists
