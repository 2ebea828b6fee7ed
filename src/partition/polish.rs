//! Greedy descent, by moving single features, branches of a view, or whole views.

use super::scores::Score;
use super::subset::{Move, Subset, Views, members, subsets};
use crate::runtime::Result;

/// Every piece of a view this small is tried.
const SMALL_VIEW: u32 = 4;
/// A move gains nothing below this, so that rounding never makes one.
const LEAST_GAIN: f64 = 1e-6;

/// Makes the best move by `judge` until none gains. It looks only at the moves that cost less than
/// `margin` by `guide`, which is quicker.
pub(super) fn descend(
    mut views: Views,
    guide: &impl Score,
    margin: f64,
    judge: &impl Score,
) -> Result<Views> {
    loop {
        let mut moves = list_moves(&views, guide)?;
        let mut guesses = guide.of_moves(&moves)?.into_iter();
        moves.retain(|_| guesses.next().is_some_and(|cost| cost < margin));
        let mut best = (None, 0.0);
        for (&change, cost) in moves.iter().zip(judge.of_moves(&moves)?) {
            if cost < best.1 - LEAST_GAIN {
                best = (Some(change), cost);
            }
        }
        match best.0 {
            Some(change) => views = views.moved(change),
            None => return Ok(views),
        }
    }
}

fn list_moves(views: &Views, score: &impl Score) -> Result<Vec<Move>> {
    let mut moves = Vec::new();
    for &from in views.subsets() {
        for piece in list_pieces(from, score)? {
            let others = views.subsets().iter().copied().filter(|&to| to != from);
            moves.extend(others.chain((piece != from).then_some(0)).map(|to| Move {
                piece,
                from,
                to,
            }));
        }
    }
    Ok(moves)
}

/// The nodes of the view's average-linkage tree, where two features are as close as their joint
/// mixture is better than their separate ones.
fn list_pieces(view: Subset, score: &impl Score) -> Result<Vec<Subset>> {
    if view.count_ones() <= SMALL_VIEW {
        return Ok(subsets(view).filter(|&piece| piece != 0).collect());
    }
    let mut pieces: Vec<Subset> = members(view).map(|feature| 1 << feature).collect();
    let pairs = |count: usize| (0..count).flat_map(|b| (0..b).map(move |a| (a, b)));
    let join = |(a, b): (usize, usize)| Move { piece: pieces[a], from: pieces[a], to: pieces[b] };
    let costs = score.of_moves(&Vec::from_iter(pairs(pieces.len()).map(join)))?;
    let between = |a: usize, b: usize| costs[a.max(b) * (a.max(b) - 1) / 2 + a.min(b)];

    let mut branches: Vec<Vec<usize>> = (0..pieces.len()).map(|leaf| vec![leaf]).collect();
    while branches.len() > 1 {
        let distance = |(a, b): (usize, usize)| {
            let all =
                branches[a].iter().flat_map(|&i| branches[b].iter().map(move |&j| between(i, j)));
            (all.sum::<f64>() / (branches[a].len() * branches[b].len()) as f64, a, b)
        };
        let nearest = pairs(branches.len()).map(distance).min_by(|x, y| x.0.total_cmp(&y.0));
        let (_, a, b) = nearest.expect("two branches make a pair");
        let joined = branches.remove(b);
        branches[a].extend(joined);
        pieces.push(branches[a].iter().map(|&leaf| pieces[leaf]).sum());
    }
    Ok(pieces)
}
