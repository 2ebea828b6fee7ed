//! A matrix that lies elsewhere, in shards of rows.
//!
//! The search is the local one, and only its products are sent for. A shard's answer depends on
//! its cells and the messages alone, so a lost one can be made again.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::likelihood::{CellStats, Kind};
use super::model::scale::{ColumnSums, Scale};
use super::model::store::{Centring, Products, Store};
use super::model::working::Prepared;
use crate::matrix::{Axis, Cells, Table32, join_margins};
use crate::runtime::message::{decode, encode};
use crate::runtime::{Control, Error, Messages, Result, Workers};

#[derive(Serialize, Deserialize)]
enum Request {
    Stats,
    ColumnSums { kind: Kind, row_len: usize },
    Product(Scale, Product),
}

/// One of the [`Products`], with what belongs to the columns. What belongs to the rows comes in each
/// shard's own message.
#[derive(Serialize, Deserialize)]
enum Product {
    OfRows(Table32),
    OfColumns,
    Squares(Vec<f32>),
    Gram { weights: Table32, coordinates: Table32 },
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Stats(CellStats),
    ColumnSums(Vec<ColumnSums>),
    /// A row for each member of this axis.
    Sums(Axis, Table32),
    Squares([Vec<f64>; 2]),
}

impl Reply {
    fn join(self, next: Self) -> Result<Self> {
        Ok(match (self, next) {
            (Self::Stats(a), Self::Stats(b)) => Self::Stats(a.join(b)),
            (Self::ColumnSums(a), Self::ColumnSums(b)) => Self::ColumnSums(ColumnSums::join(a, b)),
            (Self::Sums(Axis::Rows, a), Self::Sums(_, b)) => Self::Sums(Axis::Rows, a.above(&b)?),
            (Self::Sums(axis, a), Self::Sums(_, b)) => Self::Sums(axis, a.plus(b)),
            (Self::Squares(a), Self::Squares(b)) => Self::Squares(join_margins(a, b)),
            _ => return Err(mismatch()),
        })
    }

    fn into_sums(self) -> Result<Table32> {
        let Self::Sums(_, sums) = self else { return Err(mismatch()) };
        Ok(sums)
    }

    fn of_all(replies: &[impl AsRef<[u8]>]) -> Result<Self> {
        let replies = replies.iter().map(|bytes| decode::<Self>(bytes.as_ref()));
        replies.reduce(|joined, next| joined?.join(next?)).ok_or_else(mismatch)?
    }
}

fn mismatch() -> Error {
    Error::Internal("a shard's reply does not fit the request".into())
}

/// One reply for some shards that follow each other.
pub fn join_replies(replies: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    encode(&Reply::of_all(replies)?)
}

/// A shard's working values, once a product has needed them. It serves one matrix's fits.
#[derive(Default)]
pub struct ShardCache(OnceLock<Store>);

/// The reply of the shard that has these `cells`.
pub fn answer(
    cells: Cells,
    cache: &ShardCache,
    [common, own]: [&[u8]; 2],
    control: &Control,
) -> Result<Vec<u8>> {
    let (scale, product) = match decode(common)? {
        Request::Stats => return encode(&Reply::Stats(CellStats::new(cells, control)?)),
        Request::ColumnSums { kind, row_len } => {
            return encode(&Reply::ColumnSums(ColumnSums::of_all(cells, kind, row_len, control)?));
        }
        Request::Product(scale, product) => (scale, product),
    };
    let store = match cache.0.get() {
        Some(store) => store,
        None => Store::new(cells, &scale, control).map(|store| cache.0.get_or_init(|| store))?,
    };
    encode(&match product {
        Product::OfRows(weights) => {
            Reply::Sums(Axis::Rows, store.times(Axis::Rows, &weights, control)?)
        }
        Product::OfColumns => {
            Reply::Sums(Axis::Columns, store.times(Axis::Columns, &decode(own)?, control)?)
        }
        Product::Squares(columns) => {
            Reply::Squares(store.squares([&decode::<Vec<f32>>(own)?, &columns], control)?)
        }
        Product::Gram { weights, coordinates } => {
            let (row_weights, basis): (Vec<f32>, Table32) = decode(own)?;
            let rows = Centring { weights: &row_weights, basis: &basis, coordinates: &coordinates };
            Reply::Sums(Axis::Columns, store.gram_times(&weights, rows, control)?)
        }
    })
}

/// As [`Prepared::new`], for shards that hold these `spans` of the rows.
pub fn prepare(
    workers: Arc<dyn Workers>,
    spans: Vec<Range<usize>>,
    divergence: Option<&str>,
    control: &Control,
) -> Result<Prepared> {
    let Reply::Stats(stats) = ask(&*workers, &Request::Stats, Vec::new(), control)? else {
        return Err(mismatch());
    };
    let kind = Kind::choose(divergence, &stats)?;
    let request = Request::ColumnSums { kind, row_len: stats.row_len() };
    let Reply::ColumnSums(columns) = ask(&*workers, &request, Vec::new(), control)? else {
        return Err(mismatch());
    };
    let scale = Scale::new(kind, &stats, &columns)?;
    Prepared::of_parts(scale.clone(), &stats, Box::new(Shards { workers, spans, scale }))
}

fn ask(
    workers: &dyn Workers,
    request: &Request,
    own: Vec<Vec<u8>>,
    control: &Control,
) -> Result<Reply> {
    Reply::of_all(&workers.ask(None, Messages { common: encode(request)?, own }, control)?.1)
}

struct Shards {
    workers: Arc<dyn Workers>,
    spans: Vec<Range<usize>>,
    scale: Scale,
}

impl Shards {
    /// `own` makes a shard's message from its rows.
    fn ask(
        &self,
        product: Product,
        own: impl Fn(Range<usize>) -> Result<Vec<u8>>,
        control: &Control,
    ) -> Result<Reply> {
        let own = self.spans.iter().cloned().map(own).collect::<Result<_>>()?;
        ask(&*self.workers, &Request::Product(self.scale.clone(), product), own, control)
    }
}

impl Products for Shards {
    fn times(&self, axis: Axis, weights: &Table32, control: &Control) -> Result<Table32> {
        let reply = match axis {
            Axis::Rows => self.ask(Product::OfRows(weights.clone()), |_| Ok(Vec::new()), control),
            Axis::Columns => {
                self.ask(Product::OfColumns, |rows| encode(&weights.slice(rows)?), control)
            }
        };
        reply?.into_sums()
    }

    fn squares(&self, weights: [&[f32]; 2], control: &Control) -> Result<[Vec<f64>; 2]> {
        let own = |rows: Range<usize>| encode(&&weights[0][rows]);
        match self.ask(Product::Squares(weights[1].into()), own, control)? {
            Reply::Squares(squares) => Ok(squares),
            _ => Err(mismatch()),
        }
    }

    /// One round, in which the rows' image stays where it is made.
    fn gram_times(&self, weights: &Table32, rows: Centring, control: &Control) -> Result<Table32> {
        let (weights, coordinates) = (weights.clone(), rows.coordinates.clone());
        let own = |run: Range<usize>| encode(&(&rows.weights[run.clone()], rows.basis.slice(run)?));
        self.ask(Product::Gram { weights, coordinates }, own, control)?.into_sums()
    }
}
