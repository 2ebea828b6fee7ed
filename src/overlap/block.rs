//! Fits a layer's coefficients, and chooses its pattern, with its members held fixed.

use std::borrow::Cow;

use super::layer::{Layer, Pattern};
use super::loss::Loss;
use super::scene::{Scene, Strip};
use super::tile::{Guess, Sums, Tile};
use crate::Result;
use crate::cells::Axis;
use crate::kernels::lanes::WIDTH;

/// A larger block is read afresh for each pass, so that memory does not follow a layer's area.
const MAX_KEPT_CELLS: usize = 1 << 20;

/// A layer, and the nats that it saves after paying its price.
#[derive(Debug, Clone)]
pub(super) struct Scored {
    pub layer: Layer,
    pub saving: f64,
}

/// The cells of a rectangle, in tiles for each axis.
pub(super) struct Block<'a> {
    scene: &'a Scene<'a>,
    members: [&'a [u32]; 2],
    strips: [Strip<'a>; 2],
    kept: Option<[Vec<Tile>; 2]>,
}

/// The nats by which `layer` shortens the description in `scene`.
pub(super) fn saving(scene: &Scene, layer: &Layer) -> Result<f64> {
    Block::unkept(scene, layer.members()).saving(layer)
}

impl<'a> Block<'a> {
    pub fn new(scene: &'a Scene, members: [&'a [u32]; 2]) -> Result<Self> {
        let mut block = Self::unkept(scene, members);
        if members[0].len().max(WIDTH) * members[1].len().max(WIDTH) <= MAX_KEPT_CELLS {
            let load = |axis: Axis| {
                block.strips[axis].map_tiles(members[axis], |(), _, places| {
                    let mut tile = Tile::default();
                    tile.load(&block.strips[axis], places).map(|()| tile)
                })
            };
            block.kept = Some([load(Axis::Rows)?, load(Axis::Columns)?]);
        }
        Ok(block)
    }

    fn unkept(scene: &'a Scene, members: [&'a [u32]; 2]) -> Self {
        let strips = Axis::BOTH.map(|axis| scene.strip(axis, members[axis.other()]));
        Self { scene, members, strips, kept: None }
    }

    /// The best of `layer`, refitted, and of each of `patterns`, fitted from nothing.
    pub fn best(&self, layer: Option<&Layer>, patterns: &[Pattern]) -> Result<Scored> {
        let mut best = layer.map(|layer| self.polish(layer.clone(), 2)).transpose()?;
        let mut profile = None;
        for &pattern in patterns {
            if layer.is_some_and(|layer| layer.pattern == pattern) {
                continue;
            }
            let members = self.members.map(<[u32]>::to_vec);
            let mut fresh = Layer::flat(members, pattern, self.scene.usual_noise());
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
            let n_passes =
                if pattern.has_slopes || self.scene.data.loss != Loss::Student { 3 } else { 2 };
            let fresh = self.polish(fresh, n_passes)?;
            if best.as_ref().is_none_or(|best| fresh.saving > best.saving) {
                best = Some(fresh);
            }
        }
        Ok(best.expect("there is a layer or a pattern"))
    }

    pub fn polish(&self, mut layer: Layer, n_passes: usize) -> Result<Scored> {
        (0..n_passes).try_for_each(|_| self.refit(&mut layer, true))?;
        layer.normalise();
        Ok(Scored { saving: self.saving(&layer)?, layer })
    }

    fn saving(&self, layer: &Layer) -> Result<f64> {
        let axis = self.longer_axis();
        let gains = self.map(axis, layer, |tile, guess| {
            tile.gains(self.scene, layer, axis, guess).iter().sum::<f64>()
        })?;
        let saving = gains.iter().sum::<f64>() - self.scene.bill(layer).total();
        Ok(if saving.is_finite() { saving } else { f64::MIN })
    }

    /// A Newton step on each side. If `is_robust`, cells far from the layer count for less.
    fn refit(&self, layer: &mut Layer, is_robust: bool) -> Result<()> {
        let (scene, loss, pattern) = (self.scene, self.scene.data.loss, layer.pattern);
        let is_needed = |axis: &Axis| match pattern {
            Pattern::CONSTANT => *axis == self.longer_axis(),
            _ => pattern.n_free(*axis) > 0,
        };
        for axis in Axis::BOTH.into_iter().filter(is_needed) {
            let strictness = [if is_robust { layer.noise.powi(-2) } else { 0.0 }; WIDTH];
            let tiles = self.map(axis, layer, |tile, guess| {
                (tile.sums(scene, layer, axis, guess, &strictness), *guess)
            })?;
            let lift = match pattern.has_shifts {
                [false, false] => lift(tiles.iter().map(|tile| &tile.0), loss, pattern),
                _ => 0.0,
            };
            let (mut strain, mut trust) = (0.0, 0.0);
            for (at, (sums, mut guess)) in tiles.into_iter().enumerate() {
                strain += sums.solve(scene, layer, axis, lift, &mut guess).iter().sum::<f32>();
                trust += sums.trust.iter().sum::<f32>();
                let side = &mut layer.sides[axis];
                let run = at * WIDTH..side.len().min((at + 1) * WIDTH);
                side.shifts[run.clone()].copy_from_slice(&guess.shifts[..run.len()]);
                side.slopes[run.clone()].copy_from_slice(&guess.slopes[..run.len()]);
            }
            layer.level = (layer.level + lift).clamp(-loss.bound(), loss.bound());
            if scene.has_own_noise() {
                let n_free = Axis::BOTH.map(|axis| pattern.n_free(axis) * self.members[axis].len());
                let freedom = (trust - (n_free[0] + n_free[1]) as f32).max(0.25 * trust);
                layer.noise =
                    (strain / freedom).sqrt().max(scene.background.floor(scene.data)).min(1e7);
            }
        }
        Ok(())
    }

    /// The residuals of a row with large ones: a start for the slopes of the columns.
    fn strongest_row(&self, flat: &Layer) -> Result<Vec<f32>> {
        let (scene, strictness) = (self.scene, [flat.noise.powi(-2); WIDTH]);
        let strains = self.map(Axis::Rows, flat, |tile, guess| {
            let sums = tile.sums(scene, flat, Axis::Rows, guess, &strictness);
            if scene.data.loss == Loss::Student { sums.strain } else { sums.force.map(f32::abs) }
        })?;
        let rows = strains.as_flattened().iter().zip(self.members[0]);
        let (_, &row) = rows.max_by(|a, b| a.0.total_cmp(b.0)).expect("a block has rows");
        let mut tile = Tile::default();
        tile.load(&self.strips[Axis::Rows], &[row])?;
        Ok(tile.residuals(scene.data.loss, 0).collect())
    }

    fn longer_axis(&self) -> Axis {
        if self.members[0].len() >= self.members[1].len() { Axis::Rows } else { Axis::Columns }
    }

    /// What `part` makes of each tile of `axis`, with the coefficients of its lanes.
    fn map<T: Send>(
        &self,
        axis: Axis,
        layer: &Layer,
        part: impl Fn(&Tile, &Guess) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (strip, side) = (&self.strips[axis], &layer.sides[axis]);
        strip.map_tiles(self.members[axis], |scratch: &mut Tile, first, places| {
            let mut guess = Guess { shifts: [0.0; WIDTH], slopes: [0.0; WIDTH] };
            guess.shifts[..places.len()].copy_from_slice(&side.shifts[first..][..places.len()]);
            guess.slopes[..places.len()].copy_from_slice(&side.slopes[first..][..places.len()]);
            Ok(match &self.kept {
                Some(kept) => part(&kept[axis][first / WIDTH], &guess),
                None => part(scratch.load(strip, places).map(|()| scratch)?, &guess),
            })
        })
    }
}

/// The step in the level, given that each lane's slope will follow it.
fn lift<'a>(tiles: impl Iterator<Item = &'a Sums>, loss: Loss, pattern: Pattern) -> f32 {
    let (mut force, mut weight) = (0.0, loss.inertia());
    for sums in tiles {
        for k in 0..WIDTH {
            // The slack keeps the level still where equal slopes could stand in for it.
            let follows = sums.weight_v[k] / (1.01 * sums.weight_vv[k] + loss.inertia());
            let follows = if pattern.has_slopes { follows } else { 0.0 };
            force += sums.force[k] - follows * sums.force_v[k];
            weight += sums.weight[k] - follows * sums.weight_v[k];
        }
    }
    loss.damp(force / weight)
}
