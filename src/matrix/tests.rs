//! Every layout and instruction set against plain loops.

use proptest::prelude::*;
use rand::RngExt;

use super::axis::Axis;
use super::binary::BinaryMatrix;
use super::cells::{Cells, Values};
use super::summary::Summary;
use super::table::Table;
use crate::kernels::{Simd, ln};
use crate::runtime::Control;
use crate::runtime::parallel::grain;
use crate::runtime::rng::stream;
use crate::testing::{assert_close, on_threads, seeded};

/// Small whole numbers, so that every order of summing gives exactly the same answer.
fn whole_numbers(seed: u64, height: usize, width: usize, has_holes: bool) -> Table {
    let mut rng = stream(seed, u64::from(has_holes));
    Table::from_fn(height, width, |_, _| match rng.random_range(-3..9) {
        8 if has_holes => f64::NAN,
        number => f64::from(number.min(4) % 4),
    })
    .unwrap()
}

fn for_each_layout(matrix: &Table, mut check: impl FnMut(Cells)) {
    let crosswise = matrix.transposed().unwrap();
    let singles: Vec<f32> = matrix.values().iter().map(|&cell| cell as f32).collect();
    let stored: Vec<f64> = matrix.values().iter().copied().filter(|&cell| cell != 0.0).collect();
    let places =
        |row: &[f64]| (0..row.len() as u32).filter(|&at| row[at as usize] != 0.0).collect();
    let rows: Vec<Vec<u32>> = matrix.rows().map(places).collect();
    let pattern = BinaryMatrix::from_rows(matrix.width(), &rows).unwrap();
    for simd in Simd::available() {
        check(Cells::of_table(matrix, simd).unwrap());
        check(Cells::of_table(&crosswise, simd).unwrap().transposed());
        check(Cells::dense(Values::F32(&singles), matrix.width(), simd).unwrap());
        check(Cells::sparse(Values::F64(&stored), &pattern, simd).unwrap());
    }
}

fn plain_product(matrix: &Table, weights: &Table, shift: f64) -> Table {
    Table::from_fn(matrix.height(), weights.width(), |i, j| {
        let known = matrix[i].iter().zip(weights.rows()).filter(|(cell, _)| !cell.is_nan());
        known.map(|(cell, row)| (cell - shift) * row[j]).sum()
    })
    .unwrap()
}

#[test]
fn products_that_span_several_tasks_round_alike_on_any_threads() {
    let matrix = whole_numbers(0, 1500, 300, true);
    assert!(matrix.values().len() > 3 * grain(1));
    for (axis, fibers) in Axis::BOTH.into_iter().zip([&matrix, &matrix.transposed().unwrap()]) {
        let weights = Table::from_fn(fibers.width(), 3, |i, j| ((i + 7 * j) as f64).sin()).unwrap();
        let expected = plain_product(fibers, &weights, 0.0);
        for_each_layout(&matrix, |cells| {
            let [one, many] = [1, 3].map(|threads| {
                on_threads(threads, |control| cells.times(axis, &weights, control)).unwrap()
            });
            assert_eq!(one, many);
            assert_close(many.values(), expected.values(), 1e-10);
        });
    }
}

fn shapes() -> impl Strategy<Value = (usize, usize)> {
    prop_oneof![4 => (1..70usize, 1..70usize), 1 => (1..10usize, 2040..2070usize)]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn products_match_plain_loops(seed: u64, (height, len) in shapes(), width in 1..36usize) {
        let matrix = whole_numbers(seed, height, len, true);
        for (axis, fibers) in Axis::BOTH.into_iter().zip([&matrix, &matrix.transposed().unwrap()]) {
            let weights = whole_numbers(seed, fibers.width(), width, false);
            let expected = [0.0, 2.0].map(|shift| plain_product(fibers, &weights, shift));
            for_each_layout(&matrix, |cells| {
                let times = |cells: Cells| cells.times(axis, &weights, &Control::default()).unwrap();
                assert_eq!(times(cells), expected[0]);
                if !cells.is_sparse() {
                    assert_eq!(times(cells.shifted(2.0).unwrap()), expected[1]);
                }
            });
        }
    }

    #[test]
    fn sums_follow_their_labels(seed: u64, (height, len) in shapes(), stride in 1..20usize) {
        let (matrix, control) = (whole_numbers(seed, height, len, true), &Control::default());
        for (axis, fibers) in Axis::BOTH.into_iter().zip([&matrix, &matrix.transposed().unwrap()]) {
            let earlier: Vec<u32> = (0..fibers.width() as u32).map(|at| at % 3).collect();
            let mut labels = earlier.clone();
            labels.iter_mut().step_by(stride).for_each(|label| *label += 1);
            let is_in = |at: usize, cluster| f64::from(labels[at] as usize == cluster);
            let weights = Table::from_fn(labels.len(), 4, is_in).unwrap();
            for_each_layout(&matrix, |cells| {
                let mut sums = whole_numbers(seed, fibers.height(), 4, false);
                cells.sum_by_label(axis, &earlier, None, &mut sums, control).unwrap();
                cells.sum_by_label(axis, &labels, Some(&earlier), &mut sums, control).unwrap();
                assert_eq!(sums, plain_product(fibers, &weights, 0.0));
            });
        }
    }

    #[test]
    fn whole_passes_ignore_the_layout(seed: u64, (height, len) in shapes()) {
        let (matrix, control) = (whole_numbers(seed, height, len, true), &Control::default());
        let known = || matrix.values().iter().copied().filter(|cell| !cell.is_nan());
        let expected = Summary {
            count: known().count() as u64,
            min: known().fold(f64::INFINITY, f64::min),
            max: known().fold(f64::NEG_INFINITY, f64::max),
            sum: known().sum(),
            squares: known().map(|cell| cell * cell).sum(),
        };
        let digest = |table| Cells::of_table(table, Simd::best()).unwrap().digest(control).unwrap();
        let mut changed = matrix.clone();
        changed[height - 1][len - 1] = 99.0;
        let expected_digest = digest(&matrix);
        prop_assert_ne!(digest(&changed), expected_digest);
        for_each_layout(&matrix, |cells| {
            assert_eq!(cells.summarise(control), Ok(expected));
            assert_eq!(cells.sum_of(|cell| cell + 1.0, control), Ok(expected.sum + expected.count as f64));
            assert_eq!(cells.digest(control), Ok(expected_digest));
            for (row, holes) in matrix.rows().zip(cells.holes(control).unwrap()[0].rows()) {
                let missing = (0..len as u32).filter(|&at| row[at as usize].is_nan());
                assert!(missing.eq(holes.iter().copied()));
            }
        });
    }

    #[test]
    fn the_vector_logarithm_matches_the_librarys(x in 0.5..2.0f64, power in -1000..1000) {
        for x in [x, x * 2f64.powi(power)] {
            prop_assert!((ln(x) - x.ln()).abs() <= 4.0 * f64::EPSILON * x.ln().abs());
        }
    }
}

#[test]
fn moments_are_those_of_plain_loops() {
    let (matrix, terms) = (whole_numbers(1, 3000, 90, true), whole_numbers(2, 3000, 2, false));
    let known = |cell: f64| if cell.is_nan() { 0.0 } else { cell };
    let plain = |width, of: &dyn Fn(f64, &[f64], usize) -> f64| {
        let sum = |j, k| (0..3000).map(|i| of(matrix[i][j], &terms[i], k)).sum();
        Table::from_fn(90, width, sum).unwrap()
    };
    let sums = plain(3, &|x, terms, k| known(x) * if k == 0 { known(x) } else { terms[k - 1] });
    let holes =
        plain(4, &|x, terms, k| f64::from(x.is_nan()) * terms[k % 2].powi(1 + k as i32 / 2));
    for_each_layout(&matrix, |cells| {
        let transform = super::Transform::Centred(&[0.0; 90]);
        let found = cells.moments(&terms, transform, 0, &Control::default()).unwrap();
        assert_eq!((&found.known, found.missing.as_ref()), (&sums, Some(&holes)));
    });
}
