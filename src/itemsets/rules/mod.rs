//! Association rules with one item as the consequent.
//!
//! Every frequent set gives a rule for each of its items. All that a rule needs are the supports of
//! smaller sets, which are frequent too, so the rows are never read again.

mod fisher;
mod supports;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

pub use fisher::Fisher;

use super::output::{Itemsets, too_large};
use super::query::{Options, Query};
use super::search::closed::closed_itemsets;
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::{collect, make_room, slots, zeros};
use crate::runtime::parallel::sort_by_key;
use crate::runtime::{Control, Result};
use supports::Supports;

const SETS_PER_TASK: usize = 1 << 11;
/// A batch is drawn from this many sets at a time.
const SETS_PER_ROUND: usize = 1 << 15;
/// A stored rule costs its offset, its consequent and two supports, beside its antecedent's items.
const BYTES_PER_RULE: u64 = 20;
/// Rules that take less than this are few enough to be numbered in 32 bits.
const MOST_RANKED_BYTES: u64 = BYTES_PER_RULE << 32;
/// A rule exactly on the least confidence is kept, however the division rounds.
const SLACK: f64 = 1.0 - 1e-12;

/// Which rules are wanted.
#[derive(Debug, Clone)]
pub struct RuleFilter {
    /// The least share of the antecedent's rows that have the consequent.
    pub min_confidence: f64,
    /// The items that may be consequents, or None for any.
    pub consequents: Option<Vec<u32>>,
    /// Items that a rule must have, on either side.
    pub required: Vec<u32>,
    /// The largest p-value, once it is multiplied by [`RuleSearch::corrections`].
    pub max_q: Option<f64>,
    /// Whether to keep a rule if part of its antecedent has as high a confidence.
    pub keeps_redundant: bool,
}

/// Rules, in flat arrays.
#[derive(Debug)]
pub struct Rules {
    /// A row for each rule, with ones in its antecedent's columns.
    pub antecedents: BinaryMatrix,
    /// Each rule's consequent.
    pub consequents: Vec<u32>,
    /// How many rows hold all of a rule's items.
    pub supports: Vec<u32>,
    /// How many hold its antecedent.
    pub antecedent_supports: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Rule {
    set: usize,
    consequent: u32,
    antecedent_support: u32,
    sure_lift: f32,
}

/// The frequent sets of a matrix, ready to give their rules.
pub struct RuleSearch {
    /// How many rows hold each item.
    pub item_supports: Vec<u32>,
    /// By the size k of the antecedent, 2ᵏ times the number of such rules that were examined: each
    /// frequent antecedent with each frequent consequent. So each size has its own share of the
    /// chance of a false rule, and the many long rules do not cost the short ones their power (Webb,
    /// 2008).
    pub corrections: Vec<f64>,
    /// By that size, the standard errors that the luckiest of those rules may be off by.
    cautions: Vec<f64>,
    frequent: Itemsets,
    supports: Supports,
    filter: RuleFilter,
    is_consequent: Vec<bool>,
    fisher: Fisher,
    n_rows: u32,
    max_bytes: u64,
    /// For batches: how many sets have given their rules, and the rules not yet handed over.
    n_done: usize,
    waiting: Vec<Rule>,
}

impl RuleSearch {
    /// Mines the sets that answer `query`, closed or not.
    pub fn new(
        matrix: &BinaryMatrix,
        query: Query,
        filter: RuleFilter,
        options: Options,
        control: &Control,
    ) -> Result<Self> {
        let mine = || closed_itemsets(matrix, query.frequent(), options, control);
        let (frequent, item_supports) = (control.within(0.4, mine)?, matrix.column_sums(control)?);
        let mut is_consequent = collect(item_supports.iter().map(|&n| n >= query.min_support))?;
        if let Some(chosen) = &filter.consequents {
            (0..).zip(&mut is_consequent).for_each(|(item, is)| *is &= chosen.contains(&item));
        }
        let n_consequents = is_consequent.iter().filter(|&&is| is).count() as f64;
        let longest = frequent.sets.rows().map(<[u32]>::len).max().unwrap_or(0);
        let mut corrections = zeros::<f64>(longest + 1)?;
        frequent.sets.rows().for_each(|set| corrections[set.len()] += n_consequents);
        (0..).zip(&mut corrections).for_each(|(size, count)| *count *= 2f64.powi(size));
        Ok(Self {
            supports: Supports::of(&frequent, control)?,
            fisher: Fisher::new(matrix.n_rows() as u32)?,
            n_rows: matrix.n_rows() as u32,
            max_bytes: options.limits.max_bytes,
            cautions: corrections.iter().map(|count| (2.0 * count.ln()).sqrt()).collect(),
            n_done: 0,
            waiting: Vec::new(),
            item_supports,
            corrections,
            frequent,
            filter,
            is_consequent,
        })
    }

    /// All the rules, best first.
    pub fn all(&self, control: &Control) -> Result<Rules> {
        let all_sets = 0..self.frequent.supports.len();
        let rules = control
            .within(0.5, || self.find(all_sets, self.max_bytes.min(MOST_RANKED_BYTES), control))?;
        // The bits of a positive float are in its order, and whole words sort quickest.
        let rank =
            |(at, rule): (usize, &Rule)| u64::from(!rule.sure_lift.to_bits()) << 32 | at as u64;
        let mut ranked = collect(rules.iter().enumerate().map(rank))?;
        sort_by_key(&mut ranked, &|&rank| rank, control)?;
        self.spell(&collect(ranked.into_iter().map(|rank| rules[rank as u32 as usize]))?, control)
    }

    /// The next `max_rules` in the order of their sets. There are fewer only at the end.
    pub fn next_batch(&mut self, max_rules: usize, control: &Control) -> Result<Rules> {
        let n_sets = self.frequent.supports.len();
        while self.waiting.len() < max_rules && self.n_done < n_sets {
            let end = n_sets.min(self.n_done + SETS_PER_ROUND);
            let more = self.find(self.n_done..end, u64::MAX, control)?;
            make_room(&mut self.waiting, more.len())?;
            self.waiting.extend(more);
            self.n_done = end;
        }
        let len = max_rules.min(self.waiting.len());
        let batch = self.spell(&self.waiting[..len], control)?;
        self.waiting.drain(..len);
        Ok(batch)
    }

    fn find(&self, sets: Range<usize>, max_bytes: u64, control: &Control) -> Result<Vec<Rule>> {
        let n_bytes = AtomicU64::new(0);
        let task = |first: usize| {
            let (mut rules, mut own_bytes) = (Vec::new(), 0);
            if first > sets.start && control.is_late() {
                return Ok(rules);
            }
            for set in first..sets.end.min(first + SETS_PER_TASK) {
                control.check()?;
                let (before, size) = (rules.len(), self.frequent.sets.row(set).len());
                rules.try_reserve(size)?;
                self.add_rules(set, &mut rules);
                own_bytes +=
                    (rules.len() - before) as u64 * (BYTES_PER_RULE + 4 * (size as u64 - 1));
            }
            if n_bytes.fetch_add(own_bytes, Relaxed) + own_bytes > max_bytes {
                return Err(too_large("rules", max_bytes, &["min_support", "min_confidence"]));
            }
            Ok(rules)
        };
        let firsts = sets.clone().into_par_iter().step_by(SETS_PER_TASK);
        let mut all = Vec::new();
        let pieces = firsts.map(task).collect::<Result<Vec<_>>>()?;
        all.try_reserve_exact(pieces.iter().map(Vec::len).sum())?;
        pieces.into_iter().for_each(|piece| all.extend(piece));
        Ok(all)
    }

    fn add_rules(&self, set: usize, rules: &mut Vec<Rule>) {
        let (items, support) = (self.frequent.sets.row(set), self.frequent.supports[set] as u32);
        let RuleFilter { min_confidence, max_q, keeps_redundant, ref required, .. } = self.filter;
        if items.len() < 2 || !required.iter().all(|item| items.contains(item)) {
            return;
        }
        let whole = self.supports.key(items);
        for &consequent in items.iter().filter(|&&item| self.is_consequent[item as usize]) {
            // A search that ran out of time may lack a subset.
            let antecedent = self.supports.without(whole, consequent);
            let Some(antecedent_support) = self.supports.get(antecedent) else { continue };
            let margins = [antecedent_support, self.item_supports[consequent as usize]];
            let is_by_chance = |max_q: f64| {
                let most = max_q / self.corrections[items.len() - 1];
                max_q < 1.0 && self.fisher.exceeds(support, margins, most)
            };
            if f64::from(support) < SLACK * min_confidence * f64::from(antecedent_support)
                || max_q.is_some_and(is_by_chance)
                || !keeps_redundant && self.is_redundant(items, consequent, [support, margins[0]])
            {
                continue;
            }
            let usual = f64::from(margins[1]) / f64::from(self.n_rows);
            let sure_lift = (sure_confidence([support, margins[0]], self.cautions[items.len() - 1])
                / usual) as f32;
            rules.push(Rule { set, consequent, antecedent_support, sure_lift });
        }
    }

    /// Whether the consequent alone, or with only part of the antecedent, is as likely.
    fn is_redundant(&self, items: &[u32], consequent: u32, [hits, tries]: [u32; 2]) -> bool {
        let is_as_good = |own_hits: u32, own_tries: u32| {
            u64::from(own_hits) * u64::from(tries) >= u64::from(hits) * u64::from(own_tries)
        };
        let part_is_as_good = |key: u64| {
            let antecedent = self.supports.get(self.supports.without(key, consequent));
            self.supports.get(key).zip(antecedent).is_some_and(|(a, b)| is_as_good(a, b))
        };
        let others = || items.iter().copied().filter(|&item| item != consequent);
        let whole = self.supports.key(items);
        // Dropping one item settles most, and the other parts are many.
        is_as_good(self.item_supports[consequent as usize], self.n_rows)
            || others().any(|item| part_is_as_good(self.supports.without(whole, item)))
            || items.len() > 3 && self.any_part(whole, &Vec::from_iter(others()), &part_is_as_good)
    }

    /// Whether the set of this `key` passes the `test` once it has lost some of the `optional` items.
    fn any_part(&self, key: u64, optional: &[u32], test: &impl Fn(u64) -> bool) -> bool {
        optional.iter().enumerate().any(|(at, &item)| {
            let part = self.supports.without(key, item);
            test(part) || self.any_part(part, &optional[at + 1..], test)
        })
    }

    fn spell(&self, rules: &[Rule], control: &Control) -> Result<Rules> {
        let (sets, mut items) = (&self.frequent.sets, Vec::new());
        let mut antecedents = BinaryMatrix::empty(sets.n_columns());
        for run in rules.chunks(SETS_PER_TASK) {
            control.check()?;
            // Finding all the sets first lets the waits for memory overlap.
            let spans = Vec::from_iter(run.iter().map(|rule| sets.row(rule.set)));
            let (items, mut len) = (slots(&mut items, spans.iter().map(|set| set.len()).sum())?, 0);
            for (rule, set) in run.iter().zip(&spans) {
                for &item in *set {
                    items[len] = item;
                    len += usize::from(item != rule.consequent);
                }
            }
            antecedents.push_rows(spans.iter().map(|set| set.len() - 1), &items[..len])?;
        }
        Ok(Rules {
            antecedents,
            consequents: collect(rules.iter().map(|rule| rule.consequent))?,
            supports: collect(rules.iter().map(|rule| self.frequent.supports[rule.set] as u32))?,
            antecedent_supports: collect(rules.iter().map(|rule| rule.antecedent_support))?,
        })
    }
}

/// The lower end of Wilson's interval for a share, at so many standard errors.
fn sure_confidence([hits, tries]: [u32; 2], caution: f64) -> f64 {
    let (hits, tries, square) = (f64::from(hits), f64::from(tries), caution * caution);
    let margin = caution * (hits * (tries - hits) / tries + square / 4.0).sqrt();
    (hits + square / 2.0 - margin) / (tries + square)
}
