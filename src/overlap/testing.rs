//! Small planted matrices, and models of them, for the engine's tests.

use std::ops::Range;
use std::sync::LazyLock;

use super::likelihood::Kind;
use super::model::data::{Data, Frame};
use super::model::layer::{Layer, Pattern, Rectangle};
use super::model::low_rank::LowRank;
use super::model::view::Overlap;
use super::model::working::{Prepared, Working};
use super::moves::state::Model;
use super::objective::length::total_length;
use super::objective::submatrix::Submatrix;
use super::refit;
use super::search::starts;
use super::settings::Settings;
use crate::kernels::Simd;
use crate::matrix::{Cells, Table, Values};
use crate::runtime::Control;
use crate::runtime::rng::{Rng, stream};
use crate::testing::normal;

static CONTROL: LazyLock<Control> = LazyLock::new(Control::default);
pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    patterns: Pattern::NAMED.map(|named| named.1).to_vec(),
    overlap: None,
    max_layers: usize::MAX,
    seed: 0,
    restart: 0,
});

fn values([n_rows, n_columns]: [u32; 2], cell: impl Fn(u32, u32, &mut Rng) -> f64) -> Vec<f64> {
    let rng = &mut stream(1, 0);
    (0..n_rows * n_columns).map(|at| cell(at / n_columns, at % n_columns, rng)).collect()
}

/// The working form of a matrix of plain numbers.
pub fn working(shape: [u32; 2], cell: impl Fn(u32, u32, &mut Rng) -> f64) -> Working<'static> {
    let values = values(shape, cell);
    let cells = Cells::dense(Values::F64(&values), shape[1] as usize, Simd::best()).unwrap();
    let prepared = Prepared::new(cells, Some("euclidean"), &CONTROL).unwrap();
    Box::leak(Box::new(prepared)).working(&CONTROL)
}

/// A design without covariates.
pub fn constant(n_rows: usize) -> Table {
    Table::new(vec![(n_rows as f64).sqrt().recip(); n_rows], 1).unwrap()
}

pub fn low_rank<'a>(working: &'a Working) -> LowRank<'a> {
    refit::low_rank::fit(working, &constant(working.depths.len()), &mut stream(0, 0)).unwrap()
}

/// The matrix whose cells `cell` makes from their row and column.
pub fn matrix(
    [n_rows, n_columns]: [u32; 2],
    cell: impl Fn(u32, u32, &mut Rng) -> f64,
) -> Data<'static> {
    let values = values([n_rows, n_columns], cell);
    let cells = Cells::dense(Values::F64(&values), n_columns as usize, Simd::best()).unwrap();
    let kind = Kind::named("euclidean", [0.0; 2]).unwrap();
    Data::new(cells, Frame::measure(cells, cells.summarise(&CONTROL).unwrap(), kind), &CONTROL)
        .unwrap()
}

/// Normal noise of 80 × 60, to which each of some blocks adds its height.
pub fn planted(blocks: &[(Range<u32>, Range<u32>, f64)]) -> Data<'static> {
    matrix([80, 60], |i, j, rng| {
        let inside = blocks.iter().filter(|block| block.0.contains(&i) && block.1.contains(&j));
        normal(rng) + inside.map(|block| block.2).sum::<f64>()
    })
}

pub fn rectangle(rows: Range<u32>, columns: Range<u32>) -> Rectangle {
    [rows.collect(), columns.collect()]
}

/// A model with a layer fitted on each of the `rectangles`, whether it pays or not.
pub fn model<'a>(
    data: &'a Data,
    overlap: Overlap,
    pattern: Pattern,
    rectangles: &[Rectangle],
) -> Model<'a> {
    let mut model = Model { overlap, ..starts::uncorrected(data, &SETTINGS).unwrap() };
    for [rows, columns] in rectangles {
        let view = model.view();
        let scored =
            Submatrix::new(&view, [rows, columns]).unwrap().best(None, &[pattern]).unwrap();
        model.layers.push(scored.layer);
    }
    model.history = vec![total_length(&model.view()).unwrap()];
    model
}

/// The layers' rectangles, sorted, once the running length is seen to be the true one.
pub fn checked_rectangles(model: &Model) -> Vec<Rectangle> {
    assert!((model.length() - total_length(&model.view()).unwrap()).abs() < 0.05);
    assert!(model.history.is_sorted_by(|a, b| a >= b));
    let mut found: Vec<_> = model.layers.iter().map(Layer::rectangle).collect();
    found.sort();
    found
}
