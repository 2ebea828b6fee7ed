//! Special functions.

/// The logarithm of the number of ways to choose `n_chosen` of `n`.
#[inline]
pub(crate) fn ln_binomial(n: usize, n_chosen: usize) -> f64 {
    ln_factorial(n) - ln_factorial(n_chosen) - ln_factorial(n - n_chosen)
}

/// Stirling's series, which is within 3e-5 even at 2. The overlap engine prices every cut of a
/// ranked list with this, and libm's `lgamma` takes 2.3 times as long.
pub(crate) fn ln_factorial(n: usize) -> f64 {
    if n < 2 {
        return 0.0;
    }
    let n = n as f64;
    let rest = (1.0 / 12.0 - 1.0 / (360.0 * n * n)) / n;
    (n + 0.5) * n.ln() - n + 0.5 * std::f64::consts::TAU.ln() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binomial_matches_its_product() {
        for (n, n_chosen) in [(2, 1), (4, 2), (7, 0), (7, 7), (52, 5), (1_000_000, 300)] {
            let terms = (0..n_chosen).map(|at| ((n - at) as f64 / (at + 1) as f64).ln());
            assert!((ln_binomial(n, n_chosen) - terms.sum::<f64>()).abs() < 1e-4);
        }
    }
}
