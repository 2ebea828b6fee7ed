//! Finds the lines that have enough ones among some lines that cross them.

use crate::matrix::{Axis, BinaryMatrix};
use crate::runtime::Result;
use crate::runtime::memory::{collect, with_capacity, zeros};

/// A line, and its ones among the crossing lines.
pub(super) type Offer = (u32, u32);

pub(super) struct Tally<'a> {
    /// The matrix by row and by column.
    pub lines: [&'a BinaryMatrix; 2],
    /// A slot for each row and for each column, all zero between uses.
    counts: [Vec<u32>; 2],
}

impl<'a> Tally<'a> {
    pub fn new(lines: [&'a BinaryMatrix; 2]) -> Result<Self> {
        Ok(Self { lines, counts: [zeros(lines[0].n_rows())?, zeros(lines[1].n_rows())?] })
    }

    /// The lines of `axis` with at least `needed` ≥ 1 ones among the `crossing` ones, ascending.
    pub fn offers(&mut self, axis: Axis, crossing: &[u32], needed: u32) -> Result<Vec<Offer>> {
        let (own, across) = (self.lines[axis], self.lines[axis.other()]);
        let by_length = self.by_length(axis, crossing)?;
        // A line that lacks all of these has too many zeros, so one very common item costs nothing.
        let (short, long) =
            by_length.split_at((crossing.len() + 1).saturating_sub(needed as usize));
        let ones_of =
            |lines: &[u32]| lines.iter().map(|&at| across.row(at as usize).len()).sum::<usize>();
        let mut near = with_capacity(ones_of(short).min(own.n_rows()))?;
        let counts = &mut self.counts[axis];
        for &line in short.iter().flat_map(|&at| across.row(at as usize)) {
            if counts[line as usize] == 0 {
                near.push(line);
            }
            counts[line as usize] += 1;
        }
        if near.iter().map(|&line| own.row(line as usize).len()).sum::<usize>() < ones_of(long) {
            let [counts, marks] = self
                .counts
                .get_disjoint_mut([axis as usize, axis.other() as usize])
                .expect("the axes differ");
            long.iter().for_each(|&at| marks[at as usize] = 1);
            for &line in &near {
                counts[line as usize] +=
                    own.row(line as usize).iter().map(|&at| marks[at as usize]).sum::<u32>();
            }
            long.iter().for_each(|&at| marks[at as usize] = 0);
        } else {
            for &line in long.iter().flat_map(|&at| across.row(at as usize)) {
                counts[line as usize] += u32::from(counts[line as usize] > 0);
            }
        }
        let counts = &mut self.counts[axis];
        let mut offers =
            collect(near.iter().map(|&line| (line, std::mem::take(&mut counts[line as usize]))))?;
        offers.retain(|&(_, ones)| ones >= needed);
        offers.sort_unstable();
        Ok(offers)
    }

    /// Some lines that cross `axis`, from the one with the fewest ones.
    pub fn by_length(&self, axis: Axis, crossing: &[u32]) -> Result<Vec<u32>> {
        let mut lines = collect(crossing.iter().copied())?;
        lines.sort_unstable_by_key(|&at| self.lines[axis.other()].row(at as usize).len());
        Ok(lines)
    }
}
