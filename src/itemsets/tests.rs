//! The miner against the definition, on every instruction set and by every strategy.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::kernels::Simd;
use crate::matrix::BinaryMatrix;
use crate::runtime::{Control, Error, run};
use crate::testing::{on_threads, seeded};

/// The closed sets are the intersections of rows.
fn by_definition(matrix: &BinaryMatrix, query: Query) -> Vec<(Vec<u32>, u64)> {
    let mut closed = BTreeSet::<Vec<u32>>::new();
    for row in matrix.rows().collect::<BTreeSet<_>>() {
        let shared = |set: &Vec<u32>| set.iter().copied().filter(|c| row.contains(c)).collect();
        closed.extend(closed.iter().map(shared).chain([row.to_vec()]).collect::<Vec<_>>());
    }
    let with_support = |set: Vec<u32>| {
        let support = matrix.rows().filter(|row| set.iter().all(|c| row.contains(c))).count();
        (set, support as u64)
    };
    let is_wanted =
        |(set, support): &(Vec<u32>, u64)| query.admits(*support as u32, set.len() as u32);
    closed.into_iter().map(with_support).filter(is_wanted).collect()
}

fn check(matrix: &BinaryMatrix, query: Query) {
    let expected = by_definition(matrix, query);
    let (by_columns, by_rows) = (Some(Orientation::Columns), Some(Orientation::Rows));
    let strategies = [
        (None, None, None),
        (by_rows, None, None),
        (by_rows, Some(Layout::Lists), None),
        (by_columns, Some(Layout::Lists), None),
        (by_columns, Some(Layout::Bitmaps), Some(0)),
        (by_rows, Some(Layout::Crossed), Some(3)),
        (by_columns, Some(Layout::Crossed), None),
        (by_columns, Some(Layout::Masks), Some(0)),
        (by_columns, Some(Layout::Masks), Some(6)),
    ];
    for (orientation, layout, table_width) in strategies {
        let mut first = None;
        // A CPU with one instruction set must still compare several numbers of threads.
        let sets = Vec::from_iter(Simd::available());
        for (index, &simd) in sets.iter().cycle().take(sets.len().max(3)).enumerate() {
            let turn_work = [u64::MAX, 0, 500][index % 3];
            let options =
                Options { simd, orientation, layout, table_width, turn_work, limits: Limits::NONE };
            let (found, count) = on_threads(index + 1, |control| {
                let found = closed_itemsets(matrix, query, options, control)?;
                assert!(control.progress() > 0.999);
                Ok((found, count_closed_itemsets(matrix, query, options, control)?.n_sets))
            })
            .unwrap();
            let sets = found.sets.rows().map(<[u32]>::to_vec);
            let mut sorted: Vec<_> = sets.zip(found.supports.iter().copied()).collect();
            sorted.sort();
            assert_eq!((&sorted, count), (&expected, expected.len() as u64), "{options:?}");
            assert_eq!(*first.get_or_insert_with(|| found.clone()), found, "{options:?}");
        }
    }
}

fn matrices(n_rows: usize, n_columns: usize, density: f64) -> impl Strategy<Value = BinaryMatrix> {
    vec(vec(weighted(density), n_columns), n_rows).prop_map(move |cells| {
        let ones = |row: &Vec<bool>| (0..n_columns as u32).filter(|&c| row[c as usize]).collect();
        BinaryMatrix::from_rows(n_columns, &cells.iter().map(ones).collect::<Vec<_>>()).unwrap()
    })
}

/// Every set of columns but the whole is closed.
fn all_but_the_diagonal(side: u32) -> BinaryMatrix {
    let rows: Vec<Vec<u32>> = (0..side).map(|r| (0..side).filter(|&c| c != r).collect()).collect();
    BinaryMatrix::from_rows(side as usize, &rows).unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn small_matrices(
        matrix in (0..10usize, 0..10usize, 0.0..1.0).prop_flat_map(|(r, c, d)| matrices(r, c, d)),
        (min_support, min_size) in (1..4u32, 1..4u32),
    ) {
        check(&matrix, Query::new(min_support, min_size).unwrap());
    }

    #[test]
    fn bitmaps_of_every_width(
        matrix in (60..700usize, 0.2..0.9).prop_flat_map(|(r, d)| matrices(r, 7, d)),
        (min_support, min_size) in (1..30u32, 1..4u32),
    ) {
        check(&matrix, Query::new(min_support, min_size).unwrap());
        check(&matrix.transpose().unwrap(), Query::new(min_size, min_support).unwrap());
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn lists_within_lists(matrix in matrices(600, 300, 0.01), min_support in 1..3u32) {
        // Two common columns give children that are still too sparse for bitmaps.
        let with_common = |(r, row): (usize, &[u32])| {
            let common = [(300, 7), (301, 5)].into_iter().filter(|(_, gap)| r % gap != 0);
            row.iter().copied().chain(common.map(|(column, _)| column)).collect()
        };
        let rows: Vec<Vec<u32>> = matrix.rows().enumerate().map(with_common).collect();
        check(&BinaryMatrix::from_rows(302, &rows).unwrap(), Query::new(min_support, 1).unwrap());
    }
}

#[test]
fn each_limit_is_exact() {
    let (matrix, query) = (all_but_the_diagonal(12), Query::new(1, 1).unwrap());
    let (sets, items) = ((1 << 12) - 2, 12 * (1 << 11) - 12);
    let passes = |limits| {
        let options = Options { limits, ..Options::default() };
        match on_threads(3, |control| closed_itemsets(&matrix, query, options, control)) {
            Err(Error::Limit(_)) => false,
            outcome => outcome.map(|_| true).unwrap(),
        }
    };
    assert!(passes(Limits { max_sets: sets, max_bytes: 16 * sets + 4 * items, ..Limits::NONE }));
    assert!(!passes(Limits { max_sets: sets - 1, ..Limits::NONE }));
    assert!(!passes(Limits { max_bytes: 16 * sets + 4 * items - 1, ..Limits::NONE }));
    assert!(!passes(Limits { max_work: 100, ..Limits::NONE }));
}

#[test]
fn the_work_is_the_same_on_any_threads_and_is_shared_finely() {
    let (matrix, query) = (all_but_the_diagonal(26), Query::new(1, 1).unwrap());
    let [one, many] = [(1, u64::MAX), (4, 1000)].map(|(threads, turn_work)| {
        let options = Options { turn_work, ..Options::default() };
        on_threads(threads, |control| count_closed_itemsets(&matrix, query, options, control))
            .unwrap()
    });
    assert_eq!((one.work, one.longest_turn), (many.work, many.work));
    assert!(many.longest_turn < many.work / 1000);
}

#[test]
fn an_endless_search_can_be_cancelled() {
    let (matrix, query) = (all_but_the_diagonal(100), Query::new(1, 1).unwrap());
    let count =
        |control: &Control| count_closed_itemsets(&matrix, query, Options::default(), control);
    assert_eq!(
        run(2, &Control::default(), |_| ControlFlow::Break(()), count).err(),
        Some(Error::Cancelled)
    );
}

#[test]
fn thresholds_of_zero_are_refused() {
    assert!(Query::new(0, 1).unwrap_err().to_string().contains("min_support"));
    assert!(Query::new(1, 0).unwrap_err().to_string().contains("min_size"));
}
