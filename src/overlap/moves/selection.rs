//! Adopts the factors that pay, given those before them, and ranks them.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::matrix::{Axis, Table32, dot, product};
use crate::overlap::model::factor::Factor;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::objective::factors::{
    Likeness, are_copies, echo_saving, empty_length, merit, priority, saving,
};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;

pub(crate) struct Selection {
    /// In the order of adoption, each with the nats that it saved.
    pub factors: Vec<(Factor, f64)>,
    /// Their positions, best first.
    pub ranking: Vec<usize>,
    /// The description length in nats: at the start, after each factor, and with the echoes.
    pub history: Vec<f64>,
}

/// The best `limit` of the `candidates`.
pub(crate) fn select(
    low_rank: &LowRank,
    mut candidates: Vec<Factor>,
    limit: usize,
) -> Result<Selection> {
    candidates.retain(|factor| saving(factor, &factor.differences) > 0.0);
    candidates.sort_by(|a, b| priority(b).total_cmp(&priority(a)));
    let (mut adopted, mut echoes) = adopt(low_rank, &candidates, 0..candidates.len())?;
    let mut ranking = rank(&candidates, &adopted);
    if ranking.len() > limit {
        ranking.truncate(limit);
        let turns = (0..candidates.len()).filter(|at| ranking.contains(at));
        (adopted, echoes) = adopt(low_rank, &candidates, turns)?;
    }
    let mut history = vec![empty_length(low_rank)];
    for saving in adopted.values().chain([&echoes]) {
        history.push(history[history.len() - 1] - saving);
    }
    let position = |at: &usize| adopted.keys().position(|other| other == at);
    let ranking = ranking.iter().filter_map(position).collect();
    let with_saving = |(at, factor)| Some((factor, *adopted.get(&at)?));
    let factors = candidates.into_iter().enumerate().filter_map(with_saving).collect();
    Ok(Selection { factors, ranking, history })
}

/// The nats that some of the candidates saved, by their positions.
type Savings = BTreeMap<usize, f64>;

/// One column's least-squares fit by the adopted factors that have it, by Gram-Schmidt.
#[derive(Default)]
struct ColumnFit {
    factors: Vec<usize>,
    /// Orthonormal vectors, each as its coefficients on the contrasts of the factors up to its own.
    basis: Vec<Vec<f32>>,
    /// The column's product with each.
    coordinates: Vec<f32>,
}

impl ColumnFit {
    /// The next vector and coordinate, for a contrast with these `cosines` to all the others and
    /// this `difference`. Both are zero if the earlier factors span it.
    fn next(&self, cosines: &[f32], difference: f32) -> (Vec<f32>, f32) {
        let cosines: Vec<f32> = self.factors.iter().map(|&other| cosines[other]).collect();
        let overlaps: Vec<f32> = self.basis.iter().map(|v| dot(v, &cosines[..v.len()])).collect();
        let left = 1.0 - dot(&overlaps, &overlaps);
        let scale = if left > TUNING.finest_background { left.sqrt().recip() } else { 0.0 };
        let mut vector = vec![0.0; cosines.len()];
        for (earlier, overlap) in self.basis.iter().zip(&overlaps) {
            vector.iter_mut().zip(earlier).for_each(|(x, y)| *x -= scale * overlap * y);
        }
        vector.push(scale);
        (vector, scale * (difference - dot(&overlaps, &self.coordinates)))
    }
}

/// The `candidates` that pay when their `turns` come, and what the echoes then save.
fn adopt(
    low_rank: &LowRank,
    candidates: &[Factor],
    turns: impl Iterator<Item = usize>,
) -> Result<(Savings, f64)> {
    let control = low_rank.matrix.working.control;
    let contrasts: Vec<&[f32]> = candidates.iter().map(|factor| &factor.contrast[..]).collect();
    let contrasts = Table32::from_columns(low_rank.len(Axis::Rows), &contrasts)?;
    let cosines = product(contrasts.view().transpose(), contrasts.view(), control)?;
    let (mut fits, unfitted) = (HashMap::<u32, ColumnFit>::new(), ColumnFit::default());
    let mut adopted = Savings::new();
    for (at, factor) in turns.map(|at| (at, &candidates[at])) {
        control.check()?;
        let step = |(column, &difference)| {
            fits.get(column).unwrap_or(&unfitted).next(&cosines[at], difference)
        };
        let (vectors, left): (Vec<_>, Vec<_>) =
            factor.members[1].iter().zip(&factor.differences).map(step).unzip();
        let (saving, whole) = (saving(factor, &left), &factor.differences);
        if saving <= 0.0
            || dot(&left, &left) <= TUNING.new_share * dot(whole, whole)
            || adopted.keys().any(|&other| are_copies(factor, &candidates[other]))
        {
            continue;
        }
        for ((&column, vector), coordinate) in factor.members[1].iter().zip(vectors).zip(left) {
            let fit = fits.entry(column).or_default();
            fit.factors.push(at);
            fit.basis.push(vector);
            fit.coordinates.push(coordinate);
        }
        adopted.insert(at, saving);
    }

    let svd = &low_rank.svd;
    let on_trends = product(contrasts.view().transpose(), svd.vectors[0].view(), control)?;
    let in_errors: Vec<f32> = svd.values.iter().map(|s| s / low_rank.noise.sqrt()).collect();
    let mut echoes = svd.vectors[1].scaled_columns(&in_errors)?;
    for (&column, fit) in &fits {
        for (vector, coordinate) in fit.basis.iter().zip(&fit.coordinates) {
            for (&factor, coefficient) in fit.factors.iter().zip(vector) {
                let terms = echoes[column as usize].iter_mut().zip(&on_trends[factor]);
                terms.for_each(|(echo, share)| *echo -= coordinate * coefficient * share);
            }
        }
    }
    let energy = |trend: usize| echoes.rows().map(|row| f64::from(row[trend]).powi(2)).sum();
    let shape = Axis::BOTH.map(|axis| low_rank.len(axis));
    Ok((adopted, (0..svd.rank()).map(|trend| echo_saving(energy(trend), shape)).sum()))
}

/// Each next factor has the most merit, discounted for its likeness to those before it.
fn rank(candidates: &[Factor], adopted: &Savings) -> Vec<usize> {
    let entry = |&at: &usize| (at, merit(&candidates[at]), [1.0; 2]);
    let (mut waiting, mut ranking) = (adopted.keys().map(entry).collect::<Vec<_>>(), Vec::new());
    let worth = |(_, merit, [rows, cells]): &(usize, f64, [f64; 2])| merit * rows * cells;
    while let Some(best) =
        (0..waiting.len()).max_by(|&a, &b| worth(&waiting[a]).total_cmp(&worth(&waiting[b])))
    {
        let (listed, ..) = waiting.remove(best);
        ranking.push(listed);
        waiting.par_iter_mut().for_each(|(at, _, novelty)| {
            let beside = Likeness::new(&candidates[*at], &candidates[listed]).novelty();
            novelty.iter_mut().zip(beside).for_each(|(least, own)| *least = least.min(own));
        });
    }
    ranking
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::refit::factors::grow;
    use crate::overlap::seeds::rotation;
    use crate::overlap::testing::{low_rank, rectangle, working};
    use crate::testing::normal;

    #[test]
    fn copies_are_dropped_and_a_limit_keeps_the_best() {
        let block = |i, j, at| f64::from(i / 15 == at && j / 20 == at);
        let cell = |i, j, rng: &mut _| normal(rng) + 8.0 * block(i, j, 0) + 5.0 * block(i, j, 1);
        let working = working([80, 300], cell);
        let low_rank = low_rank(&working);
        let members = |limit| {
            let twice = (0..2).flat_map(|_| rotation::seeds(&low_rank).unwrap()).collect();
            let found = select(&low_rank, grow(&low_rank, twice).unwrap(), limit).unwrap();
            assert!(found.history.is_sorted_by(|a, b| a >= b));
            found.ranking.iter().map(|&at| found.factors[at].0.members.clone()).collect::<Vec<_>>()
        };
        assert_eq!(members(9), [rectangle(0..15, 0..20), rectangle(15..30, 20..40)]);
        assert_eq!(members(1), [rectangle(0..15, 0..20)]);
    }
}
