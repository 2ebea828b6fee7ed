//! Grows one closed set into a block that meets both bounds.

use std::cmp::Reverse;

use super::draft::Draft;
use super::{SLACK, Tolerance};
use crate::itemsets::Query;
use crate::itemsets::select::Block;
use crate::runtime::Control;
use crate::{Axis, BinaryMatrix, Result};

/// Refitting the sides in turn can go round in circles.
const MAX_ROUNDS: usize = 12;

pub(super) struct Grower<'a> {
    draft: Draft<'a>,
    /// The fewest rows and columns.
    minima: [u32; 2],
    tolerance: Tolerance,
    control: &'a Control,
}

impl<'a> Grower<'a> {
    pub fn new(
        lines: [&'a BinaryMatrix; 2],
        query: Query,
        tolerance: Tolerance,
        control: &'a Control,
    ) -> Result<Self> {
        let minima = [query.min_support, query.min_size];
        Ok(Self { draft: Draft::new(lines)?, minima, tolerance, control })
    }

    /// A closed set with `column`, and its support. It takes the column that keeps the most rows,
    /// until it has enough columns or would keep under half of the rows needed.
    pub fn core_from(&mut self, column: u32) -> Result<Option<(Vec<u32>, usize)>> {
        let by_column = self.draft.lines[Axis::Columns];
        let rows = by_column.row(column as usize);
        if (rows.len() as u32) < self.needed(Axis::Columns, self.minima[Axis::Rows]) {
            return Ok(None);
        }
        self.draft.reset([rows, &[]]);
        loop {
            self.control.check()?;
            let (support, columns) =
                (self.draft.shape()[Axis::Rows], &self.draft.sides[Axis::Columns]);
            let mut items = columns.find(|_, ones| ones == support)?;
            let is_enough = |ones: u32| ones < support && 2 * ones >= self.minima[Axis::Rows];
            let others = columns.find(|_, ones| is_enough(ones))?;
            let next =
                others.into_iter().min_by_key(|&at| (Reverse(columns.ones[at as usize]), at));
            let Some(next) = next.filter(|_| (items.len() as u32) < self.minima[Axis::Columns])
            else {
                items.sort_unstable();
                return Ok(Some((items, support as usize)));
            };
            for row in self.draft.sides[Axis::Rows].members()? {
                if by_column.row(next as usize).binary_search(&row).is_err() {
                    self.draft.flip(Axis::Rows, row);
                }
            }
        }
    }

    /// A block that stands for `core`, unless it is too small.
    pub fn grow(&mut self, core: &Block) -> Result<Option<Block>> {
        let core = core.each_ref().map(Vec::as_slice);
        self.draft.reset(core);
        self.roam()?;
        self.extend()?;
        let share = |axis: Axis| {
            let kept =
                core[axis].iter().filter(|&&at| self.draft.sides[axis].is_member[at as usize]);
            kept.count() as f64 / core[axis].len() as f64
        };
        if share(Axis::Rows) * share(Axis::Columns) <= self.tolerance.cover() || !self.is_large() {
            self.draft.reset(core);
            self.extend()?;
        }
        let [rows, columns] = &self.draft.sides;
        self.is_large().then(|| Ok([rows.members()?, columns.members()?])).transpose()
    }

    fn is_large(&self) -> bool {
        Axis::BOTH.into_iter().all(|axis| self.draft.shape()[axis] >= self.minima[axis])
    }

    /// The fewest ones that a line of `axis` needs among `n_cells`.
    fn needed(&self, axis: Axis, n_cells: u32) -> u32 {
        let n_zeros = (self.tolerance.0[axis] * f64::from(n_cells) * (1.0 + SLACK)) as u32;
        n_cells.saturating_sub(n_zeros).max(1)
    }

    /// Makes each side in turn all the lines that meet their bound, until nothing changes. If that
    /// takes too long, lines only leave.
    fn roam(&mut self) -> Result<()> {
        for round in 0.. {
            self.control.check()?;
            let mut n_flips = 0;
            for axis in Axis::BOTH {
                let needed = self.needed(axis, self.draft.shape()[axis.other()]);
                let is_misplaced = |is_member: bool, ones: u32| {
                    is_member != (ones >= needed) && (is_member || round < MAX_ROUNDS)
                };
                for line in self.draft.sides[axis].find(is_misplaced)? {
                    self.draft.flip(axis, line);
                    n_flips += 1;
                }
            }
            if n_flips == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Adds lines, fullest first, while all the bounds hold.
    fn extend(&mut self) -> Result<()> {
        while self.extend_side(Axis::Rows)? | self.extend_side(Axis::Columns)? {}
        Ok(())
    }

    fn extend_side(&mut self, axis: Axis) -> Result<bool> {
        let (across, before) = (axis.other(), self.draft.shape());
        let (side, needed) = (&self.draft.sides[axis], self.needed(axis, before[across]));
        let mut offers = side.find(|is_member, ones| !is_member && ones >= needed)?;
        offers.sort_unstable_by_key(|&line| (Reverse(side.ones[line as usize]), line));
        let crossing = self.draft.sides[across].members()?;
        for line in offers {
            self.control.check()?;
            let needed = self.needed(across, self.draft.shape()[axis] + 1);
            let mut tight =
                crossing.iter().filter(|&&at| self.draft.sides[across].ones[at as usize] < needed);
            if tight.all(|at| self.draft.lines[axis].row(line as usize).binary_search(at).is_ok()) {
                self.draft.flip(axis, line);
            }
        }
        Ok(self.draft.shape() != before)
    }
}
