//! K-means on points of a few coordinates, good enough to start from.

use rand::RngExt;

use crate::kernels::{Simd, combine};
use crate::matrix::Table;
use crate::numeric::linear::dot;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::rng::Rng;
use crate::runtime::{Control, Result};

/// The centres are fitted on a sample: this many points a cluster, and at least the next number.
const POINTS_PER_CLUSTER: usize = 100;
const LEAST_SAMPLE: usize = 500;
const MAX_ITERATIONS: usize = 20;

/// A label for each of the `points`.
pub(crate) fn kmeans(
    points: &Table,
    n_clusters: usize,
    rng: &mut Rng,
    simd: Simd,
    control: &Control,
) -> Result<Vec<u32>> {
    let size = (POINTS_PER_CLUSTER * n_clusters).max(LEAST_SAMPLE).min(points.height());
    let mut sample = Table::zeros(size, points.width())?;
    for (at, point) in sample.rows_mut().enumerate() {
        let drawn = rng.random_range(0..points.height() as u32) as usize;
        point.copy_from_slice(&points[if size == points.height() { at } else { drawn }]);
    }

    let mut centres = spread_centres(&sample, n_clusters, rng, control)?;
    let mut labels = Vec::new();
    for _ in 0..MAX_ITERATIONS {
        let earlier = std::mem::replace(&mut labels, nearest(&sample, &centres, simd, control)?);
        if labels == earlier {
            break;
        }
        let mut sizes = zeros::<f64>(n_clusters)?;
        for (point, &label) in sample.rows().zip(&labels) {
            sizes[label as usize] += 1.0;
            let step = sizes[label as usize].recip();
            centres[label as usize].iter_mut().zip(point).for_each(|(c, x)| *c += step * (x - *c));
        }
    }
    nearest(points, &centres, simd, control)
}

/// Greedy k-means++: of a few points drawn by squared distance, each centre is the best.
fn spread_centres(
    points: &Table,
    n_clusters: usize,
    rng: &mut Rng,
    control: &Control,
) -> Result<Table> {
    let squares = collect(points.rows().map(|point| dot(point, point)))?;
    let mut centres = Table::zeros(n_clusters, points.width())?;
    // Far beyond any real distance, and equal, so that the first centre is drawn evenly.
    let far = 8.0 * squares.iter().fold(f64::MIN_POSITIVE, |most, &square| most.max(square));
    let mut distances = vec![far; points.height()];
    for (number, centre) in centres.rows_mut().enumerate() {
        control.check()?;
        let total: f64 = distances.iter().sum();
        let mut best = (f64::INFINITY, Vec::new());
        for _ in 0..if number == 0 { 1 } else { 2 + n_clusters.ilog2() / 2 } {
            let mut rest = total * rng.random::<f64>();
            let is_drawn = |distance: &f64| {
                rest -= distance;
                rest < 0.0
            };
            let drawn = distances.iter().position(is_drawn).unwrap_or(0);
            let closer = collect(points.rows().zip(&squares).zip(&distances).map(
                |((point, square), old)| {
                    let distance = square + squares[drawn] - 2.0 * dot(point, &points[drawn]);
                    if distance > 1e-12 * far { distance.min(*old) } else { 0.0 }
                },
            ))?;
            let left: f64 = closer.iter().sum();
            if left < best.0 * (1.0 - 1e-9) {
                centre.copy_from_slice(&points[drawn]);
                best = (left, closer);
            }
        }
        distances = best.1;
    }
    Ok(centres)
}

fn nearest(points: &Table, centres: &Table, simd: Simd, control: &Control) -> Result<Vec<u32>> {
    let squares = collect(centres.rows().map(|centre| dot(centre, centre)))?;
    let pulls = centres.transposed()?.map(|x| -2.0 * x)?;
    // Of centres that only rounding tells apart, the first wins.
    let tie = 1e-9 * squares.iter().fold(0.0, |most: f64, &square| most.max(square));
    let part = |fibers: std::ops::Range<usize>| {
        let (mut labels, mut costs) = (zeros::<u32>(fibers.len())?, squares.clone());
        simd.enter(
            #[inline(always)]
            || {
                for (label, fiber) in labels.iter_mut().zip(fibers) {
                    costs.copy_from_slice(&squares);
                    combine(points[fiber].iter().copied().enumerate(), pulls.values(), &mut costs);
                    let mut best = f64::INFINITY;
                    for (cluster, &cost) in costs.iter().enumerate() {
                        (*label, best) =
                            if cost < best - tie { (cluster as u32, cost) } else { (*label, best) };
                    }
                }
            },
        );
        Ok(labels)
    };
    let join = |first: Vec<u32>, second| [first, second].concat();
    reduce(0..points.height(), grain(pulls.values().len()), control, &part, &join)
}
