//! Rules as a search holds them, and as it hands them over.

use std::array::from_fn;

use crate::kernels::prefetch;
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::{lazy_zeros, with_capacity};
use crate::runtime::{Control, Result};

/// A stored rule costs its offset, its consequent and two supports, beside its antecedent's items.
pub(super) const BYTES_PER_RULE: u64 = 20;
/// Items are copied in runs of this many, so that the end of the loop is predicted.
const RUN: usize = 8;
/// So many rules are fetched together, so that the waits for memory overlap.
const RULES_PER_PASS: usize = 128;

/// A rule, whose items are those of a frequent set.
#[derive(Clone, Copy, Default)]
pub(super) struct Rule {
    /// Where that set starts among the items of all.
    pub start: usize,
    /// The items in the antecedent.
    pub size: u32,
    pub consequent: u32,
    pub support: u32,
    pub antecedent_support: u32,
}

impl Rule {
    pub fn bytes(&self) -> u64 {
        BYTES_PER_RULE + 4 * u64::from(self.size)
    }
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

impl Rules {
    /// Writes out some `rules` of the `sets`. `order` gives the rule for each place.
    pub(super) fn spell(
        sets: &BinaryMatrix,
        rules: &[Rule],
        order: impl Fn(usize) -> usize,
        control: &Control,
    ) -> Result<Self> {
        let (n_rules, ones) = (rules.len(), sets.ones());
        let n_items = rules.iter().map(|rule| rule.size as usize).sum::<usize>();
        let (mut starts, mut items) = (with_capacity(n_rules + 1)?, lazy_zeros(n_items + RUN)?);
        let (mut consequents, mut supports, mut antecedent_supports) =
            (with_capacity(n_rules)?, with_capacity(n_rules)?, with_capacity(n_rules)?);
        let (mut pass, mut len) = (Vec::new(), 0);
        for first in (0..n_rules).step_by(RULES_PER_PASS) {
            control.check()?;
            pass.clear();
            pass.extend((first..n_rules.min(first + RULES_PER_PASS)).map(|at| rules[order(at)]));
            pass.iter().for_each(|rule| prefetch(ones, rule.start));
            consequents.extend(pass.iter().map(|rule| rule.consequent));
            supports.extend(pass.iter().map(|rule| rule.support));
            antecedent_supports.extend(pass.iter().map(|rule| rule.antecedent_support));
            for rule in &pass {
                starts.push(len);
                for at in (0..rule.size as usize).step_by(RUN) {
                    let run = skip_item(&ones[rule.start + at..], rule.consequent);
                    items[len + at..][..RUN].copy_from_slice(&run);
                }
                len += rule.size as usize;
            }
        }
        starts.push(len);
        items.truncate(len);
        let antecedents = BinaryMatrix::from_sound_parts(sets.n_columns(), starts, items);
        Ok(Self { antecedents, consequents, supports, antecedent_supports })
    }
}

/// The first of some `items` but for `skipped`. The run is right for as long as they ascend.
#[inline(always)]
fn skip_item(items: &[u32], skipped: u32) -> [u32; RUN] {
    let mut padded = [0; RUN + 1];
    let run = items.first_chunk().unwrap_or_else(|| {
        padded[..items.len()].copy_from_slice(items);
        &padded
    });
    from_fn(|at| std::hint::select_unpredictable(run[at] < skipped, run[at], run[at + 1]))
}
