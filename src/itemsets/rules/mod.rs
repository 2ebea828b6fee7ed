//! Association rules with one item as the consequent.
//!
//! Every frequent set gives a rule for each of its items. All that a rule needs are the supports of
//! smaller sets, which are frequent too, so the rows are never read again.

mod fisher;
mod flat;
mod radix;
mod supports;

use std::ops::Range;

use rayon::prelude::*;

pub use fisher::Fisher;
pub use flat::Rules;

use super::output::{Itemsets, too_large};
use super::query::{Options, Query};
use super::search::closed::closed_itemsets;
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::{collect, make_room, zeros};
use crate::runtime::{Control, Result};
use flat::{BYTES_PER_RULE, Rule};
use radix::sort_by_high_half;
use supports::Supports;

const SETS_PER_TASK: usize = 1 << 9;
/// Rounds are short, so that the tasks' own memory is used again while it is in the cache.
const TASKS_PER_THREAD: usize = 4;
/// Rules that take less than this are few enough to be numbered in 32 bits.
const MOST_BYTES: u64 = (BYTES_PER_RULE << 32) - 1;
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
            max_bytes: options.limits.max_bytes.min(MOST_BYTES),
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
        let (mut rules, mut n_done, mut n_bytes) = (Vec::new(), 0, 0);
        while n_done < self.frequent.supports.len() && (n_done == 0 || !control.is_late()) {
            let before = rules.len();
            n_done = self.add_round(n_done, &mut rules, control)?;
            n_bytes += rules[before..].iter().map(Rule::bytes).sum::<u64>();
            if n_bytes > self.max_bytes {
                return Err(too_large("rules", self.max_bytes, &["min_support", "min_confidence"]));
            }
        }
        // The bits of a positive float are in its order.
        let rank = |(at, rule)| u64::from(!self.sure_lift(rule).to_bits()) << 32 | at as u64;
        let order = sort_by_high_half(collect(rules.iter().enumerate().map(rank))?, control)?;
        Rules::spell(&self.frequent.sets, &rules, |at| order[at] as u32 as usize, control)
    }

    /// The next `max_rules` in the order of their sets. There are fewer only at the end.
    pub fn next_batch(&mut self, max_rules: usize, control: &Control) -> Result<Rules> {
        let mut waiting = std::mem::take(&mut self.waiting);
        while waiting.len() < max_rules && self.n_done < self.frequent.supports.len() {
            self.n_done = self.add_round(self.n_done, &mut waiting, control)?;
        }
        let len = max_rules.min(waiting.len());
        let batch = Rules::spell(&self.frequent.sets, &waiting[..len], |at| at, control)?;
        waiting.drain(..len);
        self.waiting = waiting;
        Ok(batch)
    }

    /// Adds the rules of some sets from `first` on, and returns where those sets end.
    fn add_round(&self, first: usize, rules: &mut Vec<Rule>, control: &Control) -> Result<usize> {
        let n_sets = SETS_PER_TASK * TASKS_PER_THREAD * rayon::current_num_threads();
        let end = self.frequent.supports.len().min(first + n_sets);
        let task = |first: usize| {
            let mut rules = self.confident(first..end.min(first + SETS_PER_TASK))?;
            if self.filter.max_q.is_some() || !self.filter.keeps_redundant {
                rules.retain(|rule| control.check().is_ok() && self.is_wanted(rule));
            }
            control.check().map(|()| rules)
        };
        let firsts = (first..end).into_par_iter().step_by(SETS_PER_TASK);
        for piece in firsts.map(task).collect::<Result<Vec<_>>>()? {
            make_room(rules, piece.len())?;
            rules.extend(piece);
        }
        Ok(end)
    }

    /// The rules of some `sets` that have an allowed consequent and enough confidence.
    fn confident(&self, sets: Range<usize>) -> Result<Vec<Rule>> {
        let (all, least) = (&self.frequent.sets, SLACK * self.filter.min_confidence);
        let mut rules = zeros(all.span(sets.end - 1).end - all.span(sets.start).start)?;
        let mut len = 0;
        for set in sets {
            let (items, support) = (all.row(set), self.frequent.supports[set] as u32);
            if items.len() < 2 || !self.filter.required.iter().all(|item| items.contains(item)) {
                continue;
            }
            let (whole, start, size) =
                (self.supports.key(items), all.span(set).start, items.len() as u32 - 1);
            for &consequent in items.iter().filter(|&&item| self.is_consequent[item as usize]) {
                // A search that ran out of time may lack a subset.
                let antecedent = self.supports.without(whole, consequent);
                let Some(antecedent_support) = self.supports.get(antecedent) else { continue };
                rules[len] = Rule { start, size, consequent, support, antecedent_support };
                len += usize::from(f64::from(support) >= least * f64::from(antecedent_support));
            }
        }
        rules.truncate(len);
        Ok(rules)
    }

    /// Whether a rule is significant and not redundant, as far as the filter asks.
    fn is_wanted(&self, rule: &Rule) -> bool {
        let is_by_chance = |max_q: f64| {
            let margins = [rule.antecedent_support, self.item_supports[rule.consequent as usize]];
            let most = max_q / self.corrections[rule.size as usize];
            max_q < 1.0 && self.fisher.exceeds(rule.support, margins, most)
        };
        !self.filter.max_q.is_some_and(is_by_chance)
            && (self.filter.keeps_redundant || !self.is_redundant(rule))
    }

    /// The lift at the lower end of Wilson's interval for the confidence.
    fn sure_lift(&self, rule: &Rule) -> f32 {
        let (hits, tries) = (f64::from(rule.support), f64::from(rule.antecedent_support));
        let caution = self.cautions[rule.size as usize];
        let square = caution * caution;
        let margin = caution * (hits * (tries - hits) / tries + square / 4.0).sqrt();
        let by_chance = (tries + square) * f64::from(self.item_supports[rule.consequent as usize]);
        ((hits + square / 2.0 - margin) * f64::from(self.n_rows) / by_chance) as f32
    }

    /// Whether the consequent alone, or with only part of the antecedent, is as likely.
    fn is_redundant(&self, rule: &Rule) -> bool {
        let &Rule { consequent, support: hits, antecedent_support: tries, .. } = rule;
        let items = &self.frequent.sets.ones()[rule.start..=rule.start + rule.size as usize];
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
}
