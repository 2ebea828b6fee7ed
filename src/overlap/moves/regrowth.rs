//! The largest move: clearing several layers at once, where no smaller one can part them.

use rand::RngExt;

use super::births::propose;
use super::merges::shared_lines;
use super::state::Model;
use crate::Result;
use crate::overlap::TUNING;
use crate::overlap::model::layer::Layer;
use crate::random::Generator;

/// Clears a layer and a few of its neighbours, and keeps what grows back if it is better.
pub(crate) fn regrow(model: &mut Model, rng: &mut Generator) -> Result<()> {
    let mut neighbourhoods = neighbourhoods(&model.layers);
    if neighbourhoods.is_empty() {
        return Ok(());
    }
    let mut cleared = neighbourhoods.swap_remove(rng.random_range(0..neighbourhoods.len()));
    while cleared.len() > TUNING.n_cleared {
        cleared.swap_remove(rng.random_range(1..cleared.len()));
    }
    let old: Vec<Layer> = cleared.iter().map(|&at| model.layers[at].clone()).collect();
    let (_, loss) = model.without(&old)?.expect("the layers are in the model");
    let mut draft = model.clone();
    draft.layers.retain(|layer| !old.contains(layer));
    draft.record(-loss);
    draft.patterns = old.iter().map(|layer| layer.pattern).take(1).collect();
    // One round with the pattern of the first, and one with all.
    for _ in 0..2 {
        draft.adopt(propose(&draft, 1, rng)?)?;
        draft.patterns = draft.allowed.to_vec();
        draft.sweep(true)?;
    }
    if draft.length() < model.length() - TUNING.least_progress {
        draft.reorder()?;
        draft.prune()?;
        model.history.push(draft.length());
        model.layers = draft.layers;
    }
    Ok(())
}

/// For each layer that meets others, or shares most of a side: its place, and then theirs.
pub(crate) fn neighbourhoods(layers: &[Layer]) -> Vec<Vec<usize>> {
    let are_neighbours = |a: &Layer, b: &Layer| {
        let [rows, columns] = shared_lines(a, b);
        rows.max(columns) > TUNING.shared_side || rows * columns > TUNING.shared_cells
    };
    let around = |at: usize| {
        let others = (0..layers.len())
            .filter(|&other| other != at && are_neighbours(&layers[at], &layers[other]));
        std::iter::once(at).chain(others).collect::<Vec<_>>()
    };
    (0..layers.len()).map(around).filter(|group| group.len() > 1).collect()
}
