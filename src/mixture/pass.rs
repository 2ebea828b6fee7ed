//! One pass over the rows: the E step, and the sums that the M step needs.

use std::ops::Range;

use super::gaps::{Filling, find_precisions};
use super::levels::{self, BySlot};
use super::model::Mixture;
use super::sample::{CHUNK, Sample};
use super::tied;
use crate::kernels::gaussian::{
    STRIP, Strip, add_moments, diagonal_densities, full_densities, normalise, sum_products,
};
use crate::kernels::{Floats, Kernels, dispatch};
use crate::matrix::{Table, update_rows};
use crate::runtime::memory::zeros;
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

/// Vectors do about this many operations in the time of one.
const SPEED_UP: usize = 8;

/// The expected moments of each component about its current mean.
#[derive(Debug, Clone)]
pub(super) struct Moments {
    pub log_likelihood: f64,
    /// A row for each component: its size, its first moments and its second ones.
    pub sums: Table,
    /// How much of each component has each level.
    pub counts: BySlot,
}

struct Pass<'a> {
    sample: &'a Sample,
    mixture: &'a Mixture,
    precisions: Option<Table>,
    slopes: Option<Table>,
    logarithms: BySlot,
    power: f64,
}

/// One task's memory for the chunk that it is on.
struct Scratch {
    shares: Vec<Strip>,
    totals: Vec<Strip>,
    filled: Vec<Strip>,
    fillings: Vec<Filling>,
}

/// The moments under memberships in proportion to the densities raised to `power`.
pub(super) fn expect(
    sample: &Sample,
    mixture: &Mixture,
    power: f64,
    control: &Control,
) -> Result<Moments> {
    let pass = &Pass::new(sample, mixture, power)?;
    let part = |chunks: Range<usize>| {
        let mut sums = Table::zeros(mixture.count(), 1 + sample.width + mixture.factors.width())?;
        let (mut scratch, mut log_likelihood) = (pass.scratch()?, 0.0);
        let mut counts = sample.levels.zeros(mixture.count())?;
        dispatch!(sample.simd, |kernels| kernels.enter(
            #[inline(always)]
            || {
                for chunk in chunks {
                    log_likelihood += pass.responsibilities(kernels, chunk, &mut scratch);
                    pass.add_chunk(kernels, chunk, &mut scratch, &mut sums);
                    if sample.levels.width() > 0 {
                        let shares =
                            &scratch.shares[..sample.groups_of(chunk).len() * mixture.count()];
                        sample.levels.add_counts(sample.rows_of(chunk), shares, &mut counts);
                    }
                }
            }
        ));
        Ok(Moments { log_likelihood, sums, counts })
    };
    let join = |a: Moments, b: Moments| Moments {
        log_likelihood: a.log_likelihood + b.log_likelihood,
        sums: a.sums.plus(b.sums),
        counts: a.counts.into_iter().zip(b.counts).map(|(a, b)| levels::add(a, b)).collect(),
    };
    let mut moments = reduce(0..sample.gaps.len(), pass.chunks_per_task(), control, &part, &join)?;
    if pass.slopes.is_some() {
        tied::recentre(&mut moments.sums, &mixture.means);
    }
    Ok(moments)
}

/// For each row, its memberships times its weight, and then its log density.
pub(super) fn place(sample: &Sample, mixture: &Mixture, control: &Control) -> Result<Table> {
    let (pass, count) = (&Pass::new(sample, mixture, 1.0)?, mixture.count());
    let mut placed = Table::zeros(sample.n_rows, count + 1)?;
    update_rows(&mut placed, pass.chunks_per_task() * CHUNK * STRIP, control, |rows, out| {
        let mut scratch = pass.scratch()?;
        let chunks = out.chunks_mut(CHUNK * STRIP * (count + 1));
        for (chunk, out) in (rows.start / (CHUNK * STRIP)..).zip(chunks) {
            dispatch!(sample.simd, |kernels| kernels.enter(
                #[inline(always)]
                || pass.responsibilities(kernels, chunk, &mut scratch)
            ));
            let runs = scratch.shares.chunks(sample.groups_of(chunk).len()).take(count);
            for (column, strips) in runs.chain([&scratch.totals[..]]).enumerate() {
                let values = strips.iter().flat_map(|strip| strip.0);
                out.chunks_mut(count + 1).zip(values).for_each(|(row, value)| row[column] = value);
            }
        }
        Ok(())
    })?;
    Ok(placed)
}

impl<'a> Pass<'a> {
    fn new(sample: &'a Sample, mixture: &'a Mixture, power: f64) -> Result<Self> {
        let regresses = mixture.shape.has_correlations() && !sample.is_complete();
        let precisions = regresses.then(|| find_precisions(mixture)).transpose()?;
        let logarithms = sample.levels.logarithms(&mixture.levels)?;
        let slopes = tied::find_slopes(sample, mixture)?;
        Ok(Self { sample, mixture, precisions, slopes, logarithms, power })
    }

    fn chunks_per_task(&self) -> usize {
        let per_row = self.mixture.count() * (self.mixture.factors.width() + 40);
        grain(CHUNK * STRIP * per_row / SPEED_UP).max(4)
    }

    fn scratch(&self) -> Result<Scratch> {
        let (n_groups, count) = (self.sample.groups_of(0).len(), self.mixture.count());
        let has_gaps = usize::from(!self.sample.is_complete());
        Ok(Scratch {
            shares: zeros(n_groups * count)?,
            totals: zeros(n_groups)?,
            filled: zeros(has_gaps * n_groups * self.sample.width)?,
            fillings: zeros(has_gaps * count)?,
        })
    }

    /// Shares out a chunk's rows among the components, and returns its log-likelihood.
    #[inline(always)]
    fn responsibilities<F: Floats>(&self, f: F, chunk: usize, scratch: &mut Scratch) -> f64 {
        let Self { sample, mixture, .. } = *self;
        let (weights, gaps) = (&sample.weights[sample.groups_of(chunk)], &sample.gaps[chunk]);
        let (stored, shares) =
            (sample.cells_of(chunk), &mut scratch.shares[..weights.len() * mixture.count()]);
        if !gaps.is_empty() {
            scratch.filled[..stored.len()].copy_from_slice(stored);
        }
        let n_whole = if self.slopes.is_some() { 1 } else { mixture.count() };
        for (component, out) in shares.chunks_exact_mut(weights.len()).take(n_whole).enumerate() {
            let mut cells = stored;
            if !gaps.is_empty() {
                let filling = &mut scratch.fillings[component];
                filling.find(mixture, component, self.precisions.as_ref(), stored, gaps);
                filling.fill(&mut scratch.filled, sample.width, gaps);
                cells = &scratch.filled[..stored.len()];
            }
            let (factor, offsets) = (&mixture.factors[component], &mixture.offsets[component]);
            if sample.width == 0 {
                out.fill(Strip([mixture.peaks[component]; STRIP]));
            } else if mixture.shape.has_correlations() {
                full_densities(f, cells, factor, offsets, mixture.peaks[component], out);
            } else {
                diagonal_densities(f, cells, factor, offsets, mixture.peaks[component], out);
            }
            if !gaps.is_empty() {
                scratch.fillings[component].lift(out, gaps);
            }
        }
        if let Some(slopes) = &self.slopes {
            tied::add_slopes(stored, slopes, shares);
        }
        if sample.levels.width() > 0 {
            sample.levels.add_densities(sample.rows_of(chunk), &self.logarithms, shares);
        }
        normalise(f, shares, weights, self.power, &mut scratch.totals);
        sum_products(f, weights, &scratch.totals)
    }

    #[inline(always)]
    fn add_chunk<F: Floats>(&self, f: F, chunk: usize, scratch: &mut Scratch, sums: &mut Table) {
        let Self { sample, mixture, .. } = *self;
        let (stored, gaps, width) = (sample.cells_of(chunk), &sample.gaps[chunk], sample.width);
        let runs = scratch.shares.chunks_exact(sample.groups_of(chunk).len());
        for (component, (sums, shares)) in sums.rows_mut().zip(runs).enumerate() {
            let (size, rest) = sums.split_at_mut(1);
            let (firsts, seconds) = rest.split_at_mut(width);
            let (mut cells, mean) = (stored, &mixture.means[component]);
            if !gaps.is_empty() {
                scratch.fillings[component].fill(&mut scratch.filled, width, gaps);
                scratch.fillings[component].add_covariances(shares, width, gaps, seconds);
                cells = &scratch.filled[..stored.len()];
            }
            size[0] += if width == 0 {
                sum_products(f, shares, &[Strip([1.0; STRIP]); CHUNK])
            } else if self.slopes.is_some() {
                let (weights, unused) =
                    (&sample.weights[sample.groups_of(chunk)], &mut vec![0.0; width]);
                if component == 0 {
                    add_moments::<F, true>(f, cells, weights, mean, unused, seconds);
                }
                add_moments::<F, false>(f, cells, shares, mean, firsts, unused)
            } else if mixture.shape.has_correlations() {
                add_moments::<F, true>(f, cells, shares, mean, firsts, seconds)
            } else {
                add_moments::<F, false>(f, cells, shares, mean, firsts, seconds)
            };
        }
    }
}
