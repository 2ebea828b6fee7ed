//! The largest move: clearing several layers at once, where no smaller one can part them.

use rand::RngExt;

use super::birth::propose;
use super::layer::{Layer, n_shared};
use super::model::{LEAST_SAVING, Model};
use crate::Result;
use crate::cells::Axis;
use crate::random::Generator;

const MAX_CLEARED: usize = 4;

/// Clears a few layers that are tangled with one another, and keeps what grows back if it is better.
pub(super) fn regrow_tangle(model: &mut Model, chance: &mut Generator) -> Result<()> {
    let mut tangles = tangles(&model.layers);
    if tangles.is_empty() {
        return Ok(());
    }
    let mut cleared = tangles.swap_remove(chance.random_range(0..tangles.len()));
    while cleared.len() > MAX_CLEARED {
        cleared.swap_remove(chance.random_range(1..cleared.len()));
    }
    let old: Vec<Layer> = cleared.iter().map(|&at| model.layers[at].clone()).collect();
    let (_, loss) = model.without(&old)?.expect("the layers are in the model");
    let mut draft = model.clone();
    draft.layers.retain(|layer| !old.contains(layer));
    draft.record(-loss);
    draft.patterns = old.iter().map(|layer| layer.pattern).take(1).collect();
    for _ in 0..2 {
        draft.adopt(propose(&draft, 1, chance)?)?;
        draft.patterns = draft.allowed.to_vec();
        draft.sweep(true)?;
    }
    if draft.length() < model.length() - 20.0 * LEAST_SAVING {
        draft.restack()?;
        draft.prune()?;
        model.history.push(draft.length());
        model.layers = draft.layers;
    }
    Ok(())
}

/// For each layer that meets others, or shares most of a side: its place, and then theirs.
pub(super) fn tangles(layers: &[Layer]) -> Vec<Vec<usize>> {
    let are_tangled = |a: &Layer, b: &Layer| {
        let shares = Axis::BOTH.map(|axis| {
            let (a, b) = (a.members()[axis], b.members()[axis]);
            n_shared(a, b) as f64 / a.len().min(b.len()) as f64
        });
        shares[0].max(shares[1]) > 0.5 || shares[0] * shares[1] > 0.005
    };
    let around = |at: usize| {
        let others = (0..layers.len())
            .filter(|&other| other != at && are_tangled(&layers[at], &layers[other]));
        std::iter::once(at).chain(others).collect::<Vec<_>>()
    };
    (0..layers.len()).map(around).filter(|tangle| tangle.len() > 1).collect()
}
