"""The report of association rules."""

from collections.abc import Mapping

import numpy as np

from gingham._core import __version__
from gingham._methods.itemsets.rules import Rules, searched_of
from gingham._report.templates import fill_template
from gingham._util.wording import counted, format_q

_MAX_LISTED = 50_000


def render_rules(whole: Rules, file: str, settings: Mapping[str, object]) -> str:
    rules, searched = whole[:_MAX_LISTED], searched_of(whole)
    used = np.union1d(rules.indices, rules.consequents)
    columns = {
        "antecedent": [
            own.tolist() for own in np.split(np.searchsorted(used, rules.indices), rules.indptr[1:])
        ],
        "consequent": np.searchsorted(used, rules.consequents).tolist(),
        "count": rules.supports.tolist(),
        "tries": rules.antecedent_supports.tolist(),
        "q": [format_q(q) for q in rules.q_value],
    }
    given = {**settings, "min_support": whole.min_support, "gingham": __version__}
    return fill_template(
        "rules.html",
        title=f"{counted(len(whole), 'rule')} in {file}",
        baskets=counted(searched.n_rows, "basket"),
        products=counted(len(searched.names), "product"),
        count=len(rules),
        n_left_out=len(whole) - len(rules),
        is_tested=settings["max_q"] is not None,
        settings={
            name: ", ".join(value) if isinstance(value, tuple) else value
            for name, value in given.items()
            if value not in (None, ())
        },
        data={
            "names": [str(name) for name in searched.names[used]],
            "usual": (searched.item_supports[used] / searched.n_rows).tolist(),
            "columns": columns,
        },
    )
