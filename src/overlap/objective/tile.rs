//! The cells that a few candidate members of a layer would bring to it, and what they save.

use super::length::{CellCode, accumulate};
use crate::kernels::lanes::{Lanes, WIDTH, lanes};
use crate::matrix::Axis;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::likelihood::student::PEAK_COST;
use crate::overlap::model::layer::Layer;
use crate::overlap::model::view::{Overlap, Strip, View};
use crate::runtime::Result;

/// The cells of one member of the other side.
pub(crate) struct Fiber {
    pub x: Lanes,
    /// The value to which the layer would add.
    pub base: Lanes,
    /// One over the square of the fibers' scales, or 0 where a cell is missing or hidden.
    pub weight: Lanes,
}

/// A lane for each of up to [`WIDTH`] members of one side, and a fiber for each of the other.
#[derive(Default)]
pub(crate) struct Tile {
    pub fibers: Vec<Fiber>,
    /// What each lane's cells cost without the layer.
    rest: [f64; WIDTH],
    pub n_known: Lanes,
}

/// The coefficients of a tile's lanes.
#[derive(Clone, Copy)]
pub(crate) struct Coefficients {
    pub shifts: Lanes,
    pub slopes: Lanes,
}

impl Tile {
    pub fn load(&mut self, strip: &Strip, places: &[u32]) -> Result<()> {
        self.fibers.clear();
        self.fibers.try_reserve(strip.fibers.len())?;
        let (view, code) = (strip.view, CellCode::new(strip.view));
        view.data.simd.enter(
            #[inline(always)]
            || {
                let (mut rest, mut n_known) = ([0.0; WIDTH], [0.0; WIDTH]);
                strip.scan_inline(
                    places,
                    #[inline(always)]
                    |_, cells| {
                        accumulate(&mut rest, &code.cost(cells));
                        let weight = lanes!(|k| cells.inverse_scales[k] * cells.inverse_scales[k]);
                        n_known = lanes!(|k| n_known[k] + if weight[k] > 0.0 { 1.0 } else { 0.0 });
                        let base =
                            if view.overlap == Overlap::Add { cells.model() } else { cells.base };
                        self.fibers.push(Fiber { x: cells.x, base, weight });
                    },
                );
                (self.rest, self.n_known) = (rest, n_known);
            },
        );
        Ok(())
    }

    /// The nats that each lane's cells save by following `layer`.
    pub fn gains(
        &self,
        view: &View,
        layer: &Layer,
        axis: Axis,
        own: &Coefficients,
    ) -> [f64; WIDTH] {
        let across = &layer.sides[axis.other()];
        let (precision, density) = (layer.noise.powi(-2), &view.background.density);
        let (has_own_noise, kind) = (view.has_own_noise(), view.data.frame.kind);
        let costs = view.data.simd.enter(
            #[inline(always)]
            || {
                let mut costs = [0.0; WIDTH];
                for (at, fiber) in self.fibers.iter().enumerate() {
                    let model =
                        fiber.model(own, layer.level + across.shifts[at], across.slopes[at]);
                    let cost = if has_own_noise || !kind.has_free_noise() {
                        kind.cost(&fiber.x, &model, &lanes!(|k| fiber.weight[k] * precision))
                    } else {
                        density.cost(&lanes!(|k| (fiber.x[k] - model[k]) * fiber.weight[k].sqrt()))
                    };
                    accumulate(
                        &mut costs,
                        &lanes!(|k| if fiber.weight[k] > 0.0 { cost[k] } else { 0.0 }),
                    );
                }
                costs
            },
        );
        let at_peak = if has_own_noise { PEAK_COST + layer.noise.ln() } else { 0.0 };
        let per_cell = f64::from(at_peak + super::price::cell_price(kind));
        std::array::from_fn(|k| self.rest[k] - costs[k] - per_cell * f64::from(self.n_known[k]))
    }
}

impl Fiber {
    #[inline(always)]
    pub fn model(&self, own: &Coefficients, shift: f32, slope: f32) -> Lanes {
        lanes!(|k| self.base[k] + shift + own.shifts[k] + slope * own.slopes[k])
    }
}
