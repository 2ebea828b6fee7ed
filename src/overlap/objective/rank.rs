//! How many trends stand above the noise.
//!
//! Noise alone gives singular values up to about the length of a row plus that of a column
//! (Bandeira and van Handel 2016). Fibers differ in their noise, so each trend is held to the
//! lengths of the fibers that it loads on.

use std::ops::Range;

use crate::matrix::Axis;
use crate::numeric::svd::Svd;
use crate::overlap::tuning::TUNING;
use crate::runtime::memory::collect;
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

pub(crate) struct Spectrum {
    pub rank: usize,
    /// For each trend, the singular value that best predicts its signal (Gavish and Donoho 2017).
    pub signals: Vec<f32>,
    pub is_cut_short: bool,
    /// Whether the last triplet is far above the noise.
    pub ends_strong: bool,
}

/// Judges the triplets of a matrix whose fibers have these `squares` and this `freedom`. No more
/// than `limit` are kept.
pub(crate) fn judge(
    svd: &Svd<f32>,
    squares: &[Vec<f32>; 2],
    freedom: [usize; 2],
    limit: usize,
    control: &Control,
) -> Result<Spectrum> {
    let n_judged = svd.rank().min(freedom[0].min(freedom[1]).saturating_sub(1));
    // For each trend, the squared length of its fibers: as given, and without the earlier trends.
    let of_axis = |axis: Axis| {
        let part = |fibers: Range<usize>| {
            let mut lengths = vec![[0.0f64; 2]; n_judged];
            for fiber in fibers {
                let (row, whole) = (&svd.vectors[axis][fiber], squares[axis][fiber]);
                let mut left = whole;
                for ((sums, x), value) in lengths.iter_mut().zip(row).zip(&svd.values) {
                    sums[0] += f64::from(x * x * whole);
                    sums[1] += f64::from(x * x * left.max(0.0));
                    left -= (x * value).powi(2);
                }
            }
            Ok(lengths)
        };
        let join = |a: Vec<[f64; 2]>, b: Vec<[f64; 2]>| {
            a.iter().zip(b).map(|(a, b)| [a[0] + b[0], a[1] + b[1]]).collect()
        };
        reduce(0..squares[axis].len(), grain(n_judged), control, &part, &join)
    };
    let lengths = [of_axis(Axis::Rows)?, of_axis(Axis::Columns)?];
    let n_spanned =
        squares.each_ref().map(|all| all.iter().filter(|&&square| square > 0.0).count());
    let lengths = |trend: usize, is_deflated: bool| {
        Axis::BOTH.map(|axis| {
            let n_fibers = freedom[axis] - trend * usize::from(is_deflated);
            let square = lengths[axis][trend][usize::from(is_deflated)];
            (square * n_spanned[axis] as f64 / n_fibers as f64).sqrt() as f32
        })
    };
    let height = |trend: usize, is_deflated: bool| {
        let value = svd.values[trend];
        let is_rounding = value <= TUNING.finest_background * svd.values[0];
        if is_rounding { 0.0 } else { value / lengths(trend, is_deflated).iter().sum::<f32>() }
    };
    // Deflating takes noise from the noisiest fibers, so it cannot say whether there is a trend at
    // all.
    let has_trend = (0..n_judged).any(|trend| height(trend, false) > TUNING.first_trend);
    let clears = |trend: usize, margin: f32| {
        let price = (trend as f32 / TUNING.many_trends).powi(2);
        has_trend && height(trend, true) > margin + price
    };
    // Trends of like strength hide each other, so all before the last plain one count.
    let n_plain =
        (0..n_judged).rfind(|&trend| clears(trend, TUNING.plain_trend)).map_or(0, |last| last + 1);
    let n_above = (n_plain..n_judged).find(|&trend| !clears(trend, 1.0)).unwrap_or(n_judged);
    // With about as many trends as columns, each column would be a factor of its own.
    let most = freedom[Axis::Columns].div_ceil(TUNING.fibers_per_trend).max(2);
    let rank = ((TUNING.spare_trends * n_above as f32) as usize).min(n_judged).min(most).min(limit);
    let signal = |trend: usize| {
        let (value, [row, column]) = (svd.values[trend], lengths(trend, true));
        let above = |edge: f32| (1.0 - (edge / value).powi(2)).max(0.0).sqrt();
        value * above(row + column) * above(row - column)
    };
    let is_cut_short =
        has_trend && rank < n_judged.min(most) && height(rank, true) > TUNING.strong_trend;
    let ends_strong = has_trend && height(n_judged - 1, true) > TUNING.strong_trend;
    Ok(Spectrum { ends_strong, rank, signals: collect((0..rank).map(signal))?, is_cut_short })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Table32;

    /// Judges trends that spread evenly over fibers of length 1, so that the edge is about 2.
    fn judged(values: Vec<f32>) -> Spectrum {
        let len = 8000;
        let even = Table32::from_fn(len, values.len(), |_, _| (len as f32).sqrt().recip()).unwrap();
        let svd = Svd { values, vectors: [even.clone(), even] };
        judge(&svd, &[vec![1.0; len], vec![1.0; len]], [len; 2], len, &Control::default()).unwrap()
    }

    #[test]
    fn trends_count_up_to_the_edge() {
        let spectrum = judged(vec![9.0, 5.0, 2.1, 1.9, 1.8]);
        assert_eq!((spectrum.rank, spectrum.is_cut_short), (3, false));
        assert_eq!(judged(vec![2.05, 1.9]).rank, 0);
    }

    #[test]
    fn hundreds_of_strong_trends_cut_the_search_short() {
        let spectrum = judged(vec![3.0; 600]);
        assert!(spectrum.is_cut_short && spectrum.rank < 600);
    }
}
