//! How far each block stands out.

use super::refit::BlockSums;
use crate::bregman::model::basis::Term;
use crate::bregman::model::divergence::{Divergence, solve};
use crate::bregman::model::effects::point;
use crate::bregman::model::problem::Problem;
use crate::matrix::{Axis, Table};
use crate::runtime::Result;

/// Each block's mean, and its cells times that mean's divergence from what the basis's row and
/// column effects alone would give. A contrast is negative where the mean is the lower.
pub(crate) fn contrast_blocks<D: Divergence>(
    problem: &Problem,
    block_sums: &BlockSums,
) -> Result<(Table, Table)> {
    let (height, width, floor) =
        (block_sums.sums.height(), block_sums.sums.width(), problem.frame.floor);
    let overall = D::interior(problem.mean(), floor);
    let mean_of = |blocks: &mut dyn Iterator<Item = usize>| {
        let both = |(sum, size), at: usize| {
            (sum + block_sums.sums.values()[at], size + block_sums.moments[at][0])
        };
        let (sum, size) = blocks.fold((0.0, 0.0), both);
        if size > 0.0 { D::interior(sum / size, floor) } else { overall }
    };
    let lift = |axis, mean| match problem.term(axis) {
        Term::Absent => None,
        _ => solve::<D>(mean, point(overall), floor),
    };
    let of_rows = (0..height).map(|g| lift(Axis::Rows, mean_of(&mut (g * width..(g + 1) * width))));
    let of_columns =
        (0..width).map(|h| lift(Axis::Columns, mean_of(&mut (h..height * width).step_by(width))));
    let (of_rows, of_columns): (Vec<_>, Vec<_>) = (of_rows.collect(), of_columns.collect());

    let means = Table::from_fn(height, width, |g, h| mean_of(&mut std::iter::once(g * width + h)))?;
    let contrasts = Table::from_fn(height, width, |g, h| {
        let lifts = of_rows[g].into_iter().chain(of_columns[h]);
        let (mean, expected) = (means[g][h], lifts.fold(overall, |a, b| D::EFFECTS.join(a, b)));
        (block_sums.moments[g * width + h][0] * D::between(mean, expected).max(0.0))
            .copysign(mean - expected)
    })?;
    Ok((means.map(|mean| mean + problem.frame.shift)?, contrasts))
}
