"""Gathers what the report shows, and fills its template."""

from typing import Any

import jinja2
import numpy as np

from gingham._analysis.enrichment import Enrichment, name_term
from gingham._data.matrix import Matrix
from gingham._data.values import stored
from gingham._report.pictures import describe_scale, draw_bicluster, draw_overview
from gingham._results.biclusters import from_record
from gingham._results.record import Record
from gingham._util.wording import counted, format_detail
from gingham.plot._scaled import ScaledMatrix

_MAX_LISTED, _MAX_TERMS = 1000, 10


def render(
    whole: Record, matrix: Matrix, terms: Enrichment | None, labels: Enrichment | None
) -> str:
    record, cells = whole.first(_MAX_LISTED), ScaledMatrix(matrix, whole)
    result, count = from_record(record), len(record.scores)
    used = [np.unique(side.indices) for side in (record.rows, record.columns)]
    enriched = {
        title: _list_terms(found, count)
        for title, found in (("term", terms), ("label", labels))
        if found is not None
    }
    details = []
    for at, found in enumerate(result):
        picture = draw_bicluster(cells, found, count)
        rows, columns = picture.pop("members")
        signs = found.column_signs[np.searchsorted(found.columns, columns)]
        members = [
            np.searchsorted(used[0], rows).tolist(),
            np.searchsorted(used[1], columns).tolist(),
        ]
        own_terms = {title: lists[at] for title, lists in enriched.items()}
        details.append(
            {**picture, "members": members, "signs": signs.tolist(), "enriched": own_terms}
        )
    names = [record.rows.names[used[0]], record.columns.names[used[1]]]

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gingham", "_report"), autoescape=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("report.html").render(
        title=counted(len(whole.scores), "co-cluster"),
        origin=whole.origin,
        n_left_out=len(whole.scores) - count,
        facts=_list_facts(whole, matrix, terms, labels),
        figures=draw_overview(whole, matrix),
        columns=_tabulate(record, enriched),
        count=count,
        scale=describe_scale(cells),
        data={"names": [[str(name) for name in side] for side in names], "biclusters": details},
    )
    # A name may hold a stray byte of a file's name, which UTF-8 cannot.
    return page.encode(errors="replace").decode()


def _list_terms(enrichment: Enrichment, count: int) -> list[list[dict[str, Any]]]:
    lists: list[list[dict[str, Any]]] = [[] for _ in range(count)]
    table = enrichment.to_frame().groupby("bicluster").head(_MAX_TERMS)
    for term in table[table["bicluster"] < count].to_dict("records"):
        lists[term["bicluster"]].append(
            {
                "name": name_term(term["term"], term["description"]),
                "short": name_term(term["term"], term["description"]).removeprefix(
                    f"{term['term']} "
                ),
                "overlap": f"{term['overlap']} of {term['term_size']}",
                "fold": f"{term['fold_enrichment']:.1f}",
                "q": term["q_value"],
            }
        )
    return lists


def _tabulate(
    record: Record, enriched: dict[str, list[list[dict[str, Any]]]]
) -> list[dict[str, Any]]:
    """Each column of the table: its title, what its cells show and what they sort by."""

    def column(title: str, keys: Any, style: str | None = ",") -> dict[str, Any]:
        texts = [
            "" if key is None else format(key, style) if style else format_detail(key)
            for key in keys
        ]
        is_text = style == "s" or any(isinstance(key, str) for key in keys)
        return {"title": title, "keys": list(keys), "texts": texts, "is_text": is_text}

    large = bool(len(record.scores)) and np.abs(record.scores).max() >= 100
    columns = [
        column("#", range(len(record.scores)), "d"),
        column("samples", record.rows.sizes.tolist()),
        column("features", record.columns.sizes.tolist()),
        column(record.details.score_title, record.scores.tolist(), ",.0f" if large else ".3g"),
        *(column(title, keys, None) for title, keys in record.details.table.items()),
    ]
    for title, lists in enriched.items():
        columns.append(
            column(f"best {title}", [terms[0]["short"] if terms else None for terms in lists], "s")
        )
        columns.append(column("q", [terms[0]["q"] if terms else None for terms in lists], ".0e"))
    return columns


def _list_facts(
    record: Record, matrix: Matrix, terms: Enrichment | None, labels: Enrichment | None
) -> dict[str, dict[str, str]]:
    origin, (n_rows, n_columns) = record.origin, matrix.shape
    read = {
        **origin.source,
        "shape": f"{counted(n_rows, 'sample')} × {counted(n_columns, 'feature')}",
        "missing": counted(int(np.isnan(stored(matrix.values)).sum()), "cell"),
    }
    for title, found in (("gene sets", terms), ("annotations", labels)):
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
