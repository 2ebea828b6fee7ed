//! The moments of the far side over only those cells that a line has.

use super::side::Side;
use crate::bregman::model::effects::Moments;
use crate::bregman::model::problem::Problem;
use crate::kernels::combine;
use crate::matrix::{Axis, Table};

/// Subtracting the holes is trusted while it leaves this share of every moment.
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
    /// For the lines of `axis`.
    pub fn new(problem: &'a Problem, axis: Axis, far: &'a Side) -> Self {
        let (moments, by_cluster, present) = Default::default();
        Self { problem, axis, far, moments, by_cluster, present }
    }

    /// Whether `line` is sure to have every cell.
    #[inline(always)]
    pub fn is_whole(&self, line: usize) -> bool {
        match &self.far.relayed {
            Some(relayed) => relayed.known.is_empty(),
            None => self.problem.holes_of(self.axis, line).is_empty(),
        }
    }

    pub fn of(&mut self, line: usize) -> &[Moments] {
        let Side { moments, relayed, .. } = self.far;
        match relayed {
            _ if self.is_whole(line) => moments,
            Some(relayed) => &relayed.known[line * moments.len()..][..moments.len()],
            None => self.without(self.problem.holes_of(self.axis, line)),
        }
    }

    /// The far side's moments without the lines in `holes`, which ascend.
    fn without(&mut self, holes: &[u32]) -> &[Moments] {
        let whole = &self.far.moments;
        if 2 * holes.len() < self.far.n_lines() {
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
            (0..self.far.n_lines() as u32).filter(|line| holes.next_if_eq(&line).is_none()),
        );
        self.sum(&present);
        self.present = present;
        &self.moments
    }

    /// Sets `moments` to those of `lines`.
    fn sum(&mut self, lines: &[u32]) {
        let far = self.far;
        self.moments.clear();
        self.moments.resize(far.moments.len(), [0.0; 3]);
        match &far.memberships.shares {
            None => lines.iter().for_each(|&line| far.add_line(&mut self.moments, line as usize)),
            Some(shares) => self.problem.simd.enter(
                #[inline(always)]
                || self.sum_shares(lines, shares),
            ),
        }
    }

    /// Takes one moment at a time, so that vectors can run across the clusters.
    #[inline(always)]
    fn sum_shares(&mut self, lines: &[u32], shares: &Table) {
        let (effects, width) = (&self.far.effects, self.far.effects.width());
        self.by_cluster.resize(shares.width(), 0.0);
        for power in 0..3 {
            for at in 0..width {
                // The weights are the same in every column of effects.
                if power > 0 || at == 0 {
                    let terms = lines.iter().map(|&line| {
                        let effect = effects.values()[line as usize * width + at];
                        let factor = |wanted: bool| if wanted { effect } else { 1.0 };
                        (line as usize, factor(power > 0) * factor(power > 1))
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
