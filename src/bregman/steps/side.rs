//! The rows, or the columns, during a fit.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::bregman::model::effects::{Moments, add, point};
use crate::matrix::Table;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::rng::Rng;
use crate::runtime::{Control, Result};

/// A soft cluster with less membership than this in all is empty.
pub(crate) const EMPTY: f64 = 1e-9;

/// How fibers belong to clusters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Memberships {
    pub n_clusters: usize,
    /// Each fiber's best cluster.
    pub labels: Vec<u32>,
    /// Each fiber's share in each cluster, or None if it is wholly in its best.
    pub shares: Option<Table>,
}

impl Memberships {
    /// Shows `see` each cluster that `fiber` has a share in, and the share.
    #[inline(always)]
    pub fn for_each(&self, fiber: usize, mut see: impl FnMut(usize, f64)) {
        match &self.shares {
            None => see(self.labels[fiber] as usize, 1.0),
            Some(shares) => {
                for (cluster, &share) in shares[fiber].iter().enumerate() {
                    if share > 0.0 {
                        see(cluster, share);
                    }
                }
            }
        }
    }

    pub fn slice(&self, fibers: Range<usize>) -> Result<Self> {
        Ok(Self {
            n_clusters: self.n_clusters,
            labels: collect(self.labels[fibers.clone()].iter().copied())?,
            shares: self.shares.as_ref().map(|shares| shares.slice(fibers)).transpose()?,
        })
    }

    /// Takes out the shares, or makes them from the labels.
    pub fn take_shares(&mut self) -> Result<Table> {
        let is_in = |fiber: usize, cluster| f64::from(self.labels[fiber] as usize == cluster);
        self.shares
            .take()
            .map_or_else(|| Table::from_fn(self.labels.len(), self.n_clusters, is_in), Ok)
    }

    /// Gives each empty cluster the best share of a random fiber that its own cluster can spare.
    /// Returns each such cluster, and the one that gave to it.
    pub fn reseed(&mut self, rng: &mut Rng) -> Result<Vec<(usize, usize)>> {
        let mut sizes = zeros::<usize>(self.n_clusters)?;
        self.labels.iter().for_each(|&label| sizes[label as usize] += 1);
        let mut reseeded = Vec::new();
        for empty in 0..self.n_clusters {
            let mass = |shares: &Table| shares.rows().map(|row| row[empty]).sum::<f64>();
            if sizes[empty] > 0 || self.shares.as_ref().is_some_and(|shares| mass(shares) > EMPTY) {
                continue;
            }
            // There are no more clusters than fibers, so some cluster has two.
            let n_fibers = self.labels.len();
            let first = rng.random_range(0..n_fibers as u32) as usize;
            let can_move = |&fiber: &usize| sizes[self.labels[fiber] as usize] > 1;
            let Some(fiber) = (first..n_fibers).chain(0..first).find(can_move) else { break };
            let donor = std::mem::replace(&mut self.labels[fiber], empty as u32) as usize;
            (sizes[donor], sizes[empty]) = (sizes[donor] - 1, 1);
            if let Some(shares) = &mut self.shares {
                shares[fiber].swap(donor, empty);
            }
            reseeded.push((empty, donor));
        }
        Ok(reseeded)
    }
}

/// One side's memberships and parameters, and the summaries that follow from them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Side {
    pub memberships: Memberships,
    /// Σ U ln U.
    pub negentropy: f64,
    /// Each fiber's cells summed by the other side's memberships: X·V or Xᵀ·U.
    pub sums: Table,
    /// Each fiber's effect, or its effect in each of the other side's clusters.
    pub effects: Table,
    /// Σ z φ′(effect) over all cells.
    pub effect_score: f64,
    /// The moments of each column of `effects` within each cluster. Use [`Self::moments_in`].
    pub moments: Vec<Moments>,
    /// What stands in for the fibers, if they are elsewhere.
    pub relayed: Option<Relayed>,
}

/// For each fiber of the other side, what it would otherwise work out from this side's fibers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Relayed {
    /// The moments over the cells that it has. Empty if the matrix has no holes.
    pub known: Vec<Moments>,
    /// Its cells weighed by this side's effects. Empty unless those vary by cluster.
    pub weighed: Table,
}

impl Side {
    pub fn n_fibers(&self) -> usize {
        self.memberships.labels.len()
    }

    pub fn n_clusters(&self) -> usize {
        self.memberships.n_clusters
    }

    /// The column of `effects` that applies in the other side's cluster `across`.
    #[inline(always)]
    pub fn effect_at(&self, across: usize) -> usize {
        across.min(self.effects.width() - 1)
    }

    /// Out of `moments`, those of the effects in `cluster` that apply in the cluster `across`.
    #[inline(always)]
    pub fn moments_in(&self, moments: &[Moments], cluster: usize, across: usize) -> Moments {
        moments[cluster * self.effects.width() + self.effect_at(across)]
    }

    pub fn update_moments(&mut self, control: &Control) -> Result<()> {
        let len = self.n_clusters() * self.effects.width();
        let part = |fibers: Range<usize>| {
            let mut moments = zeros(len)?;
            fibers.for_each(|fiber| self.add_fiber(&mut moments, fiber));
            Ok(moments)
        };
        self.moments = reduce(0..self.n_fibers(), grain(len).max(256), control, &part, &plus)?;
        Ok(())
    }

    #[inline(always)]
    pub fn add_fiber(&self, moments: &mut [Moments], fiber: usize) {
        let effects = &self.effects[fiber];
        self.memberships.for_each(fiber, |cluster, share| {
            for (sum, &effect) in moments[cluster * effects.len()..].iter_mut().zip(effects) {
                add(sum, share, point(effect));
            }
        });
    }

    /// A copy of the labels, to tell afterwards which have moved.
    pub fn copy_labels(&self) -> Result<Vec<u32>> {
        collect(self.memberships.labels.iter().copied())
    }
}

pub(crate) fn plus(mut sums: Vec<Moments>, more: Vec<Moments>) -> Vec<Moments> {
    sums.iter_mut().zip(more).for_each(|(sum, more)| add(sum, 1.0, more));
    sums
}
