//! The divergences. A new one needs an implementation here and a line in [`with_divergence`].

use super::effects::Effects;
use crate::kernels::ln;

/// The Bregman divergence d(z, m) = φ(z) − φ(m) − φ′(m)(z − m) of a convex function φ.
pub(super) trait Divergence {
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
pub(super) struct Euclidean;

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
pub(super) struct KullbackLeibler;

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
pub(super) struct ItakuraSaito;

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
pub(super) struct Bernoulli;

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
        use $crate::bregman::divergence::*;
        match $name {
            "euclidean" => $function::<Euclidean>($($argument),*),
            "kl" => $function::<KullbackLeibler>($($argument),*),
            "itakura-saito" => $function::<ItakuraSaito>($($argument),*),
            "bernoulli" => $function::<Bernoulli>($($argument),*),
            name => Err($crate::Error::Invalid(format!("there is no divergence '{name}'"))),
        }
    }};
}
pub(super) use with_divergence;
