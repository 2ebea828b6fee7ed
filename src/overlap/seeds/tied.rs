//! Seeds where one value fills a rectangle. It may be a middling one, which leaves no large
//! residuals.

use rand::RngExt;
use rayon::prelude::*;

use super::distinct::best_unlike;
use crate::kernels::lanes::WIDTH;
use crate::matrix::Axis;
use crate::numeric::special::ln_binomial;
use crate::overlap::model::data::Data;
use crate::overlap::model::layer::Rectangle;
use crate::overlap::model::view::View;
use crate::overlap::refit::members::MIN_MEMBERS;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::zeros;
use crate::runtime::rng::Rng;

/// The best few unlike rectangles that grow from `n_searches` random cells in no layer.
pub(crate) fn seeds(view: &View, n_searches: usize, rng: &mut Rng) -> Result<Vec<Rectangle>> {
    let mut cells: Vec<[u32; 2]> = (0..n_searches)
        .map(|_| view.data.shape().map(|len| rng.random_range(0..len as u32)))
        .collect();
    cells.retain(|cell| {
        let has =
            |members: [&[u32]; 2], axis: Axis| members[axis].binary_search(&cell[axis]).is_ok();
        !view.layers.iter().any(|layer| Axis::BOTH.iter().all(|&axis| has(layer.members(), axis)))
    });
    let searches = cells.par_iter().map(|&cell| local_search(view.data, cell));
    Ok(best_unlike(
        searches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(),
        TUNING.same_seed,
    ))
}

/// From the cells of one fiber that equal `cell`, chooses each side in turn. Returns roughly the
/// nats that a layer would save where it ends, if any.
fn local_search(data: &Data, cell: [u32; 2]) -> Result<Option<(f64, Rectangle)>> {
    data.control.check()?;
    let value = data.planes.read(Axis::Rows, cell[0] as usize, &cell[1..])[0];
    // The matches in a short fiber are few, so the first count is quick.
    let mut axis = data.longer_axis().other();
    let mut sides = cell.map(|fiber| vec![fiber]);
    let matches = count_matches(data, axis, &sides[axis.other()], value)?;
    sides[axis] = data.all_fibers[axis]
        .iter()
        .copied()
        .filter(|&fiber| matches[fiber as usize] > 0)
        .collect();
    // A match saves this, and any other cell is taken to lose as much.
    let rarity = -data.frame.ties.ln();
    let mut score = 0.0;
    for _ in 0..TUNING.n_tied_steps {
        axis = axis.other();
        let (across, n_fibers) = (sides[axis.other()].len(), data.shape()[axis]);
        if across < MIN_MEMBERS {
            return Ok(None);
        }
        let matches = count_matches(data, axis, &sides[axis.other()], value)?;
        let mut ranked = data.all_fibers[axis].clone();
        ranked.retain(|&fiber| 2 * matches[fiber as usize] as usize > across);
        ranked.sort_by_key(|&fiber| !matches[fiber as usize]);
        let (mut gain, mut best) = (0.0, (f64::NEG_INFINITY, 0));
        for (count, &fiber) in (1..).zip(&ranked) {
            gain += rarity * (2.0 * f64::from(matches[fiber as usize]) - across as f64);
            let saving = gain - ln_binomial(n_fibers, count);
            best = if count >= MIN_MEMBERS && saving > best.0 { (saving, count) } else { best };
        }
        ranked.truncate(best.1);
        ranked.sort_unstable();
        sides[axis] = ranked;
        score = best.0 - ln_binomial(data.shape()[axis.other()], across);
    }
    Ok((score > 0.0).then_some((score, sides)))
}

/// For each fiber of `axis`, how many of its cells in the `crossing` fibers have this `value`.
fn count_matches(data: &Data, axis: Axis, crossing: &[u32], value: f32) -> Result<Vec<u32>> {
    let mut matches = zeros::<u32>(data.shape()[axis])?;
    data.count_reads(matches.len() * crossing.len());
    for &fiber in crossing {
        for (places, matches) in data.all_fibers[axis].chunks(WIDTH).zip(matches.chunks_mut(WIDTH))
        {
            let cells = data.planes.read(axis.other(), fiber as usize, places);
            matches.iter_mut().zip(cells).for_each(|(count, x)| *count += u32::from(x == value));
        }
    }
    Ok(matches)
}
