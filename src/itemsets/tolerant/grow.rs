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
        let area = |block: &Option<Block>| {
            block.as_ref().map_or(0, |[rows, columns]| rows.len() * columns.len())
        };
        self.draft.reset(core);
        self.roam()?;
        let mut best = self.finish(core)?;
        // A line of few cells may have no zero at all, so a thin core needs help to get wider.
        for axis in Axis::BOTH {
            let n_cells = core[axis.other()].len() as u32;
            if self.tolerance.0[axis] > 0.0 && n_cells > 1 && self.needed(axis, n_cells) == n_cells
            {
                self.draft.reset(core);
                for line in self.draft.sides[axis].find(|_, ones| ones == n_cells - 1)? {
                    self.draft.flip(axis, line);
                }
                self.refit(axis.other(), true)?;
                self.roam()?;
                best = std::cmp::max_by_key(self.finish(core)?, best, area);
            }
        }
        if best.is_none() {
            self.draft.reset(core);
            return self.finish(core);
        }
        Ok(best)
    }

    /// The draft with all the lines that it can take, if it is large and still stands for `core`.
    fn finish(&mut self, core: [&[u32]; 2]) -> Result<Option<Block>> {
        while self.extend(Axis::Rows)? | self.extend(Axis::Columns)? {}
        let share = |axis: Axis| {
            let kept =
                core[axis].iter().filter(|&&at| self.draft.sides[axis].is_member[at as usize]);
            kept.count() as f64 / core[axis].len() as f64
        };
        let is_large =
            Axis::BOTH.into_iter().all(|axis| self.draft.shape()[axis] >= self.minima[axis]);
        let is_kept = is_large && share(Axis::Rows) * share(Axis::Columns) > self.tolerance.cover();
        let [rows, columns] = &self.draft.sides;
        is_kept.then(|| Ok([rows.members()?, columns.members()?])).transpose()
    }

    /// The fewest ones that a line of `axis` needs among `n_cells`.
    fn needed(&self, axis: Axis, n_cells: u32) -> u32 {
        let n_zeros = (self.tolerance.0[axis] * f64::from(n_cells) * (1.0 + SLACK)) as u32;
        n_cells.saturating_sub(n_zeros).max(1)
    }

    /// Refits each side in turn until nothing changes. If that takes too long, lines only leave.
    fn roam(&mut self) -> Result<()> {
        for may_join in (0..).map(|round| round < MAX_ROUNDS) {
            if !(self.refit(Axis::Rows, may_join)? | self.refit(Axis::Columns, may_join)?) {
                break;
            }
        }
        Ok(())
    }

    /// Makes one side all the lines that meet their bound. Returns whether that changed it.
    fn refit(&mut self, axis: Axis, may_join: bool) -> Result<bool> {
        self.control.check()?;
        let needed = self.needed(axis, self.draft.shape()[axis.other()]);
        let is_misplaced =
            |is_member: bool, ones: u32| is_member != (ones >= needed) && (is_member || may_join);
        let misplaced = self.draft.sides[axis].find(is_misplaced)?;
        misplaced.iter().for_each(|&line| self.draft.flip(axis, line));
        Ok(!misplaced.is_empty())
    }

    /// Adds lines to one side, fullest first, while all the bounds hold. Returns whether it did.
    fn extend(&mut self, axis: Axis) -> Result<bool> {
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
