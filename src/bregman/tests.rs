//! Fits against their definition, against each other, and on degenerate matrices.

use std::ops::Range;
use std::sync::Arc;

use super::distributed::{Outline, ShardState};
use super::model::basis::Basis;
use super::model::fitted::Fit;
use super::model::settings::{Settings, Start, Stop};
use super::{distributed, fit, predict};
use crate::kernels::Simd;
use crate::matrix::{Cells, Table};
use crate::runtime::parallel::grain;
use crate::runtime::rng::stream;
use crate::runtime::{Control, Error, Result};
use crate::runtime::{Held, Messages, Workers};
use crate::testing::{assert_close, normal, on_threads};

/// Each divergence with each of its bases.
fn models() -> impl Iterator<Item = (&'static str, u8)> {
    let with_effects = (1..=6).flat_map(|basis| [("euclidean", basis), ("kl", basis)]);
    with_effects.chain([("itakura-saito", 2), ("bernoulli", 2)])
}

fn settings(basis: u8, temperatures: Option<[f64; 2]>) -> Settings {
    Settings {
        basis: Basis::new(basis).unwrap(),
        n_clusters: [3, 2],
        temperatures,
        start: Start::KMeans,
        n_starts: 2,
        max_iter: 15,
        stop: Stop::Memberships,
        tol: 0.0,
        seed: 0,
    }
}

/// A noisy checkerboard, in the domain of every divergence. Row `i` is in cluster `i % 3`, and
/// column `j` in `j % 2`.
fn checkerboard([height, width]: [usize; 2], noise: f64, has_holes: bool) -> Table {
    let (levels, rng) = ([[0.2, 0.7], [0.8, 0.3], [0.5, 0.5]], &mut stream(1, 0));
    let cell = |i: usize, j: usize| match has_holes && (i * i + 3 * j).is_multiple_of(11) {
        true => f64::NAN,
        false => (levels[i % 3][j % 2] + noise * normal(rng)).clamp(0.01, 0.99),
    };
    Table::from_fn(height, width, cell).unwrap()
}

fn cells(matrix: &Table) -> Cells<'_> {
    Cells::of_table(matrix, Simd::best()).unwrap()
}

fn fit_on(threads: usize, name: &str, matrix: &Table, settings: &Settings) -> Result<Fit> {
    let cells = cells(matrix);
    on_threads(threads, |control| fit(name, cells, cells.summarise(control)?, settings, control))
}

/// Σ U V d(z, ẑ), cell by cell.
fn naive_inertia(name: &str, matrix: &Table, found: &Fit) -> f64 {
    let between = |z: f64, m: f64| match name {
        "euclidean" => (z - m).powi(2),
        "kl" => z * (z / m).ln() - z + m,
        "itakura-saito" => z / m - (z / m).ln() - 1.0,
        _ => z * (z / m).ln() + (1.0 - z) * ((1.0 - z) / (1.0 - m)).ln(),
    };
    let (model, mut total) = (&found.model, 0.0);
    let effect = |effects: &[f64], cluster: usize| effects[cluster % effects.len()];
    for (i, row) in matrix.rows().enumerate() {
        for (j, &z) in row.iter().enumerate().filter(|(_, z)| !z.is_nan()) {
            for (g, h) in (0..6).map(|at| (at / 2, at % 2)) {
                let terms = [
                    model.blocks[g][h],
                    effect(&found.row_effects[i], h),
                    effect(&model.column_effects[j], g),
                ];
                let mean: f64 =
                    if name == "kl" { terms.iter().product() } else { terms.iter().sum() };
                let share = found.row_memberships[i][g] * model.column_memberships[j][h];
                total += share * between(z, mean + model.frame.shift);
            }
        }
    }
    total
}

#[test]
fn the_objective_is_that_of_the_definition_and_never_rises() {
    for (name, basis) in models() {
        for (has_holes, temperature) in [(false, 0.0), (false, 0.2), (true, 0.0), (true, 0.2)] {
            let matrix = checkerboard([30, 20], 0.25, has_holes);
            let settings =
                Settings { start: Start::Random, ..settings(basis, Some([temperature; 2])) };
            let found = fit_on(1, name, &matrix, &settings).unwrap();
            let inertia = naive_inertia(name, &matrix, &found);
            let shares = [&found.row_memberships, &found.model.column_memberships]
                .map(Table::values)
                .concat();
            let negentropy: f64 = shares.iter().filter(|&&u| u > 0.0).map(|u| u * u.ln()).sum();
            let last = found.history[found.history.len() - 1];
            assert_close(
                &[found.inertia, last],
                &[inertia, inertia + temperature * negentropy],
                1e-9,
            );
            assert!(found.history.len() > 1, "{name} {basis}");
            assert!(found.history.is_sorted_by(|a, b| a + 1e-9 >= *b), "{name} {basis}");
        }
    }
}

#[test]
fn a_checkerboard_is_found_and_each_block_gets_the_mean_of_its_cells() {
    let matrix = checkerboard([60, 40], 0.05, true);
    let mean = |g: usize, h: usize| {
        let block = matrix.rows().skip(g).step_by(3).flat_map(|row| row.iter().skip(h).step_by(2));
        let known: Vec<f64> = block.copied().filter(|z| !z.is_nan()).collect();
        known.iter().sum::<f64>() / known.len() as f64
    };
    let label = |shares: &[f64]| shares.iter().position(|&share| share == 1.0).unwrap();
    for start in [Start::KMeans, Start::Spectral] {
        let settings = Settings { start, max_iter: 1, ..settings(2, Some([0.0; 2])) };
        let found = fit_on(1, "kl", &matrix, &settings).unwrap();
        let fitted = |i: usize, j: usize| {
            found.model.blocks[label(&found.row_memberships[i])]
                [label(&found.model.column_memberships[j])]
        };
        let expected = Table::from_fn(60, 40, |i, j| mean(i % 3, j % 2)).unwrap();
        assert_close(Table::from_fn(60, 40, fitted).unwrap().values(), expected.values(), 1e-12);
    }
}

#[test]
fn the_fitted_rows_are_predicted_as_they_were_fitted() {
    let (matrix, control) = (checkerboard([30, 20], 0.05, false), &Control::default());
    let (cells, summary) = (cells(&matrix), cells(&matrix).summarise(control).unwrap());
    for (name, basis) in models().filter(|model| [2, 5].contains(&model.1)) {
        let settings = settings(basis, Some([0.0; 2]));
        let found = fit_on(1, name, &matrix, &settings).unwrap();
        let (shares, inertia) =
            predict(name, cells, summary, settings.basis, found.model, control).unwrap();
        assert_eq!(shares, found.row_memberships, "{name} {basis}");
        assert_close(&[inertia], &[found.inertia], 1e-9);
    }
}

#[test]
fn degenerate_matrices_are_fitted_exactly_and_leave_no_cluster_empty() {
    let matrices: [fn(usize, usize) -> f64; 4] = [
        |_, _| 0.0,
        |_, _| 0.5,
        |i, j| f64::from(i < 4 && j < 5),
        |i, j| if i == 0 || j == 0 { f64::NAN } else { 0.5 },
    ];
    for (name, basis) in
        [("euclidean", 2), ("euclidean", 6), ("kl", 2), ("kl", 5), ("bernoulli", 2)]
    {
        for (cell, start) in
            matrices.iter().flat_map(|cell| [(cell, Start::KMeans), (cell, Start::Spectral)])
        {
            let (matrix, settings) = (
                Table::from_fn(14, 12, cell).unwrap(),
                Settings { start, ..settings(basis, Some([0.0; 2])) },
            );
            let found = fit_on(1, name, &matrix, &settings).unwrap();
            assert!(found.inertia < 1e-6, "{name} {basis}: {}", found.inertia);
            assert!(found.model.blocks.values().iter().all(|block| block.is_finite()));
            for cluster in found.row_memberships.transposed().unwrap().rows() {
                assert!(cluster.iter().sum::<f64>() > 0.0);
            }
        }
    }
}

#[test]
fn impossible_settings_are_refused() {
    let is_refused = |name, shape, basis| {
        let outcome = fit_on(1, name, &checkerboard(shape, 0.1, false), &settings(basis, None));
        matches!(outcome, Err(Error::Invalid(_)))
    };
    assert!(is_refused("kl", [2, 9], 2) && is_refused("bernoulli", [9, 9], 5));
    assert!(!is_refused("kl", [3, 2], 2));
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let matrix = checkerboard([4000, 100], 0.9, true);
    assert!(matrix.values().len() > 3 * grain(1));
    for (name, basis) in [("euclidean", 2), ("kl", 6)] {
        let settings = Settings { max_iter: 3, ..settings(basis, None) };
        let [one, many] = [1, 4].map(|threads| fit_on(threads, name, &matrix, &settings).unwrap());
        assert!(one.temperatures[0] > 0.0);
        assert_eq!((one.history, one.row_memberships), (many.history, many.row_memberships));
    }
}

/// Shards in this process, whose states travel as bytes between rounds.
struct LocalWorkers {
    divergence: &'static str,
    shards: Vec<Table>,
}

impl Workers for LocalWorkers {
    fn ask(
        &self,
        held: Option<&Held>,
        Messages { common, own }: Messages,
        control: &Control,
    ) -> Result<(Held, Vec<Vec<u8>>)> {
        let held: Option<&Vec<Vec<u8>>> = held.and_then(|held| held.downcast_ref());
        let (mut states, mut replies) = (Vec::new(), Vec::new());
        for (at, shard) in self.shards.iter().enumerate() {
            let earlier = held.map(|held| ShardState::decode(&held[at])).transpose()?;
            let (cells, summary) = (cells(shard), cells(shard).summarise(control)?);
            let (state, reply) = distributed::answer(
                self.divergence,
                cells,
                summary,
                earlier.as_ref(),
                own.get(at).unwrap_or(&common),
                control,
            )?;
            states.extend(state.map(|state| state.encode()).transpose()?);
            replies.push(reply);
        }
        Ok((Arc::new(states), replies))
    }
}

#[test]
fn a_distributed_fit_is_the_local_one() {
    let control = &Control::default();
    for (divergence, basis) in models() {
        for (shape, has_holes) in [([40, 16], false), ([40, 60], true)] {
            let (matrix, spans) = (checkerboard(shape, 0.3, has_holes), vec![0..1, 1..25, 25..40]);
            let shard = |span: &Range<usize>| matrix.slice(span.clone()).unwrap();
            let workers = LocalWorkers { divergence, shards: spans.iter().map(shard).collect() };
            let summary = cells(&matrix).summarise(control).unwrap();
            let outline = Outline { spans, n_columns: shape[1], summary, is_sparse: false };
            let settings = Settings { tol: 1e-6, ..settings(basis, None) };
            let found =
                distributed::fit(divergence, &outline, &workers, &settings, Simd::best(), control)
                    .unwrap();
            let local = fit_on(1, divergence, &matrix, &settings).unwrap();
            assert_close(&found.history, &local.history, 1e-8);
            assert_close(found.row_memberships.values(), local.row_memberships.values(), 1e-6);
            assert_close(found.contrasts.values(), local.contrasts.values(), 1e-6);
        }
    }
}
