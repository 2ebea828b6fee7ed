//! Reproducible random numbers: the same seed gives the same draws on every machine.

use rand::SeedableRng;

pub(crate) use rand::rngs::ChaCha8Rng as Rng;

/// The stream of one task. Number streams by restart or chain, never by thread.
pub(crate) fn stream(seed: u64, number: u64) -> Rng {
    let mut rng = Rng::seed_from_u64(seed);
    rng.set_stream(number);
    rng
}
