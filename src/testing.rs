//! What the crate's tests share.

use std::ops::ControlFlow;

use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;

use crate::runtime::rng::Rng;
use crate::runtime::{Control, Result, run};

/// Settings under which a property test tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

pub fn on_threads<T: Send>(
    threads: usize,
    job: impl FnOnce(&Control) -> Result<T> + Send,
) -> Result<T> {
    run(threads, &Control::default(), |_| ControlFlow::Continue(()), job)
}

/// Nearly standard normal.
pub fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// Fails unless the values agree to within `tolerance`, or that share of the larger.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!(
            (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0),
            "{a} is not {b} at {at}"
        );
    }
}
