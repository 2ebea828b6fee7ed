//! The mixture engine.

use gingham::mixture::{self, Candidate, Criterion, Effort, Fit, Mixture, Plan, Shape};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::binary::copy;
use crate::cells::{into_array, to_table};
use crate::errors::to_python;
use crate::runner::Runner;

/// The attributes of `gingham._methods.mixture.settings.Settings`.
#[derive(FromPyObject)]
pub struct PlanIn<'py> {
    shapes: Vec<String>,
    counts: Vec<usize>,
    patience: usize,
    criterion: String,
    em: String,
    guards: bool,
    means: Option<PyReadonlyArray2<'py, f64>>,
    n_init: usize,
    is_n_init_auto: bool,
    max_iter: usize,
    tol: f64,
    seed: u64,
}

/// The attributes of `gingham._methods.mixture.components.Components` that new rows need.
#[derive(FromPyObject)]
pub struct ComponentsIn<'py> {
    shape: String,
    weights: PyReadonlyArray1<'py, f64>,
    means: PyReadonlyArray2<'py, f64>,
    covariances: PyReadonlyArray2<'py, f64>,
}

#[pyfunction]
pub fn fit_mixture<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f64>,
    weights: PyReadonlyArray1<f64>,
    plan: PlanIn<'py>,
    runner: &Runner,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let (table, weights) = (to_table(&values)?, copy(&weights)?);
    let plan = Plan {
        shapes: to_shapes(&plan.shapes)?,
        counts: plan.counts,
        criterion: to_criterion(&plan.criterion),
        anneals: plan.em == "daem",
        is_guarded: plan.guards,
        bar: f64::INFINITY,
        parsimony: 0.0,
        levels: None,
        means: plan.means.as_ref().map(to_table).transpose()?,
        effort: Effort::thorough(plan.n_init, plan.max_iter, plan.tol)
            .with_patience(plan.patience)
            .sparing_starts(plan.is_n_init_auto),
        seed: plan.seed,
    };
    let fit =
        runner.run(py, |control| mixture::fit(&table, &weights, &plan, runner.simd, control))?;
    fit.map(|fit| into_fields(py, fit)).transpose()
}

#[pyfunction]
pub fn place_in_mixture<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f64>,
    components: ComponentsIn<'py>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (table, shape) = (to_table(&values)?, Shape::named(&components.shape).map_err(to_python)?);
    let (weights, means) = (copy(&components.weights)?, to_table(&components.means)?);
    let covariances = to_table(&components.covariances)?;
    let placed = runner.run(py, |control| {
        mixture::place(
            &table,
            &Mixture::new(shape, weights, means, covariances)?,
            runner.simd,
            control,
        )
    })?;
    into_array(py, placed)
}

pub fn to_shapes(names: &[String]) -> PyResult<Vec<Shape>> {
    names.iter().map(|name| Shape::named(name).map_err(to_python)).collect()
}

pub fn to_criterion(name: &str) -> Criterion {
    if name == "aic" { Criterion::Aic } else { Criterion::Bic }
}

pub fn into_fields(py: Python<'_>, fit: Fit) -> PyResult<Bound<'_, PyDict>> {
    let as_row = |each: &Candidate| {
        let Candidate { n_components, log_likelihood, n_parameters, criterion, .. } = *each;
        let flags = (each.is_admitted, each.has_converged);
        (each.shape.name(), n_components, log_likelihood, n_parameters, criterion, flags.0, flags.1)
    };
    let fields = PyDict::new(py);
    fields.set_item("weights", fit.mixture.weights)?;
    fields.set_item("means", into_array(py, fit.mixture.means)?)?;
    fields.set_item("covariances", into_array(py, fit.mixture.covariances)?)?;
    fields.set_item("factors", into_array(py, fit.mixture.factors)?)?;
    fields.set_item("levels", into_array(py, fit.mixture.levels)?)?;
    fields.set_item("history", fit.history)?;
    fields.set_item("chosen", as_row(&fit.chosen))?;
    fields.set_item("candidates", Vec::from_iter(fit.candidates.iter().map(as_row)))?;
    Ok(fields)
}
