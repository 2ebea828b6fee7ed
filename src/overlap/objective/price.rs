//! What it costs, in nats, to name a layer's members and to state its coefficients.
//!
//! A coefficient need only be stated as finely as its cells can tell it. So its price depends on
//! their *information*: one over the variance of its estimate.

use crate::matrix::Axis;
use crate::numeric::special::ln_binomial;
use crate::overlap::likelihood::Kind;
use crate::overlap::model::background::{Background, Margin};
use crate::overlap::model::layer::{Layer, Pattern, Side};
use crate::overlap::model::view::View;
use crate::overlap::tuning::TUNING;

/// The price of a layer's members on one side, given how many lie `across`.
///
/// It rises beyond half of the fibers, where naming alone would get cheaper. Offsets and scales can
/// correct whole fibers, so a layer on most says no more than the opposite one on the rest.
fn members_price(n_fibers: usize, n_members: usize, across: f64) -> f64 {
    let minority = n_members.min(n_fibers.div_ceil(2));
    ln_binomial(n_fibers, minority) + TUNING.majority_price * (n_members - minority) as f64 * across
}

/// What any part of a model pays to exist, in a matrix of this shape.
pub(crate) fn entry_price(shape: [usize; 2]) -> f64 {
    TUNING.entry_price + (shape[0] as f64 * shape[1] as f64).ln()
}

/// What a cell of this `kind` pays for lying in a layer.
pub(crate) fn cell_price(kind: Kind) -> f32 {
    TUNING.cell_prices[usize::from(matches!(kind, Kind::Binary(_)))]
}

/// The price of giving some of `n_fibers` a correction each, with this `information` on a usual
/// one.
pub(crate) fn corrections_price(moments: &Moments, n_fibers: usize, information: f64) -> f64 {
    if moments.len() == 0 {
        return 0.0;
    }
    let mean = 0.5 * (information * moments.count * moments.mean().powi(2)).ln_1p();
    (n_fibers as f64).ln()
        + ln_binomial(n_fibers, moments.len())
        + moments.price(information)
        + mean
}

/// The price of the offsets and scales. Ties cost every model of a matrix the same, and are left
/// out.
pub(crate) fn background_price(background: &Background) -> f64 {
    // Offsets are stated as finely as the peak of the law, or they could make a spike for nothing.
    let of_axis = |axis: Axis| {
        let Margin { offsets, log_scales, .. } = &background.margins[axis];
        let of_vector = |(values, information): (&Vec<f32>, f64)| {
            corrections_price(&Moments::of_nonzero(values), values.len(), information)
        };
        [offsets, log_scales]
            .into_iter()
            .zip(background.information(axis, background.density.core()))
            .map(of_vector)
    };
    Axis::BOTH.into_iter().flat_map(of_axis).sum()
}

/// The sums of some coefficients.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn of_nonzero(values: &[f32]) -> Self {
        let mut moments = Self::default();
        values.iter().filter(|&&value| value != 0.0).for_each(|&value| moments.add(value));
        moments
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
pub(crate) struct SideMoments {
    /// How informative the members' cells are, by the background.
    weights: Moments,
    shifts: Moments,
    slopes: Moments,
    /// The sum of weight × slope²: what these fibers tell about a slope that crosses them.
    leverage: f64,
}

impl SideMoments {
    fn of(side: &Side, weights: &[f32]) -> Self {
        let mut moments = Self::default();
        for (at, &member) in side.members.iter().enumerate() {
            moments.add(weights[member as usize], side.shifts[at], side.slopes[at]);
        }
        moments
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
pub(crate) struct LayerPrice {
    shape: [usize; 2],
    pattern: Pattern,
    level: f64,
    /// The information in a cell of weight 1.
    unit: f64,
    pub sides: [SideMoments; 2],
}

impl LayerPrice {
    pub fn new(view: &View, layer: &Layer) -> Self {
        let weights = &view.background.weights;
        Self {
            shape: weights.each_ref().map(Vec::len),
            pattern: layer.pattern,
            level: f64::from(layer.level),
            unit: view.background.relative_information(f64::from(layer.level))
                / f64::from(layer.noise).powi(2),
            sides: Axis::BOTH.map(|axis| SideMoments::of(&layer.sides[axis], &weights[axis])),
        }
    }

    pub fn total(&self) -> f64 {
        let [rows, columns] = &self.sides;
        let information = self.unit * rows.weights.sum * columns.weights.sum;
        let level = self.level + rows.shifts.mean() + columns.shifts.mean();
        let n_cells = rows.weights.count * columns.weights.count;
        let mut total = entry_price(self.shape)
            + 0.5 * n_cells.ln_1p()
            + 0.5 * (information * (1.0 + level * level)).ln_1p();
        if self.pattern.has_slopes {
            total += 0.5 * (self.unit * rows.leverage * columns.leverage).ln_1p();
        }
        for axis in Axis::BOTH {
            let across = self.sides[axis.other()].weights.count;
            total += members_price(self.shape[axis], self.sides[axis].weights.len(), across);
            let vectors = self.vectors(axis).into_iter().flatten();
            total += vectors.map(|(moments, information)| moments.price(information)).sum::<f64>();
        }
        total
    }

    /// What one more member of `axis` would add to the total, nearly.
    pub fn of_member(&self, axis: Axis) -> MemberPrice {
        let (n, count) = (self.shape[axis] as f64, self.sides[axis].weights.count);
        let mut base = ((n - count + 0.5) / (count + 0.5)).ln().max(0.0);
        for (moments, information) in self.vectors(axis.other()).into_iter().flatten() {
            let width = moments.width(information);
            base += 0.5 * moments.count * width / (1.0 + width) / count.max(1.0);
        }
        let priors = self.vectors(axis).map(|vector| {
            let Some((moments, information)) = vector else { return [0.0; 2] };
            let width = moments.width(information);
            base += 0.5 * width.ln_1p();
            [moments.mean(), 0.5 * information / width.max(1.0)]
        });
        MemberPrice { base, priors }
    }

    /// The shifts and the slopes of one side, if it has them, with the information on each.
    fn vectors(&self, axis: Axis) -> [Option<(Moments, f64)>; 2] {
        let (own, other) = (&self.sides[axis], &self.sides[axis.other()]);
        let unit = self.unit * own.weights.mean();
        [
            self.pattern.has_shifts[axis].then_some((own.shifts, unit * other.weights.sum)),
            self.pattern.has_slopes.then_some((own.slopes, unit * other.leverage)),
        ]
    }
}

/// The price of one member, with the others held fixed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct MemberPrice {
    /// The price of a member with the usual coefficients.
    base: f64,
    /// For the shift and the slope: the usual value, and the price of a squared step from it.
    priors: [[f64; 2]; 2],
}

impl MemberPrice {
    pub fn on(&self, shift: f32, slope: f32) -> f64 {
        let deviation =
            |[usual, penalty]: [f64; 2], value: f32| penalty * (f64::from(value) - usual).powi(2);
        self.base + deviation(self.priors[0], shift) + deviation(self.priors[1], slope)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_members_never_cost_less() {
        let prices: Vec<f64> =
            (0..=21).map(|n_members| members_price(21, n_members, 3.0)).collect();
        assert!(prices.is_sorted_by(|a, b| *a <= b + 1e-9));
    }

    #[test]
    fn coefficients_cost_a_nat_each_for_being_stated_e_times_as_finely() {
        let moments = Moments::of_nonzero(&[-2.0, 0.0, 1.0, 3.0, 5.0]);
        assert!((moments.price(1e4 * 2f64.exp()) - moments.price(1e4) - 4.0).abs() < 1e-3);
    }
}
