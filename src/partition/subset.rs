//! Sets of features as bit masks, and partitions as lists of them.

/// Bit `i` says whether the set has feature `i`.
pub(super) type Subset = u128;

/// The features of a set, ascending.
pub(super) fn members(mut subset: Subset) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (subset != 0).then(|| subset.trailing_zeros() as usize)?;
        subset &= subset - 1;
        Some(lowest)
    })
}

/// Every subset of `whole`, descending, from itself to the empty set.
pub(super) fn subsets(whole: Subset) -> impl Iterator<Item = Subset> {
    std::iter::successors(Some(whole), move |part| Some(part.checked_sub(1)? & whole))
}

/// Disjoint sets, none empty, in the order of their first features.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Views(Vec<Subset>);

/// A piece of one view goes to another, or to a new one if `to` is empty.
#[derive(Debug, Clone, Copy)]
pub(super) struct Move {
    pub piece: Subset,
    pub from: Subset,
    pub to: Subset,
}

impl Move {
    pub fn before(self) -> [Subset; 2] {
        [self.from, self.to]
    }

    pub fn after(self) -> [Subset; 2] {
        [self.from & !self.piece, self.to | self.piece]
    }
}

impl Views {
    pub fn new(mut subsets: Vec<Subset>) -> Self {
        subsets.retain(|&subset| subset != 0);
        subsets.sort_unstable_by_key(|subset| subset.trailing_zeros());
        Self(subsets)
    }

    /// Each label must be below the number of features.
    pub fn from_labels(labels: &[u32]) -> Self {
        let mut subsets = vec![0; labels.len()];
        labels.iter().enumerate().for_each(|(at, &label)| subsets[label as usize] |= 1 << at);
        Self::new(subsets)
    }

    pub fn to_labels(&self) -> Vec<i64> {
        let of_feature = |feature: usize| self.0.iter().position(|view| view >> feature & 1 == 1);
        (0..self.n_features()).filter_map(of_feature).map(|label| label as i64).collect()
    }

    pub fn subsets(&self) -> &[Subset] {
        &self.0
    }

    pub fn n_features(&self) -> usize {
        self.0.iter().map(|view| view.count_ones() as usize).sum()
    }

    pub fn view_of(&self, feature: usize) -> Subset {
        *self.0.iter().find(|&view| view >> feature & 1 == 1).expect("the views cover the features")
    }

    pub fn moved(&self, change: Move) -> Self {
        let untouched = self.0.iter().copied().filter(|view| !change.before().contains(view));
        Self::new(untouched.chain(change.after()).collect())
    }
}
