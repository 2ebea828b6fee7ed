//! The buffers of each layout: those that a node keeps, and those that a step works in.

/// A node's ones, both ways round.
#[derive(Debug, Default)]
pub struct Lists {
    pub(super) row_starts: Vec<usize>,
    pub(super) entries: Vec<u32>,
    /// Where each entry's rows start and end.
    pub(super) spans: Vec<[usize; 2]>,
    pub(super) rows: Vec<u32>,
}

impl Lists {
    /// The rows that hold an entry, ascending.
    #[inline(always)]
    pub fn rows(&self, index: usize) -> &[u32] {
        &self.rows[self.spans[index][0]..self.spans[index][1]]
    }
}

#[derive(Debug, Default)]
pub(super) struct ListScratch {
    /// The ones of the step's rows: the entry of each, and its row among those.
    pub(super) entries: Vec<u32>,
    pub(super) owners: Vec<u32>,
    pub(super) n_ones: usize,
    /// A slot for each entry, all zero between uses.
    pub(super) counts: Vec<u32>,
    pub(super) marked: Vec<u32>,
    pub(super) n_earlier: usize,
    pub(super) row_numbers: Vec<u32>,
}

pub(super) const BLOCK_WORDS: usize = 4;

/// Some bits of a row, which are worked on as one vector.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Block(pub [u64; BLOCK_WORDS]);

/// The entries of each row of a node, as `n_blocks` of bits.
#[derive(Debug, Default)]
pub struct Crossed {
    pub(super) n_blocks: usize,
    pub(super) blocks: Vec<Block>,
}

#[derive(Debug, Default)]
pub(super) struct CrossedScratch {
    /// The step's rows.
    pub(super) rows: Vec<u32>,
    /// A bit for each entry that is frequent among them.
    pub(super) frequent: Vec<u64>,
    pub(super) n_earlier: usize,
}

/// The sets of some candidates.
#[derive(Debug, Default)]
pub(super) struct Intersections {
    /// The rows of each set, and its candidates.
    pub(super) rows: Vec<u64>,
    pub(super) members: Vec<u32>,
    /// How many entries hold each.
    pub(super) counts: Vec<u64>,
    pub(super) items: Vec<(u32, u32)>,
}

#[derive(Debug, Default)]
pub struct Masks {
    pub(super) rows: Rows,
    /// The bit that stands for each entry.
    pub(super) places: Vec<u8>,
}

#[derive(Debug, Default)]
pub(super) struct Rows {
    pub(super) bits: Vec<u64>,
    pub(super) weights: Vec<u32>,
    pub(super) len: usize,
}

#[derive(Debug, Default)]
pub(super) struct MaskScratch {
    /// The step's rows.
    pub(super) rows: Rows,
    /// The weight of each bit among them.
    pub(super) totals: Vec<u32>,
    /// By the hash of its candidates, the latest row that had it.
    pub(super) latest: Vec<u32>,
}

/// The subsets of this many candidates make a chunk, which is worked on as one vector.
pub(super) const CHUNK_BITS: usize = 4;

pub(super) const LANES: usize = 1 << CHUNK_BITS;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Chunk(pub [u32; LANES]);

#[derive(Debug, Default)]
pub(super) struct SubsetTable {
    /// The subset that each row has.
    pub(super) cells: Vec<u32>,
    pub(super) weights: Vec<Chunk>,
    /// The entries that are lacked: the table's own from bit 0 on, then the others, 32 to a plane.
    pub(super) lacks: [Vec<Chunk>; 2],
    pub(super) items: Vec<(u32, u32)>,
}
