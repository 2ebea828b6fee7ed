//! The algebra that sums a loss over many cells without visiting them.
//!
//! A cell's approximation is its block's value, joined with an effect of its row and one of its
//! column. Under squared error they are added, and under I-divergence multiplied.

/// Σw, Σwx and Σwx² over some cells, which have weights w and effects x.
pub(crate) type Moments = [f64; 3];

/// The moments of a single effect.
#[inline(always)]
pub(crate) fn point(effect: f64) -> Moments {
    [1.0, effect, effect * effect]
}

/// Takes in more cells, at `weight` times their own weights.
#[inline(always)]
pub(crate) fn add(sum: &mut Moments, weight: f64, more: Moments) {
    for power in 0..3 {
        sum[power] += weight * more[power];
    }
}

/// How effects act. Without any, they are zeros that are added.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effects {
    None,
    /// For squared error alone, since ψ is then a square.
    Added,
    /// For I-divergence alone, since ψ is then the identity.
    Multiplied,
}

impl Effects {
    pub fn neutral(self) -> f64 {
        f64::from(self == Self::Multiplied)
    }

    #[inline(always)]
    pub fn join(self, a: f64, b: f64) -> f64 {
        if self == Self::Multiplied { a * b } else { a + b }
    }

    /// The moments of every effect of `a` joined with every effect of `b`.
    #[inline(always)]
    pub fn merge(self, a: Moments, b: Moments) -> Moments {
        let weight = a[0] * b[0];
        match self {
            Self::Multiplied => [weight, a[1] * b[1], 0.0],
            _ => [weight, a[1] * b[0] + a[0] * b[1], a[2] * b[0] + 2.0 * a[1] * b[1] + a[0] * b[2]],
        }
    }

    /// Σ w ψ(block joined with x), where `level` is `divergence::level` of the block.
    #[inline(always)]
    pub fn conjugates(self, level: f64, of: Moments) -> f64 {
        match self {
            Self::None => level * of[0],
            Self::Added => level * (level * of[0] + 2.0 * of[1]) + of[2],
            Self::Multiplied => level * of[1],
        }
    }

    /// What joining one more effect t adds to [`Self::conjugates`] at t = 0, for each unit of t.
    /// Under squared error there is also t² Σw, which no choice of cluster changes.
    #[inline(always)]
    pub fn slope(self, level: f64, of: Moments) -> f64 {
        match self {
            Self::Multiplied => level * of[1],
            _ => 2.0 * (level * of[0] + of[1]),
        }
    }
}
