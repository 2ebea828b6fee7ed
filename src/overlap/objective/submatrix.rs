//! The cells of one layer, and the nats that it saves on them.

use super::price::LayerPrice;
use super::tile::{Coefficients, Tile};
use crate::kernels::lanes::WIDTH;
use crate::matrix::Axis;
use crate::overlap::model::layer::Layer;
use crate::overlap::model::view::{Strip, View};
use crate::runtime::Result;

/// A larger block is read afresh for each pass, so that memory does not follow a layer's area.
const MAX_KEPT_CELLS: usize = 1 << 20;

/// A layer, and the nats that it saves after paying its price.
#[derive(Debug, Clone)]
pub(crate) struct Scored {
    pub layer: Layer,
    pub saving: f64,
}

/// The cells of a rectangle, in tiles for each axis.
pub(crate) struct Submatrix<'a> {
    pub view: &'a View<'a>,
    pub members: [&'a [u32]; 2],
    pub strips: [Strip<'a>; 2],
    kept: Option<[Vec<Tile>; 2]>,
}

/// The nats by which `layer` shortens the description in `view`.
pub(crate) fn saving(view: &View, layer: &Layer) -> Result<f64> {
    Submatrix::unkept(view, layer.members()).saving(layer)
}

impl<'a> Submatrix<'a> {
    pub fn new(view: &'a View, members: [&'a [u32]; 2]) -> Result<Self> {
        let mut submatrix = Self::unkept(view, members);
        if members[0].len().max(WIDTH) * members[1].len().max(WIDTH) <= MAX_KEPT_CELLS {
            let load = |axis: Axis| {
                submatrix.strips[axis].map_tiles(members[axis], |(), _, places| {
                    let mut tile = Tile::default();
                    tile.load(&submatrix.strips[axis], places).map(|()| tile)
                })
            };
            submatrix.kept = Some([load(Axis::Rows)?, load(Axis::Columns)?]);
        }
        Ok(submatrix)
    }

    fn unkept(view: &'a View, members: [&'a [u32]; 2]) -> Self {
        let strips = Axis::BOTH.map(|axis| view.strip(axis, members[axis.other()]));
        Self { view, members, strips, kept: None }
    }

    pub fn saving(&self, layer: &Layer) -> Result<f64> {
        let axis = self.longer_axis();
        let gains = self.map(axis, layer, |tile, own| {
            tile.gains(self.view, layer, axis, own).iter().sum::<f64>()
        })?;
        let saving = gains.iter().sum::<f64>() - LayerPrice::new(self.view, layer).total();
        Ok(if saving.is_finite() { saving } else { f64::MIN })
    }

    pub fn longer_axis(&self) -> Axis {
        if self.members[0].len() >= self.members[1].len() { Axis::Rows } else { Axis::Columns }
    }

    /// What `part` makes of each tile of `axis`, with the coefficients of its lanes.
    pub fn map<T: Send>(
        &self,
        axis: Axis,
        layer: &Layer,
        part: impl Fn(&Tile, &Coefficients) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (strip, side) = (&self.strips[axis], &layer.sides[axis]);
        strip.map_tiles(self.members[axis], |scratch: &mut Tile, first, places| {
            let mut own = Coefficients { shifts: [0.0; WIDTH], slopes: [0.0; WIDTH] };
            own.shifts[..places.len()].copy_from_slice(&side.shifts[first..][..places.len()]);
            own.slopes[..places.len()].copy_from_slice(&side.slopes[first..][..places.len()]);
            Ok(match &self.kept {
                Some(kept) => part(&kept[axis][first / WIDTH], &own),
                None => part(scratch.load(strip, places).map(|()| scratch)?, &own),
            })
        })
    }
}
