//! A fit whose matrix lies elsewhere, in blocks of rows.
//!
//! The restarts, the stopping rules and every update are those of a local fit. A half-step is one
//! round: the blocks get the columns' parameters, and send back sums as large as those. A block's
//! answer depends only on its cells, what it held and the message, so a lost one can be made again.

mod block;
mod leader;
mod talk;

use std::ops::Range;
pub use talk::{Held, Workers};

pub use block::BlockState;
pub use talk::join_replies;

use super::fit::{check_room, search};
use super::model::divergence::{Divergence, with_divergence};
use super::model::fitted::Fit;
use super::model::problem::{Facts, Problem};
use super::model::settings::Settings;
use super::start::embed::embed;
use super::start::labels::Starter;
use super::steps::state::effects_from_means;
use crate::kernels::Simd;
use crate::matrix::{Axis, Cells, Survey, Table};
use crate::runtime::{Control, Result};
use block::answer as answer_with;
use leader::{Blocks, FarOperator, Leader};
use talk::Request;

/// What the leader knows of the matrix before it starts.
#[derive(Debug, Clone)]
pub struct Outline {
    /// The rows of each block, in order.
    pub spans: Vec<Range<usize>>,
    /// The width of every block.
    pub n_columns: usize,
    /// Of all the cells.
    pub survey: Survey,
    /// Whether any block is.
    pub is_sparse: bool,
}

/// As [`super::fit`], with the same result to rounding.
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

/// What a block holds after `message`, and its reply. `survey` is that of its own `cells`.
pub fn answer(
    divergence: &str,
    cells: Cells,
    survey: Survey,
    held: Option<&BlockState>,
    message: &[u8],
    control: &Control,
) -> Result<(Option<BlockState>, Vec<u8>)> {
    with_divergence!(divergence, answer_with(cells, survey, held, message, control))
}

fn lead<D: Divergence>(
    outline: &Outline,
    workers: &dyn Workers,
    settings: &Settings,
    simd: Simd,
    control: &Control,
) -> Result<Fit> {
    let Outline { spans, n_columns, survey, is_sparse } = outline;
    let shape = [spans.last().map_or(0, |span| span.end), *n_columns];
    check_room(shape, settings)?;
    let facts = Facts::new::<D>(shape, *survey, *is_sparse, settings.basis, None)?;
    let (mut problem, blocks) = (Problem::far(facts, simd, control), Blocks { workers, spans });
    let (_, totals) = blocks.ask(&problem, None, [Ok(Request::Totals)])?;
    problem.facts.set_generators::<D>(totals.generators);
    let problem = &problem;

    let column_means = &problem.means_of(&Table::new(totals.sums, 2)?)?;
    let starter = Starter::new(problem, settings, |scaling, generator| {
        let operator = FarOperator { problem, blocks, scaling, column_means };
        embed(problem, &operator, scaling, settings.n_clusters, generator)
    })?;
    let effects = effects_from_means::<D>(problem, Axis::Columns, column_means)?;
    let begin = move |generator: &mut _| {
        Leader::new::<D>(problem, blocks, starter.draw(generator)?, &effects)
    };
    search::<D, _>(problem, settings, Box::new(begin))
}
