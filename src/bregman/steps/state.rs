//! A co-clustering, and the half-step that improves it without ever raising the objective.

use serde::{Deserialize, Serialize};

use super::assign::Costs;
use super::refit::{BlockSums, average_effects, backfit_effects, summarise_effects};
use super::side::{Memberships, Side};
use crate::bregman::model::basis::Term;
use crate::bregman::model::divergence::Divergence;
use crate::bregman::model::problem::Problem;
use crate::matrix::{Axis, Table};
use crate::runtime::Result;
use crate::runtime::rng::Rng;

/// Between half-steps, every sum and every parameter is up to date with the memberships.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub sides: [Side; 2],
    /// Each block's value, with a row for each row cluster.
    pub blocks: Table,
    pub inertia: f64,
}

impl State {
    /// `effects` are each side's [`first_effects`].
    pub fn new<D: Divergence>(
        problem: &Problem,
        memberships: [Memberships; 2],
        effects: [&Table; 2],
    ) -> Result<Self> {
        let mut state = Self::unfitted::<D>(problem, memberships, effects)?;
        for axis in Axis::BOTH {
            state.update_sums(problem, axis, None)?;
            summarise_effects::<D>(problem, axis, &mut state.sides[axis as usize])?;
        }
        state.level_blocks::<D>(problem, &state.block_sums::<D>(problem, Axis::Rows)?);
        for axis in Axis::BOTH {
            state.refit::<D>(problem, axis)?;
        }
        Ok(state)
    }

    /// A state whose sums, summaries and blocks are still to be filled in.
    pub fn unfitted<D: Divergence>(
        problem: &Problem,
        [rows, columns]: [Memberships; 2],
        effects: [&Table; 2],
    ) -> Result<Self> {
        let (height, width) = (rows.n_clusters, columns.n_clusters);
        let rows = new_side(problem, Axis::Rows, rows, effects[0], width)?;
        let columns = new_side(problem, Axis::Columns, columns, effects[1], height)?;
        let blocks = Table::from_fn(height, width, |_, _| D::EFFECTS.neutral())?;
        Ok(Self { sides: [rows, columns], blocks, inertia: 0.0 })
    }

    /// Gives every block the value that suits the whole matrix. One with no known cell keeps it.
    pub fn level_blocks<D: Divergence>(&mut self, problem: &Problem, block_sums: &BlockSums) {
        block_sums.move_together::<D>(
            0..block_sums.moments.len(),
            problem.frame.floor,
            &mut self.blocks,
        );
    }

    /// Reassigns one side's fibers, and reseeds its empty clusters. Returns the share of membership
    /// that moved, and the pairs from [`Memberships::reseed`].
    pub fn move_fibers<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        temperature: f64,
        rng: &mut Rng,
    ) -> Result<(f64, Vec<(usize, usize)>)> {
        let assigned = self.assign::<D>(problem, axis, temperature)?;
        let reseeded = self.sides[axis].memberships.reseed(rng)?;
        let moved = assigned + self.copy_clusters(problem, axis, &reseeded);
        self.sides[axis].update_moments(problem.control)?;
        Ok((moved, reseeded))
    }

    pub fn objective(&self, temperatures: [f64; 2]) -> f64 {
        let entropies = self.sides.iter().zip(temperatures).map(|(side, t)| t * side.negentropy);
        self.inertia + entropies.sum::<f64>()
    }

    /// Reassigns one side's fibers, and changes nothing else.
    pub fn assign<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        temperature: f64,
    ) -> Result<f64> {
        let blocks = self.blocks_by(axis.other())?;
        let (near, far) = self.facing(axis);
        let costs = Costs::<D>::new(problem, axis, (&near.sums, &near.effects), far, &blocks)?;
        let (moved, negentropy) = costs.assign(&mut near.memberships, temperature)?;
        near.negentropy = negentropy;
        Ok(moved)
    }

    /// Sums the fibers of `axis` by the other side's memberships, whose labels were `earlier`.
    pub fn update_sums(
        &mut self,
        problem: &Problem,
        axis: Axis,
        earlier: Option<&[u32]>,
    ) -> Result<()> {
        let (near, Side { memberships, .. }) = self.facing(axis);
        let (cells, control) = (problem.cells(), problem.control);
        let earlier = earlier.filter(|_| problem.allows_running_sums());
        match &memberships.shares {
            Some(shares) => near.sums = cells.times(axis, shares, control)?,
            None => {
                cells.sum_by_label(axis, &memberships.labels, earlier, &mut near.sums, control)?
            }
        }
        Ok(())
    }

    pub fn block_sums<D: Divergence>(&self, problem: &Problem, axis: Axis) -> Result<BlockSums> {
        BlockSums::of::<D>(
            problem,
            axis,
            &self.sides[axis as usize],
            &self.sides[axis.other() as usize],
        )
    }

    /// Fits the effects of `axis`, whose sums are new, and then the blocks.
    pub fn refit<D: Divergence>(&mut self, problem: &Problem, axis: Axis) -> Result<()> {
        self.refit_effects::<D>(problem, axis)?;
        self.refit_blocks::<D>(problem, axis, &self.block_sums::<D>(problem, axis)?)
    }

    pub fn refit_effects<D: Divergence>(&mut self, problem: &Problem, axis: Axis) -> Result<()> {
        let blocks = self.blocks_by(axis)?;
        let (near, far) = self.facing(axis);
        match (problem.term(axis), problem.has_holes()) {
            (Term::Absent, _) | (Term::ByFiber, false) => return Ok(()),
            (Term::ByFiberAndCluster, false) => average_effects::<D>(problem, near, far),
            (_, true) => backfit_effects::<D>(problem, axis, near, far, &blocks)?,
        }
        summarise_effects::<D>(problem, axis, near)
    }

    /// `block_sums` is that of `axis`.
    pub fn refit_blocks<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        block_sums: &BlockSums,
    ) -> Result<()> {
        let mut blocks = self.blocks_by(axis)?;
        block_sums.fit_blocks::<D>(problem, &mut blocks);
        self.inertia = block_sums.inertia::<D>(problem, &self.sides, &blocks);
        self.blocks = if axis == Axis::Rows { blocks } else { blocks.transposed()? };
        Ok(())
    }

    /// Gives each reseeded cluster its donor's parameters, so that the move costs nothing. Returns
    /// the share of membership that reseeding moved.
    pub fn copy_clusters(
        &mut self,
        problem: &Problem,
        axis: Axis,
        reseeded: &[(usize, usize)],
    ) -> f64 {
        let width = self.blocks.width();
        for &(copy, donor) in reseeded {
            match axis {
                Axis::Rows => self
                    .blocks
                    .values_mut()
                    .copy_within(donor * width..(donor + 1) * width, copy * width),
                Axis::Columns => self.blocks.rows_mut().for_each(|row| row[copy] = row[donor]),
            }
        }
        self.copy_effects(problem, axis, reseeded);
        reseeded.len() as f64 / problem.shape[axis] as f64
    }

    /// The part of [`Self::copy_clusters`] that falls on the other side's fibers.
    pub fn copy_effects(&mut self, problem: &Problem, axis: Axis, reseeded: &[(usize, usize)]) {
        if problem.term(axis.other()) == Term::ByFiberAndCluster {
            for &(copy, donor) in reseeded {
                self.sides[axis.other()].effects.rows_mut().for_each(|row| row[copy] = row[donor]);
            }
        }
    }

    /// The blocks, with a row for each cluster of `axis`.
    pub fn blocks_by(&self, axis: Axis) -> Result<Table> {
        if axis == Axis::Rows { self.blocks.map(|block| block) } else { self.blocks.transposed() }
    }

    /// The side of `axis`, and the other.
    pub fn facing(&mut self, axis: Axis) -> (&mut Side, &Side) {
        let [rows, columns] = &mut self.sides;
        if axis == Axis::Rows { (rows, columns) } else { (columns, rows) }
    }
}

/// Each fiber's mean, or the neutral effect if the basis has none for this side.
pub(crate) fn first_effects<D: Divergence>(problem: &Problem, axis: Axis) -> Result<Table> {
    let means = match problem.term(axis) {
        Term::Absent => Table::zeros(problem.cells().len(axis), 1)?,
        _ => problem.fiber_means(axis)?,
    };
    effects_from_means::<D>(problem, axis, &means)
}

pub(crate) fn effects_from_means<D: Divergence>(
    problem: &Problem,
    axis: Axis,
    means: &Table,
) -> Result<Table> {
    means.map(|mean| match problem.term(axis) {
        Term::Absent => D::EFFECTS.neutral(),
        _ => D::interior(mean, problem.frame.floor),
    })
}

/// A side whose sums and summaries are still to be filled in.
pub(crate) fn new_side(
    problem: &Problem,
    axis: Axis,
    memberships: Memberships,
    effects: &Table,
    n_across: usize,
) -> Result<Side> {
    let n_fibers = memberships.labels.len();
    let width = if problem.term(axis) == Term::ByFiberAndCluster { n_across } else { 1 };
    Ok(Side {
        memberships,
        negentropy: 0.0,
        sums: Table::zeros(n_fibers, n_across)?,
        effects: Table::from_fn(n_fibers, width, |fiber, at| effects[fiber][at % effects.width()])?,
        effect_score: 0.0,
        moments: Vec::new(),
        relayed: None,
    })
}
