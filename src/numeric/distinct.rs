//! The greedy filter for near-copies, also known as non-maximum suppression.

/// Up to `limit` of some values that come best first. One is dropped if it `repeats` one that was
/// kept, which is the second argument.
pub(crate) fn keep_distinct<T>(
    ranked: impl IntoIterator<Item = T>,
    limit: usize,
    repeats: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    let (mut ranked, mut kept) = (ranked.into_iter(), Vec::new());
    while kept.len() < limit
        && let Some(next) = ranked.find(|value| !kept.iter().any(|other| repeats(value, other)))
    {
        kept.push(next);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_kept_value_rules_out_others() {
        let kept = |limit| keep_distinct([9u8, 8, 7, 6, 1], limit, |a, b| a.abs_diff(*b) < 2);
        assert_eq!((kept(9), kept(2)), (vec![9, 7, 1], vec![9, 7]));
    }
}
