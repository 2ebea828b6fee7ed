"""A result as the files of ``--out``, and as the table that the terminal shows."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from gingham._analysis.findings import Findings
from gingham._cli.folder import Writer
from gingham._cli.messages import note
from gingham._cli.output import print_table, shorten
from gingham._report.shown import Shown
from gingham._results.biclusters import from_record
from gingham._results.export import (
    find_unfit_for_gmt,
    tabulate_profiles,
    write_gmt,
    write_profiles,
    write_table,
    write_workbook,
)
from gingham._results.profiles import MAX_VALUES
from gingham._results.record import Record
from gingham._results.storage import to_json
from gingham._util.errors import DataWarning, warn
from gingham._util.wording import counted, format_detail, format_q, shown

_MAX_LEADING, _MAX_NAME = 36, 62
# A workbook takes about a minute for so many.
_MAX_SHEET_VALUES = 2_000_000


def list_writers(
    record: Record, drawn: Shown, findings: Findings, own: Mapping[str, pd.DataFrame], xlsx: bool
) -> dict[str, Writer]:
    from gingham._report.page import render  # It loads matplotlib, which is slow.

    tables, profiles = _tabulate(record, findings, own), _tabulate_profiles(record)
    writers: dict[str, Writer] = {
        "report.html": lambda file: file.write(render(record, drawn, findings)),
        "result.json": lambda file: file.write(to_json(record)),
    }
    writers |= {f"{name}.tsv": partial(write_table, table) for name, table in tables.items()}
    writers |= {f"{name}.tsv": partial(write_profiles, table) for name, table in profiles.items()}
    if (unfit := find_unfit_for_gmt(record.columns)) is None:
        writers["biclusters.gmt"] = partial(write_gmt, record.columns, record.describe_each())
    else:
        warn(
            DataWarning,
            f"left out biclusters.gmt, since that format cannot hold the name {shown(unfit)}",
        )
    if xlsx:
        sheets = dict(tables)
        for name, table in profiles.items():
            if table.size <= _MAX_SHEET_VALUES and len(table) <= 10**6 and table.shape[1] < 1 << 14:
                sheets[name] = table.astype(float).reset_index()
            else:
                note(f"The {name} are too many for the workbook, and are only in {name}.tsv")
        writers["result.xlsx"] = lambda file: write_workbook(sheets, file.buffer)
    return writers


def _tabulate(
    record: Record, findings: Findings, own: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    result = from_record(record)
    more = record.details.table | {"leading_features": record.name_top_columns(10)}
    summary = result.summary().assign(**more).reset_index()
    tables = {"biclusters": summary, "members": result.to_frame(), **own}
    for name, found in (("enrichment", findings.terms), ("annotations", findings.labels)):
        if found is not None:
            table = found.to_frame()
            tables[name] = table.assign(
                members=[",".join(map(str, names)) for names in table["members"]]
            )
    return (
        tables
        if findings.associations is None
        else tables | {"associations": findings.associations}
    )


def _tabulate_profiles(record: Record) -> dict[str, pd.DataFrame]:
    tables = {}
    for name, profiles, names, noun in (
        ("activities", record.activities, record.rows.names, "sample"),
        ("weights", record.weights, record.columns.names, "feature"),
    ):
        if profiles is None or len(record.scores) * len(names) > MAX_VALUES:
            note(f"There are too many co-clusters for a table of {name}")
        else:
            tables[name] = tabulate_profiles(profiles, names, noun)
    return tables


def print_result(whole: Record, findings: Findings, top: int, score_title: str | None) -> None:
    """The first ``top`` co-clusters: their sizes, leading features and what they go with."""
    record = whole.first(top)
    summary = from_record(record).summary()
    columns = {"#": summary.index, "samples": summary["n_rows"], "features": summary["n_columns"]}
    if summary["n_up"].any() or summary["n_down"].any():
        columns |= {"up": summary["n_up"], "down": summary["n_down"]}
    table = {title: [str(cell) for cell in cells] for title, cells in columns.items()}
    for title, cells in record.details.table.items():
        table[title] = [*map(format_detail, cells)]
    if score_title is not None:
        table[score_title] = [f"{score:,.0f}" for score in record.scores]
    if record.stability is not None:
        table["stability"] = [f"{share:.2f}" for share in record.stability]
    table["leading features"] = [
        shorten(names, _MAX_LEADING) for names in record.name_top_columns(3)
    ]
    for title, of_each in findings.find_best().items():
        own = [of_each.get(at) for at in summary.index]
        table["q" if title == "term" else f"{title} q"] = [
            format_q(b.q_value) if b else "-" for b in own
        ]
        table[f"best {title}"] = [shorten(b.name, _MAX_NAME) if b else "-" for b in own]
    if len(summary):
        print_table(table, left=["leading features", "best trait", "best term"])
    if 0 < len(summary) < len(whole.scores):
        total = counted(len(whole.scores), "co-cluster")
        note(f"Showing {len(summary)} of {total}; --top shows more")
