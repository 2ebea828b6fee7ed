//! The moments of the far side over only those cells that a fiber has.

use super::side::Side;
use crate::bregman::model::effects::Moments;
use crate::bregman::model::problem::Problem;
use crate::kernels::combine;
use crate::matrix::{Axis, Table};

/// Subtracting the holes is precise enough while it leaves this share of every moment.
const LEAST_REST: f64 = 1e-4;

/// One thread's buffers.
pub(crate) struct Known<'a> {
    problem: &'a Problem<'a>,
    axis: Axis,
    far: &'a Side,
    moments: Vec<Moments>,
    by_cluster: Vec<f64>,
    present: Vec<u32>,
}

impl<'a> Known<'a> {
    /// For the fibers of `axis`.
    pub fn new(problem: &'a Problem, axis: Axis, far: &'a Side) -> Self {
        let (moments, by_cluster, present) = Default::default();
        Self { problem, axis, far, moments, by_cluster, present }
    }

    /// Whether `fiber` is sure to have every cell.
    #[inline(always)]
    pub fn is_whole(&self, fiber: usize) -> bool {
        match &self.far.relayed {
            Some(relayed) => relayed.known.is_empty(),
            None => self.problem.holes_of(self.axis, fiber).is_empty(),
        }
    }

    pub fn of(&mut self, fiber: usize) -> &[Moments] {
        let Side { moments, relayed, .. } = self.far;
        match relayed {
            _ if self.is_whole(fiber) => moments,
            Some(relayed) => &relayed.known[fiber * moments.len()..][..moments.len()],
            None => self.without(self.problem.holes_of(self.axis, fiber)),
        }
    }

    /// The far side's moments without the fibers in `holes`, which ascend.
    fn without(&mut self, holes: &[u32]) -> &[Moments] {
        let whole = &self.far.moments;
        if 2 * holes.len() < self.far.n_fibers() {
            self.sum(holes);
            let mut is_precise = true;
            for (rest, whole) in
                self.moments.as_flattened_mut().iter_mut().zip(whole.as_flattened())
            {
                *rest = whole - *rest;
                is_precise &= rest.abs() >= LEAST_REST * whole.abs();
            }
            if is_precise {
                return &self.moments;
            }
        }
        let (mut present, mut holes) = (std::mem::take(&mut self.present), holes.iter().peekable());
        present.clear();
        present.extend(
            (0..self.far.n_fibers() as u32).filter(|fiber| holes.next_if_eq(&fiber).is_none()),
        );
        self.sum(&present);
        self.present = present;
        &self.moments
    }

    /// Sets `moments` to those of `fibers`.
    fn sum(&mut self, fibers: &[u32]) {
        let far = self.far;
        self.moments.clear();
        self.moments.resize(far.moments.len(), [0.0; 3]);
        match &far.memberships.shares {
            None => {
                fibers.iter().for_each(|&fiber| far.add_fiber(&mut self.moments, fiber as usize))
            }
            Some(shares) => self.problem.simd.enter(
                #[inline(always)]
                || self.sum_shares(fibers, shares),
            ),
        }
    }

    /// Takes one moment at a time, so that vectors can run across the clusters.
    #[inline(always)]
    fn sum_shares(&mut self, fibers: &[u32], shares: &Table) {
        let (effects, width) = (&self.far.effects, self.far.effects.width());
        self.by_cluster.resize(shares.width(), 0.0);
        for power in 0..3 {
            for at in 0..width {
                // The weights are the same in every column of effects.
                if power > 0 || at == 0 {
                    let terms = fibers.iter().map(|&fiber| {
                        let effect = effects.values()[fiber as usize * width + at];
                        let factor = |wanted: bool| if wanted { effect } else { 1.0 };
                        (fiber as usize, factor(power > 0) * factor(power > 1))
                    });
                    self.by_cluster.fill(0.0);
                    combine(terms, shares.values(), &mut self.by_cluster);
                }
                for (moments, &sum) in self.moments.chunks_exact_mut(width).zip(&self.by_cluster) {
                    moments[at][power] = sum;
                }
            }
        }
    }
}
