//! Each fiber's cost in each cluster, and the memberships that follow from the costs.

use std::marker::PhantomData;

use rayon::prelude::*;

use super::known::Known;
use super::side::{Memberships, Side};
use crate::bregman::model::basis::Term;
use crate::bregman::model::divergence::{Divergence, level};
use crate::bregman::model::effects::point;
use crate::bregman::model::problem::Problem;
use crate::kernels::combine;
use crate::matrix::{Axis, Table};
use crate::runtime::Result;
use crate::runtime::parallel::{grain, reduce};

/// A share below e to minus this power is zero, which saves time now and in every later sum.
const NEGLIGIBLE: f64 = 40.0;

/// D_ug = Σ_vh V_vh d(z_uv, ẑ_uv^gh), up to a constant for each fiber.
///
/// Tables here have a row for each of the far side's clusters, and a column for each of the near.
pub(crate) struct Costs<'a, D> {
    problem: &'a Problem<'a>,
    axis: Axis,
    sums: &'a Table,
    effects: &'a Table,
    far: &'a Side,
    levels: Table,
    /// −φ′ of each block: the cost of each unit of a fiber's sums.
    per_sum: Table,
    /// For a fiber with no holes: the cost of each unit of its effects, and all the rest.
    per_effect: Option<Table>,
    base: Vec<f64>,
    by_far_effects: Option<Table>,
    noise: f64,
    divergence: PhantomData<fn() -> D>,
}

impl<'a, D: Divergence> Costs<'a, D> {
    /// `blocks` has a row for each of the `far` side's clusters.
    pub fn new(
        problem: &'a Problem<'a>,
        axis: Axis,
        (sums, effects): (&'a Table, &'a Table),
        far: &'a Side,
        blocks: &Table,
    ) -> Result<Self> {
        let (levels, has_term) = (blocks.map(level::<D>)?, problem.term(axis) != Term::Absent);
        let no_effect = point(if has_term { 0.0 } else { D::EFFECTS.neutral() });
        let mut base = vec![0.0; blocks.width()];
        let mut per_effect = Table::zeros(effects.width(), blocks.width())?;
        for (across, levels) in levels.rows().enumerate() {
            for (cluster, &level) in levels.iter().enumerate() {
                let moments = far.moments_in(&far.moments, across, cluster);
                base[cluster] += D::EFFECTS.conjugates(level, D::EFFECTS.merge(no_effect, moments));
                per_effect[across.min(effects.width() - 1)][cluster] +=
                    D::EFFECTS.slope(level, moments);
            }
        }
        Ok(Self {
            problem,
            axis,
            sums,
            effects,
            far,
            levels,
            per_sum: blocks.map(|block| -D::gradient(block))?,
            per_effect: has_term.then_some(per_effect),
            base,
            by_far_effects: weigh_effects::<D>(problem, axis, far)?,
            noise: problem.noise / problem.shape[axis] as f64,
            divergence: PhantomData,
        })
    }

    /// Gives each fiber its best memberships at `temperature`. Returns the share of all membership
    /// that moved, and Σ U ln U.
    pub fn assign(&self, memberships: &mut Memberships, temperature: f64) -> Result<(f64, f64)> {
        let (width, grain) = (self.base.len(), self.grain());
        if temperature > 0.0 {
            memberships.shares = Some(memberships.take_shares()?);
        }
        let Memberships { labels, shares, .. } = memberships;
        let mut shares = shares.as_mut().map(|table| table.values_mut().chunks_mut(grain * width));
        let runs =
            labels.chunks_mut(grain).map(|run| (run, shares.as_mut().and_then(Iterator::next)));
        let runs: Vec<_> = runs.collect();
        let totals = runs.into_par_iter().enumerate().map(|(at, (labels, shares))| {
            self.problem.control.check()?;
            Ok(self.problem.simd.enter(
                #[inline(always)]
                || self.assign_run(at * grain, labels, shares, temperature),
            ))
        });
        let totals = totals.collect::<Result<Vec<_>>>()?;
        let moved: f64 = totals.iter().map(|total| total.0).sum();
        Ok((moved / self.problem.shape[self.axis] as f64, totals.iter().map(|total| total.1).sum()))
    }

    /// For each fiber that prefers one cluster, how much dearer its second is.
    pub fn gaps(&self) -> Result<Vec<f64>> {
        let part = |fibers: std::ops::Range<usize>| {
            let (mut costs, mut known, mut gaps) = (self.base.clone(), self.known(), Vec::new());
            for fiber in fibers {
                self.compute(fiber, &mut costs, &mut known);
                let (&mut [best], &mut second, _) = costs.select_nth_unstable_by(1, f64::total_cmp)
                else {
                    unreachable!("one cost lies below the second")
                };
                gaps.extend((second - best > self.tie(best)).then_some(second - best));
            }
            Ok(gaps)
        };
        if self.base.len() < 2 {
            return Ok(Vec::new());
        }
        let join = |first: Vec<f64>, second| [first, second].concat();
        reduce(0..self.sums.height(), self.grain(), self.problem.control, &part, &join)
    }

    #[inline(always)]
    fn assign_run(
        &self,
        first: usize,
        labels: &mut [u32],
        mut shares: Option<&mut [f64]>,
        temperature: f64,
    ) -> (f64, f64) {
        let (mut costs, mut known) = (self.base.clone(), self.known());
        let (mut moved, mut negentropy) = (0.0, 0.0);
        for (at, label) in labels.iter_mut().enumerate() {
            self.compute(first + at, &mut costs, &mut known);
            let best = costs.iter().fold(f64::INFINITY, |best, &c| if c < best { c } else { best });
            // A fiber leaves only for a real gain. So fits end, and rounding picks no label.
            let (earlier, good) = (*label, best + self.tie(best));
            if costs[earlier as usize] > good {
                *label = costs.iter().position(|&cost| cost <= good).unwrap_or(0) as u32;
            }
            match shares.as_deref_mut() {
                None => moved += f64::from(*label != earlier),
                Some(shares) => {
                    negentropy += softmin(&mut costs, best, temperature);
                    for (share, &new) in shares[at * costs.len()..].iter_mut().zip(&costs) {
                        moved += (new - std::mem::replace(share, new)).abs() / 2.0;
                    }
                }
            }
        }
        (moved, negentropy)
    }

    #[inline(always)]
    fn compute(&self, fiber: usize, costs: &mut [f64], known: &mut Known) {
        let effects = &self.effects[fiber];
        if known.is_whole(fiber) {
            costs.copy_from_slice(&self.base);
            if let Some(per_effect) = &self.per_effect {
                combine(effects.iter().copied().enumerate(), per_effect.values(), costs);
            }
        } else {
            let moments = known.of(fiber);
            costs.fill(0.0);
            for (across, levels) in self.levels.rows().enumerate() {
                let effect = point(effects[across.min(effects.len() - 1)]);
                for (cluster, (cost, &level)) in costs.iter_mut().zip(levels).enumerate() {
                    let known = self.far.moments_in(moments, across, cluster);
                    *cost += D::EFFECTS.conjugates(level, D::EFFECTS.merge(effect, known));
                }
            }
        }
        combine(self.sums[fiber].iter().copied().enumerate(), self.per_sum.values(), costs);
        if let Some(table) = &self.by_far_effects {
            costs.iter_mut().zip(&table[fiber]).for_each(|(cost, more)| *cost += more);
        }
    }

    /// Costs this close to `best` differ by rounding alone.
    #[inline(always)]
    fn tie(&self, best: f64) -> f64 {
        self.noise + 1e-12 * best.abs()
    }

    fn known(&self) -> Known<'_> {
        Known::new(self.problem, self.axis, self.far)
    }

    fn grain(&self) -> usize {
        grain(self.levels.values().len() + 8 * self.base.len())
    }
}

/// −Σ_v z_uv φ′(far effect) for each fiber of `axis`, where that depends on the fiber's cluster.
pub(crate) fn weigh_effects<D: Divergence>(
    problem: &Problem,
    axis: Axis,
    far: &Side,
) -> Result<Option<Table>> {
    if problem.term(axis.other()) != Term::ByFiberAndCluster {
        return Ok(None);
    }
    if let Some(relayed) = &far.relayed {
        return Ok(Some(relayed.weighed.clone()));
    }
    let gradients = far.effects.map(|effect| -D::gradient(effect))?;
    problem.cells().times(axis, &gradients, problem.control).map(Some)
}

/// Turns `costs` into shares in proportion to exp(−cost / temperature), and returns Σ U ln U.
#[inline(always)]
fn softmin(costs: &mut [f64], best: f64, temperature: f64) -> f64 {
    let (mut total, mut weighted) = (0.0, 0.0);
    for cost in costs.iter_mut() {
        let excess = (*cost - best) / temperature;
        *cost = 0.0;
        if excess < NEGLIGIBLE {
            *cost = (-excess).exp();
            total += *cost;
            weighted += *cost * excess;
        }
    }
    costs.iter_mut().for_each(|share| *share /= total);
    -weighted / total - total.ln()
}
