//! A model in the making, and the moves that change it. None lengthens the description.

use rayon::prelude::*;

use super::background::Background;
use super::block::{Block, Scored, saving};
use super::data::Data;
use super::layer::{Layer, Pattern};
use super::loss::Loss;
use super::offsets::{self, Evidence, Recipe};
use super::scene::{Overlap, Scene};
use super::step::{settle, turn};
use crate::Result;
use crate::cells::Axis;

/// A move must save this many nats, so that rounding never decides it.
pub(super) const LEAST_SAVING: f64 = 0.05;

#[derive(Clone)]
pub(super) struct Model<'a> {
    pub data: &'a Data<'a>,
    pub allowed: &'a [Pattern],
    /// Those of the allowed patterns that moves try.
    pub patterns: Vec<Pattern>,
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
pub(super) struct Proposal {
    pub scored: Scored,
    pub is_on_top: bool,
}

impl Model<'_> {
    pub fn length(&self) -> f64 {
        *self.history.last().expect("the history has a start")
    }

    /// The model as a new layer on top would see it.
    pub fn scene(&self) -> Scene<'_> {
        Scene::new(self.data, &self.background, self.overlap, &self.layers)
    }

    pub fn is_full(&self) -> bool {
        self.layers.len() >= self.max_layers
    }

    /// Whether `layer` only mends the background: it says that some lines are brighter or noisier
    /// throughout, or it has next to no effect and about the same noise.
    fn is_background(&self, layer: &Layer) -> bool {
        let spread = self.background.density.spread;
        if self.data.loss == Loss::Student
            && (0.7..1.4).contains(&(layer.noise / spread))
            && layer.power(Axis::Rows) < f64::from(0.15 * spread).powi(2)
        {
            return true;
        }
        let spans = |axis: Axis| 10 * layer.sides[axis].len() >= 9 * self.data.shape()[axis];
        // Offsets can raise all of a line, so a layer on most of it says no more than the opposite
        // one on the rest. The minority is the co-cluster.
        let is_majority = |axis: Axis| {
            let (across, offsets) =
                (layer.members()[axis.other()], &self.background.margins[axis.other()].offsets);
            5 * layer.sides[axis].len() > 3 * self.data.shape()[axis]
                && across.iter().all(|&line| offsets[line as usize] != 0.0)
        };
        let is_whole = Axis::BOTH.into_iter().all(spans) && !layer.pattern.has_slopes;
        is_whole
            || Axis::BOTH
                .into_iter()
                .any(|axis| (spans(axis) || is_majority(axis)) && layer.pattern.n_free(axis) == 0)
    }

    pub fn record(&mut self, saving: f64) {
        self.history.push(self.length() - saving);
    }

    /// What each layer saves, given all the others.
    pub fn savings(&self) -> Result<Vec<f64>> {
        let scene = self.scene();
        let layers = self.layers.par_iter().enumerate();
        layers.map(|(at, layer)| saving(&scene.without(at), layer)).collect()
    }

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

    /// Adds the `proposals` that still pay when their turn comes, and returns how many. A full
    /// model gives up its weakest layer for a stronger one.
    pub fn adopt(&mut self, mut proposals: Vec<Proposal>) -> Result<usize> {
        // By savings alone, a layer that glues several blocks together would come before them.
        let merit = |Proposal { scored, .. }: &Proposal| {
            scored.saving / (scored.layer.n_cells() as f64).sqrt()
        };
        proposals.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        let mut n_adopted = 0;
        let mut savings = Vec::new();
        while let Some(Proposal { mut scored, is_on_top }) = proposals.pop() {
            let mut scene = self.scene();
            let (mut evicted, mut loss) = (None, 0.0);
            if self.is_full() {
                if savings.is_empty() {
                    savings = self.savings()?;
                }
                let (at, least) =
                    weakest(savings.iter().copied().enumerate()).expect("a full model has a layer");
                if scored.saving < least {
                    continue;
                }
                scene = scene.without(at);
                (evicted, loss) = (Some(at), saving(&scene, &self.layers[at])?);
            }
            scene.depth = if is_on_top { scene.layers.len() } else { 0 };
            let hoped = scored.saving;
            scored.saving = saving(&scene, &scored.layer)?;
            // A copy of a layer just adopted is not worth a turn.
            if scored.saving < 0.9 * hoped && scored.saving > 0.2 * hoped {
                scored = settle(&scene, scored, &[], 1)?;
            }
            if scored.saving < (loss + LEAST_SAVING).max(0.3 * hoped)
                || self.is_background(&scored.layer)
            {
                continue;
            }
            let depth = scene.depth;
            if let Some(at) = evicted {
                self.layers.remove(at);
                savings.remove(at);
                savings.insert(depth, scored.saving);
            }
            n_adopted += 1;
            self.layers.insert(depth, scored.layer);
            self.record(scored.saving - loss);
        }
        Ok(n_adopted)
    }

    /// Gives each layer a turn, and drops those that do not pay. Turns are worked out side by side,
    /// and each is then judged in the model as it has become.
    pub fn sweep(&mut self, tries_patterns: bool) -> Result<()> {
        let (scene, patterns) =
            (self.scene(), if tries_patterns { &self.patterns[..] } else { &[] });
        let turns = self.layers.par_iter().enumerate();
        let turns = turns.map(|(at, layer)| turn(&scene.without(at), layer, patterns, false));
        for (at, next) in turns.collect::<Result<Vec<_>>>()?.into_iter().enumerate().rev() {
            let scene = self.scene().without(at);
            let (before, after) =
                rayon::join(|| saving(&scene, &self.layers[at]), || saving(&scene, &next.layer));
            let (before, after) = (before?, after?);
            if before.max(after) < 0.0 {
                self.layers.remove(at);
                self.record(-before);
            } else if after > before + LEAST_SAVING && !self.is_background(&next.layer) {
                self.layers[at] = next.layer;
                self.record(after - before);
            }
        }
        Ok(())
    }

    /// Tries each layer over all the others and under them.
    pub fn restack(&mut self) -> Result<()> {
        if self.overlap != Overlap::Replace {
            return Ok(());
        }
        let scene = self.scene();
        let try_layer = |(at, layer): (usize, &Layer)| -> Result<Option<(Layer, Proposal)>> {
            let others = scene.without(at);
            let (mut bar, mut best) = (saving(&others, layer)? + LEAST_SAVING, None);
            let (below, above) = others.layers.split_at(at);
            for (is_on_top, passed) in [(false, below), (true, above)] {
                if passed.iter().any(|other| other.meets(layer)) {
                    let depth = if is_on_top { others.layers.len() } else { 0 };
                    let scored = turn(&others.at(depth), layer, &[], false)?;
                    if scored.saving > bar {
                        (bar, best) = (scored.saving, Some(Proposal { scored, is_on_top }));
                    }
                }
            }
            Ok(best.map(|best| (layer.clone(), best)))
        };
        let moves =
            self.layers.par_iter().enumerate().map(try_layer).collect::<Result<Vec<_>>>()?;
        for (old, proposal) in moves.into_iter().flatten() {
            self.exchange(&[old], vec![proposal])?;
        }
        Ok(())
    }

    /// The model without some `old` layers, seen from the top, and the nats that it loses. None if
    /// one has gone already.
    pub fn without(&self, old: &[Layer]) -> Result<Option<(Scene<'_>, f64)>> {
        let (mut scene, mut loss) = (self.scene(), 0.0);
        for layer in old {
            let Some(at) = scene.layers.iter().position(|other| *other == layer) else {
                return Ok(None);
            };
            scene = scene.without(at);
            loss += saving(&scene, layer)?;
        }
        Ok(Some((scene.at(scene.layers.len()), loss)))
    }

    /// Puts `new` layers in the place of `old` ones, if that is shorter. Weak ones make room.
    pub fn exchange(&mut self, old: &[Layer], new: Vec<Proposal>) -> Result<bool> {
        if new.iter().any(|proposal| self.is_background(&proposal.scored.layer)) {
            return Ok(false);
        }
        let mut old = old.to_vec();
        if self.layers.len() + new.len() > self.max_layers + old.len() {
            let others =
                self.layers.iter().zip(self.savings()?).filter(|(layer, _)| !old.contains(layer));
            let Some((evicted, _)) = weakest(others) else { return Ok(false) };
            old.push(evicted.clone());
        }
        let Some((mut scene, loss)) = self.without(&old)? else { return Ok(false) };
        let mut gain = -loss;
        for proposal in &new {
            gain += saving(&scene.facing(proposal), &proposal.scored.layer)?;
            scene = scene.holding(proposal);
        }
        if gain > LEAST_SAVING {
            self.layers = scene.layers.into_iter().cloned().collect();
            self.record(gain);
        }
        Ok(gain > LEAST_SAVING)
    }

    /// Refits the background, and the layers on it.
    pub fn rebase(&mut self) -> Result<()> {
        for evidence in [Evidence::Bare, Evidence::All] {
            let background = offsets::fit(&self.scene(), Recipe::on(evidence))?;
            if self.try_background(background)? || self.layers.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Takes the offsets from lines in no layer, lets the layers follow, and keeps that if shorter.
    pub fn unbend(&mut self) -> Result<()> {
        if self.layers.is_empty() || self.background.n_corrections() == 0 {
            return Ok(());
        }
        let recipe = Recipe { n_passes: 4, ..Recipe::on(Evidence::Outside) };
        let mut draft = self.moved_to(offsets::fit(&self.scene(), recipe)?)?;
        draft.sweep(true)?;
        draft.rebase()?;
        self.prefer(draft);
        Ok(())
    }

    /// Moves to `background` if, with the layers refitted, that is shorter.
    pub fn try_background(&mut self, background: Background) -> Result<bool> {
        Ok(self.prefer(self.moved_to(background)?))
    }

    /// Becomes `draft`, in one move, if that is shorter.
    fn prefer(&mut self, draft: Self) -> bool {
        let is_shorter = draft.length() < self.length() - LEAST_SAVING;
        if is_shorter {
            self.history.push(draft.length());
            (self.background, self.layers) = (draft.background, draft.layers);
        }
        is_shorter
    }

    /// A new start: these layers, refitted on `background`.
    pub fn moved_to(&self, background: Background) -> Result<Self> {
        // Patterns that made up for false offsets can be simpler without them.
        let is_simpler = 2 * background.n_corrections() < self.background.n_corrections();
        let patterns = if is_simpler { &self.patterns[..] } else { &[] };
        let mut layers = self.layers.clone();
        let has_own_noise = self.scene().has_own_noise();
        for layer in layers.iter_mut().filter(|_| !has_own_noise) {
            layer.noise = background.density.core();
        }
        let scene =
            Scene { background: &background, layers: layers.iter().collect(), ..self.scene() };
        let refits = layers.par_iter().enumerate().map(|(at, layer)| {
            Ok(Block::new(&scene.without(at), layer.members())?.best(Some(layer), patterns)?.layer)
        });
        let layers = refits.collect::<Result<Vec<_>>>()?;
        let length = offsets::measure(&Scene { layers: layers.iter().collect(), ..scene })?;
        Ok(Self {
            background,
            layers,
            history: vec![length],
            patterns: self.patterns.clone(),
            ..*self
        })
    }
}

/// The one that saves least.
fn weakest<T>(savings: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    savings.min_by(|a, b| a.1.total_cmp(&b.1))
}
