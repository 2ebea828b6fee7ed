//! Every instruction set that this CPU has, against loops over single bits.

use std::array;

use proptest::collection::vec;
use proptest::prelude::*;

use super::bits::Kernels;
use super::hit::{Hit, SPARE_HITS, SPARE_MASKS};
use super::simd::{Simd, dispatch};
use crate::testing::seeded;

fn word() -> impl Strategy<Value = u64> {
    let sparse = any::<[u64; 3]>().prop_map(|[a, b, c]| a & b & c);
    prop_oneof![any::<u64>(), sparse, Just(0), Just(u64::MAX)]
}

fn common_bits(a: &[u64], b: &[u64]) -> u32 {
    let is_set = |words: &[u64], bit: usize| words[bit / 64] >> (bit % 64) & 1 == 1;
    (0..a.len() * 64).filter(|&bit| is_set(a, bit) && is_set(b, bit)).count() as u32
}

fn check_planes<const W: usize>(mask: [u64; 4], bitmaps: &[[u64; 4]], min_count: u32) {
    let mask: [u64; W] = array::from_fn(|w| mask[w] | u64::from(w == W - 1));
    let planes: [Vec<u64>; W] = array::from_fn(|w| bitmaps.iter().map(|b| b[w]).collect());
    let planes = planes.each_ref().map(Vec::as_slice);
    let counts = bitmaps.iter().map(|bitmap| common_bits(&mask, bitmap));
    let covered = counts.clone().any(|count| count == common_bits(&mask, &mask));
    let all_hits = counts.enumerate().map(|(index, count)| Hit::new(count, index + 7));
    let expected: Vec<Hit> = all_hits.filter(|hit| hit.count() >= min_count).collect();
    for simd in Simd::available() {
        let mut hits = vec![Hit::default(); bitmaps.len() + SPARE_HITS];
        let (n_hits, found) = dispatch!(simd, |kernels| kernels.enter(|| {
            let n_hits = kernels.scan(mask, planes, 7, min_count, &mut hits);
            (n_hits, kernels.any_superset(mask, planes))
        }));
        assert_eq!((&hits[..n_hits], found), (&expected[..], covered), "{}", simd.name());
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn short_bitmaps_are_scanned(
        mask in [word(), word(), word(), word()],
        bitmaps in vec([word(), word(), word(), word()], 0..35),
        min_count in 1..70u32,
    ) {
        check_planes::<1>(mask, &bitmaps, min_count);
        check_planes::<2>(mask, &bitmaps, min_count);
        check_planes::<3>(mask, &bitmaps, min_count);
        check_planes::<4>(mask, &bitmaps, min_count);
    }

    #[test]
    fn supersets_are_counted(masks in vec(word(), 0..70), words in vec(word(), 0..20), n_bits in 1..=64usize) {
        let shorten = |words: Vec<u64>| Vec::from_iter(words.iter().map(|word| word >> (64 - n_bits)));
        let (masks, words) = (shorten(masks), shorten(words));
        let holders = |mask: &u64| words.iter().filter(|&word| mask | word == *word).count() as u64;
        let (expected, padded) = (Vec::from_iter(masks.iter().map(holders)), [&masks[..], &[u64::MAX; SPARE_MASKS]].concat());
        for simd in Simd::available() {
            let mut counts = padded.clone();
            dispatch!(simd, |kernels| kernels.count_supersets((&padded, masks.len()), n_bits, &words, &mut counts));
            prop_assert_eq!(&counts[..masks.len()], &expected[..], "{}", simd.name());
        }
    }

    #[test]
    fn weighted_words_are_selected_and_weighed(
        rows in vec((word(), 0..1000u32), 0..40),
        n_bits in 2..=64usize,
        wanted in 0..4u64,
    ) {
        let rows = rows.into_iter().map(|(word, weight)| (word >> (64 - n_bits), weight));
        let (words, weights): (Vec<u64>, Vec<u32>) = rows.clone().unzip();
        let kept: (Vec<u64>, Vec<u32>) = rows.clone().filter(|row| row.0 & wanted == wanted).unzip();
        let totals = array::from_fn(|bit| rows.clone().map(|row| (row.0 >> bit & 1) as u32 * row.1).sum());
        for simd in Simd::available() {
            let mut out = (vec![0; words.len() + SPARE_HITS], vec![0; words.len() + SPARE_HITS]);
            let (len, weighed) = dispatch!(simd, |kernels| (
                kernels.select((&words, &weights), wanted, (&mut out.0, &mut out.1)),
                kernels.weigh((&words, &weights), n_bits),
            ));
            prop_assert_eq!((&out.0[..len], &out.1[..len], weighed), (&kept.0[..], &kept.1[..], totals));
        }
    }

    #[test]
    fn numbers_are_sieved_and_renumbered(keys in vec(0..9u32, 0..150), numbers in vec(0..3u32, 9)) {
        let hits = keys.iter().enumerate().map(|(at, &count)| Hit::new(count, at + 7));
        let high: Vec<Hit> = hits.filter(|hit| hit.count() >= 5).collect();
        let pairs = (0..).zip(&keys).filter_map(|(at, &key)| Some((numbers[key as usize].checked_sub(1)?, at)));
        let kept: (Vec<u32>, Vec<u32>) = pairs.unzip();
        for simd in Simd::available() {
            let mut hits = vec![Hit::default(); keys.len() + SPARE_HITS];
            let mut out = (keys.clone(), (0..keys.len() as u32).collect::<Vec<_>>());
            let (n_hits, len) = dispatch!(simd, |kernels| (
                kernels.at_least(&keys, 7, 5, &mut hits),
                kernels.renumber(&mut out.0, &mut out.1, &numbers),
            ));
            prop_assert_eq!((&hits[..n_hits], &out.0[..len], &out.1[..len]), (&high[..], &kept.0[..], &kept.1[..]));
        }
    }

    #[test]
    fn long_bitmaps_are_counted(pairs in vec((word(), word()), 0..70)) {
        let (a, b): (Vec<u64>, Vec<u64>) = pairs.into_iter().unzip();
        for simd in Simd::available() {
            let count = dispatch!(simd, |kernels| kernels.enter(|| kernels.count_common(&a, &b)));
            prop_assert_eq!(count, common_bits(&a, &b), "{}", simd.name());
        }
    }

    #[test]
    fn bits_are_extracted(word in word(), mask in word()) {
        let under_mask = (0..64).rev().filter(|bit| mask >> bit & 1 == 1);
        let expected = under_mask.fold(0, |packed, bit| packed << 1 | word >> bit & 1);
        for simd in Simd::available() {
            let packed = dispatch!(simd, |kernels| kernels.enter(|| kernels.extract(word, mask)));
            prop_assert_eq!(packed, expected, "{}", simd.name());
        }
    }
}

#[test]
fn instruction_sets_go_by_name() {
    for simd in Simd::available() {
        println!("testing {}", simd.name());
        assert_eq!(Simd::named(&simd.name().to_uppercase()).unwrap().name(), simd.name());
    }
    assert!(Simd::named("mmx").unwrap_err().to_string().contains("offers portable"));
}
