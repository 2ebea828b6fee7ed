"""Runs an estimator on an AnnData, as scanpy's tools do."""

from __future__ import annotations

import json
from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from gingham._data.matrix import Matrix, snapshot
from gingham._methods.estimator import Coclustering
from gingham._methods.overlap.estimator import OverlappingCoclustering
from gingham._results.biclusters import record_of
from gingham._results.members import Members
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.extras import is_dask_array, require
from gingham._util.parameters import as_list, check_flag
from gingham._util.types import Flag
from gingham._util.wording import Parameter, listed, shown

if TYPE_CHECKING:
    from anndata import AnnData
    from distributed import Client


@overload
def annotate(
    adata: AnnData,
    estimator: Coclustering | None = ...,
    *,
    layer: str | None = ...,
    mask_var: str | ArrayLike | None = ...,
    covariates: str | Sequence[str] | None = ...,
    key_added: str = ...,
    copy: Literal[False] = ...,
    cancel: Flag | None = ...,
    client: Client | None = ...,
) -> None: ...
@overload
def annotate(
    adata: AnnData,
    estimator: Coclustering | None = ...,
    *,
    layer: str | None = ...,
    mask_var: str | ArrayLike | None = ...,
    covariates: str | Sequence[str] | None = ...,
    key_added: str = ...,
    copy: Literal[True],
    cancel: Flag | None = ...,
    client: Client | None = ...,
) -> AnnData: ...
def annotate(
    adata: AnnData,
    estimator: Coclustering | None = None,
    *,
    layer: str | None = None,
    mask_var: str | ArrayLike | None = None,
    covariates: str | Sequence[str] | None = None,
    key_added: str = "gingham",
    copy: bool = False,
    cancel: Flag | None = None,
    client: Client | None = None,
) -> AnnData | None:
    """Find co-clusters of cells and genes, and store them in ``adata``.

    ``obsm[key_added]`` and ``varm[key_added]`` get boolean memberships, with a column for each
    co-cluster, best first. ``varm[f"{key_added}_sign"]`` has 1 for up and -1 for down.
    ``uns[key_added]`` gets the ``method``, ``params``, ``scores``, ``seed`` and ``version``.

    Parameters
    ----------
    adata : anndata.AnnData
    estimator : one of the four co-clustering estimators, optional
        A copy of it is fitted. By default ``OverlappingCoclustering(random_state=0)``.
    layer : str, optional
        The layer to fit, in place of ``X``.
    mask_var : str or boolean array, optional
        The genes to fit, or the column of ``var`` that marks them. By default all.
    covariates : str or list of str, optional
        Columns of ``obs`` that should not be found, such as a batch. For
        ``OverlappingCoclustering`` only.
    key_added : str, default="gingham"
    copy : bool, default=False
        Whether to return an annotated copy and leave ``adata`` as it is. Dask arrays stay lazy.
    cancel, client
        As for the estimator's ``fit``. If ``X`` is a Dask array, the estimator gets it as one.
    """
    if not isinstance(adata, require("anndata", "anndata", "annotate").AnnData):
        raise ParameterTypeError(
            Parameter("adata"), f" must be an AnnData, not {type(adata).__name__}"
        )
    if estimator is None:
        estimator = OverlappingCoclustering(random_state=0)
    if not isinstance(estimator, Coclustering):
        raise ParameterTypeError(
            Parameter("estimator"), f" must be one of gingham's, not {type(estimator).__name__}"
        )
    if not isinstance(key_added, str) or not key_added or "/" in key_added:
        raise ParameterError(
            Parameter("key_added"), f" must be a name without a slash, not {shown(key_added)}"
        )
    check_flag("copy", copy)
    genes = _choose_genes(adata, mask_var)
    values = _read_values(adata, layer)
    values = values if len(genes) == adata.n_vars else values[:, genes]
    X = values if is_dask_array(values) else Matrix(values, adata.obs_names, adata.var_names[genes])
    traits = {} if covariates is None else {"covariates": _traits(adata, covariates, estimator)}
    record = record_of(clone(estimator).fit(X, cancel=cancel, client=client, **traits))

    if copy:
        adata = _copy(adata)
    columns, origin = record.columns, record.origin
    adata.obsm[key_added] = _to_table(record.rows, np.arange(adata.n_obs), adata.n_obs, np.True_)
    adata.varm[key_added] = _to_table(columns, genes, adata.n_vars, np.True_)
    adata.varm[f"{key_added}_sign"] = _to_table(columns, genes, adata.n_vars, columns.signs)
    given = {"layer": layer, "mask_var": mask_var if isinstance(mask_var, str) else None}
    given["covariates"] = origin.fitted.get("covariates")
    facts = {"method": origin.method, "seed": origin.seed, "version": origin.version}
    adata.uns[key_added] = {
        **_storable(facts),
        "params": _storable(origin.parameters | given),
        "scores": record.scores,
    }
    return adata if copy else None


def _read_values(adata: AnnData, layer: str | None) -> Any:
    if layer is not None and layer not in adata.layers:
        raise ValueError(
            f"there is no layer {shown(layer)}; adata has {listed(list(adata.layers)) or 'none'}"
        )
    values: Any = adata.X if layer is None else adata.layers[layer]
    if values is None:
        raise ParameterError(Parameter("adata"), " has no X; name a layer")
    if is_dask_array(values):
        return values
    return snapshot(values.to_memory() if hasattr(values, "to_memory") else values).values


def _copy(adata: AnnData) -> AnnData:
    """``to_memory`` would compute Dask arrays, and close the file behind a backed ``adata``."""
    if not adata.isbacked:
        return adata.copy()

    def load(X: Any) -> Any:
        return X.to_memory() if hasattr(X, "to_memory") else None if X is None else X[...]

    parts = ("obs", "var", "obsm", "varm", "obsp", "varp", "layers")
    copied: dict[str, Any] = {name: getattr(adata, name).copy() for name in parts}
    raw: Any = adata.raw
    if raw is not None:
        copied["raw"] = {"X": load(raw.X), "var": raw.var.copy(), "varm": raw.varm.copy()}
    return type(adata)(load(adata.X), uns=deepcopy(adata.uns), **copied)


def _traits(adata: AnnData, covariates: str | Sequence[str], estimator: Coclustering) -> Any:
    if not has_fit_parameter(estimator, "covariates"):
        raise TypeError(f"{type(estimator).__name__} takes no covariates")
    titles = as_list("covariates", covariates)
    if absent := [t for t in titles if not isinstance(t, str) or t not in adata.obs]:
        raise ParameterError(
            Parameter("covariates"), f" has {listed(absent)}, but adata.obs has no such column"
        )
    return adata.obs[titles]


def _choose_genes(adata: AnnData, mask_var: str | ArrayLike | None) -> NDArray[np.intp]:
    if mask_var is None:
        return np.arange(adata.n_vars)
    if isinstance(mask_var, str) and mask_var not in adata.var:
        raise ParameterError(
            Parameter("mask_var"), f" is {shown(mask_var)}, but adata.var has no such column"
        )
    mask = np.asarray(adata.var[mask_var] if isinstance(mask_var, str) else mask_var)
    if mask.dtype != bool or mask.shape != (adata.n_vars,) or not mask.any():
        raise ParameterError(
            Parameter("mask_var"), f" must be {adata.n_vars} booleans, of which some are true"
        )
    return np.flatnonzero(mask)


def _to_table(members: Members, places: NDArray[np.intp], length: int, values: Any) -> NDArray[Any]:
    table = np.zeros((length, len(members.sizes)), dtype=values.dtype)
    table[places[members.indices], members.owners] = values
    return table


def _storable(facts: dict[str, Any]) -> dict[str, Any]:
    """HDF5 holds neither None nor ragged lists, so the first is left out and lists become JSON."""
    return {
        name: value if isinstance(value, str | int | float) else json.dumps(value)
        for name, value in facts.items()
        if value is not None
    }
