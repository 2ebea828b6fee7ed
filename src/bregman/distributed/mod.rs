//! A fit whose matrix lies elsewhere, in shards of rows.
//!
//! The restarts, the stopping rules and every update are those of a local fit. A half-step is one
//! round: the shards get the columns' parameters, and send back sums as large as those. A shard's
//! answer depends only on its cells, what it held and the message, so a lost one can be made again.

mod leader;
mod protocol;
mod shard;

use std::ops::Range;

pub use protocol::join_replies;
pub use shard::ShardState;

use super::fit::{check_room, search};
use super::model::divergence::{Divergence, with_divergence};
use super::model::fitted::Fit;
use super::model::problem::{Metadata, Problem};
use super::model::settings::Settings;
use super::start::embed::embed;
use super::start::labels::Starter;
use super::steps::state::effects_from_means;
use crate::kernels::Simd;
use crate::matrix::{Axis, Cells, Summary, Table};
use crate::runtime::{Control, Result, Workers};
use leader::{DistributedOperator, Leader, Shards};
use protocol::Request;
use shard::answer as answer_with;

/// What the leader knows of the matrix before it starts.
#[derive(Debug, Clone)]
pub struct Outline {
    /// The rows of each shard, in order.
    pub spans: Vec<Range<usize>>,
    /// The width of every shard.
    pub n_columns: usize,
    /// Of all the cells.
    pub summary: Summary,
    /// Whether any shard is.
    pub is_sparse: bool,
}

/// As [`super::fit()`], with the same result to rounding.
pub fn fit(
    divergence: &str,
    outline: &Outline,
    workers: &dyn Workers,
    settings: &Settings,
    simd: Simd,
    control: &Control,
) -> Result<Fit> {
    with_divergence!(divergence, lead(outline, workers, settings, simd, control))
}

/// What a shard holds after `message`, and its reply. `summary` is that of its own `cells`.
pub fn answer(
    divergence: &str,
    cells: Cells,
    summary: Summary,
    held: Option<&ShardState>,
    message: &[u8],
    control: &Control,
) -> Result<(Option<ShardState>, Vec<u8>)> {
    with_divergence!(divergence, answer_with(cells, summary, held, message, control))
}

fn lead<D: Divergence>(
    outline: &Outline,
    workers: &dyn Workers,
    settings: &Settings,
    simd: Simd,
    control: &Control,
) -> Result<Fit> {
    let Outline { spans, n_columns, summary, is_sparse } = outline;
    let shape = [spans.last().map_or(0, |span| span.end), *n_columns];
    check_room(shape, settings)?;
    let metadata = Metadata::new::<D>(shape, *summary, *is_sparse, settings.basis, None)?;
    let (mut problem, shards) =
        (Problem::without_cells(metadata, simd, control), Shards { workers, spans });
    let (_, totals) = shards.ask(&problem, None, [Ok(Request::Totals)])?;
    problem.metadata.set_generators::<D>(totals.generators);
    let problem = &problem;

    let column_means = &problem.means_of(&Table::new(totals.sums, 2)?)?;
    let starter = Starter::new(problem, settings, |scaling, rng| {
        let operator = DistributedOperator { problem, shards, scaling, column_means };
        embed(problem, &operator, scaling, settings.n_clusters, rng)
    })?;
    let effects = effects_from_means::<D>(problem, Axis::Columns, column_means)?;
    let begin = move |rng: &mut _| Leader::new::<D>(problem, shards, starter.draw(rng)?, &effects);
    search::<D, _>(problem, settings, Box::new(begin))
}
