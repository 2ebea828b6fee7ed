//! One chain of the pooled model: births, regroupings and merges of views, while any gains.

use std::sync::Arc;

use rand::RngExt;

use super::features::{Features, Grouping};
use super::memo::Memo;
use super::rows::{LEAST_GAIN, group_samples};
use super::seeds::Seed;
use super::state::{ScoredGrouping, State};
use crate::runtime::Result;
use crate::runtime::rng::{Rng, stream};

/// Births end once this many in a row have failed.
const PATIENCE: usize = 12;
/// How often a new view regroups the samples on the features that it has drawn in.
const GROWTHS: usize = 3;
const MAX_ROUNDS: usize = 20;
/// A round is the last if it adds less than this share to the merit.
const SETTLED: f64 = 1e-3;

/// What all chains have in common.
pub(super) struct Shared<'a> {
    data: &'a Features<'a>,
    seeds: Vec<Seed>,
    candidates: Memo<Grouping, Arc<ScoredGrouping>>,
    groupings: Memo<(Vec<usize>, Option<Grouping>), Option<Grouping>>,
}

impl<'a> Shared<'a> {
    pub fn new(data: &'a Features, seeds: Vec<Seed>) -> Self {
        Self { data, seeds, candidates: Memo::new(data), groupings: Memo::new(data) }
    }

    fn has_time(&self) -> bool {
        !self.data.rules.control.is_late()
    }

    fn candidate(&self, grouping: Grouping) -> Result<Arc<ScoredGrouping>> {
        self.candidates.recall(grouping.clone(), || ScoredGrouping::new(self.data, grouping))
    }

    fn group(&self, members: &[usize], start: Option<&Grouping>) -> Result<Option<Grouping>> {
        let Some(&first) = members.first() else { return Ok(None) };
        self.groupings.recall((members.to_vec(), start.cloned()), || {
            let rng = &mut stream(first as u64, members.len() as u64);
            group_samples(&self.data.take(members)?, start, rng)
        })
    }
}

pub(super) struct LocalSearch<'a> {
    shared: &'a Shared<'a>,
    rng: Rng,
    pub state: State,
    /// The merit at the start, and after each change that was tried.
    pub merits: Vec<f64>,
}

impl<'a> LocalSearch<'a> {
    /// Each group of `start` that has several features begins as a view.
    pub fn run(shared: &'a Shared, start: &[u32], rng: Rng) -> Result<Self> {
        let state = State { views: Vec::new(), owners: vec![None; start.len()] };
        let mut search = Self { shared, rng, state, merits: Vec::new() };
        let mut order: Vec<usize> = (0..start.len()).collect();
        order.sort_by_key(|&feature| start[feature]);
        let groups = order.chunk_by(|&a, &b| start[a] == start[b]).filter(|all| all.len() > 1);
        for members in groups.take_while(|_| shared.has_time()) {
            if let Some(grouping) = shared.group(members, None)? {
                search.state.add(shared.candidate(grouping)?, members);
            }
        }
        search.state.settle();
        search.merits.push(search.state.merit());

        for _ in (0..MAX_ROUNDS).take_while(|_| shared.has_time()) {
            let before = search.merit();
            search.add_views()?;
            search.regroup_views()?;
            search.split_views()?;
            search.merge_views()?;
            if search.merit() - before <= SETTLED * before.abs() {
                break;
            }
        }
        search.regroup_views()?;
        Ok(search)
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

    /// Tries the seeds whose neighbours have most to gain, in a partly random order.
    fn add_views(&mut self) -> Result<()> {
        let jitter: Vec<f64> =
            self.shared.seeds.iter().map(|_| 0.5 + self.rng.random::<f64>()).collect();
        let (mut is_tried, mut failures) = (vec![false; self.shared.data.n_features()], 0);
        while failures < PATIENCE && self.shared.has_time() {
            let promise = |at: usize| {
                let others = self.shared.seeds[at]
                    .neighbours
                    .iter()
                    .filter(|(f, _)| *f != self.shared.seeds[at].feature);
                let margins =
                    others.map(|&(feature, gain)| (gain - self.state.gain_of(feature)).max(0.0));
                (jitter[at] * (margins.sum::<f64>() + 1.0), at)
            };
            let untried =
                (0..self.shared.seeds.len()).filter(|&at| !is_tried[self.shared.seeds[at].feature]);
            let Some((_, at)) = untried.map(promise).max_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            let seed = &self.shared.seeds[at];
            seed.neighbours.iter().for_each(|&(feature, _)| is_tried[feature] = true);
            is_tried[seed.feature] = true;
            failures = if self.try_birth(seed)? { 0 } else { failures + 1 };
        }
        Ok(())
    }

    /// A view that holds two groupings at once explains its features well, so they promise
    /// nothing. A birth from a random seed within it can still part it.
    fn split_views(&mut self) -> Result<()> {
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
                within.get((self.rng.random::<f64>() * within.len() as f64) as usize).copied(),
            );
        }
        let shared = self.shared;
        chosen
            .into_iter()
            .take_while(|_| shared.has_time())
            .try_for_each(|seed| self.try_birth(seed).map(drop))
    }

    fn try_birth(&mut self, seed: &Seed) -> Result<bool> {
        let mut members: Vec<usize> = seed.neighbours.iter().map(|&(feature, _)| feature).collect();
        let mut view = None::<Arc<ScoredGrouping>>;
        for _ in 0..=GROWTHS {
            let earlier = view.as_ref().map(|view| &view.grouping);
            let Some(grouping) = self.shared.group(&members, earlier)? else { break };
            if Some(&grouping) == earlier {
                break;
            }
            members = self.state.recruit(&view.insert(self.shared.candidate(grouping)?).gains);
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
                    *view = self.shared.candidate(grouping)?;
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
                other.views[host] = self.shared.candidate(grouping)?;
                members.iter().for_each(|&feature| other.owners[feature] = Some(host));
                other.remove(view);
                self.consider(other);
            }
        }
        Ok(())
    }
}
