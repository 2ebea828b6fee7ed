//! Fits a layer's coefficients, and chooses its pattern, with its members held fixed.

use std::borrow::Cow;

use super::newton::Sums;
use crate::kernels::lanes::WIDTH;
use crate::matrix::Axis;
use crate::overlap::likelihood::{Kind, Likelihood, MAX_VALUE};
use crate::overlap::model::layer::{Layer, Pattern};
use crate::overlap::objective::submatrix::{Scored, Submatrix};
use crate::overlap::objective::tile::Tile;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;

impl Submatrix<'_> {
    /// The best of `layer`, refitted, and of each of `patterns`, fitted from nothing.
    pub fn best(&self, layer: Option<&Layer>, patterns: &[Pattern]) -> Result<Scored> {
        let mut best = layer.map(|layer| self.converge(layer.clone())).transpose()?;
        let mut profile = None;
        for &pattern in patterns {
            if layer.is_some_and(|layer| layer.pattern == pattern) {
                continue;
            }
            let members = self.members.map(<[u32]>::to_vec);
            let mut fresh = Layer::flat(members, pattern, self.view.usual_noise());
            if pattern.has_slopes {
                let profile = match (layer, &mut profile) {
                    (Some(layer), _) if layer.pattern.has_slopes => {
                        Cow::from(&layer.sides[1].slopes)
                    }
                    (_, Some(profile)) => Cow::from(&*profile),
                    (_, empty) => Cow::from(&*empty.insert(self.strongest_row(&fresh)?)),
                };
                fresh.sides[1].slopes = profile.into_owned();
                fresh.normalise();
            }
            self.refit(&mut fresh, false)?;
            if pattern.has_slopes || !self.view.data.frame.kind.has_free_noise() {
                self.refit(&mut fresh, true)?;
            }
            let fresh = self.converge(fresh)?;
            if best.as_ref().is_none_or(|best| fresh.saving > best.saving) {
                best = Some(fresh);
            }
        }
        Ok(best.expect("there is a layer or a pattern"))
    }

    fn converge(&self, mut layer: Layer) -> Result<Scored> {
        (0..TUNING.n_newton_steps).try_for_each(|_| self.refit(&mut layer, true))?;
        layer.normalise();
        Ok(Scored { saving: self.saving(&layer)?, layer })
    }

    /// A Newton step on each side. If `is_robust`, cells far from the layer count for less.
    fn refit(&self, layer: &mut Layer, is_robust: bool) -> Result<()> {
        let (view, pattern, kind) = (self.view, layer.pattern, self.view.data.frame.kind);
        let is_needed = |axis: &Axis| match pattern {
            Pattern::CONSTANT => *axis == self.longer_axis(),
            _ => pattern.n_free(*axis) > 0,
        };
        for axis in Axis::BOTH.into_iter().filter(is_needed) {
            let precision = [if is_robust { layer.noise.powi(-2) } else { 0.0 }; WIDTH];
            let tiles = self.map(axis, layer, |tile, own| {
                (Sums::new(tile, view, layer, axis, own, &precision), *own)
            })?;
            let level_step = match pattern.has_shifts {
                [false, false] => level_step(tiles.iter().map(|tile| &tile.0), pattern, kind),
                _ => 0.0,
            };
            let (mut squares, mut inliers) = (0.0, 0.0);
            for (at, (sums, mut own)) in tiles.into_iter().enumerate() {
                squares += sums.solve(view, layer, axis, level_step, &mut own).iter().sum::<f32>();
                inliers += sums.inliers.iter().sum::<f32>();
                let side = &mut layer.sides[axis];
                let run = at * WIDTH..side.len().min((at + 1) * WIDTH);
                side.shifts[run.clone()].copy_from_slice(&own.shifts[..run.len()]);
                side.slopes[run.clone()].copy_from_slice(&own.slopes[..run.len()]);
            }
            layer.level = (layer.level + level_step).clamp(-kind.bound(), kind.bound());
            if view.has_own_noise() {
                let n_free = Axis::BOTH.map(|axis| pattern.n_free(axis) * self.members[axis].len());
                let freedom =
                    (inliers - (n_free[0] + n_free[1]) as f32).max(TUNING.least_freedom * inliers);
                layer.noise = (squares / freedom)
                    .sqrt()
                    .max(view.background.least_noise(view.data))
                    .min(MAX_VALUE);
            }
        }
        Ok(())
    }

    /// The residuals of a row with large ones: a start for the slopes of the columns.
    fn strongest_row(&self, flat: &Layer) -> Result<Vec<f32>> {
        let (view, precision) = (self.view, [flat.noise.powi(-2); WIDTH]);
        let kind = view.data.frame.kind;
        let squares = self.map(Axis::Rows, flat, |tile, own| {
            let sums = Sums::new(tile, view, flat, Axis::Rows, own, &precision);
            if kind.has_free_noise() { sums.squares } else { sums.gradient.map(f32::abs) }
        })?;
        let rows = squares.as_flattened().iter().zip(self.members[0]);
        let (_, &row) = rows.max_by(|a, b| a.0.total_cmp(b.0)).expect("a block has rows");
        let mut tile = Tile::default();
        tile.load(&self.strips[Axis::Rows], &[row])?;
        Ok(tile
            .fibers
            .iter()
            .map(|fiber| {
                let terms = kind.reweight(&fiber.x, &fiber.base, &fiber.weight, &[0.0; WIDTH]);
                terms.gradient[0] / (terms.weight[0] + kind.ridge())
            })
            .collect())
    }
}

/// The step in the level, given that each lane's slope will follow it.
fn level_step<'a>(tiles: impl Iterator<Item = &'a Sums>, pattern: Pattern, kind: Kind) -> f32 {
    let (mut gradient, mut weight) = (0.0, kind.ridge());
    for sums in tiles {
        for k in 0..WIDTH {
            // Damping keeps the level still where equal slopes could stand in for it.
            let follows = sums.weight_v[k]
                / ((1.0 + TUNING.slope_damping) * sums.weight_vv[k] + kind.ridge());
            let follows = if pattern.has_slopes { follows } else { 0.0 };
            gradient += sums.gradient[k] - follows * sums.gradient_v[k];
            weight += sums.weight[k] - follows * sums.weight_v[k];
        }
    }
    kind.damp(gradient / weight)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::model::view::Overlap;
    use crate::overlap::testing::{SETTINGS, matrix, model, rectangle};
    use crate::testing::normal;

    #[test]
    fn a_block_gets_its_own_pattern_and_noise_despite_an_outlier() {
        type Effect = fn(f64, f64) -> f64;
        let effects: [(Pattern, Effect); 3] = [
            (Pattern::CONSTANT, |_, _| 2.0),
            (Pattern::ADDITIVE, |a, b| a + b),
            (Pattern::MULTIPLICATIVE, |a, b| 2.0 * a * b),
        ];
        for (pattern, effect) in effects {
            let data = matrix([80, 60], |i, j, rng| match (i, j) {
                (3, 3) => 4.0,
                (..20, ..15) => effect(f64::from(i).sin(), f64::from(j).cos()) + 0.2 * normal(rng),
                _ => normal(rng),
            });
            let (model, [rows, columns]) =
                (model(&data, Overlap::Replace, pattern, &[]), rectangle(0..20, 0..15));
            let view = model.view();
            let best = Submatrix::new(&view, [&rows, &columns])
                .unwrap()
                .best(None, &SETTINGS.patterns)
                .unwrap();
            assert_eq!(best.layer.pattern, pattern);
            assert!((f64::from(best.layer.noise) * data.frame.unit - 0.2).abs() < 0.05);
        }
    }
}
