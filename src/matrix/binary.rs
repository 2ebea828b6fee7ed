//! A sparse 0/1 matrix.

use std::ops::Range;

use crate::kernels::in_runs;
use crate::runtime::memory::{make_room, slots, with_capacity, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Error, Part, Result};

/// Marks an index that a renumbering leaves out.
pub(crate) const DROPPED: u32 = u32::MAX;

/// A 0/1 matrix that holds, for each row, the columns of its ones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BinaryMatrix {
    n_columns: usize,
    starts: Vec<usize>,
    columns: Vec<u32>,
}

impl BinaryMatrix {
    /// The most rows, and the most columns.
    pub const MAX_SIDE: usize = i32::MAX as usize;

    /// Checks compressed-row arrays: row `r` has ones in `columns[starts[r]..starts[r + 1]]`,
    /// which must rise strictly.
    pub fn new(n_columns: usize, starts: Vec<usize>, columns: Vec<u32>) -> Result<Self> {
        if n_columns.max(starts.len().saturating_sub(1)) > Self::MAX_SIDE {
            let limit = Self::MAX_SIDE;
            let problem = format!("a matrix may have {limit} rows or columns at most");
            return Err(Error::Limit(vec![Part::Text(problem)]));
        }
        let spans = starts.first() == Some(&0) && starts.last() == Some(&columns.len());
        if !spans || !starts.is_sorted() {
            return Err(Error::Invalid("the sparse matrix is corrupt: bad row pointers".into()));
        }
        let matrix = Self { n_columns, starts, columns };
        let is_corrupt = |row: &[u32]| {
            !row.is_sorted_by(|a, b| a < b) || row.last().is_some_and(|&c| c as usize >= n_columns)
        };
        // Two flat passes vectorise, and a sound matrix falls only where a row starts.
        let columns = &matrix.columns;
        let n_falls = columns.iter().zip(columns.iter().skip(1)).filter(|(a, b)| a >= b).count();
        let firsts = matrix.starts.windows(2).filter(|ends| 0 < ends[0] && ends[0] < ends[1]);
        if n_falls == firsts.filter(|ends| columns[ends[0] - 1] >= columns[ends[0]]).count()
            && columns.iter().fold(0, |most, &column| column.max(most)) < n_columns as u32
        {
            return Ok(matrix);
        }
        let corrupt = matrix.rows().position(is_corrupt);
        match corrupt {
            Some(row) => Err(Error::Invalid(format!(
                "the sparse matrix is corrupt: bad column indices in row {row}"
            ))),
            None => Ok(matrix),
        }
    }

    /// [`Self::new`] for arrays that are known to be sound.
    pub(crate) fn from_sound_parts(
        n_columns: usize,
        starts: Vec<usize>,
        columns: Vec<u32>,
    ) -> Self {
        Self { n_columns, starts, columns }
    }

    /// Builds a matrix from each row's ascending columns.
    pub fn from_rows(n_columns: usize, rows: &[Vec<u32>]) -> Result<Self> {
        let mut starts = vec![0];
        for row in rows {
            starts.push(starts[starts.len() - 1] + row.len());
        }
        Self::new(n_columns, starts, rows.concat())
    }

    /// A matrix with no rows yet.
    pub(crate) fn empty(n_columns: usize) -> Self {
        Self { n_columns, starts: vec![0], columns: Vec::new() }
    }

    /// Adds a row with ones in some ascending `columns`.
    pub(crate) fn push_row(&mut self, columns: &[u32]) -> Result<()> {
        self.push_rows([columns.len()].into_iter(), columns)
    }

    /// Adds rows of these `lens`, whose ascending `columns` lie end to end.
    pub(crate) fn push_rows(
        &mut self,
        lens: impl ExactSizeIterator<Item = usize>,
        columns: &[u32],
    ) -> Result<()> {
        make_room(&mut self.starts, lens.len())?;
        make_room(&mut self.columns, columns.len())?;
        let mut end = self.columns.len();
        self.starts.extend(lens.map(|len| {
            end += len;
            end
        }));
        self.columns.extend_from_slice(columns);
        Ok(())
    }

    /// How many ones each column has.
    pub(crate) fn column_sums(&self, control: &Control) -> Result<Vec<u32>> {
        let part = |ones: Range<usize>| {
            let mut sums = zeros::<u32>(self.n_columns)?;
            in_runs(&self.columns[ones], |column| sums[column as usize] += 1);
            Ok(sums)
        };
        let join = |mut sums: Vec<u32>, more: Vec<u32>| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            sums
        };
        reduce(0..self.n_ones(), grain(1).max(16 * self.n_columns), control, &part, &join)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The number of ones.
    pub fn n_ones(&self) -> usize {
        self.columns.len()
    }

    /// The columns of one row's ones.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.columns[self.span(row)]
    }

    /// The columns of all the ones, row after row.
    pub(crate) fn ones(&self) -> &[u32] {
        &self.columns
    }

    /// Where one row's ones lie among all the ones.
    #[inline(always)]
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// Every row in turn.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.columns[ends[0]..ends[1]])
    }

    /// The row pointers and the columns, as [`Self::new`] takes them.
    pub fn into_parts(self) -> (Vec<usize>, Vec<u32>) {
        (self.starts, self.columns)
    }

    /// The matrix with rows and columns swapped. Its rows are ascending.
    pub fn transpose(&self) -> Result<Self> {
        let mut starts = zeros::<usize>(self.n_columns + 2)?;
        for &column in &self.columns {
            starts[column as usize + 2] += 1;
        }
        for column in 2..starts.len() {
            starts[column] += starts[column - 1];
        }
        // Each row's cursor sits one slot late, so that filling the row leaves its end there.
        let mut columns = zeros(self.n_ones())?;
        for (index, row) in self.rows().enumerate() {
            for &column in row {
                let cursor = &mut starts[column as usize + 1];
                columns[*cursor] = index as u32;
                *cursor += 1;
            }
        }
        starts.pop();
        Ok(Self { n_columns: self.n_rows(), starts, columns })
    }

    /// The given rows, with column `c` renumbered to `new_index[c]` unless that is [`DROPPED`].
    ///
    /// Ones keep their order, so rows stay ascending only if the renumbering is.
    pub(crate) fn select(&self, rows: &[u32], new_index: &[u32], n_columns: usize) -> Result<Self> {
        let mut starts = with_capacity(rows.len() + 1)?;
        let mut columns = Vec::new();
        let mut len = 0;
        starts.push(0);
        for &row in rows {
            let row = self.row(row as usize);
            let columns = slots(&mut columns, len + row.len())?;
            for &column in row {
                columns[len] = new_index[column as usize];
                len += usize::from(columns[len] != DROPPED);
            }
            starts.push(len);
        }
        columns.truncate(len);
        Ok(Self { n_columns, starts, columns })
    }
}

/// Calls `see` with the positions, in each of two ascending lists, of every number in both.
#[inline(always)]
pub(crate) fn for_common(long: &[u32], short: &[u32], mut see: impl FnMut(usize, usize)) {
    let Some((&first, &last)) = short.first().zip(short.last()) else { return };
    let is_run = (last - first) as usize + 1 == short.len();
    let (mut in_long, mut in_short) = (long.partition_point(|&number| number < first), 0);
    while let Some(&number) = long.get(in_long).filter(|&&number| number <= last) {
        if is_run {
            in_short = (number - first) as usize;
        }
        while short[in_short] < number {
            in_short += 1;
        }
        if short[in_short] == number {
            see(in_long, in_short);
        }
        in_long += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transposing_swaps_the_sides() {
        let matrix = BinaryMatrix::from_rows(4, &[vec![0, 2], vec![], vec![2]]).unwrap();
        let expected = BinaryMatrix::from_rows(3, &[vec![0], vec![], vec![0, 2], vec![]]);
        assert_eq!(matrix.transpose(), expected);
    }

    #[test]
    fn corrupt_arrays_are_refused() {
        for (starts, columns) in [
            (vec![], vec![]),
            (vec![1, 1], vec![0]),
            (vec![0, 2], vec![0]),
            (vec![0, 2, 1], vec![0]),
            (vec![0, 1], vec![3]),
            (vec![0, 2], vec![1, 1]),
            (vec![0, 2], vec![1, 0]),
        ] {
            assert!(matches!(BinaryMatrix::new(3, starts, columns), Err(Error::Invalid(_))));
        }
    }
}
