//! The best parameters for fixed memberships.
//!
//! On complete data they are weighted means. With holes, each term in turn moves to its best value
//! given the others (backfitting), because means of the known cells could raise the objective.

use std::ops::Range;

use super::known::Known;
use super::side::{Side, plus};
use crate::bregman::model::basis::Term;
use crate::bregman::model::divergence::{Divergence, level, solve};
use crate::bregman::model::effects::{Moments, add, point};
use crate::bregman::model::problem::Problem;
use crate::kernels::scatter_add;
use crate::matrix::{Axis, Table, update_rows};
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};

/// Sets each effect to the mean of its fiber's cells in its cluster.
pub(crate) fn average_effects<D: Divergence>(problem: &Problem, near: &mut Side, far: &Side) {
    for (effects, sums) in near.effects.rows_mut().zip(near.sums.rows()) {
        for (across, (effect, sum)) in effects.iter_mut().zip(sums).enumerate() {
            let size = far.moments_in(&far.moments, across, 0)[0];
            *effect = D::interior(sum / size, problem.frame.floor);
        }
    }
}

/// Moves each effect to its best value. `blocks` has a row for each near cluster.
pub(crate) fn backfit_effects<D: Divergence>(
    problem: &Problem,
    axis: Axis,
    near: &mut Side,
    far: &Side,
    blocks: &Table,
) -> Result<()> {
    let Side { memberships, sums, effects, .. } = near;
    let (width, grain) = (effects.width(), grain(8 * blocks.values().len()));
    update_rows(effects, grain, problem.control, |fibers, effects| {
        let (mut known, mut rests) = (Known::new(problem, axis, far), vec![[0.0; 3]; width]);
        for (fiber, effects) in fibers.zip(effects.chunks_exact_mut(width)) {
            let known = known.of(fiber);
            rests.fill([0.0; 3]);
            memberships.for_each(fiber, |cluster, share| {
                for (across, &block) in blocks[cluster].iter().enumerate() {
                    let rest =
                        D::EFFECTS.merge(point(block), far.moments_in(known, across, cluster));
                    add(&mut rests[across.min(width - 1)], share, rest);
                }
            });
            let observed = sums[fiber].chunks(sums.width() / width).map(|run| run.iter().sum());
            for ((effect, observed), &rest) in effects.iter_mut().zip(observed).zip(&rests) {
                *effect = solve::<D>(observed, rest, problem.frame.floor).unwrap_or(*effect);
            }
        }
        Ok(())
    })
}

/// Brings the summaries of a side's effects up to date.
pub(crate) fn summarise_effects<D: Divergence>(
    problem: &Problem,
    axis: Axis,
    side: &mut Side,
) -> Result<()> {
    let part = |fibers: Range<usize>| {
        let of_fiber = |fiber: usize| -> f64 {
            let runs = side.sums[fiber].chunks(side.sums.width() / side.effects.width());
            let pairs = runs.zip(&side.effects[fiber]);
            pairs.map(|(run, &effect)| run.iter().sum::<f64>() * D::gradient(effect)).sum()
        };
        Ok(fibers.map(of_fiber).sum::<f64>())
    };
    if problem.term(axis) != Term::Absent {
        let grain = grain(8 * side.sums.width());
        side.effect_score =
            reduce(0..side.n_fibers(), grain, problem.control, &part, &|a, b| a + b)?;
    }
    side.update_moments(problem.control)
}

/// What each block's cells add up to. Blocks go by near cluster, and within it by far cluster.
#[derive(Debug, Clone)]
pub(crate) struct BlockSums {
    pub sums: Table,
    /// The moments of the known cells' row effects joined with their column effects.
    pub moments: Vec<Moments>,
}

impl BlockSums {
    pub fn of<D: Divergence>(
        problem: &Problem,
        axis: Axis,
        near: &Side,
        far: &Side,
    ) -> Result<Self> {
        let (height, width) = (near.n_clusters(), far.n_clusters());
        let (fibers, grain) = (0..near.n_fibers(), grain(height * width).max(256));
        let sum_part = |fibers: Range<usize>| {
            let mut sums = Table::zeros(height, width)?;
            problem.simd.enter(
                #[inline(always)]
                || {
                    for fiber in fibers {
                        let (totals, out) = (&near.sums[fiber], sums.values_mut());
                        match &near.memberships.shares {
                            Some(shares) => {
                                scatter_add(shares[fiber].iter().copied().enumerate(), totals, out)
                            }
                            None => {
                                let label = near.memberships.labels[fiber] as usize;
                                scatter_add(std::iter::once((label, 1.0)), totals, out);
                            }
                        }
                    }
                },
            );
            Ok(sums)
        };
        let sums = reduce(fibers.clone(), grain, problem.control, &sum_part, &Table::plus)?;

        let moments_part = |fibers: Range<usize>| {
            let (mut moments, mut known) = (zeros(height * width)?, Known::new(problem, axis, far));
            for fiber in fibers {
                let known = known.of(fiber);
                near.memberships.for_each(fiber, |cluster, share| {
                    for (across, sum) in moments[cluster * width..][..width].iter_mut().enumerate()
                    {
                        let effect = point(near.effects[fiber][near.effect_at(across)]);
                        add(
                            sum,
                            share,
                            D::EFFECTS.merge(effect, far.moments_in(known, across, cluster)),
                        );
                    }
                });
            }
            Ok(moments)
        };
        let of_block = |block| {
            let (cluster, across) = (block / width, block % width);
            let of_far = far.moments_in(&far.moments, across, cluster);
            D::EFFECTS.merge(near.moments_in(&near.moments, cluster, across), of_far)
        };
        let moments = match problem.has_holes() {
            false => collect((0..height * width).map(of_block))?,
            true => reduce(fibers, grain, problem.control, &moments_part, &plus)?,
        };
        Ok(Self { sums, moments })
    }

    /// Moves `blocks` to their best values within the basis.
    pub fn fit_blocks<D: Divergence>(&self, problem: &Problem, blocks: &mut Table) {
        let (height, width, floor) = (blocks.height(), blocks.width(), problem.frame.floor);
        if problem.basis.is_separable() {
            (0..height).for_each(|row| {
                self.move_together::<D>(row * width..(row + 1) * width, floor, blocks)
            });
            (0..width).for_each(|column| {
                self.move_together::<D>((column..height * width).step_by(width), floor, blocks);
            });
            return;
        }
        for (at, block) in blocks.values_mut().iter_mut().enumerate() {
            *block = solve::<D>(self.sums.values()[at], self.moments[at], floor).unwrap_or(*block);
        }
    }

    /// Joins the best common value with each of the `chosen` blocks.
    pub fn move_together<D: Divergence>(
        &self,
        chosen: impl Iterator<Item = usize> + Clone,
        floor: f64,
        blocks: &mut Table,
    ) {
        let (blocks, mut observed, mut rest) = (blocks.values_mut(), 0.0, [0.0; 3]);
        for at in chosen.clone() {
            observed += self.sums.values()[at];
            add(&mut rest, 1.0, D::EFFECTS.merge(point(blocks[at]), self.moments[at]));
        }
        if let Some(common) = solve::<D>(observed, rest, floor) {
            chosen.for_each(|at| blocks[at] = D::EFFECTS.join(blocks[at], common));
        }
    }

    /// Σ U V d(z, ẑ): the objective without its entropies.
    pub fn inertia<D: Divergence>(
        &self,
        problem: &Problem,
        sides: &[Side; 2],
        blocks: &Table,
    ) -> f64 {
        let of_blocks = blocks.values().iter().zip(self.sums.values()).zip(&self.moments);
        let fitted = of_blocks.map(|((&block, sum), &moments)| {
            D::EFFECTS.conjugates(level::<D>(block), moments) - sum * D::gradient(block)
        });
        let total = problem.generators - sides[0].effect_score - sides[1].effect_score;
        (total + fitted.sum::<f64>()).max(0.0)
    }
}
