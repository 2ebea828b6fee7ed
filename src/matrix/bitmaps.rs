//! A table of equally long bitmaps, laid out for the kernels.

use std::array;
use std::ops::Range;

use crate::kernels::{Hit, Kernels, SPARE_MASKS};
use crate::runtime::memory::slots;
use crate::runtime::{Error, Result};

/// Bitmaps of up to this many words are stored as planes, and longer ones one after another.
pub(crate) const MAX_PLANES: usize = 4;
const PROJECTED_TOGETHER: usize = 4;

/// Evaluates `$short` with the constant `$w` set to the word count, or else `$long`.
macro_rules! by_width {
    ($words:expr, $w:ident => $short:expr, _ => $long:expr) => {
        by_width!($words, $w, $short, $long, 1 2 3 4)
    };
    ($words:expr, $w:ident, $short:expr, $long:expr, $($width:literal)+) => {
        match $words {
            $($width => {
                const $w: usize = $width;
                $short
            })+
            _ => $long,
        }
    };
}

/// The words that hold `n_bits`.
#[inline(always)]
pub(crate) fn words_for(n_bits: usize) -> usize {
    n_bits.div_ceil(64)
}

/// Within each square of side `2 * SIDE`, swaps two opposite corners.
#[inline(always)]
fn swap_corners<const SIDE: usize>(square: &mut [u64; 64]) {
    let low_halves = u64::MAX / ((1 << SIDE) + 1);
    for band in square.chunks_exact_mut(2 * SIDE) {
        let (upper, lower) = band.split_at_mut(SIDE);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let change = (*upper >> SIDE ^ *lower) & low_halves;
            (*upper, *lower) = (*upper ^ change << SIDE, *lower ^ change);
        }
    }
}

/// Word `w` of bitmap `i` is `data[i * bitmap_stride + w * word_stride]`.
#[derive(Debug, Default)]
pub(crate) struct Bitmaps {
    n_bits: usize,
    words: usize,
    bitmap_stride: usize,
    word_stride: usize,
    data: Vec<u64>,
    /// Working space of [`Self::project`].
    pieces: Vec<Piece>,
}

/// Some bits of one source word, and where they go in a projected bitmap.
#[derive(Debug, Clone, Copy, Default)]
struct Piece {
    offset: usize,
    mask: u64,
    shift: u32,
    fills_word: bool,
}

impl Bitmaps {
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn n_bits(&self) -> usize {
        self.n_bits
    }

    /// Makes this a table of `len` empty bitmaps with room for `n_bits` each. Returns a function
    /// that sets, in a bitmap, a bit.
    #[inline(always)]
    pub fn clear(&mut self, len: usize, n_bits: usize) -> Result<impl FnMut(usize, usize)> {
        self.reshape(len, n_bits)?.fill(0);
        let (data, bitmap_stride, word_stride) =
            (&mut self.data[..], self.bitmap_stride, self.word_stride);
        Ok(move |index: usize, bit: usize| {
            data[index * bitmap_stride + bit / 64 * word_stride] |= 1 << (bit % 64);
        })
    }

    /// Calls `visit` with each set bit of one bitmap, in ascending order.
    #[inline(always)]
    pub fn for_each_bit(&self, index: usize, mut visit: impl FnMut(usize)) {
        for w in 0..self.words {
            let mut rest = self.word(index, w);
            while rest != 0 {
                visit(w * 64 + rest.trailing_zeros() as usize);
                rest &= rest - 1;
            }
        }
    }

    /// The `n_bits` set bits of one bitmap, in ascending order.
    #[inline(always)]
    pub fn list_bits<'a>(
        &self,
        index: usize,
        n_bits: usize,
        list: &'a mut Vec<u32>,
    ) -> Result<&'a [u32]> {
        const RUN: usize = 4;
        let (list, mut len) = (slots(list, n_bits + RUN)?, 0);
        for w in 0..self.words {
            let (mut rest, mut at) = (self.word(index, w), len);
            len += rest.count_ones() as usize;
            // Most words have no more than one run, so that the loop's end is predicted.
            loop {
                for slot in &mut list[at..at + RUN] {
                    *slot = 64 * w as u32 + rest.trailing_zeros();
                    rest &= rest.wrapping_sub(1);
                }
                if rest == 0 {
                    break;
                }
                at += RUN;
            }
        }
        Ok(&list[..n_bits])
    }

    /// Every bitmap, if they have one word each, and then at least `SPARE_MASKS` stale words.
    #[inline(always)]
    pub fn single_words(&self) -> &[u64] {
        &self.data
    }

    /// How many bits a `pair` of bitmaps share.
    #[inline(always)]
    pub fn count_pair<K: Kernels>(&self, kernels: K, [a, b]: [usize; 2]) -> u32 {
        by_width!(self.words,
            W => (0..W).map(|w| (self.word(a, w) & self.word(b, w)).count_ones()).sum(),
            _ => kernels.count_common(self.long(a), self.long(b))
        )
    }

    /// Word `w` of the first `len` ≤ 64 bitmaps, transposed: for each of its places, a word of the
    /// bitmaps that have it.
    #[inline(always)]
    pub fn turn(&self, w: usize, len: usize) -> [u64; 64] {
        let mut square = [0; 64];
        (0..len).for_each(|index| square[index] = self.word(index, w));
        swap_corners::<32>(&mut square);
        swap_corners::<16>(&mut square);
        swap_corners::<8>(&mut square);
        swap_corners::<4>(&mut square);
        swap_corners::<2>(&mut square);
        swap_corners::<1>(&mut square);
        square
    }

    /// Finds the bitmaps in `among` that share at least `min_count` bits with bitmap `index`.
    /// See [`Kernels::scan`].
    #[inline(always)]
    pub fn scan<K: Kernels>(
        &self,
        kernels: K,
        index: usize,
        among: Range<usize>,
        min_count: u32,
        hits: &mut [Hit],
    ) -> usize {
        by_width!(self.words,
            W => kernels.scan::<W>(self.short(index), self.planes(&among), among.start, min_count, hits),
            _ => {
                let mask = self.long(index);
                let mut n_hits = 0;
                for other in among {
                    let count = kernels.count_common(mask, self.long(other));
                    hits[n_hits] = Hit::new(count, other);
                    n_hits += usize::from(count >= min_count);
                }
                n_hits
            }
        )
    }

    /// Whether some bitmap in `among` has every bit of the non-empty bitmap `index`.
    #[inline(always)]
    pub fn any_superset<K: Kernels>(
        &self,
        kernels: K,
        index: usize,
        mut among: Range<usize>,
    ) -> bool {
        by_width!(self.words,
            W => kernels.any_superset::<W>(self.short(index), self.planes(&among)),
            _ => {
                let mask = self.long(index);
                // Leading empty words would delay every early exit.
                let skip = mask.iter().take_while(|&&word| word == 0).count();
                among.any(|other| {
                    mask[skip..].iter().zip(&self.long(other)[skip..]).all(|(a, b)| a & !b == 0)
                })
            }
        )
    }

    /// Whether a bitmap before the first of a `pair` has all the bits that those share, which must
    /// be some. None if the bitmaps are long.
    #[inline(always)]
    pub fn covers_pair<K: Kernels>(&self, kernels: K, pair: [usize; 2]) -> Option<bool> {
        by_width!(self.words,
            W => {
                let shared = array::from_fn(|w| self.word(pair[0], w) & self.word(pair[1], w));
                Some(kernels.any_superset::<W>(shared, self.planes(&(0..pair[0]))))
            },
            _ => None
        )
    }

    /// Closes up the bitmaps from `first` on, so that only those at the ascending positions in
    /// `kept` remain.
    #[inline(always)]
    pub fn retain(&mut self, first: usize, kept: &[Hit]) {
        by_width!(self.words,
            W => for w in 0..W {
                let plane = &mut self.data[w * self.word_stride..];
                for (to, hit) in (first..).zip(kept) {
                    plane[to] = plane[hit.position()];
                }
            },
            _ => for (to, hit) in (first..).zip(kept) {
                let from = hit.position() * self.words;
                self.data.copy_within(from..from + self.words, to * self.words);
            }
        )
    }

    /// Becomes the `chosen` bitmaps of `source`, each intersected with its bitmap `index`.
    #[inline(always)]
    pub fn intersect(&mut self, source: &Self, index: usize, chosen: &[Hit]) -> Result<()> {
        let data = self.reshape(chosen.len(), source.n_bits)?;
        by_width!(source.words,
            W => for w in 0..W {
                let plane = &source.data[w * source.word_stride..];
                let mask = plane[index];
                for (word, hit) in data[w * chosen.len()..].iter_mut().zip(chosen) {
                    *word = plane[hit.position()] & mask;
                }
            },
            _ => for (bitmap, hit) in data.chunks_exact_mut(source.words).zip(chosen) {
                let pairs = source.long(hit.position()).iter().zip(source.long(index));
                for (word, (a, b)) in bitmap.iter_mut().zip(pairs) {
                    *word = a & b;
                }
            }
        );
        Ok(())
    }

    /// Like [`Self::intersect`], but keeps only the `n_bits` places where bitmap `index` is set,
    /// which shortens the bitmaps.
    #[inline(always)]
    pub fn project<K: Kernels>(
        &mut self,
        kernels: K,
        source: &Self,
        index: usize,
        n_bits: usize,
        chosen: &[Hit],
    ) -> Result<()> {
        self.reshape(chosen.len(), n_bits)?;
        if self.words == 1 {
            by_width!(source.words,
                W => {
                    self.project_short::<W>(kernels, source, index, chosen);
                    return Ok(());
                },
                _ => ()
            );
        }
        let (pieces, mut n_pieces, mut filled) = (slots(&mut self.pieces, source.words)?, 0, 0);
        for w in 0..source.words {
            let (mask, offset) = (source.word(index, w), w * source.word_stride);
            let (shift, width) = (filled % 64, mask.count_ones());
            pieces[n_pieces] = Piece { offset, mask, shift, fills_word: shift + width >= 64 };
            (n_pieces, filled) = (n_pieces + usize::from(mask != 0), filled + width);
        }
        // Several at a time, so that each piece is read less often. The last may be repeated.
        for first in (0..chosen.len()).step_by(PROJECTED_TOGETHER) {
            let bitmaps: [_; PROJECTED_TOGETHER] =
                array::from_fn(|k| (first + k).min(chosen.len() - 1));
            let inputs = bitmaps.map(|at| chosen[at].position() * source.bitmap_stride);
            let (mut offset, mut words) = (0, [0; PROJECTED_TOGETHER]);
            let mut write = |words: [u64; PROJECTED_TOGETHER]| {
                for (bitmap, word) in bitmaps.into_iter().zip(words) {
                    self.data[bitmap * self.bitmap_stride + offset] = word;
                }
                offset += self.word_stride;
            };
            for piece in &pieces[..n_pieces] {
                let mut packed = [0; PROJECTED_TOGETHER];
                for k in 0..PROJECTED_TOGETHER {
                    packed[k] = kernels.extract(source.data[inputs[k] + piece.offset], piece.mask);
                    words[k] |= packed[k] << piece.shift;
                }
                if piece.fills_word {
                    write(words);
                    words = packed.map(|packed| packed >> 1 >> (63 - piece.shift));
                }
            }
            if filled % 64 != 0 {
                write(words);
            }
        }
        Ok(())
    }

    /// Projects bitmaps of `W` words to one.
    #[inline(always)]
    fn project_short<const W: usize>(
        &mut self,
        kernels: impl Kernels,
        source: &Self,
        index: usize,
        chosen: &[Hit],
    ) {
        let (masks, planes) =
            (source.short::<W>(index), source.planes::<W>(&(0..source.word_stride)));
        for (word, hit) in self.data.iter_mut().zip(chosen) {
            let mut packed = 0u64;
            for w in (0..W).rev() {
                // A shift by 64 comes only while nothing is packed.
                packed = packed.wrapping_shl(masks[w].count_ones());
                packed |= kernels.extract(planes[w][hit.position()], masks[w]);
            }
            *word = packed;
        }
    }

    #[inline(always)]
    fn reshape(&mut self, len: usize, n_bits: usize) -> Result<&mut [u64]> {
        let words = words_for(n_bits);
        (self.n_bits, self.words) = (n_bits, words);
        (self.bitmap_stride, self.word_stride) =
            if words <= MAX_PLANES { (1, len) } else { (words, 1) };
        let Some(size) = len.checked_mul(words) else { return Err(Error::OutOfMemory) };
        Ok(&mut slots(&mut self.data, size.saturating_add(SPARE_MASKS))?[..size])
    }

    #[inline(always)]
    fn word(&self, index: usize, w: usize) -> u64 {
        self.data[index * self.bitmap_stride + w * self.word_stride]
    }

    #[inline(always)]
    fn short<const W: usize>(&self, index: usize) -> [u64; W] {
        array::from_fn(|w| self.data[w * self.word_stride + index])
    }

    #[inline(always)]
    fn planes<const W: usize>(&self, among: &Range<usize>) -> [&[u64]; W] {
        array::from_fn(|w| &self.data[w * self.word_stride..][among.clone()])
    }

    #[inline(always)]
    fn long(&self, index: usize) -> &[u64] {
        &self.data[index * self.words..][..self.words]
    }
}
