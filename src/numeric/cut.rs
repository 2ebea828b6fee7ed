//! The best cut of sorted values into two groups, as in Otsu's method.

use crate::matrix::Float;

/// Where to cut `sorted` values, which may rise or fall, and the `score` there. `score` gets the
/// size of the first group and the sum of squares between the two. Each group has at least `least`
/// values, and equal values are never parted.
pub(crate) fn best_cut<T: Float>(
    sorted: &[T],
    least: usize,
    score: impl Fn(usize, f64) -> f64,
) -> Option<(usize, f64)> {
    let (len, mean) = (sorted.len(), moments(sorted).0);
    let (mut excess, mut best) = (0.0, None);
    for (size, pair) in (1..).zip(sorted.windows(2)) {
        excess += pair[0].into() - mean;
        if size.min(len - size) >= least && pair[0] != pair[1] {
            let own = score(size, excess * excess / balance(size, len));
            if own > best.map_or(f64::NEG_INFINITY, |(_, most)| most) {
                best = Some((size, own));
            }
        }
    }
    best
}

/// The mean, and the sum of squares about it.
pub(crate) fn moments<T: Float>(values: &[T]) -> (f64, f64) {
    let values = values.iter().map(|&value| -> f64 { value.into() });
    let mean = values.clone().sum::<f64>() / values.len() as f64;
    (mean, values.map(|value| (value - mean).powi(2)).sum())
}

/// The sum of squares, about its mean, of a vector that has `n_ones` among `len`.
pub(crate) fn balance(n_ones: usize, len: usize) -> f64 {
    n_ones as f64 * (len - n_ones) as f64 / len as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cut_leaves_the_least_squares_within_the_groups() {
        let sorted = [0.0, 1.0, 1.5, 4.0, 5.0, 5.5, 20.0];
        for (least, size) in [(1, 6), (2, 5), (3, 4)] {
            let (found, between) = best_cut(&sorted, least, |_, between| between).unwrap();
            let [whole, low, high] =
                [&sorted[..], &sorted[..size], &sorted[size..]].map(|part| moments(part).1);
            assert!(found == size && (whole - low - high - between).abs() < 1e-9);
        }
    }

    #[test]
    fn equal_values_stay_together() {
        assert_eq!(best_cut(&[1.0, 1.0, 1.0, 2.0], 2, |_, between| between), None);
    }
}
