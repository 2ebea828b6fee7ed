//! Decides which fibers get an offset, or a scale, and how much of what their cells ask for.

use crate::numeric::median::median;
use crate::overlap::objective::price::{Moments, corrections_price};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

/// A fiber's best correction, and the information on it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Estimate {
    pub value: f32,
    pub information: f32,
}

/// Which fibers of an axis may be corrected.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    None,
    AllOrNone,
    Any,
}

/// What is common to the fibers, and what each has beyond that.
pub(crate) struct Corrections {
    pub common: f32,
    pub values: Vec<f32>,
}

/// The corrections that earn their price: for all the fibers, for a few, or for none. A fiber
/// loses half its information times the `misfit` of what it lacks.
pub(crate) fn choose(
    estimates: &[Estimate],
    information: f64,
    scope: Scope,
    misfit: impl Fn(f32) -> f32,
) -> Result<Corrections> {
    let mut fibers = collect(0..estimates.len())?;
    fibers
        .retain(|&fiber| estimates[fiber].information > 0.0 && estimates[fiber].value.is_finite());
    let loss = |fiber: usize, given: f32| {
        f64::from(0.5 * estimates[fiber].information * misfit(estimates[fiber].value - given))
    };
    let length = |Corrections { common, values }: &Corrections| {
        fibers.iter().map(|&fiber| loss(fiber, common + values[fiber])).sum::<f64>()
            + corrections_price(&Moments::of_nonzero(values), values.len(), information)
    };
    let none =
        Corrections { common: mean(estimates, &fibers, 0.0), values: zeros(estimates.len())? };
    if fibers.is_empty() || scope == Scope::None {
        return Ok(none);
    }
    let all = correct(estimates, &fibers, &[])?;

    let mut values = collect(fibers.iter().map(|&fiber| estimates[fiber].value))?;
    let median = median(&mut values);
    let mut ranked = fibers.clone();
    ranked.sort_by_cached_key(|&fiber| !(loss(fiber, median).abs() as f32).to_bits());
    let (mut moments, mut total, mut best) = (Moments::default(), 0.0, (0.0, 0));
    for &fiber in &ranked[..ranked.len() / 2] {
        moments.add(estimates[fiber].value - median);
        total += loss(fiber, median);
        let saving = total - corrections_price(&moments, estimates.len(), information);
        best = if saving > best.0 { (saving, moments.len()) } else { best };
    }
    let few = correct(estimates, &ranked[..best.1], &ranked[best.1..])?;

    let [by_all, by_few] = [&all, &few].map(|corrections| length(&none) - length(corrections));
    Ok(
        if by_all > 0.0
            && by_few - by_all
                <= TUNING.preference_for_all * by_few.min(fibers.len() as f64).max(0.0)
        {
            all
        } else if by_few > 0.0 && scope == Scope::Any {
            few
        } else {
            none
        },
    )
}

/// Draws the estimates of the `chosen` fibers towards their mean, by how little is known of each.
fn correct(estimates: &[Estimate], chosen: &[usize], others: &[usize]) -> Result<Corrections> {
    let mut plain = Moments::default();
    chosen.iter().for_each(|&fiber| plain.add(estimates[fiber].value));
    let (mut variance, mut usual) = (plain.variance() as f32, 0.0);
    // Fisher scoring for the variance that the fibers' own noise does not explain.
    for _ in 0..TUNING.n_scoring_steps {
        usual = mean(estimates, chosen, variance);
        let (mut excess, mut weight) = (0.0, f64::MIN_POSITIVE);
        for Estimate { value, information } in chosen.iter().map(|&fiber| estimates[fiber]) {
            let precision = f64::from(variance + information.recip()).powi(-2);
            excess += precision * f64::from((value - usual).powi(2) - information.recip());
            weight += precision;
        }
        variance = ((excess / weight) as f32).max(TUNING.annealing * variance);
    }
    let common = if others.is_empty() { usual } else { mean(estimates, others, 0.0) };
    let mut values = zeros(estimates.len())?;
    for &fiber in chosen {
        let signal = variance * estimates[fiber].information;
        values[fiber] = usual - common + (estimates[fiber].value - usual) * signal / (1.0 + signal);
    }
    Ok(Corrections { common, values })
}

/// The mean of some estimates whose true values have this `variance`.
fn mean(estimates: &[Estimate], fibers: &[usize], variance: f32) -> f32 {
    let (mut sum, mut weight) = (0.0, f64::MIN_POSITIVE);
    for Estimate { value, information } in fibers.iter().map(|&fiber| estimates[fiber]) {
        let precision = f64::from(variance + information.recip()).recip();
        (sum, weight) = (sum + precision * f64::from(value), weight + precision);
    }
    (sum / weight) as f32
}

/// How often the fitted fibers had a correction, and how large: what to expect of a new fiber.
pub(crate) struct Prior {
    share: f32,
    mean: f32,
    variance: f32,
}

impl Prior {
    pub fn of(values: &[f32]) -> Self {
        let moments = Moments::of_nonzero(values);
        let share = moments.len() as f32 / values.len() as f32;
        Self { share, mean: moments.mean() as f32, variance: moments.variance() as f32 }
    }

    /// The likelier of no correction, and of the estimate drawn towards the usual one.
    pub fn shrink(&self, Estimate { value, information }: Estimate) -> f32 {
        // A few fitted corrections do not show how far another may lie.
        let signal =
            (self.variance + TUNING.new_fiber_variance * self.mean * self.mean) * information;
        let deviance = (value - self.mean).powi(2) * information / (1.0 + signal) + signal.ln_1p();
        let prior = (self.share / (1.0 - self.share)).ln();
        let is_likelier = prior + 0.5 * (value * value * information - deviance) > 0.0;
        if is_likelier { self.mean + (value - self.mean) * signal / (1.0 + signal) } else { 0.0 }
    }
}
