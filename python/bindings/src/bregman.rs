//! The Bregman engine.

use gingham::bregman::{self, Basis, Fit, Frame, Model, Settings, Start, Stop};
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

/// The attributes of `gingham._methods.bregman.settings.Settings`.
#[derive(FromPyObject)]
pub struct SettingsIn<'py> {
    pub divergence: String,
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

/// The attributes of `gingham._methods.bregman.model.Model` that new rows need.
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

impl SettingsIn<'_> {
    pub fn to_settings(&self) -> PyResult<Settings> {
        let SettingsIn { n_clusters, temperatures, max_iter, tol, seed, .. } = self;
        let start = match &self.init {
            Init::Given(rows, columns) => Start::Given([copy(rows)?, copy(columns)?]),
            Init::Named(name) => match name.as_str() {
                "kmeans" => Start::KMeans,
                "spectral" => Start::Spectral,
                "random" => Start::Random,
                _ => return Err(PyValueError::new_err(format!("there is no start '{name}'"))),
            },
        };
        Ok(Settings {
            basis: Basis::new(self.basis).map_err(to_python)?,
            n_clusters: *n_clusters,
            temperatures: *temperatures,
            start,
            n_starts: self.n_init,
            max_iter: *max_iter,
            stop: if self.stop == "objective" { Stop::Objective } else { Stop::Memberships },
            tol: *tol,
            seed: *seed,
        })
    }
}

#[pyfunction]
pub fn fit_bregman<'py>(
    py: Python<'py>,
    cells: &Cells,
    settings: SettingsIn<'py>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyDict>> {
    let (divergence, summary) = (&settings.divergence, cells.summary());
    let settings = settings.to_settings()?;
    let fit = cells.run(py, runner, |cells, control| {
        bregman::fit(divergence, cells, summary, &settings, control)
    })?;
    into_fields(py, fit)
}

pub fn into_fields(py: Python<'_>, fit: Fit) -> PyResult<Bound<'_, PyDict>> {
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
    let summary = cells.summary();
    let (memberships, inertia) = cells.run(py, runner, |cells, control| {
        bregman::predict(divergence, cells, summary, basis, model, control)
    })?;
    Ok((into_array(py, memberships)?, inertia))
}
