//! One chain of the pooled model: births, regroupings and merges of views, while any gains.

use std::sync::Arc;

use rand::RngExt;

use super::memo::Memo;
use super::panel::{Grouping, Panel};
use super::rows::{LEAST_GAIN, group_samples};
use super::seeds::Seed;
use super::state::{Offer, State};
use crate::runtime::Result;
use crate::runtime::rng::{Generator, stream};

/// Births end once this many in a row have failed.
const PATIENCE: usize = 8;
/// How often a new view regroups the samples on the features that it has drawn in.
const GROWTHS: usize = 3;
const MAX_ROUNDS: usize = 20;
/// A round is the last if it adds less than this share to the merit.
const SETTLED: f64 = 1e-3;

/// What all chains have in common.
pub(super) struct Shared<'a> {
    panel: &'a Panel<'a>,
    seeds: Vec<Seed>,
    offers: Memo<Grouping, Arc<Offer>>,
    groupings: Memo<(Vec<usize>, Option<Grouping>), Option<Grouping>>,
}

impl<'a> Shared<'a> {
    pub fn new(panel: &'a Panel, seeds: Vec<Seed>) -> Self {
        Self { panel, seeds, offers: Memo::new(panel), groupings: Memo::new(panel) }
    }

    fn has_time(&self) -> bool {
        !self.panel.rules.control.is_late()
    }

    fn offer(&self, grouping: Grouping) -> Result<Arc<Offer>> {
        self.offers.recall(grouping.clone(), || Offer::new(self.panel, grouping))
    }

    fn group(&self, members: &[usize], start: Option<&Grouping>) -> Result<Option<Grouping>> {
        let Some(&first) = members.first() else { return Ok(None) };
        self.groupings.recall((members.to_vec(), start.cloned()), || {
            let generator = &mut stream(first as u64, members.len() as u64);
            group_samples(&self.panel.take(members)?, start, generator)
        })
    }
}

pub(super) struct Climb<'a> {
    shared: &'a Shared<'a>,
    generator: Generator,
    pub state: State,
    /// The merit at the start, and after each change that was tried.
    pub merits: Vec<f64>,
}

impl<'a> Climb<'a> {
    /// Each group of `start` that has several features begins as a view.
    pub fn run(shared: &'a Shared, start: &[u32], generator: Generator) -> Result<Self> {
        let state = State { views: Vec::new(), owners: vec![None; start.len()] };
        let mut climb = Self { shared, generator, state, merits: Vec::new() };
        let mut order: Vec<usize> = (0..start.len()).collect();
        order.sort_by_key(|&feature| start[feature]);
        let groups = order.chunk_by(|&a, &b| start[a] == start[b]).filter(|all| all.len() > 1);
        for members in groups.take_while(|_| shared.has_time()) {
            if let Some(grouping) = shared.group(members, None)? {
                climb.state.add(shared.offer(grouping)?, members);
            }
        }
        climb.state.settle();
        climb.merits.push(climb.state.merit());

        for _ in (0..MAX_ROUNDS).take_while(|_| shared.has_time()) {
            let before = climb.merit();
            climb.bear_views()?;
            climb.regroup_views()?;
            climb.part_views()?;
            climb.merge_views()?;
            if climb.merit() - before <= SETTLED * before.abs() {
                break;
            }
        }
        climb.regroup_views()?;
        Ok(climb)
    }

    pub fn merit(&self) -> f64 {
        self.merits[self.merits.len() - 1]
    }

    /// Keeps `other` if, once settled, it is better.
    fn consider(&mut self, mut other: State) -> bool {
        other.settle();
        let (before, after) = (self.merit(), other.merit());
        let is_better = after > before + LEAST_GAIN;
        if is_better {
            self.state = other;
        }
        self.merits.push(if is_better { after } else { before });
        is_better
    }

    /// Tries the seeds whose neighbours have most to gain, in an order that chance disturbs.
    fn bear_views(&mut self) -> Result<()> {
        let luck: Vec<f64> =
            self.shared.seeds.iter().map(|_| 0.5 + self.generator.random::<f64>()).collect();
        let (mut is_tried, mut failures) = (vec![false; self.shared.panel.n_features()], 0);
        while failures < PATIENCE && self.shared.has_time() {
            let promise = |at: usize| {
                let others = self.shared.seeds[at]
                    .neighbours
                    .iter()
                    .filter(|(f, _)| *f != self.shared.seeds[at].feature);
                let leads =
                    others.map(|&(feature, gain)| (gain - self.state.gain_of(feature)).max(0.0));
                (luck[at] * (leads.sum::<f64>() + 1.0), at)
            };
            let untried =
                (0..self.shared.seeds.len()).filter(|&at| !is_tried[self.shared.seeds[at].feature]);
            let Some((_, at)) = untried.map(promise).max_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            let seed = &self.shared.seeds[at];
            seed.neighbours.iter().for_each(|&(feature, _)| is_tried[feature] = true);
            is_tried[seed.feature] = true;
            failures = if self.bear(seed)? { 0 } else { failures + 1 };
        }
        Ok(())
    }

    /// A view that holds two groupings at once explains its features well, so they promise
    /// nothing. A birth from a random seed within it can still part it.
    fn part_views(&mut self) -> Result<()> {
        let mut chosen = Vec::new();
        for view in
            (0..self.state.views.len()).filter(|&at| self.state.views[at].grouping.sizes.len() > 2)
        {
            let within = Vec::from_iter(
                self.shared
                    .seeds
                    .iter()
                    .filter(|seed| self.state.owners[seed.feature] == Some(view)),
            );
            chosen.extend(
                within
                    .get((self.generator.random::<f64>() * within.len() as f64) as usize)
                    .copied(),
            );
        }
        let shared = self.shared;
        chosen
            .into_iter()
            .take_while(|_| shared.has_time())
            .try_for_each(|seed| self.bear(seed).map(drop))
    }

    fn bear(&mut self, seed: &Seed) -> Result<bool> {
        let mut members: Vec<usize> = seed.neighbours.iter().map(|&(feature, _)| feature).collect();
        let mut view = None::<Arc<Offer>>;
        for _ in 0..=GROWTHS {
            let earlier = view.as_ref().map(|view| &view.grouping);
            let Some(grouping) = self.shared.group(&members, earlier)? else { break };
            if Some(&grouping) == earlier {
                break;
            }
            members = self.state.recruit(&view.insert(self.shared.offer(grouping)?).gains);
        }
        let Some(view) = view.filter(|_| !members.is_empty()) else { return Ok(false) };
        let mut other = self.state.clone();
        other.add(view, &members);
        Ok(self.consider(other))
    }

    fn regroup_views(&mut self) -> Result<()> {
        let shared = self.shared;
        for _ in (0..MAX_ROUNDS).take_while(|_| shared.has_time()) {
            let (mut other, before) = (self.state.clone(), self.merit());
            for (at, view) in other.views.iter_mut().enumerate() {
                let grouping = self.shared.group(&self.state.members(at), Some(&view.grouping))?;
                if let Some(grouping) = grouping.filter(|grouping| *grouping != view.grouping) {
                    *view = self.shared.offer(grouping)?;
                }
            }
            if !self.consider(other) || self.merit() - before < 0.1 * SETTLED * before {
                break;
            }
        }
        Ok(())
    }

    /// Offers each view's features to the view that explains them next best, which then regroups.
    fn merge_views(&mut self) -> Result<()> {
        let shared = self.shared;
        for view in (0..self.state.views.len()).rev().take_while(|_| shared.has_time()) {
            let mut members = self.state.members(view);
            let fit = |at: usize| {
                (members.iter().map(|&f| self.state.views[at].gains[f]).sum::<f64>(), at)
            };
            let others = (0..self.state.views.len()).filter(|&at| at != view).map(fit);
            let Some((_, host)) =
                others.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > 0.0)
            else {
                continue;
            };
            members.extend(self.state.members(host));
            let mut other = self.state.clone();
            if let Some(grouping) =
                self.shared.group(&members, Some(&other.views[host].grouping))?
            {
                other.views[host] = self.shared.offer(grouping)?;
                members.iter().for_each(|&feature| other.owners[feature] = Some(host));
                other.remove(view);
                self.consider(other);
            }
        }
        Ok(())
    }
}
