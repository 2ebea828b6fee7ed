//! Bitmaps, and a bitmap of entries for each row too, for sparse nodes of middling size.
//!
//! A step adds up its few rows, hundreds of entries at a time, to find which entries are frequent.
//! Only those have their own bitmaps read.

use std::array::from_fn;

use super::choice::WORDS_PER_BLOCK;
use super::node::Node;
use super::space::{Database, Space};
use super::storage::{BLOCK_WORDS, Block, Crossed, CrossedScratch};
use crate::kernels::{Hit, Kernels};
use crate::runtime::memory::slots;
use crate::runtime::{Error, Result};

const BLOCK_BITS: usize = 64 * BLOCK_WORDS;

impl Crossed {
    /// The highest threshold that a step can count to.
    pub(super) const MAX_COUNT: u32 = 1 << 8;

    pub(super) fn blocks_for(n_entries: usize) -> usize {
        n_entries.div_ceil(BLOCK_BITS)
    }

    /// Makes `n_rows` empty rows. Returns a function that gives a row an entry.
    #[inline(always)]
    pub(super) fn clear(
        &mut self,
        n_rows: usize,
        n_entries: usize,
    ) -> Result<impl FnMut(usize, usize)> {
        self.n_blocks = Self::blocks_for(n_entries);
        let len = n_rows.checked_mul(self.n_blocks).ok_or(Error::OutOfMemory)?;
        let (blocks, n_blocks) = (slots(&mut self.blocks, len)?, self.n_blocks);
        blocks.fill(Block::default());
        Ok(move |row: usize, entry: usize| {
            let block = &mut blocks[row * n_blocks + entry / BLOCK_BITS];
            block.0[entry / 64 % BLOCK_WORDS] |= 1 << (entry % 64);
        })
    }

    /// Within one block, the entries that at least `least` ≤ 2ᴮ of the `rows` have, and those that
    /// all have. Bit `b` of every entry's count lies in plane `b`, and a count starts so high that
    /// it overflows at `least`.
    #[inline(always)]
    fn count<const B: usize>(&self, block: usize, rows: &[u32], least: u32) -> [Block; 2] {
        let start = least.wrapping_neg();
        let mut planes: [Block; B] = from_fn(|b| Block::splat(start >> b & 1 == 1));
        let (mut enough, mut all) = (Block::splat(false), Block::splat(true));
        for &row in rows {
            let mut carry = self.blocks[row as usize * self.n_blocks + block];
            all = all.join(carry, |a, b| a & b);
            for plane in &mut planes {
                (*plane, carry) =
                    (plane.join(carry, |a, b| a ^ b), plane.join(carry, |a, b| a & b));
            }
            enough = enough.join(carry, |a, b| a | b);
        }
        [enough, all]
    }
}

impl Block {
    #[inline(always)]
    fn splat(is_set: bool) -> Self {
        Self([if is_set { u64::MAX } else { 0 }; BLOCK_WORDS])
    }

    #[inline(always)]
    fn first(self) -> Option<usize> {
        let w = self.0.iter().position(|&word| word != 0)?;
        Some(64 * w + self.0[w].trailing_zeros() as usize)
    }

    #[inline(always)]
    fn join(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|w| join(self.0[w], other.0[w])))
    }
}

impl Database for Crossed {
    #[inline(always)]
    fn scan_later<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
    ) -> Result<Option<usize>> {
        let (query, CrossedScratch { rows, frequent, n_earlier }) =
            (space.plan.query, &mut space.crossed);
        let rows = node.bitmaps.list_bits(index, node.entries[index].support as usize, rows)?;
        space.work += (node.bitmaps.words() + rows.len() * self.n_blocks * WORDS_PER_BLOCK) as u64;
        let frequent = slots(frequent, self.n_blocks * BLOCK_WORDS)?;
        for (block, frequent) in frequent.chunks_exact_mut(BLOCK_WORDS).enumerate() {
            let [enough, all] = match query.min_support {
                least @ ..=4 => self.count::<2>(block, rows, least),
                least @ ..=16 => self.count::<4>(block, rows, least),
                // The threshold may have risen since the node was made.
                least => self.count::<8>(block, rows, least.min(Self::MAX_COUNT)),
            };
            if query.is_closed && all.first().is_some_and(|bit| block * BLOCK_BITS + bit < index) {
                return Ok(None);
            }
            frequent.copy_from_slice(&enough.0);
        }
        // Below bitmaps, nothing asks for the support of an excluded entry.
        let mut n_frequent = 0;
        for (start, &(mut word)) in (0..).step_by(64).zip(&*frequent) {
            while word != 0 {
                space.chosen[n_frequent] = Hit::new(0, start + word.trailing_zeros() as usize);
                (word, n_frequent) = (word & (word - 1), n_frequent + 1);
            }
        }
        *n_earlier = space.chosen[..n_frequent].partition_point(|hit| hit.position() < index);
        let mut n_later = 0;
        for hit in &space.chosen[*n_earlier + 1..n_frequent] {
            let count = node.bitmaps.count_pair(space.kernels, [index, hit.position()]);
            space.later[n_later] = Hit::new(count, hit.position());
            n_later += usize::from(count >= query.min_support);
        }
        space.work += ((n_frequent - *n_earlier) * node.bitmaps.words()) as u64;
        Ok(Some(n_later))
    }

    #[inline(always)]
    fn scan_earlier<K: Kernels>(&self, _: usize, space: &mut Space<K>) -> usize {
        space.crossed.n_earlier
    }

    #[inline(always)]
    fn narrow<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
        child: &mut Node,
    ) -> Result<()> {
        node.bitmaps.narrow(node, index, space, child)
    }
}
