//! A block in the making, which knows how many ones each line has within it.

use crate::memory::{with_capacity, zeros};
use crate::{Axis, BinaryMatrix, Result};

/// The rows, or the columns.
#[derive(Debug)]
pub(super) struct Side {
    pub n_members: u32,
    pub is_member: Vec<bool>,
    /// Each line's ones among the members of the other side.
    pub ones: Vec<u32>,
    /// The lines that have had any. So work follows the block's neighbourhood, and not the matrix.
    pub near: Vec<u32>,
    is_near: Vec<bool>,
}

impl Side {
    fn new(len: usize) -> Result<Self> {
        let (is_member, ones, is_near) = (zeros(len)?, zeros(len)?, zeros(len)?);
        Ok(Self { n_members: 0, is_member, ones, near: with_capacity(len)?, is_near })
    }

    /// The near lines that `is_wanted`, given whether each is a member and its ones.
    pub fn find(&self, is_wanted: impl Fn(bool, u32) -> bool) -> Result<Vec<u32>> {
        let mut found = with_capacity(self.near.len())?;
        found.extend(
            self.near
                .iter()
                .filter(|&&at| is_wanted(self.is_member[at as usize], self.ones[at as usize])),
        );
        found.shrink_to_fit();
        Ok(found)
    }

    pub fn members(&self) -> Result<Vec<u32>> {
        let mut members = self.find(|is_member, _| is_member)?;
        members.sort_unstable();
        Ok(members)
    }

    #[inline(always)]
    fn meet(&mut self, line: u32) {
        if !std::mem::replace(&mut self.is_near[line as usize], true) {
            self.near.push(line);
        }
    }
}

pub(super) struct Draft<'a> {
    /// The matrix by row and by column.
    pub lines: [&'a BinaryMatrix; 2],
    pub sides: [Side; 2],
}

impl<'a> Draft<'a> {
    pub fn new(lines: [&'a BinaryMatrix; 2]) -> Result<Self> {
        Ok(Self { lines, sides: [Side::new(lines[0].n_rows())?, Side::new(lines[1].n_rows())?] })
    }

    /// Becomes the block of these `members`.
    pub fn reset(&mut self, members: [&[u32]; 2]) {
        for side in &mut self.sides {
            for line in side.near.drain(..).map(|line| line as usize) {
                (side.is_member[line], side.ones[line], side.is_near[line]) = (false, 0, false);
            }
            side.n_members = 0;
        }
        for axis in Axis::BOTH {
            members[axis].iter().for_each(|&line| self.flip(axis, line));
        }
    }

    /// Takes a line in, or out if it is in.
    pub fn flip(&mut self, axis: Axis, line: u32) {
        let side = &mut self.sides[axis];
        side.meet(line);
        side.is_member[line as usize] ^= true;
        let change = if side.is_member[line as usize] { 1 } else { -1 };
        side.n_members = side.n_members.wrapping_add_signed(change);
        let other = &mut self.sides[axis.other()];
        for &crossing in self.lines[axis].row(line as usize) {
            other.meet(crossing);
            other.ones[crossing as usize] =
                other.ones[crossing as usize].wrapping_add_signed(change);
        }
    }

    pub fn shape(&self) -> [u32; 2] {
        self.sides.each_ref().map(|side| side.n_members)
    }
}
