//! Fisher's exact test that two sets of rows share more than chance would give.

use rayon::prelude::*;

use crate::numeric::special::ln_factorial;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::{Control, Error, Result};

/// From here on, Stirling's series is as exact as a sum of logarithms.
const SUMMED: usize = 100;
/// A tail ends at a term that adds less than this share.
const NEGLIGIBLE: f64 = 1e-14;

/// The test, for one number of rows.
pub struct Fisher {
    ln_factorials: Vec<f64>,
}

impl Fisher {
    /// For sets among `n_rows`.
    pub fn new(n_rows: u32) -> Result<Self> {
        let mut ln_factorials = collect((0..n_rows as usize + 1).map(ln_factorial))?;
        for n in 2..SUMMED.min(ln_factorials.len()) {
            ln_factorials[n] = ln_factorials[n - 1] + (n as f64).ln();
        }
        Ok(Self { ln_factorials })
    }

    /// The p-value of each count of `shared` rows between two sets of those `sizes`.
    pub fn p_values(
        &self,
        shared: &[u32],
        sizes: [&[u32]; 2],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let (mut p_values, n_rows) = (zeros(shared.len())?, self.n_rows());
        p_values.par_iter_mut().enumerate().with_min_len(1 << 10).try_for_each(|(at, p)| {
            control.check()?;
            match sizes.map(|sizes| sizes.get(at).copied()) {
                [Some(a), Some(b)]
                    if shared[at] <= a.min(b)
                        && a.max(b) <= n_rows
                        && a - shared[at] <= n_rows - b =>
                {
                    *p = self.p_value(shared[at], [a, b]);
                    Ok(())
                }
                _ => Err(Error::Invalid("a rule's supports contradict each other".into())),
            }
        })?;
        Ok(p_values)
    }

    /// Whether the p-value is above `most`.
    pub(super) fn exceeds(&self, shared: u32, sizes: [u32; 2], most: f64) -> bool {
        self.probability(shared, sizes) > most || self.p_value(shared, sizes) > most
    }

    fn n_rows(&self) -> u32 {
        self.ln_factorials.len() as u32 - 1
    }

    fn p_value(&self, shared: u32, [a, b]: [u32; 2]) -> f64 {
        if u64::from(shared) * u64::from(self.n_rows()) > u64::from(a) * u64::from(b) {
            return self.tail(shared, [a, b]);
        }
        // To share fewer with one set is to share more with the rows outside it.
        let (more, outside) = (a - shared + 1, self.n_rows() - b);
        if more > a.min(outside) { 1.0 } else { 1.0 - self.tail(more, [a, outside]) }
    }

    /// The chance of sharing as many or more, where that is more than the mean.
    fn tail(&self, shared: u32, [a, b]: [u32; 2]) -> f64 {
        let neither = f64::from(self.n_rows()) - f64::from(a) - f64::from(b);
        let (mut term, mut total) = (1.0, 1.0);
        for count in (shared..a.min(b)).map(f64::from) {
            term *= (f64::from(a) - count) * (f64::from(b) - count)
                / ((count + 1.0) * (neither + count + 1.0));
            total += term;
            if term < NEGLIGIBLE * total {
                break;
            }
        }
        (total * self.probability(shared, [a, b])).min(1.0)
    }

    fn probability(&self, shared: u32, [a, b]: [u32; 2]) -> f64 {
        let ln = |n: u32| self.ln_factorials[n as usize];
        let ways = |n: u32, chosen: u32| ln(n) - ln(chosen) - ln(n - chosen);
        (ways(b, shared) + ways(self.n_rows() - b, a - shared) - ways(self.n_rows(), a)).exp()
    }
}
