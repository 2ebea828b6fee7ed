"""Gathers what the report shows, and fills its template."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gingham._analysis.findings import Best, Findings
from gingham._data.names import are_positions
from gingham._data.values import stored
from gingham._report.pictures import describe_scale, draw_bicluster, draw_overview
from gingham._report.shown import Shown
from gingham._report.tables import list_leading, list_terms, list_traits
from gingham._report.templates import fill_template
from gingham._report.words import Nouns, choose_nouns, describe_finding
from gingham._results.biclusters import from_record
from gingham._results.record import Record
from gingham._util.wording import counted, format_detail, format_q
from gingham.plot._scaled import ScaledMatrix

_MAX_LISTED, _MAX_VIEWS = 1000, 20
_EXPLANATIONS = {
    "stability": "How well it came back in refits on part of the rows, from 0 to 1. Above 0.75 "
    "it is reliable, and below 0.5 doubtful.",
    "q": "The share of false findings to expect among those at least this strong.",
}


def render(whole: Record, shown: Shown, findings: Findings, *, is_of_cells: bool = False) -> str:
    matrix, record = shown.matrix, whole.first(_MAX_LISTED)
    cells = ScaledMatrix(matrix, shown.restrict(whole))
    count, nouns = len(record.scores), choose_nouns(whole, matrix, findings, is_of_cells)
    used = [np.unique(side.indices) for side in (record.rows, record.columns)]
    enriched = {
        title: list_terms(found, count)
        for title, found in (("term", findings.terms), ("label", findings.labels))
        if found is not None
    }
    best, leading, traits = (
        findings.find_best(),
        list_leading(record),
        list_traits(record, findings),
    )
    leaders = record.name_top_columns(4)
    details = []
    pairs = zip(from_record(record), from_record(shown.restrict(record)), strict=True)
    for at, (found, drawn) in enumerate(pairs):
        picture = draw_bicluster(cells, drawn, count, nouns)
        rows, columns = picture.pop("members")
        if shown.rows is not None:
            rows = found.rows[np.argsort(-found.row_strengths, kind="stable")]
        own_best = {title: of_each[at] for title, of_each in best.items() if at in of_each}
        led_by = None if are_positions(record.columns.names) else leaders[at]
        details.append(
            picture
            | {
                "summary": describe_finding(found, led_by, own_best, nouns),
                "members": [
                    np.searchsorted(*pair).tolist()
                    for pair in zip(used, (rows, columns), strict=True)
                ],
                "signs": found.column_signs[np.searchsorted(found.columns, columns)].tolist(),
                "leading": leading[at],
                "traits": traits[at],
                "enriched": {title: lists[at] for title, lists in enriched.items()},
            }
        )
    names = [record.rows.names[used[0]], record.columns.names[used[1]]]
    explanations = _EXPLANATIONS | record.details.explanations

    return fill_template(
        "report.html",
        title=counted(len(whole.scores), "co-cluster"),
        origin=whole.origin,
        nouns=nouns,
        n_left_out=len(whole.scores) - count,
        facts=_list_facts(whole, shown, findings, nouns),
        figures=draw_overview(whole, shown, findings),
        columns=_tabulate(record, leaders, best, nouns),
        explanations=explanations,
        views=[*enumerate(whole.details.views or ())][:_MAX_VIEWS],
        count=count,
        scale=describe_scale(cells),
        data={
            "names": [[str(name) for name in side] for side in names],
            "nouns": nouns,
            "explanations": explanations,
            "measures": _list_measures(record),
            "hasTraits": findings.associations is not None,
            "biclusters": details,
        },
    )


def _column(
    title: str, keys: Sequence[Any], show: Callable[[Any], str], style: str = ""
) -> dict[str, Any]:
    """A column of the table: what its cells show, and what they sort by."""
    texts = ["" if key is None else show(key) for key in keys]
    return {"title": title, "keys": list(keys), "texts": texts, "style": style}


def _tabulate(
    record: Record, leaders: list[str], best: dict[str, dict[int, Best]], nouns: Nouns
) -> list[dict[str, Any]]:
    numbers = range(len(record.scores))
    columns = [
        _column("#", numbers, str),
        _column(f"leading {nouns.column}s", leaders, str, "text long"),
        _column(f"{nouns.row}s", record.rows.sizes.tolist(), "{:,}".format),
        _column(f"{nouns.column}s", record.columns.sizes.tolist(), "{:,}".format),
    ]
    for title, of_each in best.items():
        own = [of_each.get(at) for at in numbers]
        columns.append(_column(f"best {title}", [b and b.name for b in own], str, "text long"))
        columns.append(_column("q", [b and b.q_value for b in own], format_q))
    return columns + _list_scores(record)


def _list_scores(record: Record) -> list[dict[str, Any]]:
    is_large = bool(len(record.scores)) and np.abs(record.scores).max() >= 100
    style = "{:,.0f}" if is_large else "{:.3g}"
    scores = [_column(record.details.score_title, record.scores.tolist(), style.format)]
    if record.stability is None:
        return scores
    shares = [None if np.isnan(share) else share for share in record.stability.tolist()]
    return [_column("stability", shares, "{:.2f}".format), *scores]


def _list_measures(record: Record) -> list[tuple[str, list[str]]]:
    own = [(title, [*map(format_detail, values)]) for title, values in record.details.table.items()]
    return own + [(column["title"], column["texts"]) for column in _list_scores(record)]


def _list_facts(
    record: Record, shown: Shown, findings: Findings, nouns: Nouns
) -> dict[str, dict[str, str]]:
    origin, (n_rows, n_columns) = record.origin, (len(record.rows.names), len(record.columns.names))
    read = {
        **origin.source,
        "shape": f"{counted(n_rows, nouns.row)} × {counted(n_columns, nouns.column)}",
    }
    if shown.rows is None:
        read["missing"] = counted(int(np.isnan(stored(shown.matrix.values)).sum()), "value")
    else:
        read["in the pictures"] = counted(len(shown.rows), nouns.row)
    for title, found in (("gene sets", findings.terms), ("annotations", findings.labels)):
        if found is not None and found.n_names:
            read[title] = f"{found.n_matched:,} of {found.n_names:,} names matched"
    run = {"method": origin.method or "unknown", "gingham": origin.version}
    run["seed"] = "none used" if origin.seed is None else str(origin.seed)
    run |= {name: value for name, value in origin.fitted.items() if not isinstance(value, list)}
    groups = {"Data": read, "Fit": run, "Parameters": origin.parameters}
    return {
        title: {name: _as_text(value) for name, value in facts.items()}
        for title, facts in groups.items()
        if facts
    }


def _as_text(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 120 else f"{text[:119]}…"
