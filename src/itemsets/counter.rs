//! Finds the fibers that have enough ones among some fibers that cross them.

use crate::matrix::{Axis, BinaryMatrix};
use crate::runtime::Result;
use crate::runtime::memory::{collect, with_capacity, zeros};

/// A fiber, and its ones among the crossing fibers.
pub(super) type Count = (u32, u32);

pub(super) struct Counter<'a> {
    /// The matrix by row and by column.
    pub fibers: [&'a BinaryMatrix; 2],
    /// A slot for each row and for each column, all zero between uses.
    counts: [Vec<u32>; 2],
}

impl<'a> Counter<'a> {
    pub fn new(fibers: [&'a BinaryMatrix; 2]) -> Result<Self> {
        Ok(Self { fibers, counts: [zeros(fibers[0].n_rows())?, zeros(fibers[1].n_rows())?] })
    }

    /// The fibers of `axis` with at least `needed` ≥ 1 ones among the `crossing` ones, ascending.
    pub fn count_ones(&mut self, axis: Axis, crossing: &[u32], needed: u32) -> Result<Vec<Count>> {
        let (own, across) = (self.fibers[axis], self.fibers[axis.other()]);
        let by_length = self.by_length(axis, crossing)?;
        // A fiber that lacks all of these has too many zeros, so one very common item costs
        // nothing.
        let (short, long) =
            by_length.split_at((crossing.len() + 1).saturating_sub(needed as usize));
        let ones_of =
            |fibers: &[u32]| fibers.iter().map(|&at| across.row(at as usize).len()).sum::<usize>();
        let mut near = with_capacity(ones_of(short).min(own.n_rows()))?;
        let counts = &mut self.counts[axis];
        for &fiber in short.iter().flat_map(|&at| across.row(at as usize)) {
            if counts[fiber as usize] == 0 {
                near.push(fiber);
            }
            counts[fiber as usize] += 1;
        }
        if near.iter().map(|&fiber| own.row(fiber as usize).len()).sum::<usize>() < ones_of(long) {
            let [counts, marks] = self
                .counts
                .get_disjoint_mut([axis as usize, axis.other() as usize])
                .expect("the axes differ");
            long.iter().for_each(|&at| marks[at as usize] = 1);
            for &fiber in &near {
                counts[fiber as usize] +=
                    own.row(fiber as usize).iter().map(|&at| marks[at as usize]).sum::<u32>();
            }
            long.iter().for_each(|&at| marks[at as usize] = 0);
        } else {
            for &fiber in long.iter().flat_map(|&at| across.row(at as usize)) {
                counts[fiber as usize] += u32::from(counts[fiber as usize] > 0);
            }
        }
        let counts = &mut self.counts[axis];
        let mut counted = collect(
            near.iter().map(|&fiber| (fiber, std::mem::take(&mut counts[fiber as usize]))),
        )?;
        counted.retain(|&(_, ones)| ones >= needed);
        counted.sort_unstable();
        Ok(counted)
    }

    /// Some fibers that cross `axis`, from the one with the fewest ones.
    pub fn by_length(&self, axis: Axis, crossing: &[u32]) -> Result<Vec<u32>> {
        let mut fibers = collect(crossing.iter().copied())?;
        fibers.sort_unstable_by_key(|&at| self.fibers[axis.other()].row(at as usize).len());
        Ok(fibers)
    }
}
