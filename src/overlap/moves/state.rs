//! A model in the making.

use rayon::prelude::*;

use crate::overlap::model::background::Background;
use crate::overlap::model::data::Data;
use crate::overlap::model::layer::{Layer, Pattern, Rectangle};
use crate::overlap::model::view::{Overlap, View};
use crate::overlap::objective::submatrix::{Scored, saving};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;

#[derive(Clone)]
pub(crate) struct Model<'a> {
    pub data: &'a Data<'a>,
    pub allowed: &'a [Pattern],
    /// Those of the allowed patterns that moves try.
    pub patterns: Vec<Pattern>,
    /// The members of the factors, from which the first blocks may grow.
    pub factors: &'a [Rectangle],
    pub max_layers: usize,
    pub overlap: Overlap,
    pub background: Background,
    /// From the bottom up.
    pub layers: Vec<Layer>,
    /// The description length in nats: at the start, and after each move.
    pub history: Vec<f64>,
}

/// A layer that might be added, either over all the others or under them.
#[derive(Clone)]
pub(crate) struct Proposal {
    pub scored: Scored,
    pub is_on_top: bool,
}

impl Model<'_> {
    pub fn length(&self) -> f64 {
        *self.history.last().expect("the history has a start")
    }

    /// The model as a new layer on top would see it.
    pub fn view(&self) -> View<'_> {
        View::new(self.data, &self.background, self.overlap, &self.layers)
    }

    pub fn is_full(&self) -> bool {
        self.layers.len() >= self.max_layers
    }

    pub fn record(&mut self, saving: f64) {
        self.history.push(self.length() - saving);
    }

    /// What each layer saves, given all the others.
    pub fn savings(&self) -> Result<Vec<f64>> {
        let view = self.view();
        let layers = self.layers.par_iter().enumerate();
        layers.map(|(at, layer)| saving(&view.without(at), layer)).collect()
    }

    /// The model without some `old` layers, seen from the top, and the nats that it loses. None if
    /// one has gone already.
    pub fn without(&self, old: &[Layer]) -> Result<Option<(View<'_>, f64)>> {
        let (mut view, mut loss) = (self.view(), 0.0);
        for layer in old {
            let Some(at) = view.layers.iter().position(|other| *other == layer) else {
                return Ok(None);
            };
            view = view.without(at);
            loss += saving(&view, layer)?;
        }
        Ok(Some((view.at(view.layers.len()), loss)))
    }

    /// Becomes `draft`, in one move, if that is shorter.
    pub fn prefer(&mut self, draft: Self) -> bool {
        let is_shorter = draft.length() < self.length() - TUNING.least_saving;
        if is_shorter {
            self.history.push(draft.length());
            (self.background, self.layers) = (draft.background, draft.layers);
        }
        is_shorter
    }
}

/// The one that saves least.
pub(super) fn weakest<T>(savings: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    savings.min_by(|a, b| a.1.total_cmp(&b.1))
}
