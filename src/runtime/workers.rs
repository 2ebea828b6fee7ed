//! How an engine reaches shards of rows that lie elsewhere.

use std::any::Any;
use std::sync::Arc;

use super::control::Control;
use super::error::Result;

/// The workers' handle on what the shards hold after a round.
pub type Held = Arc<dyn Any + Send + Sync>;

/// What the shards are told in one round.
#[derive(Debug, Clone, Default)]
pub struct Messages {
    /// For all of them. It travels once.
    pub common: Vec<u8>,
    /// One for each, or none.
    pub own: Vec<Vec<u8>>,
}

/// Whatever carries messages to the shards.
pub trait Workers: Send + Sync {
    /// Has each shard answer from what it `held`. The replies come in the order of the rows, and
    /// neighbours may have been joined by the engine's own rule.
    fn ask(
        &self,
        held: Option<&Held>,
        messages: Messages,
        control: &Control,
    ) -> Result<(Held, Vec<Vec<u8>>)>;
}
