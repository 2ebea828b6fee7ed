//! The law of the cells that lie in no layer, smoothed from their histogram.
//!
//! Noise may be skewed, rounded or heavy-tailed. Were it coded by a law that it does not follow,
//! layers would earn their price by mending the law.

use crate::kernels::lanes::{Lanes, WIDTH, at_most, exp, lanes};
use crate::overlap::likelihood::student;
use crate::overlap::likelihood::student::PEAK_COST;
use crate::runtime::{Error, Result};

/// Knots lie evenly within each doubling of 1 + |z|, so that a float's bits find them.
const KNOT_BITS: u32 = 5;
const OCTAVES: usize = 16;
/// The knots on either side of 0.
const HALF: usize = OCTAVES << KNOT_BITS;
const N_KNOTS: usize = 2 * HALF;
const FRACTION_BITS: u32 = 23 - KNOT_BITS;
/// A little short of the outermost knots.
const REACH: f32 = 0.95 * (1 << OCTAVES) as f32;
/// A normal kernel is negligible beyond this many bandwidths.
const KERNEL_REACH: f64 = 4.0;

/// The knot at or below `z`, and how far `z` is on its way to the next.
#[inline(always)]
fn locate(z: f32) -> (usize, f32) {
    let far = (1.0 + at_most(z.abs(), REACH)).to_bits().wrapping_sub(1f32.to_bits()) as i32;
    let place = ((HALF as i32) << FRACTION_BITS) + if z < 0.0 { -far } else { far };
    let fraction = (place & ((1 << FRACTION_BITS) - 1)) as f32 / (1 << FRACTION_BITS) as f32;
    ((place >> FRACTION_BITS) as usize % N_KNOTS, fraction)
}

fn position(knot: usize) -> f64 {
    let far = f32::from_bits(1f32.to_bits() + ((knot.abs_diff(HALF) as u32) << FRACTION_BITS));
    f64::from(far - 1.0).copysign(knot as f64 - HALF as f64)
}

/// How many residuals, in units of their scale, lie nearest to each knot.
pub(crate) struct Histogram(Vec<u64>);

impl Histogram {
    pub fn new() -> Self {
        Self(vec![0; N_KNOTS])
    }

    /// Counts the residuals whose `weights` are above 0.
    #[inline(always)]
    pub fn add(&mut self, residuals: &Lanes, weights: &Lanes) {
        let mut knots = [0; WIDTH];
        for (nearest, &z) in knots.iter_mut().zip(residuals) {
            let (knot, fraction) = locate(z);
            *nearest = knot as u32 + u32::from(fraction > 0.5);
        }
        for (&knot, &weight) in knots.iter().zip(weights) {
            self.0[knot as usize] += u64::from(weight > 0.0);
        }
    }

    pub fn join(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
        self
    }

    /// The half-width of a window about `knot` that holds `enough` residuals.
    fn window(&self, knot: usize, enough: u64) -> f64 {
        let (mut held, mut reach) = (self.0[knot], 0.0);
        let (mut low, mut high) = (knot, knot);
        while held < enough {
            let below = (low > 0).then(|| position(knot) - position(low - 1));
            let above = (high + 1 < N_KNOTS).then(|| position(high + 1) - position(knot));
            let [below, above] = [below, above].map(|gap| gap.unwrap_or(f64::INFINITY));
            reach = below.min(above);
            (low, high) = if below < above { (low - 1, high) } else { (low, high + 1) };
            held += self.0[if below < above { low } else { high }];
        }
        reach
    }
}

/// Nats as a piecewise linear function of the residual.
#[derive(Debug, Clone, PartialEq)]
pub struct Density {
    /// The scale of the residuals.
    pub scale: f32,
    core: f32,
    /// The cost at each knot, and its rise to the next.
    table: Box<[[f32; 2]; N_KNOTS]>,
}

impl Density {
    /// A kernel estimate, whose bandwidth is at least `floor` and widens where cells are few.
    pub(crate) fn smooth(histogram: &Histogram, scale: f32, floor: f32) -> Self {
        let knots: Vec<f64> = (0..=N_KNOTS).map(position).collect();
        let gap = |knot: usize| 0.5 * (knots[knot + 1] - knots[knot.saturating_sub(1)]);
        // One cell's worth is shared among all the knots, so that nothing is impossible.
        let mut heights: Vec<f64> = (0..N_KNOTS).map(|k| 1.0 / (N_KNOTS as f64 * gap(k))).collect();
        let total = histogram.0.iter().sum::<u64>();
        let mut kernel = Vec::new();
        for (knot, &count) in histogram.0.iter().enumerate().filter(|(_, count)| **count > 0) {
            let width =
                histogram.window(knot, total.isqrt()).max(f64::from(floor / scale)).max(gap(knot));
            let [low, high] = [-KERNEL_REACH, KERNEL_REACH].map(|reach| {
                knots[..N_KNOTS].partition_point(|&z| z < knots[knot] + reach * width)
            });
            kernel.clear();
            kernel.extend(
                knots[low..high]
                    .iter()
                    .map(|z| f64::from(exp(-0.5 * ((z - knots[knot]) / width).powi(2) as f32))),
            );
            let area: f64 = kernel.iter().zip(low..).map(|(height, k)| height * gap(k)).sum();
            for (height, share) in heights[low..high].iter_mut().zip(&kernel) {
                *height += count as f64 * share / area;
            }
        }
        let whole = (total + 1) as f64 * f64::from(scale);
        let costs: Vec<f32> = heights.iter().map(|height| (whole / height).ln() as f32).collect();
        Self::new(scale, &costs).expect("there is a cost for each knot")
    }

    /// The law that layers have too.
    pub(crate) fn student(scale: f32) -> Self {
        let cost = |z: f64| student::cost((z * z) as f32);
        let costs: Vec<f32> = Self::knots().map(|z| PEAK_COST + scale.ln() + cost(z)).collect();
        Self::new(scale, &costs).expect("there is a cost for each knot")
    }

    /// The scale of the peak, which is less than the scale while many cells lie far out.
    pub(crate) fn core(&self) -> f32 {
        self.core
    }

    /// The law with these [`Self::costs`].
    pub fn new(scale: f32, costs: &[f32]) -> Result<Self> {
        let rises = costs.iter().zip(costs.iter().skip(1).chain(costs.last()));
        let table: Vec<_> = rises.map(|(&cost, &next)| [cost, next - cost]).collect();
        let table = table.try_into().map_err(|_| Error::Invalid("a damaged noise law".into()))?;
        let peak = costs.iter().copied().fold(f32::MAX, f32::min);
        Ok(Self { scale, core: scale.min((peak - PEAK_COST).exp()), table })
    }

    /// The residuals, in units of the scale, at which the costs are known.
    pub fn knots() -> impl ExactSizeIterator<Item = f64> {
        (0..N_KNOTS).map(position)
    }

    /// The cost at each knot.
    pub fn costs(&self) -> impl ExactSizeIterator<Item = f32> {
        self.table.iter().map(|entry| entry[0])
    }

    #[inline(always)]
    pub(crate) fn cost(&self, residuals: &Lanes) -> Lanes {
        let (per_scale, table) = (self.scale.recip(), &*self.table);
        lanes!(|k| {
            let (knot, fraction) = locate(residuals[k] * per_scale);
            table[knot][0] + fraction * table[knot][1]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::rng::stream;
    use crate::testing::normal;

    fn smoothed(mut draw: impl FnMut() -> f32) -> Density {
        let mut histogram = Histogram::new();
        (0..1000).for_each(|_| histogram.add(&lanes!(|_k| draw()), &[1.0; WIDTH]));
        Density::smooth(&histogram, 2.0, 0.1)
    }

    #[test]
    fn normal_residuals_cost_what_the_normal_law_says() {
        let rng = &mut stream(0, 0);
        let density = smoothed(|| normal(rng) as f32);
        for residual in [-3.0f32, 0.0, 1.0, 4.0] {
            let expected = 0.5 * (4.0 * std::f32::consts::TAU).ln() + residual * residual / 8.0;
            assert!((density.cost(&[residual; WIDTH])[0] - expected).abs() < 0.1);
        }
    }

    #[test]
    fn a_skewed_law_with_a_spike_has_an_area_of_one() {
        let rng = &mut stream(0, 0);
        let density = smoothed(|| normal(rng).max(0.0) as f32);
        let heights = (-4000..4000).map(|at| (-density.cost(&[0.005 * at as f32; WIDTH])[0]).exp());
        assert!((0.005 * heights.sum::<f32>() - 1.0).abs() < 0.02);
        assert!(density.core() < 0.2 * density.scale);
    }
}
