//! One closed set for each item, however small beside the others.
//!
//! Where one block dominates, its near-copies are nearly all of the closed sets, and thresholds that
//! make those few enough leave nothing else. These sets stand for the rest of the matrix.

use rayon::prelude::*;

use super::counter::Counter;
use super::query::Query;
use super::select::ranking::{Bicluster, Biclusters};
use crate::matrix::bitmaps::words_for;
use crate::matrix::{Axis, BinaryMatrix, for_common};
use crate::numeric::special::ln_binomial;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::{Control, Result};

/// A set keeps at least this share of its seed's rows.
const LEAST_SHARE: f64 = 0.4;
/// It grows among so many items, those whose rows are most like the seed's.
const N_NEIGHBOURS: usize = 256;
/// Seeds are thinned out until about this many ones are read in all.
const MAX_WORK: usize = 1 << 32;

/// The distinct ones that answer `query`.
pub fn seeded_biclusters(
    matrix: &BinaryMatrix,
    query: Query,
    control: &Control,
) -> Result<Biclusters> {
    let by_column = &matrix.transpose()?;
    let work: usize = matrix.rows().map(|row| row.len().pow(2)).sum();
    let seeds = collect((0..matrix.n_columns()).step_by(work.div_ceil(MAX_WORK).max(1)))?;
    let grow_some = |seeds: &[usize]| {
        let (mut counter, mut found) = (Counter::new([matrix, by_column])?, Vec::new());
        for &seed in seeds.iter().take_while(|_| !control.is_late()) {
            control.check()?;
            found.extend(grow(&mut counter, seed, query)?);
        }
        Ok(found)
    };
    let pieces = seeds.par_chunks(seeds.len().div_ceil(64).max(1)).map(grow_some);
    let mut found = pieces.collect::<Result<Vec<_>>>()?.concat();
    found.sort_unstable();
    found.dedup();
    let [rows, columns] = [matrix.n_rows(), matrix.n_columns()].map(BinaryMatrix::empty);
    let mut all = Biclusters { rows, columns };
    for [rows, items] in found {
        all.rows.push_row(&rows)?;
        all.columns.push_row(&items)?;
    }
    Ok(all)
}

/// Takes in the item that keeps most rows, again and again, and goes back to the least likely set.
fn grow(counter: &mut Counter, seed: usize, query: Query) -> Result<Option<Bicluster>> {
    let [matrix, by_column] = counter.fibers;
    let (all_rows, support) = (by_column.row(seed), |item: u32| by_column.row(item as usize).len());
    let least = query.min_support.max((LEAST_SHARE * all_rows.len() as f64) as u32);
    if (all_rows.len() as u32) < least {
        return Ok(None);
    }
    let mut near = counter.count_ones(Axis::Columns, all_rows, least)?;
    let likeness = |&(item, shared): &(u32, u32)| f64::from(shared).powi(2) / support(item) as f64;
    near.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    near.truncate(N_NEIGHBOURS);
    let words = words_for(all_rows.len());
    let mut bitmaps = zeros::<u64>(words * near.len())?;
    for (bitmap, &(item, _)) in bitmaps.chunks_exact_mut(words).zip(&near) {
        for_common(by_column.row(item as usize), all_rows, |_, at| {
            bitmap[at / 64] |= 1 << (at % 64)
        });
    }

    // A cell is a one by chance in proportion to its row's ones and its item's.
    let rarity = |n_ones: usize| 0.5 * (matrix.n_ones() as f64).ln() - (n_ones as f64).ln();
    let row_rarities = collect(all_rows.iter().map(|&row| rarity(matrix.row(row as usize).len())))?;
    let members = |held: &[u64]| {
        Vec::from_iter((0..all_rows.len()).filter(|at| held[at / 64] >> (at % 64) & 1 == 1))
    };
    let mut open = Vec::from_iter(bitmaps.chunks_exact(words).zip(near));
    let (mut held, mut size, mut of_items) = (vec![u64::MAX; words], 0, 0.0);
    let (mut n_held, mut best) = (all_rows.len() as u32, None::<(f64, Vec<usize>)>);
    loop {
        for (_, (item, _)) in open.extract_if(.., |(_, (_, shared))| *shared == n_held) {
            (size, of_items) = (size + 1, of_items + rarity(support(item)));
        }
        let rows = members(&held);
        let surprise = f64::from(n_held) * of_items
            + size as f64 * rows.iter().map(|&at| row_rarities[at]).sum::<f64>()
            - ln_binomial(matrix.n_rows(), rows.len())
            - ln_binomial(matrix.n_columns(), size);
        if size as u32 >= query.min_size && best.as_ref().is_none_or(|best| surprise > best.0) {
            best = Some((surprise, rows));
        }
        let Some(&(next, (_, shared))) = open.iter().rev().max_by_key(|(_, (_, n))| *n) else {
            break;
        };
        held.iter_mut().zip(next).for_each(|(word, other)| *word &= other);
        n_held = shared;
        open.retain_mut(|(bitmap, (_, shared))| {
            *shared = bitmap.iter().zip(&held).map(|(a, b)| (a & b).count_ones()).sum();
            *shared >= least
        });
    }
    let Some((_, places)) = best else { return Ok(None) };
    let rows = collect(places.into_iter().map(|at| all_rows[at]))?;
    let closure = counter.count_ones(Axis::Columns, &rows, rows.len() as u32)?;
    Ok(Some([rows, collect(closure.into_iter().map(|(item, _)| item))?]))
}
