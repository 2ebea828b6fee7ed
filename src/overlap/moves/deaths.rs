//! Removes layers that do not pay, or whose work the background does for less.

use super::state::{Model, weakest};
use crate::matrix::Axis;
use crate::overlap::model::layer::Layer;
use crate::overlap::refit::background;
use crate::overlap::refit::background::{Plan, Sample};
use crate::overlap::refit::corrections::Scope;
use crate::runtime::Result;

impl Model<'_> {
    /// Drops the weakest layer, for as long as it does not pay.
    pub fn prune(&mut self) -> Result<()> {
        loop {
            match weakest(self.savings()?.into_iter().enumerate()) {
                Some((at, saving)) if saving < 0.0 => {
                    self.layers.remove(at);
                    self.record(-saving);
                }
                _ => return Ok(()),
            }
        }
    }

    /// Tries offsets and scales in the place of the layers that take in most of their fibers.
    pub fn absorb(&mut self) -> Result<()> {
        let shape = self.data.shape();
        let is_wide = |layer: &Layer| {
            Axis::BOTH.iter().any(|&axis| 2 * layer.sides[axis].len() > shape[axis])
        };
        if self.layers.iter().any(is_wide) {
            let mut rest = self.clone();
            rest.layers.retain(|layer| !is_wide(layer));
            let plan = Plan::afresh(Sample::All, Scope::Any);
            self.prefer(rest.moved_to(background::fit(&rest.view(), plan)?)?);
        }
        Ok(())
    }
}
