//! Where new layers start from.

pub(super) mod coherent;
pub(super) mod column_clusters;
mod distinct;
pub(super) mod fragments;
pub(super) mod rotation;
pub(super) mod row_clusters;
pub(super) mod sketch;
pub(super) mod submatrices;
pub(super) mod tied;

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::sketch::Sketch;
    use super::*;
    use crate::matrix::Axis;
    use crate::overlap::model::layer::Pattern;
    use crate::overlap::model::view::Overlap;
    use crate::overlap::testing::{matrix, model, planted, rectangle};
    use crate::runtime::rng::stream;
    use crate::testing::normal;

    #[test]
    fn the_best_submatrix_is_the_block() {
        let data = planted(&[(30..45, 20..32, -3.0)]);
        let model = model(&data, Overlap::Add, Pattern::CONSTANT, &[]);
        let sketch = Sketch::new(&model.view(), &mut stream(0, 0)).unwrap();
        assert_eq!(
            submatrices::seeds(&sketch, 64, 0, data.control).unwrap()[0],
            rectangle(30..45, 20..32)
        );
    }

    #[test]
    fn fragments_part_two_blocks_that_one_seed_holds() {
        let data = planted(&[(0..14, 0..12, 5.0), (14..28, 12..24, 5.0)]);
        let (model, rng) = (model(&data, Overlap::Add, Pattern::CONSTANT, &[]), &mut stream(0, 0));
        let sketch = Sketch::new(&model.view(), rng).unwrap();
        let found = fragments::seeds(&sketch, &[rectangle(0..28, 0..24)], rng);
        assert!(
            found.contains(&rectangle(0..14, 0..12)) && found.contains(&rectangle(14..28, 12..24))
        );
    }

    #[test]
    fn coherent_fibers_show_a_pattern_that_is_no_larger_than_the_noise() {
        let data = matrix([80, 60], |i, j, rng| match (i, j) {
            (..20, ..20) => f64::from(i).sin() + f64::from(j).cos() + 0.01 * normal(rng),
            _ => normal(rng),
        });
        let model = model(&data, Overlap::Replace, Pattern::CONSTANT, &[]);
        let found = coherent::seeds(&model.view(), Axis::Rows, 1, &mut stream(0, 0)).unwrap();
        // A few other columns fall in the same bins by chance.
        let [rows, columns] = found[0].members();
        let n_inside = columns.iter().filter(|&&column| column < 20).count();
        assert!(rows.iter().all(|&row| row < 20));
        assert!(n_inside == 20 && columns.len() <= 30, "{columns:?}");
    }

    #[test]
    fn ties_show_a_block_of_a_middling_digit() {
        let data = matrix([20, 20], |i, j, rng| match (i, j) {
            (4..12, 6..14) => 4.0,
            _ => f64::from(rng.random_range(0..10u8)),
        });
        let model = model(&data, Overlap::Replace, Pattern::CONSTANT, &[]);
        assert_eq!(
            tied::seeds(&model.view(), 24, &mut stream(0, 0)).unwrap()[0],
            rectangle(4..12, 6..14)
        );
    }
}
