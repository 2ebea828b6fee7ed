//! Clusters the samples on one view's features, and chooses how many clusters.

use rand::RngExt;

use super::features::{Explained, Features, Grouping};
use crate::matrix::{Table, dot};
use crate::numeric::cut::best_cut;
use crate::numeric::special::ln_binomial;
use crate::runtime::Result;
use crate::runtime::rng::Rng;

const MAX_ROUNDS: usize = 30;
const POWER_ITERATIONS: usize = 5;
/// How many of the clusters, most promising first, are tried for a split.
const SPLITS_TRIED: usize = 2;
pub(super) const LEAST_GAIN: f64 = 1e-6;

struct Scored {
    grouping: Grouping,
    explained: Explained,
    /// The features' gains, less the grouping's cost.
    merit: f64,
}

/// Improves `start` by moving samples, and by splitting and merging clusters. None if the samples
/// cannot be cut in two.
pub(super) fn group_samples(
    data: &Features,
    start: Option<&Grouping>,
    rng: &mut Rng,
) -> Result<Option<Grouping>> {
    let whole = || Grouping::new(vec![0; data.n_samples()]);
    let mut best = settle(data, start.cloned().unwrap_or_else(whole))?;
    loop {
        let mut changes = list_splits(data, &best, rng)?;
        changes.extend(merge_nearest(&best));
        let before = best.merit;
        for change in changes {
            let other = settle(data, change)?;
            if other.merit > best.merit + LEAST_GAIN {
                best = other;
            }
        }
        if best.merit <= before {
            let is_grouped = best.grouping.sizes.len() > 1 && find_blurred(data, &best)?.is_none();
            return Ok(is_grouped.then_some(best.grouping));
        }
    }
}

fn score(data: &Features, grouping: Grouping) -> Result<Scored> {
    let explained = data.explain(&grouping)?;
    // A few features may not repay any grouping, and yet lead to many more that do.
    let merit = match grouping.sizes.len() {
        1 => f64::NEG_INFINITY,
        _ => explained.gains.iter().sum::<f64>() - grouping.cost(data.rules.penalty),
    };
    Ok(Scored { grouping, explained, merit })
}

/// Refines a grouping, and joins clusters with no gap between them. Where features are correlated
/// within a cluster, any cut across that correlation gains, but leaves no gap.
fn settle(data: &Features, grouping: Grouping) -> Result<Scored> {
    let mut best = refine(data, grouping)?;
    while best.grouping.sizes.len() > 2
        && let Some([a, b]) = find_blurred(data, &best)?
    {
        best = refine(data, best.grouping.joined(a, b))?;
    }
    Ok(best)
}

/// The two clusters that stand least apart on the line through their means, if one Gaussian there
/// describes their samples better than two do, given the price of their labels and parameters.
fn find_blurred(data: &Features, scored: &Scored) -> Result<Option<[usize; 2]>> {
    let (Grouping { labels, sizes }, distances) = (&scored.grouping, measure_apart(data, scored)?);
    // For each cluster and each other, the sums and squares of its samples' places on that line.
    let mut moments = vec![vec![[0.0; 2]; sizes.len()]; sizes.len()];
    for (distances, &own) in distances.rows().zip(labels) {
        for ([sum, squares], other) in moments[own].iter_mut().zip(distances) {
            let place = other - distances[own];
            (*sum, *squares) = (*sum + place, *squares + place * place);
        }
    }
    let saving = |[a, b]: [usize; 2]| {
        let ([of_a, of_b], len) = ([moments[a][b], moments[b][a]], sizes[a] + sizes[b]);
        let whole = of_a[1] + of_b[1] - (of_a[0] - of_b[0]).powi(2) / len as f64;
        let within = of_a[1] + of_b[1]
            - of_a[0].powi(2) / sizes[a] as f64
            - of_b[0].powi(2) / sizes[b] as f64;
        let kept = (within / whole).max(f64::EPSILON);
        // The view as a whole pays for its first two clusters' parameters.
        let price = ln_binomial(len, sizes[a]) + f64::from(sizes.len() > 2) * (len as f64).ln();
        (-0.5 * kept.ln() - price / len as f64, [a, b])
    };
    let pairs = (0..sizes.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
    let least = pairs.map(saving).min_by(|x, y| x.0.total_cmp(&y.0));
    Ok(least.filter(|least| least.0 < 0.0).map(|least| least.1))
}

fn refine(data: &Features, grouping: Grouping) -> Result<Scored> {
    let mut best = score(data, grouping)?;
    for _ in 0..MAX_ROUNDS {
        let next = reassign(data, &best)?;
        if next == best.grouping {
            break;
        }
        let next = score(data, next)?;
        if next.merit <= best.merit + LEAST_GAIN {
            break;
        }
        best = next;
    }
    Ok(best)
}

/// The distances under Hartigan's correction. Over many features, a sample's pull on its own mean
/// would otherwise hold it where it is.
fn measure_apart(data: &Features, Scored { grouping, explained, .. }: &Scored) -> Result<Table> {
    let mut distances = measure_distances(data, explained)?;
    for (distances, &own) in distances.rows_mut().zip(&grouping.labels) {
        for (g, (distance, &size)) in distances.iter_mut().zip(&grouping.sizes).enumerate() {
            let size = size as f64;
            *distance *= size / if g == own { (size - 1.0).max(0.5) } else { size + 1.0 };
        }
    }
    Ok(distances)
}

/// Gives each sample its cheapest cluster, and dissolves clusters that become too small.
fn reassign(data: &Features, scored: &Scored) -> Result<Grouping> {
    let (grouping, mut costs) = (&scored.grouping, measure_apart(data, scored)?);
    let priors = Vec::from_iter(grouping.sizes.iter().map(|&size| 2.0 * (size as f64).ln()));
    for costs in costs.rows_mut() {
        costs.iter_mut().zip(&priors).for_each(|(cost, prior)| *cost -= prior);
    }
    let mut open: Vec<usize> = (0..grouping.sizes.len()).collect();
    loop {
        let cheapest = |costs: &[f64]| {
            open.iter().fold(open[0], |a, &b| if costs[b] < costs[a] - 1e-9 { b } else { a })
        };
        let labels: Vec<usize> = costs.rows().map(cheapest).collect();
        let size = |g: usize| labels.iter().filter(|&&label| label == g).count();
        let smallest = open.iter().map(|&g| (size(g), g)).min().expect("one cluster stays open");
        if smallest.0 >= data.rules.least_size || open.len() == 1 {
            return Ok(Grouping::new(labels));
        }
        open.retain(|&g| g != smallest.1);
    }
}

/// Each sample's squared distance from each cluster, in the features' own variances.
fn measure_distances(
    data: &Features,
    Explained { means, variances, .. }: &Explained,
) -> Result<Table> {
    let (height, count) = (means.height(), means.width());
    let pulls = Table::from_fn(height, count, |f, g| -2.0 * means[f][g] / variances[f])?;
    let squares = Table::from_fn(height, count, |f, g| -0.5 * pulls[f][g] * means[f][g])?;
    let of_means = match &data.known {
        Some(known) => data.by_sample(known, &squares)?,
        None => {
            let totals = Vec::from_iter((0..count).map(|g| squares.rows().map(|row| row[g]).sum()));
            Table::from_fn(data.n_samples(), count, |_, g| totals[g])?
        }
    };
    let mut of_cells = vec![0.0; data.n_samples()];
    data.rules.simd.enter(
        #[inline(always)]
        || {
            for (cells, variance) in data.values.rows().zip(variances) {
                let weight = variance.recip();
                of_cells.iter_mut().zip(cells).for_each(|(sum, x)| *sum += weight * x * x);
            }
        },
    );
    let mut distances = data.by_sample(&data.values, &pulls)?.plus(of_means);
    for (row, own) in distances.rows_mut().zip(of_cells) {
        row.iter_mut().for_each(|distance| *distance += own);
    }
    Ok(distances)
}

/// Groupings with one cluster cut across its first principal component.
fn list_splits(data: &Features, scored: &Scored, rng: &mut Rng) -> Result<Vec<Grouping>> {
    let (Grouping { labels, sizes }, least) = (&scored.grouping, data.rules.least_size);
    if sizes.len() >= data.rules.max_components {
        return Ok(Vec::new());
    }
    let places = project(data, scored, rng)?;
    let mut cuts = Vec::new();
    for cluster in (0..sizes.len()).filter(|&g| sizes[g] >= 2 * least) {
        let mut sorted: Vec<usize> = (0..labels.len()).filter(|&u| labels[u] == cluster).collect();
        sorted.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
        let values = Vec::from_iter(sorted.iter().map(|&sample| places[sample]));
        let (size, between) = best_cut(&values, least, |_, between| between).unwrap_or_default();
        sorted.truncate(size);
        cuts.push((between, sorted));
    }
    cuts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let apply = |(_, leaving): (f64, Vec<usize>)| {
        let mut labels = labels.clone();
        leaving.into_iter().for_each(|sample| labels[sample] = sizes.len());
        Grouping::new(labels)
    };
    Ok(cuts.into_iter().take(SPLITS_TRIED).map(apply).collect())
}

/// Each sample's place along its cluster's first principal component, centred in the cluster. All
/// the clusters share each product of the power iteration, which an SVD of each could not.
fn project(data: &Features, scored: &Scored, rng: &mut Rng) -> Result<Vec<f64>> {
    let Grouping { labels, sizes } = &scored.grouping;
    let centre = |places: &mut [f64]| {
        let mut sums = vec![0.0; sizes.len()];
        labels.iter().zip(&*places).for_each(|(&g, place)| sums[g] += place);
        labels.iter().zip(places).for_each(|(&g, place)| *place -= sums[g] / sizes[g] as f64);
    };
    let mut places: Vec<f64> = labels.iter().map(|_| rng.random()).collect();
    for _ in 0..POWER_ITERATIONS {
        centre(&mut places);
        let by_cluster = Table::from_fn(labels.len(), sizes.len(), |u, g| {
            f64::from(labels[u] == g) * places[u]
        })?;
        let mut loadings = data.by_feature(&data.values, &by_cluster)?;
        let mut norms = vec![f64::MIN_POSITIVE; sizes.len()];
        for (loadings, variance) in loadings.rows_mut().zip(&scored.explained.variances) {
            for (loading, norm) in loadings.iter_mut().zip(&mut norms) {
                *norm += *loading * *loading / variance;
                *loading /= variance;
            }
        }
        let along = data.by_sample(&data.values, &loadings)?;
        places =
            labels.iter().zip(along.rows()).map(|(&g, row)| row[g] / norms[g].sqrt()).collect();
    }
    centre(&mut places);
    Ok(places)
}

/// The grouping with its two nearest clusters, by Ward's measure, as one.
fn merge_nearest(Scored { grouping, explained, .. }: &Scored) -> Option<Grouping> {
    let sizes = Some(&grouping.sizes).filter(|sizes| sizes.len() > 2)?;
    let weights: Vec<f64> = explained.variances.iter().map(|variance| variance.recip()).collect();
    let loss = |(a, b): (usize, usize)| {
        let squares = Vec::from_iter(explained.means.rows().map(|row| (row[a] - row[b]).powi(2)));
        (
            dot(&squares, &weights) * (sizes[a] * sizes[b]) as f64 / (sizes[a] + sizes[b]) as f64,
            a,
            b,
        )
    };
    let pairs = (0..sizes.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let (_, a, b) = pairs.map(loss).min_by(|x, y| x.0.total_cmp(&y.0))?;
    Some(grouping.joined(a, b))
}
