//! What the cells cost given the model, and the whole length.

use super::price::{LayerPrice, background_price, cell_price, entry_price};
use crate::kernels::lanes::{Lanes, WIDTH, at_least, at_most, gather, lanes, ln};
use crate::matrix::Axis;
use crate::overlap::likelihood::student::PEAK_COST;
use crate::overlap::likelihood::{Likelihood, student};
use crate::overlap::model::data::Data;
use crate::overlap::model::ties::{Counts, Ties};
use crate::overlap::model::view::{Segment, Strip, View};
use crate::runtime::Result;

/// The fibers' common values, or none if their shares differ too little to be worth stating.
pub(crate) fn ties_that_pay(data: &Data) -> Result<[Vec<Ties>; 2]> {
    if !data.frame.has_ties() {
        return Ok(Default::default());
    }
    let (rows, columns) = (Counts::new(data, Axis::Rows)?, Counts::new(data, Axis::Columns)?);
    if rows.heterogeneity().max(columns.heterogeneity()) < entry_price(data.shape()) {
        return Ok(Default::default());
    }
    Ok([rows.to_ties()?, columns.to_ties()?])
}

/// The code for the cells of a view.
pub(crate) struct CellCode<'a> {
    view: &'a View<'a>,
    /// What a cell costs in the tightest layer, if the background has ties.
    least_cost: Option<f32>,
}

impl<'a> CellCode<'a> {
    pub fn new(view: &'a View) -> Self {
        let least_cost = PEAK_COST + view.background.least_noise(view.data).ln();
        Self { view, least_cost: view.background.has_ties().then_some(least_cost) }
    }

    /// Nats for each cell, less the logarithms of its fibers' scales.
    #[inline(always)]
    pub fn cost(&self, cells: &Segment) -> Lanes {
        let Segment { x, inverse_scales, inverse_layer_noise, tie_share, .. } = cells;
        let model = cells.model();
        let residuals = lanes!(|k| (x[k] - model[k]) * inverse_scales[k]);
        let kind = self.view.data.frame.kind;
        let mut cost = match kind.has_free_noise() {
            true => self.view.background.density.cost(&residuals),
            false => kind.cost(x, &model, &lanes!(|k| inverse_scales[k] * inverse_scales[k])),
        };
        if let Some(least) = self.least_cost {
            // So no layer gains more on a tied cell than the rarity of its value in its fibers.
            // A fiber's large scale does not make its ties dearer.
            let share = lanes!(|k| tie_share[k] / at_most(inverse_scales[k], 1.0));
            let cap = lanes!(|k| least - ln(at_least(share[k], f32::MIN_POSITIVE)));
            let capped = lanes!(|k| at_most(cost[k], cap[k]));
            cost = lanes!(|k| if inverse_layer_noise[k] > 0.0 { cost[k] } else { capped[k] });
        }
        if self.view.has_own_noise() && cells.is_covered {
            let scaled = lanes!(|k| residuals[k] * inverse_layer_noise[k]);
            let own =
                lanes!(|k| PEAK_COST + cells.log_noise[k] + student::cost(scaled[k] * scaled[k]));
            cost = lanes!(|k| if inverse_layer_noise[k] > 0.0 { own[k] } else { cost[k] });
        }
        let cell_price = cell_price(kind);
        let cost =
            lanes!(|k| cost[k] + if inverse_layer_noise[k] > 0.0 { cell_price } else { 0.0 });
        lanes!(|k| if inverse_scales[k] > 0.0 { cost[k] } else { 0.0 })
    }
}

#[inline(always)]
pub(crate) fn accumulate(sums: &mut [f64; WIDTH], terms: &Lanes) {
    for k in 0..WIDTH {
        sums[k] += f64::from(terms[k]);
    }
}

/// The whole description length, in nats, worked out afresh.
pub(crate) fn total_length(view: &View) -> Result<f64> {
    let (axis, code) = (view.data.longer_axis(), CellCode::new(view));
    let log_scales = view.background.margins.each_ref().map(|margin| &margin.log_scales);
    let per_scale = f32::from(view.data.frame.kind.has_free_noise());
    let of_tile = |strip: &Strip, places: &[u32]| {
        let mut sums = [0.0; WIDTH];
        let own = gather(log_scales[axis], places, 0.0);
        strip.scan(
            places,
            #[inline(always)]
            |fiber, cells| {
                let (cost, across) = (code.cost(cells), log_scales[axis.other()][fiber]);
                let scaled = lanes!(|k| cost[k] + per_scale * (own[k] + across));
                accumulate(
                    &mut sums,
                    &lanes!(|k| if cells.inverse_scales[k] > 0.0 { scaled[k] } else { 0.0 }),
                );
            },
        );
        sums.iter().sum::<f64>()
    };
    let part = |strip: &Strip, places: &[u32]| -> f64 {
        places.chunks(WIDTH).map(|places| of_tile(strip, places)).sum()
    };
    let cells = view.reduce(axis, &view.data.all_fibers[axis.other()], part, |a, b| a + b)?;
    let layers: f64 = view.layers.iter().map(|layer| LayerPrice::new(view, layer).total()).sum();
    Ok(cells + layers + background_price(view.background))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::overlap::model::layer::Pattern;
    use crate::overlap::model::view::Overlap;
    use crate::overlap::objective::submatrix::saving;
    use crate::overlap::testing::{matrix, model, planted, rectangle};
    use crate::testing::normal;

    #[test]
    fn a_layer_saves_the_difference_of_two_whole_lengths() {
        let data = planted(&[(0..20, 0..15, 3.0), (10..30, 10..25, -4.0)]);
        for overlap in [Overlap::Add, Overlap::Replace] {
            let model = model(
                &data,
                overlap,
                Pattern::ADDITIVE,
                &[rectangle(0..20, 0..15), rectangle(10..30, 10..25)],
            );
            for (at, layer) in model.layers.iter().enumerate() {
                let others = model.view().without(at);
                let difference = total_length(&others.at_end(true)).unwrap() - model.length();
                assert!((saving(&others, layer).unwrap() - difference).abs() < 0.01);
            }
        }
    }

    #[test]
    fn ties_are_stated_only_if_fibers_differ_in_them() {
        let even = matrix([40, 40], |_, _, rng| f64::from(rng.random_range(0..5u8)));
        let uneven = matrix([40, 40], |_, j, rng| (normal(rng) + f64::from(j % 3)).max(1.0));
        assert!(ties_that_pay(&even).unwrap()[1].is_empty());
        assert_eq!(ties_that_pay(&uneven).unwrap()[1][0].shares.len(), 40);
    }

    #[test]
    fn a_layer_gains_nothing_on_columns_that_lie_at_a_floor() {
        let data =
            matrix([80, 60], |_, j, rng| if j < 15 { 0.0 } else { (normal(rng) + 2.0).max(0.0) });
        let mut model =
            model(&data, Overlap::Replace, Pattern::CONSTANT, &[rectangle(0..40, 0..15)]);
        assert!(model.savings().unwrap()[0] < 0.0);
        model.background.margins.iter_mut().for_each(|margin| margin.ties.clear());
        assert!(model.savings().unwrap()[0] > 100.0);
    }
}
