//! Finishes the last candidates of a node of one-word bitmaps at once, without a step for each set.
//!
//! Each candidate in turn is intersected with every set found so far. An intersection is new if no
//! more of the earlier entries hold it than held the set that it came from. The loops are flat,
//! where steps would mostly mispredict the ends of theirs.

use super::node::Node;
use super::space::Space;
use super::storage::Intersections;
use crate::itemsets::output::Batch;
use crate::kernels::{Kernels, SPARE_MASKS};
use crate::runtime::Result;
use crate::runtime::memory::slots;

/// Emits all the sets that the tabled candidates of `node` add to `path`.
#[inline(always)]
pub fn emit_intersections<K: Kernels>(
    node: &Node,
    path: &[u32],
    space: &mut Space<K>,
    batch: &mut Batch,
) -> Result<()> {
    let (plan, first) = (space.plan, node.n_entries - node.n_tabled);
    let len =
        if plan.query.is_closed { find_closed(node, space) } else { find_frequent(node, space) }?;
    let Intersections { rows, members, items, .. } = &mut space.intersections;
    if plan.needs_items() {
        node.list_items(path, |index| 1 << (index - first), items)?;
    }
    for (&rows, &members) in rows[..len].iter().zip(&*members) {
        let (support, size) = (rows.count_ones(), node.size + members.count_ones());
        let is_wanted = plan.query.admits(support, size);
        batch.n_sets += u64::from(is_wanted);
        if plan.needs_items() && is_wanted {
            batch
                .store_chosen(support, items.iter().map(|&(id, bit)| (id, bit & !members == 0)))?;
        } else if plan.needs_rows() && is_wanted {
            batch.store(size, support, |items| {
                let mut rest = rows;
                items.extend((0..support).map(|_| {
                    let bit = rest.trailing_zeros();
                    rest &= rest - 1;
                    node.row_ids[bit as usize]
                }));
            })?;
        }
    }
    Ok(())
}

/// Finds the closed sets, and returns how many.
#[inline(always)]
fn find_closed<K: Kernels>(node: &Node, space: &mut Space<K>) -> Result<usize> {
    let (found, min_support) = (&mut space.intersections, space.plan.query.min_support);
    let (words, mut len) = (node.bitmaps.single_words(), 0);
    for (place, index) in (node.n_entries - node.n_tabled..node.n_entries).enumerate() {
        let (candidate, bit, mut end) = (words[index], 1 << place, len + 1);
        let room = 2 * end + SPARE_MASKS;
        let (rows, members) = (slots(&mut found.rows, room)?, slots(&mut found.members, room)?);
        let counts = slots(&mut found.counts, room)?;
        (rows[len], members[len]) = (candidate, 0);
        for at in 0..len {
            let (shared, held) = (rows[at] & candidate, members[at]);
            let is_whole = shared == rows[at];
            (rows[end], members[end]) = (shared, held);
            members[at] = held | if is_whole { bit } else { 0 };
            end += usize::from(!is_whole & (shared.count_ones() >= min_support));
        }
        space.kernels.count_supersets(
            (&rows[len..], end - len),
            node.bitmaps.n_bits(),
            &words[..index],
            &mut counts[len..],
        );
        space.work += (len + (end - len) * index / 2) as u64;
        let unjudged = len..end;
        for at in unjudged {
            let held = members[at];
            (rows[len], members[len]) = (rows[at], held | bit);
            len += usize::from(counts[at] == u64::from(held.count_ones()));
        }
    }
    Ok(len)
}

/// Finds all the frequent sets that are small enough, and returns how many.
#[inline(always)]
fn find_frequent<K: Kernels>(node: &Node, space: &mut Space<K>) -> Result<usize> {
    let (found, query, mut len) = (&mut space.intersections, space.plan.query, 0);
    let tabled = &node.bitmaps.single_words()[node.n_entries - node.n_tabled..node.n_entries];
    for (place, &candidate) in tabled.iter().enumerate() {
        let (bit, mut end) = (1 << place, len + 1);
        let (rows, members) =
            (slots(&mut found.rows, 2 * end)?, slots(&mut found.members, 2 * end)?);
        (rows[len], members[len]) = (candidate, bit);
        for at in 0..len {
            let (shared, held) = (rows[at] & candidate, members[at] | bit);
            (rows[end], members[end]) = (shared, held);
            end += usize::from(
                (shared.count_ones() >= query.min_support)
                    & (node.size + held.count_ones() <= query.max_size),
            );
        }
        space.work += end as u64 * 4;
        len = end;
    }
    Ok(len)
}
