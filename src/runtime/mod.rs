//! What every engine runs on: errors, thread pools, cancellation, fallible memory and random
//! streams.

mod control;
mod error;
pub mod memory;
pub(crate) mod message;
pub(crate) mod parallel;
mod pool;
pub(crate) mod rng;
mod workers;

pub use control::Control;
pub(crate) use control::lock;
pub use error::{Error, Part, Result};
pub use pool::{available_cpus, run};
pub use workers::{Held, Messages, Workers};
