//! The Bregman engine.

use gingham::bregman::{self, Basis, Frame, Model, Settings, Start, Stop};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::binary::copy;
use crate::cells::{Cells, into_array, to_table};
use crate::errors::to_python;
use crate::runner::Runner;

#[derive(FromPyObject)]
enum Init<'py> {
    Named(String),
    Given(PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, u32>),
}

/// The attributes of `gingham._bregman.settings.Settings`.
#[derive(FromPyObject)]
pub struct SettingsIn<'py> {
    divergence: String,
    basis: u8,
    n_clusters: [usize; 2],
    temperatures: Option<[f64; 2]>,
    init: Init<'py>,
    n_init: usize,
    max_iter: usize,
    stop: String,
    tol: f64,
    seed: u64,
}

/// The attributes of `gingham._bregman.model.Model` that new rows need.
#[derive(FromPyObject)]
pub struct ModelIn<'py> {
    divergence: String,
    basis: u8,
    shift: f64,
    floor: f64,
    temperatures: [f64; 2],
    blocks: PyReadonlyArray2<'py, f64>,
    column_memberships: PyReadonlyArray2<'py, f64>,
    column_effects: PyReadonlyArray2<'py, f64>,
}

#[pyfunction]
pub fn fit_bregman<'py>(
    py: Python<'py>,
    cells: &Cells,
    settings: SettingsIn<'py>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyDict>> {
    let SettingsIn { divergence, n_clusters, temperatures, max_iter, tol, seed, .. } = &settings;
    let start = match &settings.init {
        Init::Given(rows, columns) => Start::Given([copy(rows)?, copy(columns)?]),
        Init::Named(name) => match name.as_str() {
            "kmeans" => Start::KMeans,
            "spectral" => Start::Spectral,
            "random" => Start::Random,
            _ => return Err(PyValueError::new_err(format!("there is no start '{name}'"))),
        },
    };
    let settings = Settings {
        basis: Basis::new(settings.basis).map_err(to_python)?,
        n_clusters: *n_clusters,
        temperatures: *temperatures,
        start,
        n_starts: settings.n_init,
        max_iter: *max_iter,
        stop: if settings.stop == "objective" { Stop::Objective } else { Stop::Memberships },
        tol: *tol,
        seed: *seed,
    };
    let survey = cells.survey();
    let fit = cells.run(py, runner, |cells, control| {
        bregman::fit(divergence, cells, survey, &settings, control)
    })?;

    let fields = PyDict::new(py);
    for (name, table) in [
        ("blocks", fit.model.blocks),
        ("row_memberships", fit.row_memberships),
        ("column_memberships", fit.model.column_memberships),
        ("row_effects", fit.row_effects),
        ("column_effects", fit.model.column_effects),
        ("block_means", fit.block_means),
        ("contrasts", fit.contrasts),
    ] {
        fields.set_item(name, into_array(py, table)?)?;
    }
    fields.set_item("shift", fit.model.frame.shift)?;
    fields.set_item("floor", fit.model.frame.floor)?;
    fields.set_item("temperatures", (fit.temperatures[0], fit.temperatures[1]))?;
    fields.set_item("history", fit.history)?;
    fields.set_item("inertia", fit.inertia)?;
    fields.set_item("has_converged", fit.has_converged)?;
    Ok(fields)
}

#[pyfunction]
pub fn predict_bregman<'py>(
    py: Python<'py>,
    cells: &Cells,
    model: ModelIn<'py>,
    runner: &Runner,
) -> PyResult<(Bound<'py, PyArray2<f64>>, f64)> {
    let (divergence, basis) = (&model.divergence, Basis::new(model.basis).map_err(to_python)?);
    let model = Model {
        frame: Frame { shift: model.shift, floor: model.floor },
        temperature: model.temperatures[0],
        blocks: to_table(&model.blocks)?,
        column_memberships: to_table(&model.column_memberships)?,
        column_effects: to_table(&model.column_effects)?,
    };
    let survey = cells.survey();
    let (memberships, inertia) = cells.run(py, runner, |cells, control| {
        bregman::predict(divergence, cells, survey, basis, model, control)
    })?;
    Ok((into_array(py, memberships)?, inertia))
}
