//! The divergences. A new one needs an implementation here and an arm in [`with_divergence`].

use super::effects::{Effects, Moments};
use crate::kernels::ln;

/// The Bregman divergence d(z, m) = φ(z) − φ(m) − φ′(m)(z − m) of a convex function φ.
pub(crate) trait Divergence {
    /// How row and column effects act on a block's value. Without any, there is only basis 2.
    const EFFECTS: Effects = Effects::None;

    /// φ, for any value that a cell may have.
    fn generator(z: f64) -> f64;
    /// φ′.
    fn gradient(mean: f64) -> f64;

    /// Keeps a mean `floor` away from where the gradient is infinite.
    #[inline(always)]
    fn interior(mean: f64, floor: f64) -> f64 {
        mean.max(floor)
    }

    /// ψ(m) = m φ′(m) − φ(m), so that d(z, m) = φ(z) − z φ′(m) + ψ(m).
    fn conjugate(mean: f64) -> f64 {
        mean * Self::gradient(mean) - Self::generator(mean)
    }

    /// d(z, m).
    fn between(z: f64, mean: f64) -> f64 {
        Self::generator(z) - z * Self::gradient(mean) + Self::conjugate(mean)
    }
}

/// (z − m)².
pub(crate) struct Euclidean;

impl Divergence for Euclidean {
    const EFFECTS: Effects = Effects::Added;

    #[inline(always)]
    fn generator(z: f64) -> f64 {
        z * z
    }

    #[inline(always)]
    fn gradient(mean: f64) -> f64 {
        2.0 * mean
    }

    #[inline(always)]
    fn interior(mean: f64, _: f64) -> f64 {
        mean
    }
}

/// The I-divergence, z ln(z / m) − z + m.
pub(crate) struct KullbackLeibler;

impl Divergence for KullbackLeibler {
    const EFFECTS: Effects = Effects::Multiplied;

    #[inline(always)]
    fn generator(z: f64) -> f64 {
        z * ln(z) - z
    }

    #[inline(always)]
    fn gradient(mean: f64) -> f64 {
        ln(mean)
    }
}

/// z / m − ln(z / m) − 1.
pub(crate) struct ItakuraSaito;

impl Divergence for ItakuraSaito {
    #[inline(always)]
    fn generator(z: f64) -> f64 {
        -ln(z)
    }

    #[inline(always)]
    fn gradient(mean: f64) -> f64 {
        -1.0 / mean
    }
}

/// z ln(z / m) + (1 − z) ln((1 − z) / (1 − m)).
pub(crate) struct Bernoulli;

impl Divergence for Bernoulli {
    #[inline(always)]
    fn generator(z: f64) -> f64 {
        z * ln(z) + (1.0 - z) * ln(1.0 - z)
    }

    #[inline(always)]
    fn gradient(mean: f64) -> f64 {
        ln(mean) - ln(1.0 - mean)
    }

    #[inline(always)]
    fn interior(mean: f64, floor: f64) -> f64 {
        mean.max(floor).min(1.0 - 1e-12)
    }
}

/// Calls the generic `$function` with the divergence that has this name.
macro_rules! with_divergence {
    ($name:expr, $function:ident($($argument:expr),*)) => {{
        use $crate::bregman::model::divergence::*;
        match $name {
            "euclidean" => $function::<Euclidean>($($argument),*),
            "kl" => $function::<KullbackLeibler>($($argument),*),
            "itakura-saito" => $function::<ItakuraSaito>($($argument),*),
            "bernoulli" => $function::<Bernoulli>($($argument),*),
            name => Err($crate::runtime::Error::Invalid(format!("there is no divergence '{name}'"))),
        }
    }};
}
pub(crate) use with_divergence;

/// A block's value in the form that spares inner loops any logarithm.
pub(crate) fn level<D: Divergence>(block: f64) -> f64 {
    if D::EFFECTS == Effects::None { D::conjugate(block) } else { block }
}

/// The best value to join with the effects `rest`, for cells that sum to `observed`.
/// None if there are no such cells, when any value is as good.
#[inline(always)]
pub(crate) fn solve<D: Divergence>(observed: f64, rest: Moments, floor: f64) -> Option<f64> {
    let mean = D::interior(observed / rest[0], floor);
    let best = match D::EFFECTS {
        Effects::Multiplied => mean * (rest[0] / rest[1]),
        _ => mean - rest[1] / rest[0],
    };
    (rest[0] > 0.0 && best.is_finite()).then_some(best)
}
