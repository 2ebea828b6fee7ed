//! A co-clustering, and the half-step that improves it without ever raising the objective.

use super::assign::Costs;
use super::divergence::Divergence;
use super::effects::Term;
use super::problem::Problem;
use super::refit::{Tally, average_effects, backfit_effects, summarise_effects};
use super::side::{Memberships, Side};
use crate::cells::Axis;
use crate::random::Generator;
use crate::{Result, Table};

/// Between half-steps, every sum and every parameter is up to date with the memberships.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub sides: [Side; 2],
    /// Each block's value, with a row for each row cluster.
    pub blocks: Table,
    pub inertia: f64,
}

impl State {
    /// `effects` are each side's [`first_effects`].
    pub fn new<D: Divergence>(
        problem: &Problem,
        mut memberships: [Memberships; 2],
        effects: &[Table; 2],
        generator: &mut Generator,
    ) -> Result<Self> {
        for side in &mut memberships {
            side.reseed(generator)?;
        }
        let [rows, columns] = memberships;
        let (height, width) = (rows.n_clusters, columns.n_clusters);
        let rows = new_side(problem, Axis::Rows, rows, &effects[0], width)?;
        let columns = new_side(problem, Axis::Columns, columns, &effects[1], height)?;
        let blocks = Table::from_fn(height, width, |_, _| D::EFFECTS.neutral())?;
        let mut state = Self { sides: [rows, columns], blocks, inertia: 0.0 };
        for axis in Axis::BOTH {
            state.update_sums(problem, axis, None)?;
            summarise_effects::<D>(problem, axis, &mut state.sides[axis as usize])?;
        }
        // A block with no known cell keeps this value, which suits the matrix as a whole.
        let (floor, tally) = (problem.frame.floor, state.tally::<D>(problem, Axis::Rows)?);
        tally.move_together::<D>(0..height * width, floor, &mut state.blocks);
        for axis in Axis::BOTH {
            state.refit::<D>(problem, axis)?;
        }
        Ok(state)
    }

    /// Reassigns one side's lines and refits. Returns the share of membership that moved.
    pub fn half_step<D: Divergence>(
        &mut self,
        problem: &Problem,
        axis: Axis,
        temperature: f64,
        generator: &mut Generator,
    ) -> Result<f64> {
        let earlier = self.sides[axis as usize].copy_labels()?;
        let mut moved = self.assign::<D>(problem, axis, temperature)?;
        for (empty, donor) in self.sides[axis as usize].memberships.reseed(generator)? {
            self.copy_cluster(problem, axis, donor, empty);
            moved += 1.0 / earlier.len() as f64;
        }
        self.sides[axis as usize].update_moments(problem.control)?;
        let earlier = problem.allows_running_sums().then_some(&earlier[..]);
        self.update_sums(problem, axis.other(), earlier)?;
        self.refit::<D>(problem, axis.other())?;
        Ok(moved)
    }

    pub fn objective(&self, temperatures: [f64; 2]) -> f64 {
        let entropies = self.sides.iter().zip(temperatures).map(|(side, t)| t * side.negentropy);
        self.inertia + entropies.sum::<f64>()
    }

    /// Reassigns one side's lines, and changes nothing else.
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

    pub fn median_gap<D: Divergence>(&self, problem: &Problem, axis: Axis) -> Result<f64> {
        let (near, far) = (&self.sides[axis as usize], &self.sides[axis.other() as usize]);
        let blocks = self.blocks_by(axis.other())?;
        Costs::<D>::new(problem, axis, (&near.sums, &near.effects), far, &blocks)?.median_gap()
    }

    /// Sums the lines of `axis` by the other side's memberships, whose labels were `earlier`.
    pub fn update_sums(
        &mut self,
        problem: &Problem,
        axis: Axis,
        earlier: Option<&[u32]>,
    ) -> Result<()> {
        let (near, Side { memberships, .. }) = self.facing(axis);
        let Problem { cells, control, .. } = problem;
        match &memberships.shares {
            Some(shares) => near.sums = cells.times(axis, shares, control)?,
            None => {
                cells.sum_by_label(axis, &memberships.labels, earlier, &mut near.sums, control)?
            }
        }
        Ok(())
    }

    pub fn tally<D: Divergence>(&self, problem: &Problem, axis: Axis) -> Result<Tally> {
        Tally::of::<D>(
            problem,
            axis,
            &self.sides[axis as usize],
            &self.sides[axis.other() as usize],
        )
    }

    /// Fits the effects of `axis`, whose sums are new, and then the blocks.
    fn refit<D: Divergence>(&mut self, problem: &Problem, axis: Axis) -> Result<()> {
        let mut blocks = self.blocks_by(axis)?;
        let (near, far) = self.facing(axis);
        match (problem.term(axis), problem.holes.is_some()) {
            (Term::Absent, _) | (Term::ByLine, false) => {}
            (Term::ByLineAndCluster, false) => {
                average_effects::<D>(problem, near, far);
                summarise_effects::<D>(problem, axis, near)?;
            }
            (_, true) => {
                backfit_effects::<D>(problem, axis, near, far, &blocks)?;
                summarise_effects::<D>(problem, axis, near)?;
            }
        }
        let tally = self.tally::<D>(problem, axis)?;
        tally.fit_blocks::<D>(problem, &mut blocks);
        self.inertia = tally.inertia::<D>(problem, &self.sides, &blocks);
        self.blocks = if axis == Axis::Rows { blocks } else { blocks.transposed()? };
        Ok(())
    }

    /// Gives a reseeded cluster its donor's parameters, so that the move costs nothing.
    fn copy_cluster(&mut self, problem: &Problem, axis: Axis, donor: usize, copy: usize) {
        let width = self.blocks.width();
        match axis {
            Axis::Rows => self
                .blocks
                .values_mut()
                .copy_within(donor * width..(donor + 1) * width, copy * width),
            Axis::Columns => self.blocks.rows_mut().for_each(|row| row[copy] = row[donor]),
        }
        if problem.term(axis.other()) == Term::ByLineAndCluster {
            let effects = &mut self.sides[axis.other() as usize].effects;
            effects.rows_mut().for_each(|row| row[copy] = row[donor]);
        }
    }

    /// The blocks, with a row for each cluster of `axis`.
    fn blocks_by(&self, axis: Axis) -> Result<Table> {
        if axis == Axis::Rows { self.blocks.map(|block| block) } else { self.blocks.transposed() }
    }

    /// The side of `axis`, and the other.
    pub fn facing(&mut self, axis: Axis) -> (&mut Side, &Side) {
        let [rows, columns] = &mut self.sides;
        if axis == Axis::Rows { (rows, columns) } else { (columns, rows) }
    }
}

/// Each line's mean, or the neutral effect if the basis has none for this side.
pub(super) fn first_effects<D: Divergence>(problem: &Problem, axis: Axis) -> Result<Table> {
    match problem.term(axis) {
        Term::Absent => Table::from_fn(problem.cells.len(axis), 1, |_, _| D::EFFECTS.neutral()),
        _ => problem.line_means(axis)?.map(|mean| D::interior(mean, problem.frame.floor)),
    }
}

/// A side whose sums and summaries are still to be filled in.
pub(super) fn new_side(
    problem: &Problem,
    axis: Axis,
    memberships: Memberships,
    effects: &Table,
    n_across: usize,
) -> Result<Side> {
    let n_lines = problem.cells.len(axis);
    let width = if problem.term(axis) == Term::ByLineAndCluster { n_across } else { 1 };
    Ok(Side {
        memberships,
        negentropy: 0.0,
        sums: Table::zeros(n_lines, n_across)?,
        effects: Table::from_fn(n_lines, width, |line, at| effects[line][at % effects.width()])?,
        effect_score: 0.0,
        moments: Vec::new(),
    })
}
