//! Gives factors their memberships and effects, and states their model in the user's units.

use rayon::prelude::*;

use super::finding::{Finding, complete};
use crate::matrix::{Axis, Table, Table32, dot};
use crate::numeric::svd::Operator;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::factor::Factor;
use crate::overlap::model::layer::{Layer, Pattern};
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::model::working::Working;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

/// How a factor's activity gives a row's log odds: `(activity − threshold) · precision`.
#[derive(Debug, Clone, Copy)]
pub struct Discriminant {
    /// The activity of a row that is as likely a member as not.
    pub threshold: f64,
    /// One over the variance of the activities within the members and within the others.
    pub precision: f64,
}

/// Reports `factors`, each with its saving, by the first of the `patterns` that can state them.
pub(crate) fn report(
    low_rank: &LowRank,
    design: &Table,
    factors: Vec<(Factor, f64)>,
    patterns: &[Pattern],
) -> Result<(Vec<Finding>, Vec<Discriminant>)> {
    let (working, column_weights) = (low_rank.matrix.working, &low_rank.matrix.weights[1]);
    let describe = |(factor, saving): (Factor, f64)| {
        let Factor { mut activities, mut weights, members, threshold, .. } = factor;
        let (n_rows, n_members) = (activities.len() as f32, members[0].len() as f32);
        let on = members[0].iter().map(|&row| activities[row as usize]).sum::<f32>() / n_members;
        let off = (activities.iter().sum::<f32>() - on * n_members) / (n_rows - n_members);
        let balance = n_members * (n_rows - n_members) / n_rows;
        let odds = factor.separation / (1.0 - factor.separation).max(f64::from(f32::EPSILON));
        let (gap, precision) = (on - off, odds * f64::from(n_rows / balance));
        let of_rows = activities.iter().map(|x| f64::from((x - threshold) / gap) * precision);
        let of_rows = collect(of_rows)?;
        activities.iter_mut().for_each(|activity| *activity = (*activity - off) / gap);
        let discriminant =
            Discriminant { threshold: f64::from((threshold - off) / gap), precision };

        let excess = |weight: &f32| 0.5 * f64::from(weight * weight - factor.least_weight.powi(2));
        let mut of_columns = collect(weights.iter().map(|weight| -excess(weight).abs()))?;
        for column in members[1].iter().map(|&column| column as usize) {
            of_columns[column] = of_columns[column].abs().max(f64::from(f32::EPSILON));
        }
        weights.iter_mut().for_each(|weight| *weight /= balance.sqrt());
        let loadings = low_rank.svd.vectors[1].times(&factor.direction)?;
        let projection = loadings.iter().zip(column_weights).map(|(v, w)| f64::from(v * w / gap));
        let finding = Finding {
            layer: Layer::flat(members, Pattern::CONSTANT, 1.0),
            saving,
            evidence: [of_rows, of_columns],
            differences: Vec::new(),
            activities,
            weights,
            projection: collect(projection)?,
            baseline: Vec::new(),
        };
        Ok((finding, discriminant))
    };
    let (mut findings, discriminants): (Vec<_>, Vec<_>) =
        factors.into_par_iter().map(describe).collect::<Result<_>>()?;
    complete(&mut findings, working, design)?;
    for finding in &mut findings {
        state_effects(finding, working, patterns);
    }
    Ok((findings, discriminants))
}

/// Gives a factor's layer each column's difference on the link scale, or their mean if none of the
/// `patterns` lets columns differ.
fn state_effects(finding: &mut Finding, working: &Working, patterns: &[Pattern]) {
    let Layer { pattern, level, sides: [rows, columns], .. } = &mut finding.layer;
    let (n_members, n_others) = (rows.len(), working.depths.len() - rows.len());
    let effect = |(&column, difference): (&u32, &f64)| {
        let share = n_members as f64 / (n_members + n_others) as f64;
        let others = working.scale.means[column as usize] - share * difference;
        (working.scale.kind.link(others + difference, n_members)
            - working.scale.kind.link(others, n_others)) as f32
    };
    let effects: Vec<f32> = columns.members.iter().zip(&finding.differences).map(effect).collect();
    let by_column = patterns.iter().find(|pattern| pattern.n_free(Axis::Columns) > 0);
    *pattern = *by_column.unwrap_or(&patterns[0]);
    if pattern.has_shifts[Axis::Columns] {
        columns.shifts = effects;
    } else if pattern.has_slopes {
        rows.slopes.fill(1.0);
        columns.slopes = effects;
    } else {
        *level = effects.iter().sum::<f32>() / effects.len() as f32;
    }
}

/// A model of a matrix by factors and their echoes.
#[derive(Debug, Clone)]
pub struct Factors {
    /// One for each finding.
    pub discriminants: Vec<Discriminant>,
    /// How deeply each row was sampled.
    pub depths: Vec<f64>,
    /// What each row, and each column, adds on the link scale.
    pub offsets: [Vec<f64>; 2],
    /// The noise of a cell on the working scale is one over the product of its fibers' weights.
    pub weights: [Vec<f64>; 2],
    /// On the working scale, a cell is its column's mean plus the product of its fibers' terms.
    pub terms: [Table; 2],
}

impl Factors {
    pub(crate) fn new(
        low_rank: &LowRank,
        design: &Table,
        discriminants: Vec<Discriminant>,
    ) -> Result<Self> {
        let (matrix, working, rank) = (&low_rank.matrix, low_rank.matrix.working, low_rank.rank());
        let ([n_rows, n_columns], kind) = (working.shape(), working.scale.kind);
        let [row_weights, column_weights] = &matrix.weights;
        let length = dot(column_weights, column_weights).max(f32::MIN_POSITIVE);
        let shares = Table32::from_fn(n_columns, 1, |j, _| column_weights[j].powi(2) / length)?;
        let row_means = working.times(Axis::Rows, &shares)?;
        let basis = Table32::from_fn(n_rows, design.width(), |i, k| design[i][k] as f32)?;
        let of_rows =
            |i: usize, k: usize| if k < rank { low_rank.scores[i][k] } else { row_means[i][0] };
        let mut scores = Table32::par_from_fn(n_rows, rank + 1, of_rows)?;
        scores.project_out(&basis, working.control)?;
        let effects = working.times(Axis::Columns, &basis)?;

        // After the trends come the row's offset and its covariates. The constant is in the means.
        let width = rank + design.width();
        let left = Table::par_from_fn(n_rows, width, |i, k| match k <= rank {
            true => f64::from(scores[i][k]),
            false => design[i][k - rank],
        })?;
        let right = Table::par_from_fn(n_columns, width, |j, k| {
            let term = match k.cmp(&rank) {
                _ if column_weights[j] == 0.0 => 0.0,
                std::cmp::Ordering::Less => low_rank.svd.vectors[1][j][k] / column_weights[j],
                std::cmp::Ordering::Equal => 1.0,
                std::cmp::Ordering::Greater => effects[j][k - rank],
            };
            working.scale.unit * f64::from(term)
        })?;
        let level = working.scale.means.iter().sum::<f64>() / n_columns as f64;
        let offset = |mean: f64, n_cells| kind.link(mean, n_cells) - kind.link(level, n_cells);
        let mut row_offsets = zeros(n_rows)?;
        for (i, (own, depth)) in row_offsets.iter_mut().zip(working.depths).enumerate() {
            *own = depth.ln() + offset(level + working.scale.unit * left[i][rank], n_columns);
        }
        let per_noise = (working.scale.unit * f64::from(low_rank.noise).sqrt()).recip();
        Ok(Self {
            discriminants,
            depths: collect(working.depths.iter().copied())?,
            offsets: [
                row_offsets,
                collect(working.scale.means.iter().map(|&mean| offset(mean, n_rows)))?,
            ],
            weights: [
                collect(row_weights.iter().copied().map(f64::from))?,
                collect(column_weights.iter().map(|&weight| f64::from(weight) * per_noise))?,
            ],
            terms: [left, right],
        })
    }
}
