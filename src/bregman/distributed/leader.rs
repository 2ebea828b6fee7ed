//! The leader of a fit. It moves the columns and fits the blocks' values itself, and knows the rows
//! only by their summaries.

use std::ops::Range;

use super::protocol::{Columns, Message, Reply, Request, Step};
use crate::bregman::model::divergence::Divergence;
use crate::bregman::model::problem::Problem;
use crate::bregman::start::embed::Scaling;
use crate::bregman::steps::refit::{BlockSums, summarise_effects};
use crate::bregman::steps::side::{EMPTY, Memberships, Relayed};
use crate::bregman::steps::solver::Solver;
use crate::bregman::steps::state::State;
use crate::matrix::{Axis, Table};
use crate::numeric::svd::Operator;
use crate::runtime::message::encode;
use crate::runtime::rng::Rng;
use crate::runtime::{Held, Messages, Result, Workers};

/// The shards of rows, as the leader reaches them.
#[derive(Clone, Copy)]
pub(super) struct Shards<'a> {
    pub workers: &'a dyn Workers,
    pub spans: &'a [Range<usize>],
}

impl Shards<'_> {
    /// There is one request for all the shards, or one for each.
    pub fn ask(
        &self,
        problem: &Problem,
        held: Option<&Held>,
        requests: impl IntoIterator<Item = Result<Request>>,
    ) -> Result<(Held, Reply)> {
        let to_message =
            |request| encode(&Message { metadata: problem.metadata, request: request? });
        let messages = requests.into_iter().map(|request: Result<_>| to_message(request));
        let mut own: Vec<_> = messages.collect::<Result<_>>()?;
        let common = if own.len() == 1 { own.remove(0) } else { Vec::new() };
        let (held, replies) = self.workers.ask(held, Messages { common, own }, problem.control)?;
        Ok((held, Reply::of_all(&replies)?))
    }
}

/// The embedding's operator.
pub(super) struct DistributedOperator<'a> {
    pub problem: &'a Problem<'a>,
    pub shards: Shards<'a>,
    pub scaling: Scaling,
    pub column_means: &'a Table,
}

impl DistributedOperator<'_> {
    fn multiply(&self, vectors: &Table, axes: &[Axis]) -> Result<Table> {
        let (width, scaling) = (vectors.width(), self.scaling);
        let request = |vectors| {
            let (column_means, axes) = (self.column_means.clone(), axes.to_vec());
            Ok(Request::Multiply { scaling, column_means, vectors, axes })
        };
        let (_, Reply { sums, listed, .. }) = if axes[0] == Axis::Rows {
            self.shards.ask(self.problem, None, [request(vectors.clone())])?
        } else {
            let own = self.shards.spans.iter().map(|span| request(vectors.slice(span.clone())?));
            self.shards.ask(self.problem, None, own)?
        };
        Table::new(if axes.last() == Some(&Axis::Rows) { listed } else { sums }, width)
    }
}

impl Operator<f64> for DistributedOperator<'_> {
    fn shape(&self) -> [usize; 2] {
        self.problem.shape
    }

    fn times(&self, axis: Axis, weights: &Table) -> Result<Table> {
        self.multiply(weights, &[axis])
    }

    fn gram_times(&self, axis: Axis, weights: &Table) -> Result<Table> {
        match axis {
            // The long product in between never leaves the shards.
            Axis::Columns => self.multiply(weights, &[Axis::Rows, Axis::Columns]),
            Axis::Rows => self.times(axis, &self.times(Axis::Columns, weights)?),
        }
    }
}

#[derive(Clone)]
pub(super) struct Leader<'a> {
    shards: Shards<'a>,
    /// Its side of rows has no fibers.
    state: State,
    held: Option<Held>,
}

impl<'a> Leader<'a> {
    /// As [`State::new`].
    pub fn new<D: Divergence>(
        problem: &Problem,
        shards: Shards<'a>,
        [rows, columns]: [Memberships; 2],
        column_effects: &Table,
    ) -> Result<Self> {
        let effects = [&Table::zeros(0, 1)?, column_effects];
        let state = State::unfitted::<D>(problem, [rows.slice(0..0)?, columns], effects)?;
        let mut leader = Self { shards, state, held: None };
        leader.state.sides[Axis::Columns].update_moments(problem.control)?;
        let reply = leader.scatter(problem, &rows, Step::Begin)?;
        let block_sums = leader.read_block_sums(reply)?;
        leader.state.level_blocks::<D>(problem, &block_sums);
        leader.refit_rows::<D>(problem, Vec::new())?;
        let reply = leader.take(problem, Step::Summarise(None))?;
        leader.read_summary(reply)?;
        summarise_effects::<D>(problem, Axis::Columns, &mut leader.state.sides[Axis::Columns])?;
        leader.state.refit::<D>(problem, Axis::Columns)?;
        Ok(leader)
    }

    fn request(&self, step: Step) -> Result<Request> {
        let side = &self.state.sides[Axis::Columns];
        let columns = Columns {
            memberships: side.memberships.clone(),
            effects: side.effects.clone(),
            moments: side.moments.clone(),
            blocks: self.state.blocks.clone(),
        };
        Ok(Request::Step(columns, step))
    }

    /// A step that the shards then forget.
    fn peek(&self, problem: &Problem, step: Step) -> Result<Reply> {
        Ok(self.shards.ask(problem, self.held.as_ref(), [self.request(step)])?.1)
    }

    fn take(&mut self, problem: &Problem, step: Step) -> Result<Reply> {
        let (held, reply) = self.shards.ask(problem, self.held.as_ref(), [self.request(step)])?;
        self.held = Some(held);
        Ok(reply)
    }

    /// A step in which each shard gets its own share of `rows`.
    fn scatter(
        &mut self,
        problem: &Problem,
        rows: &Memberships,
        step: impl Fn(Memberships) -> Step,
    ) -> Result<Reply> {
        let own =
            self.shards.spans.iter().map(|span| self.request(step(rows.slice(span.clone())?)));
        let (held, reply) = self.shards.ask(problem, self.held.as_ref(), own)?;
        self.held = Some(held);
        Ok(reply)
    }

    fn read_block_sums(&mut self, reply: Reply) -> Result<BlockSums> {
        self.state.sides[Axis::Rows].effect_score = reply.effect_score;
        let sums = Table::new(reply.sums, self.state.blocks.width())?;
        Ok(BlockSums { sums, moments: reply.moments })
    }

    fn read_summary(&mut self, reply: Reply) -> Result<()> {
        let [rows, columns] = &mut self.state.sides;
        columns.sums = Table::new(reply.sums, rows.n_clusters())?;
        rows.moments = reply.moments;
        let weighed = Table::new(reply.weighed, columns.n_clusters())?;
        rows.relayed = Some(Relayed { known: reply.known, weighed });
        Ok(())
    }

    /// The rows' memberships and effects.
    fn gather_rows(&self, problem: &Problem) -> Result<(Memberships, Table)> {
        let Reply { labels, shares, listed, .. } = self.peek(problem, Step::Gather)?;
        let rows = &self.state.sides[Axis::Rows];
        let n_clusters = rows.n_clusters();
        let shares = (!shares.is_empty()).then(|| Table::new(shares, n_clusters)).transpose()?;
        Ok((Memberships { n_clusters, labels, shares }, Table::new(listed, rows.effects.width())?))
    }

    fn move_rows(&mut self, problem: &Problem, temperature: f64, rng: &mut Rng) -> Result<f64> {
        let reply = self.take(problem, Step::Assign(temperature))?;
        let mut moved = reply.moved;
        self.state.sides[Axis::Rows].negentropy = reply.negentropy;
        self.read_summary(reply)?;
        // A cluster seldom empties, so only then do the memberships travel.
        if self.state.sides[Axis::Rows].moments.iter().any(|moments| moments[0] <= EMPTY) {
            let (mut rows, _) = self.gather_rows(problem)?;
            moved += self.state.copy_clusters(problem, Axis::Rows, &rows.reseed(rng)?);
            let reply = self.scatter(problem, &rows, |own| Step::Summarise(Some(own)))?;
            self.read_summary(reply)?;
        }
        Ok(moved)
    }

    fn refit_rows<D: Divergence>(
        &mut self,
        problem: &Problem,
        reseeded: Vec<(usize, usize)>,
    ) -> Result<()> {
        let reply = self.take(problem, Step::Refit(reseeded))?;
        let block_sums = self.read_block_sums(reply)?;
        self.state.refit_blocks::<D>(problem, Axis::Rows, &block_sums)
    }
}

impl Solver for Leader<'_> {
    fn state(&self) -> &State {
        &self.state
    }

    fn half_step<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        temperature: f64,
        rng: &mut Rng,
    ) -> Result<f64> {
        if axis == Axis::Rows {
            let moved = self.move_rows(problem, temperature, rng)?;
            self.state.refit::<D>(problem, Axis::Columns)?;
            return Ok(moved);
        }
        let (moved, reseeded) = self.state.move_fibers::<D>(problem, axis, temperature, rng)?;
        self.refit_rows::<D>(problem, reseeded)?;
        Ok(moved)
    }

    fn gaps<D: Divergence>(&self, problem: &Problem, axis: Axis) -> Result<Vec<f64>> {
        if axis == Axis::Rows {
            return Ok(self.peek(problem, Step::Gaps)?.listed);
        }
        // The rows' effects have been refitted since their last summary.
        let mut informed = self.clone();
        informed.read_summary(self.peek(problem, Step::Summarise(None))?)?;
        informed.state.gaps::<D>(problem, axis)
    }

    fn overlaps(&self, problem: &Problem, axis: Axis) -> Result<Option<Table>> {
        if axis == Axis::Columns {
            return self.state.overlaps(problem, axis);
        }
        let sums = self.peek(problem, Step::Overlaps)?.sums;
        (!sums.is_empty()).then(|| Table::new(sums, self.state.blocks.height())).transpose()
    }

    fn finish<D: Divergence>(mut self, problem: &Problem) -> Result<(State, BlockSums)> {
        let reply = self.peek(problem, Step::BlockSums)?;
        let block_sums = self.read_block_sums(reply)?;
        let gathered = self.gather_rows(problem)?;
        let rows = &mut self.state.sides[Axis::Rows];
        (rows.memberships, rows.effects) = gathered;
        Ok((self.state, block_sums))
    }
}
