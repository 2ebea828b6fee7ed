"""Checks what a saved file says, so that whatever opens can also be shown and saved again."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from gingham._results.details import Details
from gingham._results.record import Origin
from gingham._util.wording import shown

_Test: TypeAlias = Callable[[Any], bool]

# Far deeper than any parameter or name, and far shallower than Python's stack.
_MAX_DEPTH = 32


def is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**63


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def check_plain(value: object, depth: int = 0) -> None:
    """Python's parser takes NaN, infinity and nesting that its writer then refuses."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"it is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"it holds the number {value}")
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            check_plain(part, depth + 1)


def check_origin(origin: Origin) -> None:
    check_fields(
        vars(origin),
        method=of_type(str | None),
        parameters=of_type(dict),
        fitted=of_type(dict),
        seed=lambda seed: seed is None or type(seed) is int,
        version=of_type(str),
        traces=lambda traces: (
            type(traces) is dict and all(map(list_of(is_number), traces.values()))
        ),
        matrix_hash=of_type(str | None),
        source=of_type(dict),
    )


def check_details(details: Details, origin: Origin, n_biclusters: int, n_columns: int) -> None:
    def is_column(values: Any) -> bool:
        return any(list_of(test, n_biclusters)(values) for test in (of_type(str), is_number))

    check_fields(
        vars(details),
        score_title=of_type(str),
        trace_titles=list_of(of_type(str), 2),
        table=of_type(dict),
        sliced=list_of(of_type(str)),
        explanations=lambda texts: type(texts) is dict and list_of(of_type(str))([*texts.values()]),
    )
    is_as_long = list_of(lambda _: True, n_biclusters)
    check_fields(origin.fitted, **dict.fromkeys(details.sliced, is_as_long))
    check_fields(details.table, **dict.fromkeys(details.table, is_column))
    if details.views is not None:
        check_fields(details.table, view=list_of(is_count), cluster=list_of(is_count))
    are_columns = list_of(lambda at: is_count(at) and at < n_columns)
    for view in details.views or ():
        check_fields(
            vars(view),
            columns=lambda own: own and are_columns(own),
            n_clusters=is_count,
            profile=list_of(list_of(of_type(str))),
            certainty=lambda share: share is None or is_number(share),
        )


def check_fields(fields: dict[str, Any], /, **tests: _Test) -> None:
    for name, test in tests.items():
        if not test(fields[name]):
            raise ValueError(f"its {name} cannot be {shown(fields[name])}")


def of_type(kind: Any) -> _Test:
    return lambda value: isinstance(value, kind)


def list_of(test: _Test, length: int | None = None) -> _Test:
    return lambda value: (
        isinstance(value, list | tuple) and length in (None, len(value)) and all(map(test, value))
    )
