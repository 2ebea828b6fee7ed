//! The order of the work: the low-rank term, its factors, and then blocks if there are no echoes.

pub(super) mod descent;
pub(super) mod starts;

use super::likelihood::Likelihood;
use super::model::blocks::Blocks;
use super::model::column_ties::ColumnTies;
use super::model::data::{Data, Frame};
use super::model::low_rank::LowRank;
use super::model::view::Overlap;
use super::moves::selection::{Selection, select};
use super::moves::state::Model;
use super::objective::echoes;
use super::refit::belonging::Belonging;
use super::refit::{belonging, covariates, factors};
use super::seeds::{column_clusters, rotation, row_clusters};
use super::settings::Settings;
use super::tuning::TUNING;
use crate::matrix::{Cells, Summary, Table, dot};
use crate::runtime::Result;
use crate::runtime::rng::Rng;
use descent::Bar;

/// The blocks that a search found, with what it learned of them.
pub(super) struct FoundBlocks {
    pub blocks: Blocks,
    /// The nats that each saves, given the others.
    pub savings: Vec<f64>,
    pub belongings: Vec<[Belonging; 2]>,
    pub history: Vec<f64>,
    pub is_cut_short: bool,
}

pub(super) fn find_factors(
    low_rank: &LowRank,
    settings: &Settings,
    rng: &mut Rng,
) -> Result<Selection> {
    let mut seeds = Vec::new();
    // Factors add up, so none can replace another.
    if low_rank.rank() > 0 && settings.overlap != Some(Overlap::Replace) {
        seeds = rotation::seeds(low_rank)?;
    }
    // One trend has no direction but its own.
    if seeds.len() > 1 {
        let control = low_rank.matrix.working.control;
        let of_clusters = || {
            rayon::join(|| row_clusters::seeds(low_rank, rng), || column_clusters::seeds(low_rank))
        };
        let (of_rows, of_columns) = control.strictly(of_clusters);
        for found in [of_rows, of_columns] {
            seeds.extend(control.unless_late(found)?.into_iter().flatten());
        }
    }
    select(low_rank, factors::grow(low_rank, seeds)?, settings.max_layers)
}

/// The blocks that describe the matrix, grown from its `factors` and from seeds of their own. None
/// if they would leave echoes.
pub(super) fn find_blocks(
    (cells, summary): (Cells, Summary),
    design: &Table,
    low_rank: &LowRank,
    selection: &Selection,
    settings: &Settings,
    rng: &mut Rng,
) -> Result<Option<FoundBlocks>> {
    let (working, is_asked_for) =
        (low_rank.matrix.working, settings.overlap == Some(Overlap::Replace));
    if !(is_asked_for || may_have_blocks(cells, low_rank, design)) {
        return Ok(None);
    }
    let has_many_trends = low_rank.rank() > TUNING.few_trends;
    let seems_to_echo = echoes::departure(low_rank)? > TUNING.plain_echoes;
    if has_many_trends && seems_to_echo && !is_asked_for {
        return Ok(None);
    }
    let read = || {
        let frame = Frame::measure(cells, summary, working.scale.kind);
        let (mut data, mut covariate_effects) = (Data::new(cells, frame, working.control)?, None);
        if design.width() > 1 {
            let effects = covariates::effects(&data, design, working.depths)?;
            data.add_covariates(design, covariate_effects.insert(effects))?;
        }
        Ok((data, covariate_effects))
    };
    let Some((data, covariate_effects)) = working.control.until_late(read)? else {
        return Ok(None);
    };
    let factors: Vec<_> = selection.factors.iter().map(|pair| pair.0.members.clone()).collect();
    let explains = |model: &Model, share: f32| {
        let explained = echoes::explained(low_rank, &model.view(), settings.max_layers)?;
        Ok(is_asked_for || factors.is_empty() || explained >= share)
    };
    let [early, at_last, despite_echoes] = TUNING.explained_shares;
    let meets = |model: &Model, bar| match bar {
        Bar::Promising => explains(model, early),
        Bar::Complete => explains(model, despite_echoes),
    };
    let found = descent::search(&data, settings, &factors, has_many_trends, meets, rng)?;
    let Some((model, is_cut_short)) = found else { return Ok(None) };
    if !explains(&model, if seems_to_echo { despite_echoes } else { at_last })? {
        return Ok(None);
    }
    let (savings, belongings) = (model.savings()?, belonging::of_fitted(&model.view())?);
    let Model { overlap, background, layers, history, .. } = model;
    let blocks = Blocks { frame: data.frame, overlap, background, covariate_effects, layers };
    Ok(Some(FoundBlocks { blocks, savings, belongings, history, is_cut_short }))
}

/// Whether a search that reads every cell is sound, and has time.
fn may_have_blocks(cells: Cells, low_rank: &LowRank, design: &Table) -> bool {
    let working = low_rank.matrix.working;
    let leverage = design.rows().map(|row| dot(&row[1..], &row[1..])).fold(0.0, f64::max);
    working.scale.fullness.iter().any(|&share| share > 0.0)
        && leverage <= TUNING.most_leverage
        && !is_normalised_counts(cells, low_rank)
        && !working.control.is_late()
}

/// Whether the cells are mostly noise, and are fractions that often lie on their column's floor.
/// Such noise has another law in each column, and blocks would earn their price by mending that.
fn is_normalised_counts(cells: Cells, low_rank: &LowRank) -> bool {
    let working = low_rank.matrix.working;
    let [whole, left] =
        [&low_rank.squares, &low_rank.residual_squares].map(|of| of[1].iter().sum::<f32>());
    working.scale.kind.has_free_noise()
        && !working.scale.is_whole
        && 2.0 * left > whole
        && ColumnTies::sample(cells).at_floor >= TUNING.floor_share
}
