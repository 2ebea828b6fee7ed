//! A shard of rows at work. It keeps a [`State`] of its own rows and all the columns, whose sums
//! are only its part of the whole.

use super::protocol::{Columns, Message, Reply, Request, Step};
use crate::bregman::model::divergence::Divergence;
use crate::bregman::model::problem::Problem;
use crate::bregman::start::embed::ScaledMatrix;
use crate::bregman::steps::assign::weigh_effects;
use crate::bregman::steps::known::Known;
use crate::bregman::steps::refit::summarise_effects;
use crate::bregman::steps::side::Side;
use crate::bregman::steps::solver::Solver;
use crate::bregman::steps::state::{State, first_effects};
use crate::matrix::{Axis, Cells, Summary, Table};
use crate::runtime::message::{decode, encode};
use crate::runtime::{Control, Error, Result};

/// What a shard holds between rounds. It is encoded only if it has to leave its worker.
#[derive(Debug)]
pub struct ShardState(State);

impl ShardState {
    /// For [`Self::decode`] in a process that runs the same build.
    pub fn encode(&self) -> Result<Vec<u8>> {
        encode(&self.0)
    }

    /// Undoes [`Self::encode`].
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        decode(bytes).map(Self)
    }

    /// About how much memory it takes.
    pub fn n_bytes(&self) -> usize {
        let of_side = |side: &Side| {
            let tables = [&side.sums, &side.effects].into_iter().chain(&side.memberships.shares);
            let floats: usize = tables.map(|table| size_of_val(table.values())).sum();
            floats + size_of_val(&side.memberships.labels[..])
        };
        self.0.sides.iter().map(of_side).sum()
    }
}

pub(super) fn answer<D: Divergence>(
    cells: Cells,
    summary: Summary,
    held: Option<&ShardState>,
    message: &[u8],
    control: &Control,
) -> Result<(Option<ShardState>, Vec<u8>)> {
    let Message { metadata, request } = decode(message)?;
    let problem = &Problem::of_shard(cells, summary, metadata, control)?;
    let (mut reply, mut kept) = (Reply::default(), None);
    match request {
        Request::Totals => {
            reply.generators = problem.cells().sum_of(D::generator, control)?;
            reply.sums = problem.fiber_totals(Axis::Columns)?.into_values();
        }
        Request::Multiply { scaling, column_means, mut vectors, axes } => {
            let means = [problem.fiber_means(Axis::Rows)?, column_means];
            let operator = ScaledMatrix::new(problem, scaling, &means)?;
            for &axis in &axes {
                vectors = operator.apply(axis, vectors)?;
            }
            let is_by_row = axes.last() == Some(&Axis::Rows);
            *if is_by_row { &mut reply.listed } else { &mut reply.sums } = vectors.into_values();
        }
        Request::Step(columns, step) => {
            let mut state = match &step {
                Step::Begin(rows) => State::unfitted::<D>(
                    problem,
                    [rows.clone(), columns.memberships.clone()],
                    [&first_effects::<D>(problem, Axis::Rows)?, &columns.effects],
                )?,
                // A copy, since this step or another may be taken from the same state again.
                _ => held.ok_or(Error::Internal("a step came before the first".into()))?.0.clone(),
            };
            take_step::<D>(problem, &mut state, columns, step, &mut reply)?;
            kept = Some(ShardState(state));
        }
    }
    Ok((kept, encode(&reply)?))
}

fn take_step<D: Divergence>(
    problem: &Problem,
    state: &mut State,
    Columns { memberships, effects, moments, blocks }: Columns,
    step: Step,
    reply: &mut Reply,
) -> Result<()> {
    let columns = &mut state.sides[Axis::Columns];
    let earlier_columns = std::mem::replace(&mut columns.memberships, memberships).labels;
    (columns.effects, columns.moments, state.blocks) = (effects, moments, blocks);
    match step {
        Step::Begin(_) => {
            state.update_sums(problem, Axis::Rows, None)?;
            summarise_effects::<D>(problem, Axis::Rows, &mut state.sides[Axis::Rows])?;
            block_sums::<D>(problem, state, reply)?;
        }
        Step::Refit(reseeded) => {
            state.copy_effects(problem, Axis::Columns, &reseeded);
            state.update_sums(problem, Axis::Rows, Some(&earlier_columns))?;
            state.refit_effects::<D>(problem, Axis::Rows)?;
            block_sums::<D>(problem, state, reply)?;
        }
        Step::BlockSums => block_sums::<D>(problem, state, reply)?,
        Step::Assign(temperature) => {
            let earlier = state.sides[Axis::Rows].copy_labels()?;
            reply.moved = state.assign::<D>(problem, Axis::Rows, temperature)?;
            reply.negentropy = state.sides[Axis::Rows].negentropy;
            summarise::<D>(problem, state, Some(&earlier), reply)?;
        }
        Step::Summarise(given) => {
            if let Some(given) = given {
                state.sides[Axis::Rows].memberships = given;
            }
            summarise::<D>(problem, state, None, reply)?;
        }
        Step::Gaps => reply.listed = state.gaps::<D>(problem, Axis::Rows)?,
        Step::Overlaps => {
            let overlaps = state.overlaps(problem, Axis::Rows)?;
            reply.sums = overlaps.map(Table::into_values).unwrap_or_default();
        }
        Step::Gather => {
            let rows = state.sides[Axis::Rows].clone();
            reply.labels = rows.memberships.labels;
            reply.shares = rows.memberships.shares.map(Table::into_values).unwrap_or_default();
            reply.listed = rows.effects.into_values();
        }
    }
    Ok(())
}

/// What the blocks' values are fitted from.
fn block_sums<D: Divergence>(problem: &Problem, state: &State, reply: &mut Reply) -> Result<()> {
    let block_sums = state.block_sums::<D>(problem, Axis::Rows)?;
    (reply.sums, reply.moments) = (block_sums.sums.into_values(), block_sums.moments);
    reply.effect_score = state.sides[Axis::Rows].effect_score;
    Ok(())
}

/// All that the columns need to know of the rows.
fn summarise<D: Divergence>(
    problem: &Problem,
    state: &mut State,
    earlier: Option<&[u32]>,
    reply: &mut Reply,
) -> Result<()> {
    state.sides[Axis::Rows].update_moments(problem.control)?;
    state.update_sums(problem, Axis::Columns, earlier)?;
    let [rows, columns] = &state.sides;
    (reply.sums, reply.moments) = (columns.sums.values().to_vec(), rows.moments.clone());
    let weighed = weigh_effects::<D>(problem, Axis::Columns, rows)?;
    reply.weighed = weighed.map(Table::into_values).unwrap_or_default();
    if problem.has_holes() {
        let mut known = Known::new(problem, Axis::Columns, rows);
        for column in 0..columns.n_fibers() {
            problem.control.check()?;
            reply.known.extend_from_slice(known.of(column));
        }
    }
    Ok(())
}
