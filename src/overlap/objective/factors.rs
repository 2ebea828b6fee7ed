//! What factors save, what they cost, and the priors that order them.
//!
//! The cells of the standardised matrix are coded by a normal law. A factor states its rows, its
//! columns, and for each column how far those rows differ from the others. The echoes come last:
//! the low-rank part of whatever the factors leave.

use crate::matrix::Axis;
use crate::numeric::cut;
use crate::numeric::special::ln_binomial;
use crate::overlap::model::factor::Factor;
use crate::overlap::model::layer::n_shared;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::collect;

/// The nats for the cells with no factor and no echo.
pub(crate) fn empty_length(low_rank: &LowRank) -> f64 {
    let ([rows, columns], noise) = (&low_rank.matrix.weights, f64::from(low_rank.noise));
    let logarithms = |weights: &[f32]| {
        let live = weights.iter().filter(|&&weight| weight > 0.0);
        live.fold((0.0, 0.0), |(count, sum), &weight| (count + 1.0, sum + f64::from(weight).ln()))
    };
    let ((height, of_rows), (width, of_columns)) = (logarithms(rows), logarithms(columns));
    let squares: f64 = low_rank.squares[1].iter().copied().map(f64::from).sum();
    let per_cell =
        0.5 * (std::f64::consts::TAU * noise).ln() + low_rank.matrix.working.scale.unit.ln();
    0.5 * squares / noise + height * width * per_cell - (width * of_rows + height * of_columns)
}

/// The nats that a factor saves if its columns have these `differences`, in standard errors.
pub(crate) fn saving(factor: &Factor, differences: &[f32]) -> f64 {
    let gains = || differences.iter().map(|&z| 0.5 * f64::from(z).powi(2));
    let [rows, columns] = factor.members.each_ref().map(Vec::len);
    // Rows can be chosen to suit any one column, so the strongest column's gain is forfeit.
    gains().sum::<f64>()
        - gains().fold(0.0, f64::max)
        - ln_binomial(factor.contrast.len(), rows)
        - ln_binomial(factor.weights.len(), columns)
        - TUNING.difference_price * columns as f64
}

/// The nats saved by stating a trend for every fiber, if what is left of it has this `energy` in
/// units of the noise. Its coefficients are coded by a normal law with a learnt variance.
pub(crate) fn echo_saving(energy: f64, shape: [usize; 2]) -> f64 {
    let n_coefficients = (shape[0] + shape[1]) as f64;
    let ratio = (energy / n_coefficients).max(1.0);
    0.5 * n_coefficients * (ratio - 1.0 - ratio.ln())
}

/// The nats saved by coding activities in two groups, before the price of naming them.
pub(crate) fn split_saving(separation: f64, n_rows: usize) -> f64 {
    -0.5 * n_rows as f64 * (1.0 - separation).max(f64::from(f32::EPSILON)).ln()
}

/// What a cut of activities pays for each number of members.
pub(crate) fn cut_prices(n_rows: usize) -> Result<Vec<f64>> {
    collect((0..n_rows).map(|n_members| TUNING.cut_price * ln_binomial(n_rows, n_members)))
}

pub(crate) fn rows_stand_apart(separation: f64, n_members: usize, n_rows: usize) -> bool {
    split_saving(separation, n_rows) > TUNING.group_price * ln_binomial(n_rows, n_members)
}

/// Whether two factors have nearly the same rows and much the same columns.
pub(crate) fn are_copies(a: &Factor, b: &Factor) -> bool {
    // The columns are far quicker to compare.
    let [own, others] = [a, b].map(|factor| &factor.members[1]);
    let shared = n_shared(own, others);
    shared as f64 / (own.len() + others.len() - shared) as f64 > TUNING.same_columns
        && Likeness::new(a, b).rows > TUNING.same_layer
}

/// The odds that a factor's rows stand apart, and what it saves on each column if it is alone.
fn strength(factor: &Factor) -> [f64; 2] {
    let odds = factor.separation / (1.0 + TUNING.least_share - factor.separation);
    [odds, saving(factor, &factor.differences) / factor.members[1].len() as f64]
}

/// Factors are adopted in this order. It goes by the saving on each cell, so that the parts of a
/// union come before it, unless the union's rows stand apart more plainly than theirs.
pub(crate) fn priority(factor: &Factor) -> f64 {
    let [odds, per_column] = strength(factor);
    odds * odds * per_column / balance(factor)
}

/// Factors are ranked by this: sharp, specific and on in many rows is best.
pub(crate) fn merit(factor: &Factor) -> f64 {
    let [odds, per_column] = strength(factor);
    odds * per_column * balance(factor) * factor.specificity
}

/// How alike two factors are.
pub(crate) struct Likeness {
    /// The square of the correlation of their rows' memberships.
    rows: f64,
    /// The cosine of their sets of cells.
    cells: f64,
}

impl Likeness {
    pub fn new(a: &Factor, b: &Factor) -> Self {
        let [rows, columns] =
            Axis::BOTH.map(|axis| n_shared(&a.members[axis], &b.members[axis]) as f64);
        let [of_a, of_b] = [a, b].map(|f| f.members.each_ref().map(|side| side.len() as f64));
        let covariance = rows - of_a[0] * of_b[0] / a.contrast.len() as f64;
        Self {
            rows: covariance * covariance / (balance(a) * balance(b)),
            cells: rows * columns / (of_a[0] * of_a[1] * of_b[0] * of_b[1]).sqrt(),
        }
    }

    /// What a factor keeps of its merit, for its rows and for its cells, once the other is listed.
    pub fn novelty(&self) -> [f64; 2] {
        let kept = [self.rows, self.cells].map(|share| 1.0 - share / (1.0 + TUNING.least_share));
        [0, 1].map(|at| kept[at].powf(TUNING.novelty_powers[at]))
    }
}

/// The sum of squares of the rows' memberships about their mean.
fn balance(factor: &Factor) -> f64 {
    cut::balance(factor.members[0].len(), factor.contrast.len())
}
