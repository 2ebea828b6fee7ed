//! Seeds for patterns that are no larger than the noise: fibers that agree closely somewhere.
//!
//! Where two fibers share an additive layer their difference is constant; in a multiplicative one
//! their ratio is; and in an affine one so is the ratio of the differences among three fibers. Each
//! shows as a spike in a histogram.

use rand::RngExt;
use rayon::prelude::*;

use crate::kernels::lanes::WIDTH;
use crate::matrix::Axis;
use crate::numeric::distinct::keep_distinct;
use crate::overlap::model::layer::{Layer, Pattern, Side, n_shared};
use crate::overlap::model::view::View;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::with_capacity;
use crate::runtime::rng::{Rng, stream};

/// Trials share this many fibers at a time, which are read once.
const POOL: usize = 48;
/// A bin's number fits in this many bits.
const BIN_BITS: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Relation {
    Difference,
    Ratio,
    RatioOfDifferences,
}

impl Relation {
    const ALL: [Self; 3] = [Self::Difference, Self::Ratio, Self::RatioOfDifferences];
}

struct Spike {
    surprise: f32,
    relation: Relation,
    /// Places in the pool.
    fibers: [usize; 3],
    /// The keys that lie in it.
    keys: std::ops::Range<f32>,
}

/// A few layers that have two or three fibers of `axis`. A higher `effort` makes more trials.
pub(crate) fn seeds(view: &View, axis: Axis, effort: usize, rng: &mut Rng) -> Result<Vec<Layer>> {
    let (n_fibers, len) = (view.data.shape()[axis], view.data.shape()[axis.other()]);
    if n_fibers < TUNING.seed_size || len < TUNING.short_fiber {
        return Ok(Vec::new());
    }
    // The two axes share the seeds.
    let (n_kept, [least, most]) = (TUNING.n_seeds / 2, TUNING.coherent_reads);
    let budget = effort * (n_fibers * len / 2).clamp(least, most);
    let n_trials = (budget / len).min(Relation::ALL.len() * n_fibers * n_fibers);
    let per_pool = n_trials.clamp(1, POOL * POOL / 2);
    let pools: Vec<(Vec<u32>, u64)> = (0..n_trials.div_ceil(per_pool))
        .map(|_| {
            let mut fibers: Vec<u32> =
                (0..POOL).map(|_| rng.random_range(0..n_fibers as u32)).collect();
            fibers.sort_unstable();
            fibers.dedup();
            (fibers, rng.random())
        })
        .collect();
    let of_pool = |(fibers, seed): &(Vec<u32>, u64)| {
        view.data.control.check()?;
        let pool = Pool::read(view, axis, fibers)?;
        let mut spikes = pool.spikes(per_pool, &mut stream(*seed, 0));
        spikes.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
        Ok(spikes.iter().take(n_kept).map(|spike| (spike.surprise, pool.layer(spike))).collect())
    };
    let found = pools.par_iter().map(of_pool).collect::<Result<Vec<Vec<_>>>>()?;
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(keep_distinct(found.into_iter().map(|(_, layer)| layer), n_kept, |layer, kept| {
        let [own, others] = [layer, kept].map(|layer| layer.members()[axis.other()]);
        layer.pattern == kept.pattern
            && n_shared(others, own) as f64 > TUNING.same_seed * own.len() as f64
    }))
}

/// Some whole fibers, less the background. Cells that are missing or lie in a layer are NaN.
struct Pool<'a> {
    view: &'a View<'a>,
    axis: Axis,
    fibers: &'a [u32],
    cells: Vec<Vec<f32>>,
}

impl<'a> Pool<'a> {
    fn read(view: &'a View, axis: Axis, fibers: &'a [u32]) -> Result<Self> {
        let (places, strip) =
            (&view.data.all_fibers[axis.other()], view.strip(axis.other(), fibers));
        let empty = fibers.iter().map(|_| with_capacity(places.len()));
        let mut residuals = empty.collect::<Result<Vec<Vec<f32>>>>()?;
        for places in places.chunks(WIDTH) {
            strip.scan_inline(places, |fiber, cells| {
                residuals[fiber].extend((0..places.len()).map(|k| {
                    let is_uncovered =
                        cells.inverse_scales[k] > 0.0 && cells.inverse_layer_noise[k] == 0.0;
                    if is_uncovered { cells.x[k] - cells.base[k] } else { f32::NAN }
                }));
            });
        }
        Ok(Self { view, axis, fibers, cells: residuals })
    }

    /// Fills `keys` with a number between 0 and 1, or NaN, for each place along the fibers.
    #[inline(always)]
    fn keys(&self, relation: Relation, fibers: [usize; 3], keys: &mut [f32]) {
        let [first, second, third] = fibers.map(|fiber| &self.cells[fiber]);
        // The difference of two cells has twice the range of one.
        let unit = 2.0 * self.view.background.density.scale;
        let direction = |x: f32, y: f32| 0.5 + 0.4999 * y * 1f32.copysign(x) / (x.abs() + y.abs());
        let cells = keys.iter_mut().zip(first.iter().zip(second).zip(third));
        match relation {
            Relation::Difference => {
                cells.for_each(|(key, ((a, b), _))| *key = direction(unit, b - a))
            }
            Relation::Ratio => cells.for_each(|(key, ((&a, &b), _))| *key = direction(a, b)),
            Relation::RatioOfDifferences => {
                cells.for_each(|(key, ((a, b), c))| *key = direction(b - a, c - a));
            }
        }
    }

    fn spikes(&self, n_trials: usize, rng: &mut Rng) -> Vec<Spike> {
        let (n_fibers, len) = (self.fibers.len(), self.cells[0].len());
        let n_bins = (2 * len).next_power_of_two().min(1 << BIN_BITS);
        let (mut keys, mut counts) = (vec![0.0; len], vec![0u32; n_bins + 1]);
        let mut spikes = Vec::new();
        for relation in Relation::ALL.into_iter().cycle().take(n_trials) {
            let fibers = [(); 3].map(|()| rng.random_range(0..n_fibers));
            if fibers[0] == fibers[1] || fibers[0] == fibers[2] || fibers[1] == fibers[2] {
                continue;
            }
            let (surprise, bins) = self.view.data.simd.enter(
                #[inline(always)]
                || {
                    self.keys(relation, fibers, &mut keys);
                    counts.fill(0);
                    for key in &keys {
                        // NaN goes to the spare bin at the end.
                        counts[(key * n_bins as f32).min(n_bins as f32) as usize] += 1;
                    }
                    tallest(&mut counts[..n_bins])
                },
            );
            if surprise > TUNING.least_surprise + (n_bins as f32).ln() {
                let keys = bins.start as f32 / n_bins as f32..bins.end as f32 / n_bins as f32;
                spikes.push(Spike { surprise, relation, fibers, keys });
            }
        }
        spikes
    }

    /// The layer whose profile is the first fiber, in the places that make up the spike.
    fn layer(&self, spike: &Spike) -> Layer {
        let (axis, across) = (self.axis, self.axis.other());
        let [first, second, _] = spike.fibers.map(|fiber| &self.cells[fiber]);
        let mut keys = vec![0.0; first.len()];
        self.keys(spike.relation, spike.fibers, &mut keys);
        let (pattern, n_fibers) = match spike.relation {
            Relation::Difference => (Pattern::ADDITIVE, 2),
            Relation::Ratio => (Pattern::MULTIPLICATIVE, 2),
            Relation::RatioOfDifferences => (Pattern::affine(across), 3),
        };
        let mut sides: [Side; 2] = Default::default();
        let places = (0..keys.len()).filter(|&at| spike.keys.contains(&keys[at]));
        let step = places.clone().count().div_ceil(TUNING.longest_seed).max(1);
        for at in places.step_by(step) {
            let (shift, slope) = match spike.relation {
                Relation::Difference => (first[at], 0.0),
                Relation::Ratio => (0.0, first[at]),
                Relation::RatioOfDifferences => (first[at], second[at] - first[at]),
            };
            sides[across].push(at as u32, shift, slope);
        }
        let mut fibers: Vec<u32> =
            spike.fibers[..n_fibers].iter().map(|&at| self.fibers[at]).collect();
        fibers.sort_unstable();
        sides[axis] = Side::flat(fibers);
        let width = 2.0 * (spike.keys.end - spike.keys.start) * self.view.usual_noise();
        Layer {
            pattern,
            level: 0.0,
            noise: width.max(self.view.background.least_noise(self.view.data)),
            sides,
        }
    }
}

/// The run of bins that most outdoes its neighbours, with its surprise in nats. Spoils `counts`.
#[inline(always)]
fn tallest(counts: &mut [u32]) -> (f32, std::ops::Range<usize>) {
    let neighbours = TUNING.n_neighbour_bins;
    let (mut best, mut len, mut width) = ((0.0, 0..0), counts.len(), 1);
    while len >= 2 * neighbours {
        let bins = &counts[..len];
        let pairs = bins.iter().zip(&bins[1..]).enumerate();
        let peak = pairs
            .map(|(at, (a, b))| (a + b).min(u32::MAX >> BIN_BITS) << BIN_BITS | at as u32)
            .max()
            .unwrap_or(0);
        let (at, count) = ((peak % (1 << BIN_BITS)) as usize, (peak >> BIN_BITS) as f32);
        let around = &bins[at.saturating_sub(neighbours)..len.min(at + 2 + neighbours)];
        let others = around.iter().sum::<u32>() as f32 - count;
        let expected = 2.0 * (others + 2.0) / (around.len() - 2) as f32;
        let surprise = count * (count / expected).ln() - count + expected;
        if count > expected && surprise > best.0 {
            best = (surprise, at * width..(at + 2) * width);
        }
        (len, width) = (len / 4, 4 * width);
        for at in 0..len {
            counts[at] = counts[4 * at..][..4].iter().sum();
        }
    }
    best
}
