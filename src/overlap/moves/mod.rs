//! The moves that change a model. None lengthens the description.

mod background;
pub(super) mod births;
mod deaths;
pub(super) mod exchanges;
mod merges;
pub(super) mod selection;
mod splits;
pub(super) mod state;
mod trial;
mod updates;

#[cfg(test)]
mod tests {
    use super::births::propose;
    use super::exchanges::{Failures, split_and_merge};
    use crate::overlap::model::layer::Pattern;
    use crate::overlap::model::view::Overlap;
    use crate::overlap::testing::{checked_rectangles, model, planted, rectangle};
    use crate::runtime::rng::stream;

    #[test]
    fn a_birth_finds_a_block_and_nothing_else() {
        let data = planted(&[(0..20, 0..15, 3.0)]);
        let mut model = model(&data, Overlap::Add, Pattern::CONSTANT, &[]);
        model.adopt(propose(&model, 1, &mut stream(0, 0)).unwrap()).unwrap();
        assert_eq!(checked_rectangles(&model), [rectangle(0..20, 0..15)]);
    }

    #[test]
    fn a_layer_on_noise_dies() {
        let data = planted(&[(0..20, 0..15, 3.0)]);
        let mut model = model(
            &data,
            Overlap::Add,
            Pattern::CONSTANT,
            &[rectangle(0..20, 0..15), rectangle(40..50, 30..40)],
        );
        model.prune().unwrap();
        assert_eq!(checked_rectangles(&model), [rectangle(0..20, 0..15)]);
    }

    #[test]
    fn offsets_absorb_a_layer_on_whole_rows() {
        let data = planted(&[(0..6, 0..60, 4.0)]);
        let mut model = model(&data, Overlap::Add, Pattern::CONSTANT, &[rectangle(0..6, 0..60)]);
        model.absorb().unwrap();
        assert!(checked_rectangles(&model).is_empty());
        assert_eq!(model.background.n_corrections(), 6);
    }

    #[test]
    fn the_halves_of_a_block_merge() {
        let data = planted(&[(0..20, 0..16, 3.0)]);
        let mut model = model(
            &data,
            Overlap::Add,
            Pattern::CONSTANT,
            &[rectangle(0..20, 0..8), rectangle(0..20, 8..16)],
        );
        split_and_merge(&mut model, &mut Failures::new()).unwrap();
        assert_eq!(checked_rectangles(&model), [rectangle(0..20, 0..16)]);
    }

    #[test]
    fn a_layer_on_two_blocks_splits() {
        let data = planted(&[(0..15, 0..12, 4.0), (15..30, 12..24, 4.0)]);
        let mut model =
            model(&data, Overlap::Add, Pattern::MULTIPLICATIVE, &[rectangle(0..30, 0..24)]);
        model.patterns = vec![Pattern::CONSTANT];
        split_and_merge(&mut model, &mut Failures::new()).unwrap();
        assert_eq!(
            checked_rectangles(&model),
            [rectangle(0..15, 0..12), rectangle(15..30, 12..24)]
        );
    }

    #[test]
    fn a_layer_that_hides_part_of_the_true_top_one_sinks() {
        let data = planted(&[(0..20, 0..15, 4.0), (10..30, 8..25, -4.0), (10..20, 8..15, 4.0)]);
        let (top, under) = (rectangle(0..20, 0..15), rectangle(10..30, 8..25));
        let mut model =
            model(&data, Overlap::Replace, Pattern::CONSTANT, &[top.clone(), under.clone()]);
        model.reorder().unwrap();
        assert_eq!(checked_rectangles(&model), [top.clone(), under]);
        assert_eq!(model.layers[1].rectangle(), top);
    }
}
