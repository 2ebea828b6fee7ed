//! Sorts words by their high halves, in time linear in their number.

use crate::runtime::memory::zeros;
use crate::runtime::{Control, Result};

const DIGIT_BITS: usize = 11;
const WORDS_PER_CHECK: usize = 1 << 16;

/// Words with equal high halves keep their order. There must be fewer than 2³².
pub(super) fn sort_by_high_half(mut words: Vec<u64>, control: &Control) -> Result<Vec<u64>> {
    let mut sorted = zeros(words.len())?;
    for shift in (32..64).step_by(DIGIT_BITS) {
        let digit = |word: u64| (word >> shift) as usize % (1 << DIGIT_BITS);
        let (mut places, mut total) = ([0u32; 1 << DIGIT_BITS], 0);
        words.iter().for_each(|&word| places[digit(word)] += 1);
        for place in &mut places {
            (*place, total) = (total, total + *place);
        }
        for run in words.chunks(WORDS_PER_CHECK) {
            control.check()?;
            for &word in run {
                sorted[places[digit(word)] as usize] = word;
                places[digit(word)] += 1;
            }
        }
        (words, sorted) = (sorted, words);
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn equal_halves_keep_their_order(mut words: Vec<u64>) {
            words.extend(words.clone().iter().map(|word| word ^ 5));
            let sorted = sort_by_high_half(words.clone(), &Control::default()).unwrap();
            words.sort_by_key(|word| word >> 32);
            prop_assert_eq!(sorted, words);
        }
    }
}
