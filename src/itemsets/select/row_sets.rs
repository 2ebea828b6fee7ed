//! Sets of rows as bitmaps that leave out their empty words, so one form suits any density.

use crate::matrix::BinaryMatrix;
use crate::runtime::Result;
use crate::runtime::memory::{collect, with_capacity};

/// The members of a set among rows `64 * index` to `64 * index + 63`.
#[derive(Debug, Clone, Copy)]
struct Word {
    index: u32,
    bits: u64,
}

#[derive(Debug)]
pub(super) struct RowSet(Vec<Word>);

impl RowSet {
    pub fn new(rows: &[u32]) -> Result<Self> {
        let runs = || rows.chunk_by(|a, b| a / 64 == b / 64);
        let mut words = with_capacity(runs().count())?;
        words.extend(runs().map(|run| Word {
            index: run[0] / 64,
            bits: run.iter().fold(0, |bits, row| bits | 1 << (row % 64)),
        }));
        Ok(Self(words))
    }

    /// The `len` rows, ascending.
    pub fn members(&self, len: u32) -> Result<Vec<u32>> {
        let mut members = with_capacity(len as usize)?;
        members.extend(self.iter());
        Ok(members)
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|word| {
            let rests =
                std::iter::successors(Some(word.bits), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(|rest| word.index * 64 + rest.trailing_zeros())
        })
    }

    /// Whether `is_enough` holds for how many of these `len` rows `other` has too. It must hold for
    /// any higher number if it does for one, so the count stops as soon as it is too low.
    pub fn shares(&self, other: &Self, mut len: u32, is_enough: impl Fn(u32) -> bool) -> bool {
        let mut rest = &other.0[..];
        is_enough(len)
            && self.0.chunks(8).all(|words| {
                for word in words {
                    len -= (word.bits & !seek(&mut rest, word.index)).count_ones();
                }
                is_enough(len)
            })
    }

    /// Whether it is long and has no gaps, so that a word's place is its index.
    fn has_every_word(&self) -> bool {
        self.0.len() > 16 && self.0[self.0.len() - 1].index as usize + 1 == self.0.len()
    }

    /// Keeps the rows that `other` has too, and returns how many.
    fn intersect(&mut self, other: &Self) -> u32 {
        let (mut rest, mut count) = (&other.0[..], 0);
        self.0.retain_mut(|word| {
            word.bits &= seek(&mut rest, word.index);
            count += word.bits.count_ones();
            word.bits != 0
        });
        count
    }
}

/// Advances `words` past `index`, and returns the bits there.
#[inline(always)]
fn seek(words: &mut &[Word], index: u32) -> u64 {
    if words.first().is_some_and(|word| word.index < index) {
        // Indices rise strictly, which bounds how far on the wanted one can be.
        let near = &words[..words.len().min((index - words[0].index) as usize)];
        *words = &words[near.partition_point(|word| word.index < index)..];
    }
    match words.split_first() {
        Some((word, rest)) if word.index == index => {
            *words = rest;
            word.bits
        }
        _ => 0,
    }
}

/// The rows of each column of a matrix.
pub(super) struct Columns(Vec<RowSet>);

impl Columns {
    pub fn of(by_column: &BinaryMatrix) -> Result<Self> {
        let mut columns = with_capacity(by_column.n_rows())?;
        for rows in by_column.rows() {
            columns.push(RowSet::new(rows)?);
        }
        Ok(Self(columns))
    }

    /// The rows that hold all of `items`, given that there are `support` of them.
    pub fn rows_holding(&self, items: &[u32], support: u32) -> Result<RowSet> {
        let columns = items.iter().map(|&item| &self.0[item as usize]);
        let shortest = columns.clone().min_by_key(|column| column.0.len());
        let mut rows = RowSet(collect(shortest.map_or(&[][..], |set| &set.0).iter().copied())?);
        for column in columns {
            if column.has_every_word() {
                rows.0.iter_mut().for_each(|word| {
                    word.bits &= column.0.get(word.index as usize).map_or(0, |own| own.bits)
                });
            } else if rows.intersect(column) == support {
                break;
            }
        }
        rows.0.retain(|word| word.bits != 0);
        rows.0.shrink_to_fit();
        Ok(rows)
    }
}
