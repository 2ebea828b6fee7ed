//! Clusters of directions at several resolutions: Ward's (1963) tree, refined by spherical k-means.

use super::kmeans::{Metric, lloyd, move_centres};
use crate::matrix::{Table32, product};
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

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
        let mut distances = product(leaves.view(), leaves.view().transpose(), control)?;
        distances.values_mut().iter_mut().for_each(|cosine| *cosine = 1.0 - *cosine);
        // Rounding must not make the distances asymmetric, or the chain could circle.
        (0..len).for_each(|a| (0..a).for_each(|b| distances[b][a] = distances[a][b]));
        let (mut sizes, mut live) = (vec![1.0f32; len], collect(0..len)?);
        let (mut chain, mut merges) = (Vec::<usize>::new(), Vec::new());
        while live.len() > 1 {
            control.check()?;
            let last = chain.pop().unwrap_or(live[0]);
            let (row, previous) = (&distances[last], chain.last().copied());
            let others = previous.into_iter().chain(live.iter().copied().filter(|&at| at != last));
            let nearest = others.min_by(|&a, &b| row[a].total_cmp(&row[b])).expect("two are live");
            if Some(nearest) != previous {
                chain.extend([last, nearest]);
                continue;
            }
            chain.pop();
            let height = row[nearest];
            merges.push((height, [last, nearest]));
            live.retain(|&at| at != last);
            for &other in live.iter().filter(|&&other| other != nearest) {
                let [a, b, c] = [last, nearest, other].map(|at| sizes[at]);
                let joined = (a + c) * distances[last][other] + (b + c) * distances[nearest][other];
                let distance = (joined - c * height) / (a + b + c);
                (distances[nearest][other], distances[other][nearest]) = (distance, distance);
            }
            sizes[nearest] += sizes[last];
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
