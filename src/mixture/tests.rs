//! Densities and fits against naive formulas, and on degenerate tables.

use std::f64::consts::TAU;

use super::fitted::Fit;
use super::model::{Mixture, Shape};
use super::plan::{Criterion, Effort, Plan};
use super::{fit, place};
use crate::kernels::Simd;
use crate::matrix::Table;
use crate::runtime::rng::stream;
use crate::runtime::{Control, Error};
use crate::testing::{assert_close, normal, on_threads};

const SHAPES: [Shape; 4] = [Shape::Full, Shape::Tied, Shape::Diagonal, Shape::Spherical];

fn plan(shape: Shape, counts: &[usize]) -> Plan {
    Plan {
        shapes: vec![shape],
        counts: counts.to_vec(),
        criterion: Criterion::Bic,
        anneals: false,
        is_guarded: true,
        bar: f64::INFINITY,
        parsimony: 0.0,
        levels: None,
        means: None,
        effort: Effort::thorough(4, 40, 1e-9),
        seed: 0,
    }
}

/// Unit noise about three centres, each of which has one column raised by `distance`. Row `i`
/// belongs to centre `i % 3`.
fn blobs([height, width]: [usize; 2], distance: f64, has_gaps: bool) -> Table {
    let rng = &mut stream(1, 0);
    let cell = |i: usize, j: usize| match has_gaps && (i + 3 * j) % 17 < 2 {
        true => f64::NAN,
        false => distance * f64::from(i % 3 == j) + normal(rng),
    };
    Table::from_fn(height, width, cell).unwrap()
}

fn fit_on(threads: usize, table: &Table, plan: &Plan) -> Option<Fit> {
    let weights = vec![1.0; table.height()];
    on_threads(threads, |control| fit(table, &weights, plan, Simd::best(), control)).unwrap()
}

/// A component's weight times the density of a row's known cells, each given the earlier ones.
fn naive_density(mixture: &Mixture, component: usize, row: &[f64]) -> f64 {
    let (width, stored) = (row.len(), &mixture.covariances[component]);
    let entry = |i: usize, j: usize| match mixture.shape.has_correlations() {
        true => stored[i * width + j],
        false => f64::from(i == j) * stored[i],
    };
    let mut covariance = Table::from_fn(width, width, entry).unwrap();
    let (mut mean, mut density) = (mixture.means[component].to_vec(), mixture.weights[component]);
    for k in (0..width).filter(|&k| !row[k].is_nan()) {
        let (residual, with) = (row[k] - mean[k], covariance[k].to_vec());
        density *= (-0.5 * residual * residual / with[k]).exp() / (TAU * with[k]).sqrt();
        for i in 0..width {
            mean[i] += with[i] / with[k] * residual;
            (0..width).for_each(|j| covariance[i][j] -= with[i] * with[j] / with[k]);
        }
    }
    density
}

#[test]
fn densities_match_the_naive_ones_on_every_instruction_set() {
    // Six columns span two tiles, and 300 rows two chunks.
    let table = blobs([300, 6], 2.0, true);
    for shape in SHAPES {
        let Fit { mixture, chosen, .. } = fit_on(1, &table, &plan(shape, &[2])).unwrap();
        let expected = Table::from_fn(300, 3, |i, at| {
            let densities = [0, 1].map(|component| naive_density(&mixture, component, &table[i]));
            let total = densities[0] + densities[1];
            if at < 2 { densities[at] / total } else { total.ln() }
        })
        .unwrap();
        for simd in Simd::available() {
            let placed = place(&table, &mixture, simd, &Control::default()).unwrap();
            assert_close(placed.values(), expected.values(), 1e-10);
        }
        let total: f64 = expected.rows().map(|row| row[2]).sum();
        let bic = chosen.n_parameters as f64 * 300f64.ln() - 2.0 * total;
        assert_close(&[chosen.log_likelihood, chosen.criterion], &[total, bic], 1e-10);
    }
}

#[test]
fn one_component_has_the_weighted_mean_and_covariance() {
    let table = blobs([300, 6], 3.0, false);
    let weights = Vec::from_iter((0..300).map(|i| f64::from(i % 4)));
    let average = |of: &dyn Fn(&[f64]) -> f64| {
        table.rows().zip(&weights).map(|(row, weight)| weight * of(row)).sum::<f64>() / 450.0
    };
    let mean = Vec::from_iter((0..6).map(|j| average(&|row| row[j])));
    let covariance =
        Table::from_fn(6, 6, |i, j| average(&|row| (row[i] - mean[i]) * (row[j] - mean[j])))
            .unwrap();
    for simd in Simd::available() {
        let found = fit(&table, &weights, &plan(Shape::Full, &[1]), simd, &Control::default());
        let mixture = found.unwrap().unwrap().mixture;
        assert_close(mixture.means.values(), &mean, 1e-10);
        assert_close(mixture.covariances.values(), covariance.values(), 1e-10);
    }
}

#[test]
fn the_likelihood_never_falls() {
    for (shape, has_gaps) in SHAPES.into_iter().flat_map(|shape| [(shape, false), (shape, true)]) {
        let plan = Plan { is_guarded: false, ..plan(shape, &[3]) };
        let history = fit_on(1, &blobs([200, 3], 1.5, has_gaps), &plan).unwrap().history;
        assert!(history.len() > 2 && history.is_sorted_by(|a, b| a - 1e-9 <= *b), "{shape:?}");
    }
}

#[test]
fn the_criterion_finds_three_components_or_one_in_noise() {
    for (distance, count) in [(8.0, 3), (0.0, 1)] {
        let found = fit_on(1, &blobs([300, 3], distance, false), &plan(Shape::Full, &[1, 2, 3, 4]));
        assert_close(&found.unwrap().mixture.weights, &vec![1.0 / count as f64; count], 1e-3);
    }
}

#[test]
fn the_guards_fit_singular_tables_which_are_otherwise_refused() {
    let noise = blobs([60, 1], 0.0, false);
    let constant_column = Table::from_fn(60, 2, |i, j| noise[i][0] * j as f64).unwrap();
    let copied_column = Table::from_fn(60, 2, |i, _| noise[i][0]).unwrap();
    for table in [constant_column, copied_column, Table::zeros(60, 2).unwrap()] {
        let plan = plan(Shape::Full, &[1, 2]);
        assert!(fit_on(1, &table, &plan).unwrap().chosen.criterion.is_finite());
        assert!(fit_on(1, &table, &Plan { is_guarded: false, ..plan }).is_none());
    }
}

#[test]
fn an_infinite_cell_is_refused() {
    let table = Table::new(vec![0.0, 1.0, f64::INFINITY], 1).unwrap();
    let outcome =
        fit(&table, &[1.0; 3], &plan(Shape::Full, &[1]), Simd::best(), &Control::default());
    assert!(matches!(outcome, Err(Error::Invalid(_))));
}

#[test]
fn neither_the_threads_nor_the_order_of_the_rows_changes_a_bit() {
    // A task takes about 4,600 of these rows.
    let table = blobs([15_000, 6], 2.0, true);
    let reversed = table.take(&Vec::from_iter((0..table.height()).rev())).unwrap();
    let plan = Plan { effort: Effort::thorough(2, 3, 1e-9), ..plan(Shape::Full, &[3]) };
    let [one, many] = [(1, &table), (4, &reversed)]
        .map(|(threads, table)| fit_on(threads, table, &plan).unwrap());
    assert_eq!((one.history, one.mixture.covariances), (many.history, many.mixture.covariances));
}
