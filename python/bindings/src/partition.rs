//! The feature partition engine.

use gingham::mixture::Law;
use gingham::partition::{self, Schedule, Search, Settings};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::cells::to_table;
use crate::mixture::{into_fields, to_criterion, to_shapes};
use crate::runner::Runner;

/// The attributes of `gingham._methods.partition.settings.Settings`.
#[derive(FromPyObject)]
pub struct SettingsIn {
    search: String,
    shapes: Vec<String>,
    max_components: usize,
    criterion: String,
    em: String,
    guards: bool,
    temperature: f64,
    cooling: f64,
    hot: f64,
    stride: i32,
    n_steps: usize,
    split_merge: f64,
    polish: bool,
    refit: bool,
    seed: u64,
}

/// None is the normal law.
#[derive(FromPyObject)]
pub enum LawIn {
    Categorical(usize),
    Ordered(Vec<f64>),
}

/// Numbers the columns of each feature in turn.
fn to_features(laws: Vec<Vec<Option<LawIn>>>) -> Vec<Vec<(usize, Law)>> {
    let to_law = |law| match law {
        None => Law::Normal,
        Some(LawIn::Categorical(n_levels)) => Law::Categorical(n_levels),
        Some(LawIn::Ordered(scores)) => Law::Ordered(scores),
    };
    let mut columns = 0..;
    let of_feature = |laws: Vec<_>| {
        laws.into_iter().map(to_law).zip(&mut columns).map(|(law, at)| (at, law)).collect()
    };
    laws.into_iter().map(of_feature).collect()
}

#[pyfunction]
pub fn fit_partition<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f64>,
    laws: Vec<Vec<Option<LawIn>>>,
    starts: Vec<Vec<u32>>,
    first_chain: usize,
    settings: SettingsIn,
    runner: &Runner,
) -> PyResult<Bound<'py, PyDict>> {
    let SettingsIn {
        temperature, cooling, hot, stride, n_steps, split_merge, polish, refit, ..
    } = settings;
    let schedule = Schedule {
        temperature,
        cooling,
        hot,
        stride,
        n_steps,
        split_merge,
        polishes: polish,
        refits: refit,
    };
    let settings = Settings {
        search: match settings.search.as_str() {
            "exact" => Search::Exact,
            "pooled" => Search::Pooled,
            _ => Search::Anneal(schedule),
        },
        features: to_features(laws),
        shapes: to_shapes(&settings.shapes)?,
        max_components: settings.max_components,
        criterion: to_criterion(&settings.criterion),
        anneals: settings.em == "daem",
        is_guarded: settings.guards,
        starts,
        seed: settings.seed,
        first_chain,
    };
    let table = to_table(&values)?;
    let found =
        runner.run(py, |control| partition::fit(&table, &settings, runner.simd, control))?;

    let views = found
        .views
        .into_iter()
        .map(|view| Ok((view.columns, into_fields(py, view.fit)?, view.alone)));
    let chains = found
        .chains
        .into_iter()
        .map(|chain| (chain.labels.into_pyarray(py), chain.trace.into_pyarray(py), chain.cost));
    let fields = PyDict::new(py);
    fields.set_item("views", views.collect::<PyResult<Vec<_>>>()?)?;
    fields.set_item("chains", Vec::from_iter(chains))?;
    fields.set_item("criterion", found.criterion)?;
    Ok(fields)
}

#[pyfunction]
pub fn choose_chain(costs: Vec<f64>) -> usize {
    partition::choose_chain(&costs)
}
