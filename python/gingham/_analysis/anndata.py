"""A result within an AnnData, laid out so that it follows any choice of cells or genes."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.names import Names
from gingham._results.biclusters import Biclusters, from_record
from gingham._results.members import Members
from gingham._results.profiles import Profiles
from gingham._results.record import Origin, Record
from gingham._results.storage import decode_details, decode_scoring, encode_scoring
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.extras import is_anndata
from gingham._util.wording import Parameter, listed, shown

if TYPE_CHECKING:
    from anndata import AnnData


def store_result(
    adata: AnnData, key: str, record: Record, genes: NDArray[np.intp], given: dict[str, Any]
) -> None:
    """The ``record`` is of the fitted ``genes``. Nothing of an earlier one under ``key`` stays."""
    sides: list[tuple[Any, Members, NDArray[np.intp], str, Profiles | None]] = [
        (adata.obsm, record.rows, np.arange(adata.n_obs), "activities", record.activities),
        (adata.varm, record.columns, genes, "weights", record.weights),
    ]
    for (tables, members, places, title, profiles), length in zip(sides, adata.shape, strict=True):
        cells, shape = (places[members.indices], members.owners), (length, len(record.scores))
        for name, values in ((key, np.True_), (f"{key}_sign", members.signs)):
            table = np.zeros(shape, values.dtype)
            table[cells] = values
            tables[name] = table
        tables[f"{key}_strength"] = sparse.csr_matrix((members.strengths, cells), shape)
        tables.pop(f"{key}_{title}", None)
        if profiles is not None:
            tables[f"{key}_{title}"] = np.zeros(shape, np.float32)
            tables[f"{key}_{title}"][places] = profiles.table[profiles.used].T
    origin, scoring = record.origin, record.scoring
    if scoring is not None:
        # The genes of adata need not be the fitted ones, now or later.
        scoring = replace(scoring, fields=scoring.fields | {"columns": [*record.columns.names]})
    facts = {"method": origin.method, "seed": origin.seed, "version": origin.version}
    # Its names and values can change, so no saved hash could vouch for the matrix.
    rest = {
        "origin": asdict(replace(origin, matrix_hash=None)),
        "details": asdict(record.details),
        "scoring": encode_scoring(scoring),
    }
    adata.uns[key] = {
        **_storable(facts),
        "params": _storable(
            origin.parameters | given | {"covariates": origin.fitted.get("covariates")}
        ),
        "scores": record.scores,
        "json": json.dumps(rest),
    }
    if record.details.views is not None:
        labels = np.full((adata.n_vars, 1), -1)
        for at, view in enumerate(record.details.views):
            labels[genes[view.columns]] = at
        adata.varm[f"{key}_view"] = labels
    else:
        adata.varm.pop(f"{key}_view", None)


def _storable(facts: dict[str, Any]) -> dict[str, Any]:
    """HDF5 holds neither None nor ragged lists, so the first is left out and lists become JSON."""
    return {
        name: value if isinstance(value, str | int | float) else json.dumps(value)
        for name, value in facts.items()
        if value is not None
    }


def from_anndata(adata: AnnData, key: str = "gingham") -> Biclusters:
    """The result that :func:`annotate` stored under ``key``, for the cells and genes now there.

    It has the members with their signs and strengths, the scores, the activities and the weights.
    A gene that ``mask_var`` left out is in no co-cluster, and has weights of 0. :func:`apply`
    takes the result, as it takes a saved one.
    """
    if not is_anndata(adata):
        raise ParameterTypeError(
            Parameter("adata"), f" must be an AnnData, not {type(adata).__name__}"
        )
    keys = [name for name in adata.uns if name in adata.obsm and name in adata.varm]
    if key not in keys:
        raise ParameterError(
            Parameter("key"),
            f" is {shown(key)}, but adata has results under {listed(keys) or 'no key'}; run "
            "gingham.annotate first",
        )
    stored = adata.uns[key]
    rows, activities = _read_side(adata.obsm, key, adata.obs_names, "activities")
    columns, weights = _read_side(adata.varm, key, adata.var_names, "weights")
    facts = {
        name: np.asarray(stored[name]).item()
        for name in ("method", "seed", "version")
        if name in stored
    }
    rest = json.loads(stored["json"]) if "json" in stored else {"origin": facts, "details": {}}
    details = decode_details(rest["details"])
    if details.views is not None:
        labels = np.asarray(adata.varm[f"{key}_view"])[:, 0]
        views = [
            replace(view, columns=np.flatnonzero(labels == at).tolist())
            for at, view in enumerate(details.views)
        ]
        details = replace(details, views=views if all(view.columns for view in views) else None)
    scores = np.array(stored["scores"], dtype=np.float64)
    record = Record(rows, columns, scores, Origin(**rest["origin"]), details, activities, weights)
    return from_record(replace(record, scoring=decode_scoring(rest.get("scoring"), len(scores))))


def _read_side(tables: Any, key: str, names: Names, title: str) -> tuple[Members, Profiles | None]:
    members = Members.from_mask("row", np.asarray(tables[key]).T, names)
    cells = members.indices, members.owners
    if f"{key}_sign" in tables:
        members = replace(members, signs=np.asarray(tables[f"{key}_sign"], np.int8)[cells])
    if f"{key}_strength" in tables and len(members.indices):
        members = replace(
            members, strengths=np.asarray(sparse.csr_array(tables[f"{key}_strength"])[cells])
        )
    table = tables.get(f"{key}_{title}")
    return members, None if table is None else Profiles.of(np.asarray(table).T)
