//! Seeds for modules: the trends, rotated so that each loads on few columns (Rohe and Zeng 2023).

use crate::matrix::product;
use crate::numeric::varimax::varimax;
use crate::overlap::model::factor::Seed;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;

pub(crate) fn seeds(low_rank: &LowRank) -> Result<Vec<Seed>> {
    let (svd, control) = (&low_rank.svd, low_rank.matrix.working.control);
    let emphasis = |value: &f32| (value / svd.values[0]).powf(TUNING.loading_power);
    let emphases: Vec<f32> = svd.values.iter().map(emphasis).collect();
    let loadings = svd.vectors[1].scaled_columns(&emphases)?;
    let mut rotation = varimax(&loadings, TUNING.n_rotations, control)?;
    let weights = product(loadings.view(), rotation.view(), control)?;
    rotation.divide_rows(&emphases);
    let seed = |at: usize| {
        let (direction, weights) = (rotation.column(at)?, Some(weights.column(at)?));
        Ok(Seed { direction, threshold: None, weights, is_partial: true })
    };
    (0..svd.rank()).map(seed).collect()
}
