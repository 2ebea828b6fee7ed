//! What the iterations ask of a co-clustering, and how a local one answers.

use super::assign::Costs;
use super::refit::BlockSums;
use super::state::State;
use crate::bregman::model::divergence::Divergence;
use crate::bregman::model::problem::Problem;
use crate::matrix::{Axis, Cells, Table};
use crate::runtime::Result;
use crate::runtime::rng::Rng;

/// A co-clustering that can be improved, wherever its rows are.
pub(crate) trait Solver: Clone + Send {
    fn state(&self) -> &State;

    /// Reassigns one side's fibers and refits. Returns the share of membership that moved.
    fn half_step<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        temperature: f64,
        rng: &mut Rng,
    ) -> Result<f64>;

    /// For each fiber that prefers one cluster, how much dearer its second is.
    fn gaps<D: Divergence>(&self, problem: &Problem, axis: Axis) -> Result<Vec<f64>>;

    /// The product of each two clusters' memberships, unless the side is hard.
    fn overlaps(&self, problem: &Problem, axis: Axis) -> Result<Option<Table>>;

    /// The state with all its fibers, and the block sums of its rows.
    fn finish<D: Divergence>(self, problem: &Problem) -> Result<(State, BlockSums)>;
}

impl Solver for State {
    fn state(&self) -> &State {
        self
    }

    fn half_step<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        temperature: f64,
        rng: &mut Rng,
    ) -> Result<f64> {
        let earlier = self.sides[axis].copy_labels()?;
        let (moved, _) = self.move_fibers::<D>(problem, axis, temperature, rng)?;
        self.update_sums(problem, axis.other(), Some(&earlier))?;
        self.refit::<D>(problem, axis.other())?;
        Ok(moved)
    }

    fn gaps<D: Divergence>(&self, problem: &Problem, axis: Axis) -> Result<Vec<f64>> {
        let (near, far) = (&self.sides[axis], &self.sides[axis.other()]);
        let blocks = self.blocks_by(axis.other())?;
        Costs::<D>::new(problem, axis, (&near.sums, &near.effects), far, &blocks)?.gaps()
    }

    fn overlaps(&self, problem: &Problem, axis: Axis) -> Result<Option<Table>> {
        let Some(shares) = &self.sides[axis].memberships.shares else { return Ok(None) };
        Cells::of_table(shares, problem.simd)?
            .times(Axis::Columns, shares, problem.control)
            .map(Some)
    }

    fn finish<D: Divergence>(self, problem: &Problem) -> Result<(State, BlockSums)> {
        let block_sums = self.block_sums::<D>(problem, Axis::Rows)?;
        Ok((self, block_sums))
    }
}
