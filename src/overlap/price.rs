//! What it costs, in nats, to name a layer's members and to state its coefficients.
//!
//! A coefficient need only be stated as finely as its cells can tell it. So its price depends on
//! their *information*: one over the variance of its estimate.

use super::layer::{Layer, Pattern, Side};
use super::loss::Loss;
use crate::cells::Axis;

/// Paid by every layer: for its pattern, and to make a chance layer rare.
const LAYER_FEE: f64 = 4.0;

/// The logarithm of the number of ways to choose `n_chosen` of `n`.
pub(super) fn naming(n: usize, n_chosen: usize) -> f64 {
    ln_factorial(n) - ln_factorial(n_chosen) - ln_factorial(n - n_chosen)
}

/// Stirling's series, which is within 1e-5 even at 2.
fn ln_factorial(n: usize) -> f64 {
    if n < 2 {
        return 0.0;
    }
    let n = n as f64;
    let rest = (1.0 / 12.0 - 1.0 / (360.0 * n * n)) / n;
    (n + 0.5) * n.ln() - n + 0.5 * std::f64::consts::TAU.ln() + rest
}

/// The sums of some coefficients.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spread {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Spread {
    pub fn of_nonzero(values: &[f32]) -> Self {
        let mut spread = Self::default();
        values.iter().filter(|&&value| value != 0.0).for_each(|&value| spread.add(value));
        spread
    }

    pub fn add(&mut self, value: f32) {
        let value = f64::from(value);
        (self.count, self.sum, self.squares) =
            (self.count + 1.0, self.sum + value, self.squares + value * value);
    }

    pub fn len(&self) -> usize {
        self.count as usize
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count.max(1.0)
    }

    fn mean_square(&self) -> f64 {
        self.squares / self.count.max(1.0)
    }

    pub fn variance(&self) -> f64 {
        (self.mean_square() - self.mean().powi(2)).max(0.0)
    }

    /// The coefficients are coded by a normal law about their mean. This is its cheapest variance,
    /// times the `information` on each.
    pub fn width(&self, information: f64) -> f64 {
        let signal = self.variance() * information;
        0.5 * (signal + (signal * (signal + 4.0)).sqrt())
    }

    /// The price of the coefficients, and of their law.
    pub fn price(&self, information: f64) -> f64 {
        let width = self.width(information);
        0.5 * self.count * (width.ln_1p() + width / (1.0 + width)) + self.count.ln_1p()
    }
}

/// What the price needs to know of one side of a layer.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    /// How informative the members' cells are, by the background.
    weights: Spread,
    shifts: Spread,
    slopes: Spread,
    /// The sum of weight × slope²: what these lines tell about a slope that crosses them.
    leverage: f64,
}

impl Tally {
    fn of(side: &Side, weights: &[f32]) -> Self {
        let mut tally = Self::default();
        for (at, &member) in side.members.iter().enumerate() {
            tally.add(weights[member as usize], side.shifts[at], side.slopes[at]);
        }
        tally
    }

    pub fn add(&mut self, weight: f32, shift: f32, slope: f32) {
        self.weights.add(weight);
        self.shifts.add(shift);
        self.slopes.add(slope);
        self.leverage += f64::from(weight) * f64::from(slope).powi(2);
    }
}

/// All that a layer's price depends on.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bill {
    shape: [usize; 2],
    /// How many lines the members are named among.
    n_lines: [usize; 2],
    pattern: Pattern,
    level: f64,
    /// The information in a cell of weight 1.
    unit: f64,
    pub tallies: [Tally; 2],
}

impl Bill {
    pub fn new(layer: &Layer, loss: Loss, weights: &[Vec<f32>; 2], n_lines: [usize; 2]) -> Self {
        let level = f64::from(layer.level);
        Self {
            shape: weights.each_ref().map(Vec::len),
            n_lines,
            pattern: layer.pattern,
            level,
            unit: match loss {
                Loss::Student => f64::from(layer.noise).powi(-2),
                Loss::Poisson => level.exp(),
                Loss::Bernoulli => 0.2,
            },
            tallies: Axis::BOTH.map(|axis| Tally::of(&layer.sides[axis], &weights[axis])),
        }
    }

    pub fn total(&self) -> f64 {
        let [rows, columns] = &self.tallies;
        let information = self.unit * rows.weights.sum * columns.weights.sum;
        let level = self.level + rows.shifts.mean() + columns.shifts.mean();
        let mut total = LAYER_FEE
            + (self.shape[0] as f64 * self.shape[1] as f64).ln()
            + 0.5 * (rows.weights.count * columns.weights.count).ln_1p()
            + 0.5 * (information * (1.0 + level * level)).ln_1p();
        if self.pattern.has_slopes {
            total += 0.5 * (self.unit * rows.leverage * columns.leverage).ln_1p();
        }
        for axis in Axis::BOTH {
            total += naming(self.n_lines[axis], self.tallies[axis].weights.len());
            let vectors = self.vectors(axis).into_iter().flatten();
            total += vectors.map(|(spread, information)| spread.price(information)).sum::<f64>();
        }
        total
    }

    /// What one more member of `axis` would add to the total, nearly.
    pub fn toll(&self, axis: Axis) -> Toll {
        let (n, count) = (self.n_lines[axis] as f64, self.tallies[axis].weights.count);
        let mut base = ((n - count + 0.5) / (count + 0.5)).ln();
        for (spread, information) in self.vectors(axis.other()).into_iter().flatten() {
            let width = spread.width(information);
            base += 0.5 * spread.count * width / (1.0 + width) / count.max(1.0);
        }
        let laws = self.vectors(axis).map(|vector| {
            let Some((spread, information)) = vector else { return [0.0; 2] };
            let width = spread.width(information);
            base += 0.5 * width.ln_1p();
            // A few members say little of the law.
            let stiffness = if count < 4.0 { 0.0 } else { 0.5 * information / width.max(1.0) };
            [spread.mean(), stiffness]
        });
        Toll { base, laws }
    }

    /// The shifts and the slopes of one side, if it has them, with the information on each.
    fn vectors(&self, axis: Axis) -> [Option<(Spread, f64)>; 2] {
        let (own, other) = (&self.tallies[axis], &self.tallies[axis.other()]);
        let unit = self.unit * own.weights.mean();
        [
            self.pattern.has_shifts[axis].then_some((own.shifts, unit * other.weights.sum)),
            self.pattern.has_slopes.then_some((own.slopes, unit * other.leverage)),
        ]
    }
}

/// The price of one member, with the others held fixed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Toll {
    /// The price of a member with the usual coefficients.
    base: f64,
    /// For the shift and the slope: the usual value, and the price of a squared step from it.
    laws: [[f64; 2]; 2],
}

impl Toll {
    pub fn on(&self, shift: f32, slope: f32) -> f64 {
        let stray = |[usual, stiffness]: [f64; 2], value: f32| {
            stiffness * (f64::from(value) - usual).powi(2)
        };
        self.base + stray(self.laws[0], shift) + stray(self.laws[1], slope)
    }
}
