"""A titled table, for a terminal or for a notebook."""

from html import escape

import pandas as pd

MAX_HTML_ROWS = 20


def as_text(title: str, table: pd.DataFrame) -> str:
    if table.empty:
        return title
    return f"{title}\n{table.to_string(index=False, max_rows=10, max_colwidth=50)}"


def as_html(title: str, table: pd.DataFrame, n_rows: int | None = None) -> str:
    """``n_rows`` is the length of the whole, if ``table`` is only its start."""
    n_more = (len(table) if n_rows is None else n_rows) - MAX_HTML_ROWS
    # These classes keep MathJax from reading names with dollar signs as formulas.
    cells = table.head(MAX_HTML_ROWS).to_html(
        index=False, border=0, classes="tex2jax_ignore mathjax_ignore", float_format="{:.6g}".format
    )
    more = f"<p>and {n_more:,} more</p>" if n_more > 0 else ""
    return f"<p>{escape(title)}</p>{'' if table.empty else cells}{more}"
