//! Chance that repeats: the same seed gives the same draws on every machine.

use rand::SeedableRng;
pub(crate) use rand::rngs::ChaCha8Rng as Generator;

/// The stream of one task. Number streams by restart or chain, never by thread.
pub(crate) fn stream(seed: u64, number: u64) -> Generator {
    let mut generator = Generator::seed_from_u64(seed);
    generator.set_stream(number);
    generator
}
