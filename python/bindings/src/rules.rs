//! Association rules.

use gingham::itemsets::{self, Fisher, RuleFilter};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::binary::{BinaryMatrix, Parts, copy, into_array, into_parts};
use crate::itemsets::Miner;
use crate::runner::Runner;

type Counts<'py> = Bound<'py, PyArray1<u32>>;
/// The antecedents, the consequents, the rules' supports and the antecedents'.
type Rules<'py> = (Parts<'py>, Counts<'py>, Counts<'py>, Counts<'py>);

fn into_rules(py: Python<'_>, rules: itemsets::Rules) -> Rules<'_> {
    let [consequents, supports, of_antecedents] =
        [rules.consequents, rules.supports, rules.antecedent_supports]
            .map(|own| into_array(py, own));
    (into_parts(py, rules.antecedents), consequents, supports, of_antecedents)
}

/// The attributes of `gingham._methods.itemsets.association.RuleFilter`.
#[derive(FromPyObject)]
pub struct FilterIn {
    min_confidence: f64,
    consequents: Option<Vec<u32>>,
    required: Vec<u32>,
    max_q: Option<f64>,
    keeps_redundant: bool,
}

/// Frequent sets, ready to give their rules.
#[pyclass(module = "gingham._core")]
pub struct RuleSearch(itemsets::RuleSearch);

#[pymethods]
impl RuleSearch {
    #[new]
    fn new(
        py: Python<'_>,
        matrix: &BinaryMatrix,
        miner: &Miner,
        wanted: FilterIn,
        runner: &Runner,
    ) -> PyResult<Self> {
        let FilterIn { min_confidence, consequents, required, max_q, keeps_redundant } = wanted;
        let filter = RuleFilter { min_confidence, consequents, required, max_q, keeps_redundant };
        let (query, options) = (miner.query, miner.options(runner));
        runner
            .run(py, |control| {
                itemsets::RuleSearch::new(&matrix.0, query, filter, options, control)
            })
            .map(Self)
    }

    #[getter]
    fn item_supports<'py>(&self, py: Python<'py>) -> Counts<'py> {
        PyArray1::from_slice(py, &self.0.item_supports)
    }

    #[getter]
    fn corrections<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, &self.0.corrections)
    }

    fn all<'py>(&self, py: Python<'py>, runner: &Runner) -> PyResult<Rules<'py>> {
        Ok(into_rules(py, runner.run(py, |control| self.0.all(control))?))
    }

    fn next_batch<'py>(
        &mut self,
        py: Python<'py>,
        max_rules: usize,
        runner: &Runner,
    ) -> PyResult<Rules<'py>> {
        Ok(into_rules(py, runner.run(py, |control| self.0.next_batch(max_rules, control))?))
    }
}

#[pyfunction]
pub fn fisher_p_values<'py>(
    py: Python<'py>,
    n_rows: u32,
    shared: PyReadonlyArray1<u32>,
    first_sizes: PyReadonlyArray1<u32>,
    second_sizes: PyReadonlyArray1<u32>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (shared, first, second) = (copy(&shared)?, copy(&first_sizes)?, copy(&second_sizes)?);
    let test = |control: &_| Fisher::new(n_rows)?.p_values(&shared, [&first, &second], control);
    Ok(into_array(py, runner.run(py, test)?))
}
