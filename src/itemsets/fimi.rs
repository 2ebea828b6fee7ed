//! Writes itemsets as the miners of the FIMI workshops do: `item item item (support)`.

use std::io::Write;

use rayon::prelude::*;

use crate::matrix::BinaryMatrix;
use crate::runtime::memory::with_capacity;
use crate::runtime::{Error, Result};

const SETS_PER_TASK: usize = 1 << 11;
/// Two brackets, a line end and the digits of a support.
const MAX_TAIL: usize = 23;

/// A line for each set, in pieces. `words` has the spelling of each column.
pub fn fimi_lines(sets: &BinaryMatrix, supports: &[u64], words: &[String]) -> Result<Vec<Vec<u8>>> {
    if (supports.len(), words.len()) != (sets.n_rows(), sets.n_columns()) {
        return Err(Error::Invalid("each set needs a support, and each column a word".into()));
    }
    let piece = |(task, supports): (usize, &[u64])| {
        let sets = (task * SETS_PER_TASK..).take(supports.len()).map(|at| sets.row(at));
        let len: usize = sets.clone().flatten().map(|&item| words[item as usize].len() + 1).sum();
        let mut text = with_capacity(len + MAX_TAIL * supports.len())?;
        for (items, support) in sets.zip(supports) {
            for &item in items {
                text.extend_from_slice(words[item as usize].as_bytes());
                text.push(b' ');
            }
            writeln!(text, "({support})").expect("a vector takes any bytes");
        }
        Ok(text)
    };
    supports.par_chunks(SETS_PER_TASK).enumerate().map(piece).collect()
}
