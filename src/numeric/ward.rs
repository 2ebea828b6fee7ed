//! Clusters of directions at several resolutions: Ward's (1963) tree, refined by spherical k-means.

use super::kmeans::{Metric, lloyd, move_centres};
use crate::matrix::{Table32, product};
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

/// So many values fill a line of the cache.
const PADDING: usize = 16;

/// Ward's tree over some of the points, each of which has a length of 1.
pub(crate) struct Tree {
    leaves: Table32,
    /// A leaf from each of two joined clusters, in the order of joining.
    merges: Vec<[usize; 2]>,
}

impl Tree {
    /// By the nearest-neighbour chain. Time and memory are quadratic in the `leaves`.
    pub fn new(leaves: Table32, control: &Control) -> Result<Self> {
        let len = leaves.height();
        // Rows a power of two apart would all compete for the same few lines of the cache.
        let padded = leaves.clone().above(&Table32::zeros(PADDING, leaves.width())?)?;
        let mut distances = product(leaves.view(), padded.view().transpose(), control)?;
        distances.values_mut().iter_mut().for_each(|cosine| *cosine = 1.0 - *cosine);
        // Rounding must not make the distances asymmetric, or the chain could circle.
        for first in (0..len).step_by(PADDING) {
            for b in 0..len.min(first + PADDING) {
                for a in first.max(b + 1)..len.min(first + PADDING) {
                    distances[b][a] = distances[a][b];
                }
            }
        }
        let (mut sizes, mut live) = (vec![1.0f32; len], collect(0..len)?);
        // Added to a row of distances, this hides the clusters that have been joined to others.
        let mut hidden = vec![0.0f32; len];
        let (mut chain, mut merges, mut joined) = (Vec::<usize>::new(), Vec::new(), Vec::new());
        while live.len() > 1 {
            control.check()?;
            let last = chain.pop().unwrap_or(live[0]);
            let (row, previous) = (&distances[last], chain.last().copied());
            hidden[last] = f32::INFINITY;
            let nearest = first_least(row, &hidden);
            let Some(nearest) = previous.filter(|&at| row[at] <= row[nearest]) else {
                hidden[last] = 0.0;
                chain.extend([last, nearest]);
                continue;
            };
            chain.pop();
            let (height, [a, b]) = (row[nearest], [last, nearest].map(|at| sizes[at]));
            merges.push((height, [last, nearest]));
            live.retain(|&at| at != last);
            let others = row.iter().zip(&distances[nearest]).zip(&sizes);
            joined.clear();
            joined.extend(
                others.map(|((x, y), c)| ((a + c) * x + (b + c) * y - c * height) / (a + b + c)),
            );
            distances[nearest][..len].copy_from_slice(&joined);
            live.iter().for_each(|&other| distances[other][nearest] = joined[other]);
            sizes[nearest] += a;
        }
        merges.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self { leaves, merges: merges.into_iter().map(|merge| merge.1).collect() })
    }

    /// The members of up to `n_clusters` of the `points`, after `n_iterations` from the tree's cut.
    pub fn cluster(
        &self,
        points: &Table32,
        n_clusters: usize,
        n_iterations: usize,
        control: &Control,
    ) -> Result<Vec<Vec<u32>>> {
        let mut centres = Table32::zeros(n_clusters, points.width())?;
        move_centres(&self.leaves, &self.cut(n_clusters), &mut centres, Metric::Cosine)?;
        let labels = lloyd(points, &mut centres, Metric::Cosine, n_iterations, control)?;
        let mut clusters = vec![Vec::new(); n_clusters];
        (0..).zip(labels).for_each(|(point, label)| clusters[label as usize].push(point));
        clusters.retain(|members| !members.is_empty());
        Ok(clusters)
    }

    /// A label below `n_clusters` for each leaf.
    fn cut(&self, n_clusters: usize) -> Vec<u32> {
        let len = self.leaves.height();
        let mut parents: Vec<usize> = (0..len).collect();
        let root = |parents: &[usize], mut at: usize| {
            while parents[at] != at {
                at = parents[at];
            }
            at
        };
        for merge in &self.merges[..len.saturating_sub(n_clusters)] {
            let [a, b] = merge.map(|leaf| root(&parents, leaf));
            parents[a.max(b)] = a.min(b);
        }
        let roots: Vec<usize> = (0..len).filter(|&at| parents[at] == at).collect();
        (0..len)
            .map(|at| roots.partition_point(|&other| other < root(&parents, at)) as u32)
            .collect()
    }
}

/// Where the sum of the two is least, among those that `hidden` leaves finite.
fn first_least(values: &[f32], hidden: &[f32]) -> usize {
    let mut best = (f32::INFINITY, hidden.iter().position(|&x| x == 0.0).unwrap_or(0));
    for (run, (values, hidden)) in values.chunks(64).zip(hidden.chunks(64)).enumerate() {
        let sums = || values.iter().zip(hidden).map(|(value, hidden)| value + hidden);
        // Without a branch, this test of a whole run is vectorised. Few runs pass it.
        if sums().fold(false, |is_less, sum| is_less | (sum < best.0)) {
            for (at, sum) in (64 * run..).zip(sums()) {
                best = if sum < best.0 { (sum, at) } else { best };
            }
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coarse_clusters_join_the_nearest_fine_ones() {
        let angle = |i: usize| [0.0f32, 0.5, 2.5][i % 3] + 0.001 * i as f32;
        let on_circle = |i, j| if j == 0 { angle(i).cos() } else { angle(i).sin() };
        let control = &Control::default();
        let tree = Tree::new(Table32::from_fn(6, 2, on_circle).unwrap(), control).unwrap();
        let points = Table32::from_fn(9, 2, on_circle).unwrap();
        let clusters = |count| tree.cluster(&points, count, 3, control).unwrap();
        assert_eq!(clusters(3), [[0, 3, 6], [1, 4, 7], [2, 5, 8]]);
        assert_eq!(clusters(2), [vec![0, 1, 3, 4, 6, 7], vec![2, 5, 8]]);
    }
}
