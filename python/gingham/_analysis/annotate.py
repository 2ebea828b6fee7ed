"""Runs an estimator on an AnnData, as scanpy's tools do."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import has_fit_parameter

from gingham._analysis.anndata import store_result
from gingham._data.matrix import Matrix, snapshot
from gingham._data.values import load_backed
from gingham._methods.estimator import Coclustering
from gingham._methods.overlap.estimator import OverlappingCoclustering
from gingham._results.biclusters import record_of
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

    With the default ``key_added``, and a column for each co-cluster, best first:

    - ``obsm["gingham"]`` and ``varm["gingham"]`` get boolean memberships.
    - ``obsm["gingham_activities"]`` and ``varm["gingham_weights"]`` get activities and weights.
    - ``"gingham_sign"`` and ``"gingham_strength"`` in both get the members' signs and strengths.
    - ``uns["gingham"]`` gets the ``method``, ``params``, ``scores``, ``seed`` and ``version``.

    :func:`from_anndata` gives the result back.

    Parameters
    ----------
    adata : anndata.AnnData
    estimator : one of the four co-clustering estimators, optional
        It is fitted, so it can then score new cells. By default
        ``OverlappingCoclustering(random_state=0)``.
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
    obs, var = (pd.DataFrame(index=names) for names in (adata.obs_names, adata.var_names[genes]))
    X = (
        type(adata)(values, obs, var)
        if is_dask_array(values)
        else Matrix(values, obs.index, var.index)
    )
    traits = {} if covariates is None else {"covariates": _traits(adata, covariates, estimator)}
    fitted: Any = estimator
    record = record_of(fitted.fit(X, cancel=cancel, client=client, **traits))

    if copy:
        adata = _copy(adata)
    given = {"layer": layer, "mask_var": mask_var if isinstance(mask_var, str) else None}
    store_result(adata, key_added, record, genes, given)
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
    return snapshot(load_backed(values)).values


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
