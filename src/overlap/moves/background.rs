//! Moves to another background, with the layers refitted on it.

use rayon::prelude::*;

use super::state::Model;
use crate::overlap::model::background::Background;
use crate::overlap::model::view::View;
use crate::overlap::objective::length::total_length;
use crate::overlap::refit::background::{Plan, Sample, fit};
use crate::overlap::refit::corrections::Scope;
use crate::overlap::refit::members::refit;
use crate::runtime::Result;

impl Model<'_> {
    /// Refits the background, and the layers on it.
    pub fn refit_background(&mut self) -> Result<()> {
        for sample in [Sample::Uncovered, Sample::All] {
            if self.try_background(fit(&self.view(), Plan::update(sample))?)?
                || self.layers.is_empty()
            {
                break;
            }
        }
        Ok(())
    }

    /// Takes the offsets from fibers in no layer, lets the layers follow, and keeps that if
    /// shorter.
    pub fn refit_from_outside(&mut self) -> Result<()> {
        if self.layers.is_empty() || self.background.n_corrections() == 0 {
            return Ok(());
        }
        let mut draft =
            self.moved_to(fit(&self.view(), Plan::afresh(Sample::Outside, Scope::Any))?)?;
        draft.sweep(true)?;
        draft.refit_background()?;
        self.prefer(draft);
        Ok(())
    }

    /// Moves to `background` if, with the layers refitted, that is shorter.
    pub fn try_background(&mut self, background: Background) -> Result<bool> {
        Ok(self.prefer(self.moved_to(background)?))
    }

    /// A new start: these layers, refitted on `background`.
    pub fn moved_to(&self, background: Background) -> Result<Self> {
        let mut layers = self.layers.clone();
        if !self.view().has_own_noise() {
            layers.iter_mut().for_each(|layer| layer.noise = background.density.core());
        }
        let view = View::new(self.data, &background, self.overlap, &layers);
        let refits = layers
            .par_iter()
            .enumerate()
            .map(|(at, layer)| Ok(refit(&view.without(at), layer, &[])?.layer));
        let layers = refits.collect::<Result<Vec<_>>>()?;
        let length = total_length(&View::new(self.data, &background, self.overlap, &layers))?;
        Ok(Self {
            background,
            layers,
            history: vec![length],
            patterns: self.patterns.clone(),
            ..*self
        })
    }
}
