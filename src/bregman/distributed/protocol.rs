//! What the leader asks of each shard of rows, and what the shards answer.

use serde::{Deserialize, Serialize};

use crate::bregman::model::effects::Moments;
use crate::bregman::model::problem::Metadata;
use crate::bregman::start::embed::Scaling;
use crate::bregman::steps::side::{Memberships, plus};
use crate::matrix::{Axis, Table};
use crate::runtime::Result;
use crate::runtime::message::{decode, encode};

#[derive(Serialize, Deserialize)]
pub(super) struct Message {
    pub metadata: Metadata,
    pub request: Request,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Σφ(z), and each column's sum and count.
    Totals,
    /// The product of the embedding's operator with `vectors`, along each of `axes` in turn.
    Multiply { scaling: Scaling, column_means: Table, vectors: Table, axes: Vec<Axis> },
    /// A step of a fit.
    Step(Columns, Step),
}

/// The leader's share of a fit.
#[derive(Serialize, Deserialize)]
pub(super) struct Columns {
    pub memberships: Memberships,
    pub effects: Table,
    pub moments: Vec<Moments>,
    pub blocks: Table,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Step {
    /// Take these first labels, and sum the blocks.
    Begin(Memberships),
    /// Follow the columns' move, in which each empty cluster may have copied a donor, and sum the
    /// blocks.
    Refit(Vec<(usize, usize)>),
    /// Only sum the blocks.
    BlockSums,
    /// Reassign the rows at this temperature, and summarise them.
    Assign(f64),
    /// Summarise the rows, after taking these memberships if there are any.
    Summarise(Option<Memberships>),
    /// List how much dearer each row's second cluster is.
    Gaps,
    /// UᵀU.
    Overlaps,
    /// List the rows' memberships and effects.
    Gather,
}

/// A request fills only the fields that it asks for.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reply {
    // These add up over the shards.
    pub generators: f64,
    pub moved: f64,
    pub negentropy: f64,
    pub effect_score: f64,
    pub sums: Vec<f64>,
    pub weighed: Vec<f64>,
    pub moments: Vec<Moments>,
    pub known: Vec<Moments>,
    // These follow each other, row by row.
    pub labels: Vec<u32>,
    pub shares: Vec<f64>,
    pub listed: Vec<f64>,
}

impl Reply {
    fn join(mut self, next: Self) -> Self {
        self.generators += next.generators;
        self.moved += next.moved;
        self.negentropy += next.negentropy;
        self.effect_score += next.effect_score;
        self.sums.iter_mut().zip(next.sums).for_each(|(sum, more)| *sum += more);
        self.weighed.iter_mut().zip(next.weighed).for_each(|(sum, more)| *sum += more);
        self.labels.extend(next.labels);
        self.shares.extend(next.shares);
        self.listed.extend(next.listed);
        Self {
            moments: plus(self.moments, next.moments),
            known: plus(self.known, next.known),
            ..self
        }
    }

    pub fn of_all(replies: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut replies = replies.iter().map(|bytes| decode::<Self>(bytes.as_ref()));
        let first = replies.next().unwrap_or_else(|| Ok(Self::default()))?;
        replies.try_fold(first, |joined, next| Ok(joined.join(next?)))
    }
}

/// One reply for some shards that follow each other.
pub fn join_replies(replies: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    encode(&Reply::of_all(replies)?)
}
